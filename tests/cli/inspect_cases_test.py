"""The verdicts of `inspect` on the shared captures of real programs, and `--summary` on a capture built here."""

import unittest

import captures
from support import SHARED, CommandTest, needs_shared

CASES = SHARED / "cases/captures"

# Capture: the verdict, the code and side of each problem, and a phrase of the text output.
EXPECTED = {
    "client_cert_black_hole.pcap": ("failed", [("full_size_repeats", None)], "sent 6 times"),
    "mtls_rejected.pcap": ("failed", [("alert", "server")], "encrypted alert and a close"),
    "any_bridge_cut.pcap": ("unknown", [], "captured more than once"),
    "second_synack.pcap": ("complete", [], "X25519MLKEM768"),
    "client_side_only.pcap": ("complete", [], "client's packets only"),
    "display_filtered.pcap": ("unknown", [], "lacks 1460 bytes"),
    "pktmon_128.pcap": ("complete", [], "version unknown, group unknown"),
    "tds.pcap": ("complete", [], "SQL Server"),
    "openvpn_tcp.pcap": ("complete", [], "OpenVPN"),
    "tls12_hybrid_curve.pcap": ("failed", [("invalid_group", "server"), ("alert", "server")], "0 post-quantum"),
    "sm2mlkem.pcap": ("complete", [], "1 post-quantum"),
    "ech.pcap": ("complete", [], "outer"),
    "ech_rejected.pcap": ("failed", [("alert", "client")], "ech_required"),
    "java_size_limit.pcap": ("failed", [("alert", "client")], "32,768"),
    "java_no_mldsa.pcapng": ("failed", [("alert", "server")], "no ML-DSA"),
    "nagle_server.pcapng": ("complete", [], "TCP_NODELAY"),
    "https_proxy.pcapng": ("complete", [], "X25519MLKEM768"),
}


@needs_shared("cases/captures")
class SharedCases(CommandTest):
    def read_text(self, name, *options):
        return " ".join(self.pqshake("inspect", CASES / name, *options).stdout.split())

    def test_verdicts_and_sides(self):
        for name, (verdict, problems, phrase) in EXPECTED.items():
            with self.subTest(name):
                [connection] = self.json("inspect", CASES / name)["connections"]
                found = [(item["code"], item["side"]) for item in connection["findings"] if item["problem"]]
                self.assertEqual((connection["verdict"], found), (verdict, problems))
                self.assertIn(phrase, self.read_text(name))

    def test_key_logs(self):
        for name, keys, phrase in [
            ("mtls_rejected.pcap", "mtls_rejected.keys", "certificate_required"),
            ("client_cert_black_hole.pcap", "client_cert_black_hole.keys", "not complete"),
            ("ech.pcap", "ech_inner_random.keys", "CertificateVerify"),
            ("padded_secrets.pcap", "padded_secrets.keys", "CertificateVerify"),
            ("padded_secrets.pcap", "padded_secrets.no_newlines.keys", "CertificateVerify"),
            ("padded_secrets.pcap", "padded_secrets.client_only.keys", "lacks the server's handshake secret"),
        ]:
            with self.subTest(keys):
                self.assertIn(phrase, self.read_text(name, "--keylog", CASES / keys))

    def test_a_large_ticket_and_dtls_are_named(self):
        self.assertIn("of the ClientHello's 7456 bytes", self.read_text("large_ticket.pcap"))
        self.assertIn("DTLS", self.read_text("dtls_unanswered.pcap"))


class Summary(CommandTest):
    def record_packets(self, name, *settings):
        self.pqshake("anatomy", "--sni", name, "--hello", "browser", *settings, "--pcap", "own.pcapng", "--force")
        return captures.packets_of(self.folder / "own.pcapng")

    def test_a_black_hole_is_counted_under_its_cause(self):
        self.record_packets("hole.test", "--group", "X25519MLKEM768", "--path-mtu", "1400")
        [row] = self.json("inspect", "own.pcapng", "--summary")["summary"]["by_problem"]
        self.assertEqual((row["code"], row["side"]), ("full_size_repeats", None))

    def test_a_large_capture_fits_one_screen_and_counts_by_server_name(self):
        good = self.record_packets("good00.test", "--group", "X25519MLKEM768")
        reset = self.record_packets("reset.test", "--group", "X25519MLKEM768", "--middlebox", "reset", "--ip", "6")
        packets = list(reset)
        for index in range(40):
            for packet in good:
                # Each copy has addresses of its own.
                moved = packet[:13] + bytes([index]) + packet[14:17] + bytes([index]) + packet[18:]
                packets.append(moved.replace(b"good00", b"good%02d" % (index % 20)))
        (self.folder / "all.pcap").write_bytes(captures.pcap(captures.RAW, packets))

        summary = self.json("inspect", "all.pcap", "--summary")["summary"]
        counts = [summary[key] for key in ("handshakes", "offered_post_quantum", "post_quantum", "with_problems")]
        self.assertEqual(counts, [41, 41, 40, 1])
        rows = [(row["server_name"], row["handshakes"], row["with_problems"]) for row in summary["by_server_name"]]
        self.assertEqual(rows[1:], [(f"good{index:02}.test", 2, 0) for index in range(20)])
        self.assertEqual(rows[0][1:], (1, 1))
        lines = self.pqshake("inspect", "all.pcap", "--summary").stdout.splitlines()
        self.assertLess(len(lines), 30)
        self.assertTrue(any("good00.test" in line for line in lines))


if __name__ == "__main__":
    unittest.main()
