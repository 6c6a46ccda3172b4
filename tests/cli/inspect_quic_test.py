"""`inspect` on QUIC packets that the test builds, and on public captures."""

import csv
import dataclasses
import itertools
import os
import random
import subprocess
import unittest

import captures
import encapsulations
import quic_packets as quic
from quic_packets import HANDSHAKE, INITIAL, ONE_RTT, ZERO_RTT, Connection
from support import PQSHAKE, SHARED, CommandTest, needs_plain_build, needs_shared

MUTATED_CONNECTION_COUNT = 300


def list_codes(connection, is_problem=None):
    return [each["code"] for each in connection["findings"] if is_problem in (None, each["problem"])]


def list_message_names(connection):
    return [message["name"] for flight in connection["flights"] for message in flight["messages"]]


def start_connection(seed=1, **options):
    """The connection up to the end of the server's flight."""
    connection = Connection(seed, **options)
    connection.send_hello()
    connection.send_server_flight()
    return connection


class MutatedConnection(Connection):
    """Changes bytes before and after their protection, and drops, repeats and delays datagrams."""

    def mutate_bytes(self, data):
        mutated = bytearray(data)
        while self.random.random() < 0.15:
            index = self.random.randrange(min(len(data), self.random.choice([8, 100, 1200])))
            mutated[index] = self.random.randrange(self.random.choice([32, 256]))
        return bytes(mutated)

    def build_packet(self, is_from_client, packet_type, frames, min_bytes=0):
        return super().build_packet(is_from_client, packet_type, self.mutate_bytes(frames), min_bytes)

    def send_datagram(self, is_from_client, *packets, delay_ms=0.01):
        for _ in range(self.random.choices([0, 1, 2], [1, 8, 1])[0]):
            payload = self.mutate_bytes(b"".join(packets))
            super().send_datagram(is_from_client, payload, delay_ms=delay_ms + self.random.choice([0, 0, 700]))


class InspectQuic(CommandTest):
    def inspect_datagrams(self, datagrams, key_log=""):
        quic.write_capture(self.folder / "quic.pcap", datagrams)
        (self.folder / "keys").write_text(key_log)
        report = self.json("inspect", "quic.pcap", *(["--keylog", "keys"] if key_log else []))
        for flight in (flight for connection in report["connections"] for flight in connection["flights"]):
            self.assertEqual(sum(flight["ledger"].values()), flight["ip_bytes"])
        return report

    def inspect_connection(self, connection, has_keys=False):
        [found] = self.inspect_datagrams(connection.datagrams, connection.format_key_log() if has_keys else "")[
            "connections"
        ]
        return found

    @needs_shared("captures/quic")
    def test_public_captures_match_their_expected_values(self):
        directory = SHARED / "captures/quic"
        for row in csv.DictReader((directory / "expected.csv").read_text().splitlines()):
            report = self.json("inspect", directory / row["file"])
            [found] = [each for each in report["connections"] if each["client_port"] == int(row["client_port"])]
            self.assertEqual(found["client_hello"]["bytes"], int(row["client_hello_bytes"]))
            groups = [str(share["group_id"]) for share in found["client_hello"]["shares"]]
            self.assertEqual(groups, row["share_groups"].split())
            self.assertEqual(report["summary"]["unread_packets"], {})

    def test_each_version_and_suite_is_read_with_and_without_keys(self):
        for version, suite in itertools.product(quic.SALTS, quic.SUITES):
            connection = Connection(suite, version=version, suite=suite).run_handshake(certificate_bytes=3000)
            opaque, decrypted = self.inspect_connection(connection), self.inspect_connection(connection, has_keys=True)
            for found in opaque, decrypted:
                self.assertEqual((found["transport"], found["verdict"], found["group_id"]), ("quic", "complete", 29))
                self.assertEqual(found["quic"]["version"], 1 if version == quic.VERSION_1 else 2)
                self.assertEqual([flight["segments"] for flight in found["flights"]], [2, 3, 1])
                self.assertEqual(found["findings"], [])
            self.assertEqual(list_message_names(opaque), ["ClientHello", "ServerHello"])
            self.assertEqual(
                [message["bytes"] for message in decrypted["flights"][1]["messages"][1:]], [6, 3000, 72, 36]
            )

    def test_shuffled_overlapping_frames_in_any_order_give_the_same_hello(self):
        connections = [Connection(seed, client_index=seed, share_bytes=32 + 97 * seed) for seed in range(40)]
        for connection in connections:
            hello, generator = connection.hello, connection.random
            cuts = sorted({0, len(hello), *range(0, len(hello), 300), *generator.sample(range(len(hello)), 8)})
            frames = [
                quic.crypto_frame(hello[begin : end + generator.randrange(9)], begin)
                for begin, end in itertools.pairwise(cuts)
            ]
            generator.shuffle(frames)
            for first in range(0, len(frames), 3):
                connection.send_packet(True, INITIAL, (quic.PING + bytes(3)).join(frames[first : first + 3]))
        datagrams = [datagram for connection in connections for datagram in connection.datagrams]
        random.Random(1).shuffle(datagrams)
        hellos = [found["client_hello"] for found in self.inspect_datagrams(datagrams)["connections"]]
        self.assertEqual(
            sorted((hello["bytes"], hello["whole"], hello["server_name"]) for hello in hellos),
            [(len(connection.hello), True, "quic.test") for connection in connections],
        )

    def test_a_retry_and_a_hello_retry_request_stay_in_one_connection(self):
        for client_id_bytes in 0, 8:
            connection = Connection(1, share_bytes=32, client_id_bytes=client_id_bytes)
            connection.send_hello()
            connection.send_retry()
            connection.send_hello()
            connection.send_hello_retry_request()
            found = self.inspect_connection(connection.run_handshake(), has_keys=True)
            self.assertEqual((found["verdict"], list_codes(found)), ("complete", ["quic_retry", "retry"]))
            self.assertEqual(
                (found["second_hello"]["bytes"], found["second_hello"]["segments"]), (len(connection.hello), 2)
            )
            self.assertEqual((found["client_hello"]["segments"], found["retry"]["group_id"]), (1, quic.HYBRID))
            self.assertAlmostEqual(found["tls_ms"], 150, delta=1)

    def test_version_negotiation(self):
        connection = Connection(1, version=quic.VERSION_2)
        connection.send_hello()
        connection.send_version_negotiation([quic.VERSION_1])
        self.assertEqual(list_codes(self.inspect_connection(connection), is_problem=True), ["version_negotiation"])
        connection.version = quic.VERSION_1
        found = self.inspect_connection(connection.run_handshake())
        self.assertEqual(
            (found["verdict"], found["quic"]["version"], list_codes(found)), ("complete", 1, ["version_negotiation"])
        )

    def test_a_server_may_answer_in_a_compatible_version(self):
        connection = Connection(1)
        connection.send_hello()
        connection.version = quic.VERSION_2
        connection.send_server_flight()
        connection.send_client_finish()
        found = self.inspect_connection(connection, has_keys=True)
        self.assertEqual((found["verdict"], found["quic"]["version"]), ("complete", 2))

    def test_early_data_and_retransmissions_are_not_counted_as_the_hello(self):
        connection = Connection(1)
        connection.send_hello()
        connection.send_packet(True, ZERO_RTT, b"\x08\0GET /")
        connection.time_ms += 300
        found = self.inspect_connection(connection.run_handshake(), has_keys=True)
        self.assertEqual((found["verdict"], list_codes(found)), ("complete", ["zero_rtt", "retransmission"]))
        self.assertEqual((found["client_hello"]["segments"], found["flights"][0]["repeated_segments"]), (2, 2))

    def test_connections_on_one_port_pair_are_told_apart(self):
        names = [f"host{index}.test" for index in range(4)]
        for client_id_bytes, is_interleaved in (8, True), (8, False), (0, True), (0, False):
            connections = [
                Connection(name, name=name.encode(), client_id_bytes=client_id_bytes).run_handshake() for name in names
            ]
            datagrams = [datagram for connection in connections for datagram in connection.datagrams]
            if is_interleaved:
                datagrams.sort(key=lambda datagram: datagram.time_ms)
            report = self.inspect_datagrams(datagrams, "".join(each.format_key_log() for each in connections))
            results = [(found["client_hello"]["server_name"], found["verdict"]) for found in report["connections"]]
            self.assertEqual(results, [(name, "complete") for name in names])
            self.assertEqual(report["summary"]["unread_packets"], {})

    def test_a_connection_id_that_changes_before_finished_is_followed(self):
        connection = start_connection()
        connection.destination_id, connection.client_id = bytes(range(12)), bytes(range(8))
        connection.send_client_finish()
        connection.send_packet(False, ONE_RTT, quic.HANDSHAKE_DONE, delay_ms=50)
        self.assertEqual(self.inspect_connection(connection)["verdict"], "complete")

    def test_the_amplification_limit_is_named_only_where_it_stops_the_server(self):
        limited = self.inspect_connection(Connection(1).run_handshake(certificate_bytes=9000, pause_after_count=6))
        [finding] = limited["findings"]
        self.assertEqual(
            (finding["code"], finding["side"], limited["verdict"]), ("amplification_limit", "server", "complete")
        )
        self.assertIn("50.0 ms after 7200 bytes", finding["text"])
        self.assertEqual(limited["flights"][1]["amplification_room_bytes"], 7200 - 9 * 1200)
        for pause_after_count, codes in (None, []), (3, []), (10, ["window_stall"]):
            connection = Connection(1).run_handshake(certificate_bytes=13000, pause_after_count=pause_after_count)
            self.assertEqual(list_codes(self.inspect_connection(connection)), codes)

    def test_a_server_that_stays_at_the_limit_is_a_problem(self):
        connection = Connection(1).run_handshake(certificate_bytes=9000, pause_after_count=6)
        connection.datagrams[8:] = [quic.Datagram(True, b"later traffic", 5000, client_index=1)]
        self.assertEqual(list_codes(self.inspect_connection(connection, has_keys=True), True), ["amplification_limit"])
        opaque = self.inspect_connection(connection)
        self.assertEqual((opaque["verdict"], list_codes(opaque)), ("unknown", ["unfinished", "amplification_limit"]))

    def test_no_prefix_or_single_direction_of_a_good_handshake_is_a_problem(self):
        connection = Connection(1).run_handshake(certificate_bytes=9000, pause_after_count=6)
        whole = connection.datagrams
        cuts = [whole[:count] for count in range(1, len(whole))] + [[each for each in whole if each.is_from_client]]
        datagrams = [dataclasses.replace(each, client_index=index) for index, cut in enumerate(cuts) for each in cut]
        report = self.inspect_datagrams([*datagrams, quic.Datagram(True, b"later traffic", 5000, client_index=99)])
        self.assertEqual([found["verdict"] for found in report["connections"]], ["unknown"] * len(cuts))

    def test_a_rejected_client_certificate_is_never_complete(self):
        connection = start_connection()
        connection.send_client_finish(quic.build_certificate(500) + quic.FINISHED)
        connection.send_packet(False, ONE_RTT, b"\x08\3sent before the client's flight arrived")
        closes = [
            connection.build_packet(False, level, quic.close_frame(0x130, b"\x1b[2J")) for level in (HANDSHAKE, ONE_RTT)
        ]
        connection.send_datagram(False, *closes, delay_ms=50)
        self.assertEqual(self.inspect_connection(connection)["verdict"], "unknown")
        [finding] = self.inspect_connection(connection, has_keys=True)["findings"]
        self.assertEqual((finding["code"], finding["side"], finding["problem"]), ("alert", "server", True))
        self.assertIn('unknown_ca. Its reason is "\\x1b[2J"', finding["text"])

    def test_a_hello_is_a_problem_once_its_retransmissions_get_no_answer(self):
        connection = Connection(1)
        connection.send_hello()
        connection.send_hello(delay_ms=999)
        self.assertEqual(self.inspect_connection(connection)["verdict"], "unknown")
        connection.send_hello(delay_ms=1998)
        self.assertEqual(list_codes(self.inspect_connection(connection), is_problem=True), ["split_hello_unanswered"])

    def test_malformed_packets_are_counted_by_name(self):
        good = Connection(1).run_handshake()
        first = good.datagrams[0].payload
        payloads = [
            first[:10],
            first[:600],
            first[:5] + b"\x15" + first[6:27] + bytes(100),
            first[:-1] + bytes([first[-1] ^ 1]),
            Connection(2).build_packet(True, INITIAL, b"\x06\0\x7f\xff", 1200),
            Connection(3).build_packet(True, INITIAL, b"\x21", 1200),
        ]
        bad = [quic.Datagram(True, payload, 0, client_index=1) for payload in payloads]
        summary = self.inspect_datagrams([*bad, *good.datagrams])["summary"]
        faults = [
            "the datagram ends inside a header",
            "a packet runs past the datagram",
            "a connection ID exceeds 20 bytes",
            "a frame runs past its packet",
            "a frame has an unknown type",
        ]
        expected = {f"malformed QUIC where {fault}": 1 for fault in faults} | {"QUIC Initials that do not decrypt": 1}
        self.assertEqual((summary["complete"], summary["unread_packets"]), (1, expected))

    def test_mutated_frames_and_datagrams_are_reported_consistently(self):
        datagrams, key_logs = [], []
        for seed in range(MUTATED_CONNECTION_COUNT):
            connection = MutatedConnection(seed, client_index=seed, client_id_bytes=seed % 9)
            if seed % 5 == 0:
                connection.send_hello()
                connection.send_retry() if seed % 2 else connection.send_hello_retry_request()
            datagrams += connection.run_handshake(certificate_bytes=4000, pause_after_count=3).datagrams
            key_logs += [connection.format_key_log()] if seed % 3 else []
        report = self.inspect_datagrams(datagrams, "".join(key_logs))
        self.assertEqual({found["verdict"] for found in report["connections"]}, {"complete", "failed", "unknown"})
        self.assertNotIn("\x1b", self.pqshake("inspect", "quic.pcap", "--keylog", "keys", "--layers").stdout)

    def test_duplicates_and_offload_change_no_count(self):
        connection = Connection(1).run_handshake(certificate_bytes=3000)
        whole = connection.datagrams
        merged = [
            dataclasses.replace(whole[begin], payload=b"".join(each.payload for each in whole[begin:end]))
            for begin, end in ((0, 2), (2, 5))
        ]
        for datagrams, code in (
            ([copy for each in whole for copy in (each, each)], "captured_twice"),
            (merged + whole[5:], "offload"),
        ):
            [found] = self.inspect_datagrams(datagrams)["connections"]
            self.assertEqual(
                ([flight["segments"] for flight in found["flights"]], list_codes(found)), ([2, 3, 1], [code])
            )

    def test_every_encapsulation_is_removed(self):
        packets = [datagram.build_ip_packet() for datagram in Connection(1).run_handshake().datagrams]
        for name, (link_type, build_frame) in list(encapsulations.list_encapsulations().items())[::6]:
            records = (captures.pcap_record(build_frame(packet), 20000 * index) for index, packet in enumerate(packets))
            (self.folder / "tunnel.pcap").write_bytes(captures.pcap_header(link_type) + b"".join(records))
            summary = self.json("inspect", "tunnel.pcap", "--summary")["summary"]
            self.assertEqual((summary["complete"], summary["unread_packets"]), (1, {}), name)

    def test_the_summary_lists_a_nameless_server_by_its_address(self):
        [row] = self.inspect_datagrams(Connection(1, name=None).run_handshake().datagrams)["summary"]["by_server_name"]
        self.assertEqual((row["server_name"], row["server_address"]), (None, "192.0.2.2"))
        self.assertRegex(self.pqshake("inspect", "quic.pcap", "--summary").stdout, r"192\.0\.2\.2 +1 ")

    @needs_plain_build
    def test_memory_is_bounded_whatever_the_crypto_offsets(self):
        connection = Connection(1, share_bytes=32)
        connection.send_packet(
            True, INITIAL, quic.crypto_frame(connection.hello) + quic.crypto_frame(bytes(900), 500_000)
        )
        count = 80_000
        datagrams = (dataclasses.replace(connection.datagrams[0], client_index=index) for index in range(count))
        quic.write_capture(self.folder / "many.pcap", datagrams)
        with subprocess.Popen(
            [PQSHAKE, "inspect", "many.pcap", "--summary"], cwd=self.folder, stdout=subprocess.PIPE
        ) as child:
            self.assertIn(b"80,000 handshakes", child.stdout.read())
            peak_kilobytes = os.wait4(child.pid, 0)[2].ru_maxrss
        self.assertLess(peak_kilobytes, 170_000)


if __name__ == "__main__":
    unittest.main()
