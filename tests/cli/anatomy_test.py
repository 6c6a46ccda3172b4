import collections
import shutil
import subprocess
import unittest

from support import CommandTest

FIELDS = (
    "tcp.stream tcp.srcport tcp.len ip.len ipv6.plen tcp.segment.count tls.record.length tls.handshake.type "
    "tls.handshake.length tls.handshake.extensions_key_share_group "
    "tls.handshake.extensions_key_share_key_exchange_length"
).split()


def read_with_tshark(path):
    """For each TCP stream, its frames that carry data. Each field is a list of numbers."""
    command = ["tshark", "-n", "-r", path, "-Y", "tcp.len > 0", "-T", "fields"] + [f"-e{field}" for field in FIELDS]
    streams = collections.defaultdict(list)
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        frame = {name: [int(n) for n in cell.split(",") if n] for name, cell in zip(FIELDS, line.split("\t"))}
        streams[frame["tcp.stream"][0]].append(frame)
    return list(streams.values())


def gather(frames, field):
    return [value for frame in frames for value in frame[field]]


class Anatomy(CommandTest):
    def flights(self, *settings):
        [connection] = self.json("anatomy", *settings)["connections"]
        self.connection = connection
        return {flight["name"]: flight for flight in connection["flights"]}

    def codes(self):
        return [finding["code"] for finding in self.connection["findings"]]

    def check_against(self, connection, frames):
        for side in "client", "server":
            flights = [flight for flight in connection["flights"] if flight["from"] == side]
            packets = [packet for flight in flights for packet in flight["packets"]]
            theirs = [f for f in frames if (f["tcp.srcport"] == [connection["client_port"]]) == (side == "client")]
            self.assertEqual([packet["payload_bytes"] for packet in packets], gather(theirs, "tcp.len"))
            ip_bytes = gather(theirs, "ip.len") or [40 + length for length in gather(theirs, "ipv6.plen")]
            self.assertEqual([packet["ip_bytes"] for packet in packets], ip_bytes)
            self.assertEqual([r["bytes"] - 5 for f in flights for r in f["records"]], gather(theirs, "tls.record.length"))
            self.assertEqual([m["bytes"] - 4 for f in flights for m in f["messages"]], gather(theirs, "tls.handshake.length"))
        hello, answer = connection["client_hello"], connection["server_hello"]
        hello_frame = next(frame for frame in frames if 1 in frame["tls.handshake.type"])
        self.assertEqual([hello["segments"]], hello_frame["tcp.segment.count"] or [1])
        self.assertEqual([*(share["group_id"] for share in hello["shares"]), answer["group_id"]], gather(frames, FIELDS[-2]))
        self.assertEqual([*(share["bytes"] for share in hello["shares"]), answer["share_bytes"]], gather(frames, FIELDS[-1]))

    @unittest.skipUnless(shutil.which("tshark"), "tshark is not installed")
    def test_every_group_equals_what_tshark_reads_and_decrypts(self):
        groups = ",".join(group["name"] for group in self.json("list")["groups"])
        for ip, mtus in ("4", "576,1280,1500"), ("6", "1280,1500,9000"):
            path = self.folder / f"{ip}.pcapng"
            connections = self.json("anatomy", "--group", groups, "--ip", ip, "--mtu", mtus, "--pcap", path)["connections"]
            self.assertEqual(len({connection["client_port"] for connection in connections}), len(connections))
            streams = read_with_tshark(path)
            self.assertEqual(len(streams), 3 * len(groups.split(",")))
            for connection, frames in zip(connections, streams, strict=True):
                with self.subTest(group=connection["group"], ip=ip, mtu=connection["settings"]["mtu"]):
                    self.check_against(connection, frames)

    def test_bytes_add_up_at_each_layer(self):
        settings = "--group", "x25519,hqc1", "--mode", "full,resume,early-data", "--cert", "mldsa65", "--chain", "2"
        for connection in self.json("anatomy", *settings)["connections"]:
            for flight in connection["flights"]:
                for message in flight["messages"]:
                    self.assertEqual(sum(part["bytes"] for part in message["parts"]), message["bytes"])
                self.assertEqual(sum(record["bytes"] for record in flight["records"]), flight["payload_bytes"])
                self.assertEqual(sum(flight["writes"]), flight["payload_bytes"])
                self.assertEqual(sum(flight["ledger"].values()), sum(packet["ip_bytes"] for packet in flight["packets"]))
                self.assertEqual((flight["ledger"]["unread"], flight["ledger"]["encrypted"]), (0, 0))

    def test_headroom_is_exact(self):
        hello = self.flights("--group", "X25519MLKEM768", "--hello", "tls13")["client_hello"]
        fits = 1500 - hello["headroom"]
        self.assertEqual(fits, hello["payload_bytes"] + 52)
        for mtu, more, segments in (fits, (), 1), (fits - 1, (), 2), (fits - 12, ("--timestamps", "off"), 1), (fits + 19, ("--ip", "6"), 2):
            self.assertEqual(self.flights("--group", "X25519MLKEM768", "--hello", "tls13", "--mtu", mtu, *more)["client_hello"]["segments"], segments)

    def test_real_clients_hellos_stand_next_to_the_minimal_one(self):
        self.flights("--group", "X25519MLKEM768", "--hello", "tls13")
        others = [(other["settings"]["hello"], other["client_hello"]["segments"]) for other in self.connection["other_hellos"]]
        self.assertEqual(others, [("openssl", 2), ("browser", 2)])
        self.assertRegex(self.pqshake("anatomy").stdout, r"from a browser +2003 B \[[^]]+\]\[[^]]+\] +2 seg")

    def test_a_flight_past_the_window_costs_a_round_trip(self):
        settings = "--group", "MLKEM1024", "--cert", "mldsa87"
        server = self.flights(*settings)["server"]
        self.assertEqual((server["extra_round_trips"], server["window_room_segments"] < 0), (1, True))
        self.assertEqual(self.flights(*settings, "--initcwnd", "20")["server"]["extra_round_trips"], 0)

    def test_retries_resumption_and_client_certificates(self):
        flights = self.flights("--group", "x25519", "--also-offer", "MLKEM768", "--server-groups", "MLKEM768")
        self.assertEqual(list(flights), ["client_hello", "retry", "second_hello", "server", "client_finish"])
        self.assertEqual(self.connection["retry"]["group_id"], 513)
        self.flights("--group", "MLKEM768", "--mode", "resume-psk")
        self.assertEqual((self.connection["resumed"], self.connection["server_hello"]["group_id"]), (True, None))
        self.assertGreater(self.flights("--group", "x25519", "--mode", "early-data")["client_hello"]["ledger"]["early_data"], 0)
        finish = self.flights("--group", "x25519", "--client-cert", "mldsa44")["client_finish"]
        self.assertEqual([message["name"] for message in finish["messages"]], ["Certificate", "CertificateVerify", "Finished"])

    def test_low_mtu_hops_and_broken_paths(self):
        browser = "--group", "X25519MLKEM768", "--hello", "browser"
        self.assertEqual(list(self.flights(*browser, "--path-mtu", "1400")), ["client_hello"])
        self.assertIn("full_size_repeats", self.codes())
        for cure in ("--icmp", "on"), ("--mss-clamp", "1360"):
            for flight in self.flights(*browser, "--path-mtu", "1400", *cure).values():
                self.assertEqual(flight["segment_capacity"] if flight["segments"] > 1 else 1348, 1348)
            self.assertTrue(self.connection["complete"])
        self.flights(*browser, "--middlebox", "reset")
        self.assertEqual(self.codes(), ["split_hello_unanswered", "reset"])

    def test_settings_without_a_meaning_are_refused(self):
        for flag, value in ("--rtt", "50ms"), ("--loss", "1%"), ("--samples", "3"), ("--response", "1KB"):
            self.refused("anatomy", flag, value, saying=flag)

    def test_an_existing_file_is_kept(self):
        (self.folder / "mine").write_text("mine")
        self.refused("anatomy", "--pcap", "mine", saying="--force")
        self.assertEqual((self.folder / "mine").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
