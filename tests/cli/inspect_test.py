import csv
import json
import lzma
import signal
import struct
import subprocess
import unittest

import captures
from captures import ether_type, ethernet
from support import PQSHAKE, SHARED, CommandTest, needs_shared


def shape(connection):
    return [(flight["name"], flight["payload_bytes"], flight["segments"]) for flight in connection["flights"]]


def message_names(connection):
    return [message["name"] for flight in connection["flights"] for message in flight["messages"]]


def as_tshark_row(connection):
    """The columns of expected.csv. TShark leaves out a message's 4-byte header."""

    def joined(items, key):
        return ";".join(str(item[key]) for item in items)

    row = {"client_port": connection["client_port"], "server_port": connection["server_port"]}
    for prefix, hello in ("ch", connection["client_hello"]), ("ch2", connection["second_hello"]):
        if hello:
            row |= {f"{prefix}_len": hello["bytes"] - 4, f"{prefix}_segments": hello["segments"]}
            row |= {f"{prefix}_share_groups": joined(hello["shares"], "group_id")}
            row |= {f"{prefix}_share_lens": joined(hello["shares"], "bytes")}
    packets = connection["flights"][0]["packets"]
    row |= {"ch_frames": joined(packets, "frame"), "ch_frame_tcp_lens": joined(packets, "payload_bytes")}
    if retry := connection["retry"]:
        row |= {"hrr_len": retry["bytes"] - 4, "hrr_group": retry["group_id"]}
    if hello := connection["server_hello"]:
        row |= {"sh_len": hello["bytes"] - 4, "sh_group": hello["group_id"], "sh_share_len": hello["share_bytes"]}
        row |= {"sh_version": f"{hello['version_id']:#06x}", "sh_psk": int(hello["pre_shared_key"])}
    return {key: str(value) for key, value in row.items() if value not in (None, "")}


@needs_shared("captures/expected.csv")
class PublicCaptures(CommandTest):
    def test_every_row_equals_what_tshark_reads(self):
        with open(SHARED / "captures/expected.csv", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        self.assertTrue(rows)
        for row in rows:
            name, stream = row.pop("file"), int(row.pop("stream"))
            with self.subTest(name):
                connection = self.json("inspect", SHARED / "captures" / name)["connections"][stream]
                self.assertEqual(as_tshark_row(connection), {key: value for key, value in row.items() if value})

    def test_offload_and_fast_open_are_said(self):
        for pattern, code, wire_segments in ("zeek_chrome*", "offload", 2), ("suricata_tlpw*", "fast_open", 1):
            [connection] = self.json("inspect", next((SHARED / "captures").glob(pattern)))["connections"]
            self.assertIn(code, [finding["code"] for finding in connection["findings"]])
            self.assertEqual(connection["client_hello"]["wire_segments"], wire_segments)


class OwnCaptures(CommandTest):
    def setUp(self):
        super().setUp()
        self.record()

    def record(self, *settings):
        self.own = self.folder / "own.pcapng"
        arguments = "--group", "X25519MLKEM768", "--hello", "browser", "--pcap", self.own, "--force", *settings
        [self.truth] = self.json("anatomy", *arguments)["connections"]
        self.packets = captures.packets_of(self.own)

    def save(self, data, name="input"):
        (self.folder / name).write_bytes(data)
        return name

    def connections(self, data, *options):
        return self.json("inspect", self.save(data), *options)["connections"]

    def test_every_link_layer_gives_the_same_handshake(self):
        def in_ipv4(protocol, payload):
            return struct.pack("!BBH5xB10x", 0x45, 0, 20 + len(payload), protocol) + payload

        wrappers = {
            "ethernet": (captures.ETHERNET, lambda p: ethernet(p) + bytes(4)),
            "two VLAN tags": (captures.ETHERNET, lambda p: ethernet(p, b"\x88\xa8\0\1\x81\x00\0\2")),
            "MPLS": (captures.ETHERNET, lambda p: bytes(12) + b"\x88\x47\0\1\0\1\0\1\1\1" + p),
            "PPPoE": (captures.ETHERNET, lambda p: bytes(12) + b"\x88\x64\x11" + bytes(6) + b"\x21" + p),
            "cooked": (captures.COOKED, lambda p: bytes(14) + ether_type(p) + p),
            "cooked v2": (captures.COOKED2, lambda p: ether_type(p) + bytes(18) + p),
            "loopback": (captures.NULL, lambda p: b"\2\0\0\0" + p),
            "OpenBSD loopback": (captures.LOOP, lambda p: b"\0\0\0\2" + p),
            "raw": (captures.RAW, lambda p: p),
            "GRE": (captures.RAW, lambda p: in_ipv4(47, b"\x20\0" + ether_type(p) + bytes(4) + p)),
            "VXLAN": (captures.RAW, lambda p: in_ipv4(17, b"\0\1\x12\xb5" + bytes(12) + ethernet(p))),
        }
        for ip, order in ("4", "<"), ("6", ">"):
            self.record("--ip", ip)
            for name, (link, wrap) in wrappers.items():
                with self.subTest(f"{name}, IPv{ip}"):
                    [connection] = self.connections(captures.pcap(link, list(map(wrap, self.packets)), order))
                    self.assertEqual(shape(connection), shape(self.truth))

    def test_interfaces_of_one_pcapng_may_differ(self):
        frames = [(i % 2, ethernet(packet) if i % 2 else packet) for i, packet in enumerate(self.packets)]
        for order in "<>":
            [connection] = self.connections(captures.pcapng([captures.RAW, captures.ETHERNET], frames, order))
            self.assertEqual(shape(connection), shape(self.truth))

    def test_secrets_come_from_the_file_or_from_a_key_log_however_saved(self):
        self.assertIn("Certificate", message_names(self.json("inspect", self.own)["connections"][0]))
        plain = captures.pcap(captures.RAW, self.packets)
        self.assertEqual(message_names(self.connections(plain)[0]), ["ClientHello", "ServerHello"])
        keys = captures.key_log_of(self.own).decode()
        windows = "\ufeff" + keys.upper().replace("\n", "\r\n")
        for saved in keys.encode(), b"# note\n" + keys.strip().encode(), windows.encode(), windows.encode("utf-16-le"):
            [connection] = self.connections(plain, "--keylog", self.save(saved, "keys"))
            self.assertEqual(message_names(connection), message_names(self.truth))

    def test_standard_input(self):
        with open(self.own, "rb") as file:
            self.assertEqual(shape(self.json("inspect", "-", stdin=file)["connections"][0]), shape(self.truth))

    def test_a_live_capture_shows_a_hang_after_a_silence_and_at_ctrl_c(self):
        hangs = []
        for version in ("4", "6"):
            self.record("--path-mtu", "1400", "--ip", version)
            hangs.append(self.packets)
        live = subprocess.Popen([PQSHAKE, "inspect", "-", "--problems"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enterContext(live)
        self.addCleanup(live.kill)
        raw_ip = 101
        # Only the very last packet shows the first hang to be 30 s old, so by then all have been read.
        later = [captures.pcap_record(packet, 20 * 10**6) for packet in hangs[1]] + [captures.pcap_record(hangs[1][-1], 40 * 10**6)]
        live.stdin.write(captures.pcap(raw_ip, hangs[0]) + b"".join(later))
        live.stdin.flush()
        self.assertTrue(any(b"got no answer" in line for line in live.stdout))
        live.send_signal(signal.SIGINT)
        self.assertEqual((live.stdout.read().count(b"got no answer"), live.wait(20)), (1, 0))

    def test_a_cut_off_capture_gives_what_it_holds_and_says_where_it_ends(self):
        first_of_server = self.truth["flights"][1]["packets"][0]["frame"]
        kept = self.packets[:first_of_server]
        for data in captures.pcap(captures.RAW, kept), captures.pcapng([captures.RAW], [(0, packet) for packet in kept]):
            done = self.pqshake("inspect", self.save(data[:-100]), "--json")
            self.assertIn(f"cut off after packet {first_of_server - 1}", done.stderr)
            [connection] = json.loads(done.stdout)["connections"]
            self.assertEqual((connection["client_hello"]["bytes"], connection["server_hello"]), (1998, None))

    def test_a_short_snap_length_still_gives_sizes(self):
        [connection] = self.connections(captures.pcap(captures.RAW, self.packets, snap=128))
        self.assertEqual((connection["client_hello"]["bytes"], connection["client_hello"]["segments"]), (1998, 2))
        self.assertIn("snap_length", [finding["code"] for finding in connection["findings"]])

    def test_what_is_no_capture_is_refused_by_name(self):
        self.refused("inspect", self.save(b"hello, world, and a little more", "notes.txt"), saying="notes.txt is not a pcap")
        self.refused("inspect", self.save(b"\n\nhello, world, and a little more"), saying="is not a pcap")
        self.refused("inspect", self.save(b""), saying="empty")
        self.refused("inspect", self.save(lzma.compress(self.own.read_bytes())), saying="xz -dc")
        self.refused("inspect", self.save(captures.pcap(captures.USB, self.packets)), saying="link type 220 (USB)")
        self.refused("inspect", "absent.pcap", saying="absent.pcap")
        self.refused("inspect", ".", saying="directory")
        self.refused("inspect", self.own, "--keylog", "notes.txt", saying="not a key log")

    def test_a_server_name_cannot_drive_the_terminal(self):
        hostile = [packet.replace(b"pqshake.test", b'\x1b]0;x\x07\x9b"\xff\\\r\n') for packet in self.packets]
        name = self.save(captures.pcap(captures.RAW, hostile))
        self.assertIn(r"\x1b]0;x\x07\x9b", self.pqshake("inspect", name, "--layers").stdout)
        self.assertTrue(self.json("inspect", name)["connections"][0]["client_hello"]["server_name"].startswith("\x1b]0"))

    def test_problems_alone(self):
        self.assertEqual(self.json("inspect", self.own, "--problems")["connections"], [])
        self.record("--middlebox", "reset")
        self.assertIn("was split over 2 segments and got no answer", self.pqshake("inspect", self.own, "--problems").stdout)


if __name__ == "__main__":
    unittest.main()
