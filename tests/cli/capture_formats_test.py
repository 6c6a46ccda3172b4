"""`inspect` reads the same handshake from every file format, link type and tunnel."""

import bz2
import gzip
import json
import lzma
import random
import select
import shutil
import struct
import subprocess
import unittest
import zlib

import captures
import encapsulations as wrap
from support import PQSHAKE, SHARED, CommandTest, needs_shared

needs_tshark = unittest.skipUnless(shutil.which("tshark"), "TShark is not installed")

# TShark 4.0 reads these only with a preference or "Decode As", or not at all.
UNREAD_BY_TSHARK = {
    *("Broadcom tag", "prepended Broadcom tag", "DSA", "EDSA", "Realtek tag", "SLIP", "pppd", "MPLS link"),
    *("pktmon's Wi-Fi", "pktmon's raw IP", "SLL2 of a tun device", "big-endian NFLOG", "transparent netANALYZER"),
    *("VXLAN on 6784", "VXLAN on 8472", "VXLAN on 9999", "Geneve on another port", "FOU", "GUE", "NSH in IP"),
    *("CAPWAP with Wi-Fi", "ERSPAN III with IP", "L2TPv3 in UDP", "L2TPv3 with cookie"),
    *(name for name in wrap.TAGS if name.startswith("pseudowire")),
}


def summarize_flights(connection):
    return [(flight["name"], flight["payload_bytes"], flight["segments"]) for flight in connection["flights"]]


class CaptureFormats(CommandTest):
    def record_handshake(self, ip_version=4):
        """Returns the IP packets of a hybrid handshake, and its flights."""
        path = self.folder / f"recorded{ip_version}.pcapng"
        self.pqshake("anatomy", "--group", "X25519MLKEM768", "--hello", "browser", "--ip", ip_version, "--pcap", path)
        packets = captures.packets_of(path)
        [connection] = self.inspect_bytes(captures.pcap(wrap.RAW, packets))
        self.assertEqual((connection["client_hello"]["bytes"], connection["complete"]), (1998, True))
        return packets, summarize_flights(connection)

    def write_input(self, data):
        (self.folder / "input").write_bytes(data)
        return "input"

    def inspect_bytes(self, data):
        done = self.pqshake("inspect", self.write_input(data), "--json")
        self.assertEqual(done.stderr, "")
        return json.loads(done.stdout)["connections"]

    def assert_flights(self, data, expected):
        self.assertEqual([summarize_flights(connection) for connection in self.inspect_bytes(data)], [expected])

    def test_every_encapsulation_yields_the_same_flights(self):
        for ip_version in 4, 6:
            packets, expected = self.record_handshake(ip_version)
            for name, (link_type, build_frame) in wrap.list_encapsulations().items():
                with self.subTest(name, ip_version=ip_version):
                    self.assert_flights(captures.pcap(link_type, list(map(build_frame, packets))), expected)

    @needs_tshark
    def test_tshark_finds_tcp_in_the_same_frames(self):
        """Checks the test's own headers against an independent implementation."""
        packets, _ = self.record_handshake()
        table = wrap.list_encapsulations()
        data = wrap.build_section([link_type for link_type, _ in table.values()])
        for index, (_, build_frame) in enumerate(table.values()):
            data += wrap.build_packet_block(index, index, build_frame(packets[0]))
        command = ["tshark", "-n", "-r", self.folder / self.write_input(data), "-Tfields", "-etcp.srcport"]
        ports = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        expected_port = str(int.from_bytes(packets[0][20:22]))
        unread = {name.split(" over IPv")[0] for name, port in zip(table, ports, strict=True) if port != expected_port}
        self.assertEqual(sorted(unread.difference(UNREAD_BY_TSHARK)), [])

    def test_an_amsdu_yields_each_of_its_packets(self):
        packets, expected = self.record_handshake()
        frames = [wrap.append_fcs(wrap.build_amsdu(packets[index : index + 3])) for index in range(0, len(packets), 3)]
        self.assert_flights(captures.pcap(127, [wrap.build_radiotap(frame, 0x10) for frame in frames]), expected)

    def test_a_routing_header_identifies_the_final_destination(self):
        packets, expected = self.record_handshake(6)

        def route_through_hop(packet):
            next_hop = bytes([0xFD] * 16)
            routed = wrap.insert_header(packet, 43, bytes([4, 4, 1, 1, 0, 0, 0]) + packet[24:40] + next_hop)
            return routed[:24] + next_hop + routed[40:]

        self.assert_flights(captures.pcap(wrap.RAW, list(map(route_through_hop, packets))), expected)

    def test_fragments_are_reassembled_inside_and_outside_a_tunnel(self):
        for inner_version, outer_version in (4, 6), (6, 4):
            packets, expected = self.record_handshake(inner_version)
            generator, identifications, frames = random.Random(1), iter(range(65536)), []
            for packet in packets:
                fragments = [
                    outer
                    for inner in wrap.split_into_fragments(packet, 512, next(identifications))
                    for outer in wrap.split_into_fragments(
                        wrap.build_ip(outer_version, *wrap.TUNNELS["Geneve"](inner)), 200, next(identifications)
                    )
                ]
                frames += generator.sample(fragments, len(fragments))
            self.assert_flights(captures.pcap(wrap.RAW, frames), expected)

    def test_a_zero_ip_length_is_taken_from_the_original_frame_size(self):
        packets, _ = self.record_handshake()
        frames = [wrap.build_ethernet(packet[:2] + bytes(2) + packet[4:]) for packet in packets]
        [connection] = self.inspect_bytes(captures.pcap(wrap.ETHERNET, frames, snap=128))
        self.assertEqual(connection["flights"][0]["payload_bytes"], 2003)

    def test_pcapng_sections_differ_in_byte_order_and_time_resolution(self):
        packets, _ = self.record_handshake()
        expected = self.inspect_bytes(
            captures.pcap_header(wrap.RAW)
            + b"".join(captures.pcap_record(packet, 10**9 + 125_000 * index) for index, packet in enumerate(packets))
        )
        data = b""
        for index, packet in enumerate(packets):
            order = "<>"[index % 2]
            resolution, ticks_per_second = [(9, 10**9), (3, 1000), (0x8A, 1024)][index % 3]
            offset_seconds = [0, 1000, -50, 7][index % 4]
            options = struct.pack(order + "HHB3xHHq4x", 9, 1, resolution, 14, 8, offset_seconds)
            ticks = (8 * (1000 - offset_seconds) + index) * ticks_per_second // 8
            data += wrap.build_section([220, wrap.RAW], order, options) + wrap.build_block(0xBAD, b"custom", order)
            data += wrap.build_packet_block(1, ticks, packet, order)
        self.assertEqual(self.inspect_bytes(data), expected)

    def test_simple_and_obsolete_packet_blocks(self):
        packets, expected = self.record_handshake()
        simple = [wrap.build_block(3, struct.pack("<I", len(packet)) + packet) for packet in packets]
        obsolete = [wrap.build_block(2, struct.pack("<HH4I", 0, 9, 0, 0, len(p), len(p)) + p) for p in packets]
        for blocks in simple, obsolete:
            self.assert_flights(wrap.build_section([wrap.RAW]) + b"".join(blocks), expected)

    @unittest.skipUnless(shutil.which("editcap"), "editcap is not installed")
    def test_pcap_variants_that_editcap_writes(self):
        packets, _ = self.record_handshake()
        original = captures.pcap(wrap.ETHERNET, list(map(wrap.build_ethernet, packets)))
        expected = self.inspect_bytes(original)

        def convert_capture(file_type):
            command = ["editcap", "-F", file_type, self.write_input(original), "converted"]
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
            return (self.folder / "converted").read_bytes()

        for file_type in "nsecpcap", "modpcap", "pcapng":
            self.assertEqual(self.inspect_bytes(convert_capture(file_type)), expected, file_type)
        for file_type, name in ("snoop", "snoop"), ("netmon2", "Network Monitor"):
            path = self.write_input(convert_capture(file_type))
            self.refused("inspect", path, saying=f"{name} capture; run `editcap -F pcapng input out.pcapng`")

    def test_other_formats_are_refused_with_a_command(self):
        event_trace = bytes(72) + b"\2\0\2\xc0" + bytes(1000)
        for data, command in (
            (bz2.compress(b"x"), "bzip2 -dc"),
            (lzma.compress(b"x"), "xz -dc"),
            (event_trace, "pktmon"),
        ):
            self.refused("inspect", self.write_input(data), saying=command)
        self.refused("inspect", self.write_input(gzip.compress(b"not a capture")), saying="is not a pcap")
        self.refused("inspect", self.write_input(b"\x1f\x8b\x08"), saying="the gzip data is incomplete")

    def test_truncated_gzip_yields_its_packets_and_a_warning(self):
        packets, expected = self.record_handshake()
        compressor = zlib.compressobj(wbits=31)
        data = compressor.compress(captures.pcap(wrap.RAW, packets)) + compressor.flush(zlib.Z_SYNC_FLUSH)
        done = self.pqshake("inspect", self.write_input(data), "--json")
        self.assertIn(f"cut off after packet {len(packets)}", done.stderr)
        self.assertEqual(summarize_flights(json.loads(done.stdout)["connections"][0]), expected)

    def test_a_compressed_pipe_is_read_before_it_closes(self):
        packets, _ = self.record_handshake()
        # The last packet advances the capture's clock past every timeout.
        data = captures.pcap(wrap.RAW, packets) + captures.pcap_record(wrap.build_ip(4, 1, bytes(8)), 100 * 10**6)
        with subprocess.Popen([PQSHAKE, "inspect", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            compressor = zlib.compressobj(wbits=31)
            process.stdin.write(compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH))
            process.stdin.flush()
            self.assertTrue(select.select([process.stdout], [], [], 60)[0])
            self.assertIn(b"X25519MLKEM768", process.communicate(compressor.flush())[0])

    @needs_shared("cases/captures")
    def test_captures_of_other_tools(self):
        names_by_hello_bytes = {
            1800: ["control.pcap.gz", "geneve.pcap", "nflog.pcap", "ppp.pcap"],
            1537: ["vxlan8472.pcap", "ip4in6_encaplimit.pcap", "gre_fragmented.pcap", "two_byte_orders.pcapng"],
        }
        for hello_bytes, names in names_by_hello_bytes.items():
            for name in names:
                connections = self.inspect_bytes((SHARED / "cases/captures" / name).read_bytes())
                results = {
                    (c["client_hello"]["bytes"], c["server_hello"]["group_id"], c["complete"]) for c in connections
                }
                self.assertEqual(results, {(hello_bytes, 4588, True)}, name)


if __name__ == "__main__":
    unittest.main()
