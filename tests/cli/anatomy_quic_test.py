"""`anatomy`, `thresholds` and `export --pcap` over QUIC, checked against TShark and against each other."""

import shutil
import subprocess
import unittest

from support import CommandTest

QUIC = "--transport", "quic"
FIELDS = "frame.number", "udp.length", "quic.packet_length", "tls.handshake.length", "quic.padding_length"
needs_tshark = unittest.skipUnless(shutil.which("tshark"), "TShark is absent")


def read_frames(path):
    """The fields of each frame by its number. Each is a list of integers."""
    command = ["tshark", "-n", "-r", path, "-T", "fields", *(f"-e{field}" for field in FIELDS)]
    frames = {}
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        cells = ([int(number) for number in cell.split(",") if number] for cell in line.split("\t"))
        frame = dict(zip(FIELDS, cells, strict=True))
        frames[frame["frame.number"][0]] = frame
    return frames


class AnatomyQuic(CommandTest):
    def check_sizes(self, connection, frames):
        for flight in connection["flights"]:
            own_frames = [frames[packet["frame"]] for packet in flight["packets"]]
            for packet, frame in zip(flight["packets"], own_frames, strict=True):
                self.assertEqual([packet["payload_bytes"] + 8], frame["udp.length"])
                self.assertEqual([each["bytes"] for each in packet["quic_packets"]], frame["quic.packet_length"])
            message_sizes = [size + 4 for frame in own_frames for size in frame["tls.handshake.length"]]
            self.assertEqual([message["bytes"] for message in flight["messages"]], message_sizes)
            padding_bytes = sum(size for frame in own_frames for size in frame["quic.padding_length"])
            self.assertEqual((flight["ledger"]["padding"], flight["ledger"]["encrypted"]), (padding_bytes, 0))

    @needs_tshark
    def test_tshark_decrypts_the_capture_and_agrees_on_every_size(self):
        settings = (
            "--group",
            "x25519,X25519MLKEM768",
            "--cert",
            "ecdsa-p256,mldsa44",
            "--address-validation",
            "none,token",
        )
        connections = self.json("anatomy", *QUIC, *settings, "--pcap", "quic.pcapng")["connections"]
        frames = read_frames(self.folder / "quic.pcapng")
        for connection in connections:
            self.assertEqual((connection["transport"], connection["verdict"]), ("quic", "complete"))
            self.check_sizes(connection, frames)
        inspected = self.json("inspect", "quic.pcapng")["connections"]
        self.assertEqual([each["client_hello"] for each in inspected], [each["client_hello"] for each in connections])

    @needs_tshark
    def test_export_saves_a_stored_sample_with_its_secrets(self):
        self.pqshake(
            "run", *QUIC, "--group", "x25519", "--cert", "mldsa44", "--rtt", "50ms", "-n", "3", "-o", "results"
        )
        done = self.pqshake("export", "results", "--sample", "2", "--pcap", "one.pcapng")
        self.assertIn("sizes and times are those of the stored sample", done.stderr)
        [connection] = self.json("inspect", "one.pcapng")["connections"]
        self.assertEqual([finding["code"] for finding in connection["findings"]], ["amplification_limit"])
        self.check_sizes(connection, read_frames(self.folder / "one.pcapng"))

    def test_the_amplification_limit_is_three_times_the_hello(self):
        report = self.json("anatomy", *QUIC, "--group", "x25519,X25519MLKEM768", "--cert", "ed25519,mldsa44")
        for connection in report["connections"]:
            hello, server, _ = connection["flights"]
            self.assertEqual(server["amplification_limit_bytes"], 3 * hello["payload_bytes"])
            is_limited = connection["settings"]["cert"] == "mldsa44"
            self.assertEqual(server["amplification_room_bytes"] < 0, is_limited)
            self.assertEqual(connection["round_trips"], 2 if is_limited else 1)

    def test_thresholds_equal_a_scan_of_every_datagram_size(self):
        settings = *QUIC, "--group", "X25519MLKEM768", "--hello", "tls13", "--cert", "sig-4500-500"
        thresholds = self.json("thresholds", *settings, "--mtu", "1528..1640")["thresholds"]
        sizes = ",".join(f"{size}B" for size in range(1500, 1613))
        connections = self.json("anatomy", *settings, "--mtu", "1640", "--datagram-size", sizes)["connections"]
        for index, name in enumerate(["client_hello", "server"]):
            shapes = [
                (each["flights"][index]["segments"], each["flights"][index]["extra_round_trips"])
                for each in connections
            ]
            expected = [
                (1500 + step, *shapes[step]) for step in range(1, len(shapes)) if shapes[step] != shapes[step - 1]
            ]
            found = [each for each in thresholds if each["flight"] == name]
            self.assertEqual(
                [(each["datagram_bytes"], each["segments"], each["extra_round_trips"]) for each in found], expected
            )
        self.assertTrue(any(each["extra_round_trips"] > each["extra_round_trips_below"] for each in thresholds))


if __name__ == "__main__":
    unittest.main()
