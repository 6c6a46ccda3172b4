"""`probe --transport quic` before real servers and faulty relays. The cases of one test run concurrently."""

import concurrent.futures
import pathlib
import tempfile
import unittest

import quic_servers
import servers
from probe_servers import run_probe
from quic_servers import DOWN, UP
from support import CommandTest

HYBRID = "X25519MLKEM768"
SHORT_TIMEOUT = ("--timeout", "1s")


def run_quic_probes(*cases):
    """Each case is a port and further options."""
    with concurrent.futures.ThreadPoolExecutor(len(cases)) as pool:
        return list(pool.map(lambda case: run_probe(f"127.0.0.1:{case[0]}", "--transport", "quic", *case[1:]), cases))


def is_initial(data):
    return data[0] & 0xB0 == 0x80


class ProbeQuicTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.certificates = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        quic_servers.create_certificates(cls.certificates)

    def start_caddy(self, *arguments, **options):
        return self.enterContext(quic_servers.start_caddy(self.certificates, *arguments, **options))

    def start_openssl(self, *arguments, **options):
        return self.enterContext(quic_servers.start_openssl_quic_server(self.certificates, *arguments, **options))

    def start_relay(self, is_dropped):
        return self.enterContext(quic_servers.start_dropping_relay(self.start_caddy(), is_dropped))

    def assert_verdict(self, report, diagnosis, cause=None, text=""):
        prose = " ".join([report["evidence"], report["remedy"] or "", *report["remarks"]])
        self.assertEqual((report["diagnosis"], report["cause"]), (diagnosis, cause), prose)
        self.assertIn(text, prose)
        self.assertEqual((report["transport"], report["exit_status"]), ("quic", int(diagnosis != "healthy")))

    def test_working_servers(self):
        small, large, retry = run_quic_probes(
            (self.start_caddy(tls_directives="curves x25519mlkem768 x25519"), "--ca", self.certificates / "ecdsa.pem"),
            (self.start_caddy("ecdsa-9k"),),
            (self.start_openssl(groups=f"{HYBRID}:x25519", address_validation="retry"),),
        )
        self.assert_verdict(small, "healthy")
        self.assertEqual({row["group"] for row in small["groups"] if row["accepted"]}, {HYBRID, "x25519"})
        self.assertEqual((small["alpn_offered"], small["clients"][0]["alpn"], small["resumes"]), (["h3"], "h3", True))
        self.assert_verdict(large, "healthy", text="amplification limit")
        self.assert_verdict(retry, "healthy", text="Retry")
        self.assertEqual({row["group"] for row in retry["groups"] if row["accepted"] is not False}, {HYBRID, "x25519"})
        self.assertEqual(
            [
                [report[key] for key in ("verified", "round_trips", "amplification_limited", "retry")]
                for report in (small, large, retry)
            ],
            [[True, 1, False, False], [False, 2, True, False], [False, 2, False, True]],
        )

    def test_servers_without_a_post_quantum_handshake(self):
        client_auth = "client_auth {\nmode require\n}"
        classical, unused, mldsa, alpn, client_certificate = run_quic_probes(
            (self.start_caddy(tls_directives="curves x25519"),),
            (self.start_openssl(groups=f"x25519/{HYBRID}"),),
            (self.start_openssl("mldsa65", f"{HYBRID}:x25519"), *SHORT_TIMEOUT),
            (self.start_caddy(), "--alpn", "h3-29"),
            (self.start_caddy(tls_directives=client_auth),),
        )
        self.assert_verdict(classical, "no-pq", "no-post-quantum-group", "Over TCP, default clients get x25519")
        self.assert_verdict(unused, "pq-not-used", "server-preference")
        self.assert_verdict(mldsa, "default-clients-refused", "certificate-algorithm", "amplification limit")
        self.assert_verdict(alpn, "default-clients-refused", "alpn", "--alpn h3")
        self.assert_verdict(client_certificate, "client-certificate-required", "certificate-missing")

    def test_ports_without_quic_version_1(self):
        def offer_other_versions(data):
            return quic_servers.create_version_negotiation(data, [0x1A2A3A4A, 0xFF00001D])

        tcp_only, closed, version, echo = run_quic_probes(
            (self.start_caddy(protocols="h1 h2"),),
            (servers.free_port(),),
            (self.enterContext(quic_servers.start_udp_responder(offer_other_versions)),),
            (self.enterContext(quic_servers.start_udp_responder(bytes)), *SHORT_TIMEOUT),
        )
        self.assert_verdict(tcp_only, "unreachable", "tcp-only", "TCP works and QUIC does not")
        self.assert_verdict(closed, "unreachable", text="Over TCP, 0 of 3")
        self.assertEqual((tcp_only["tcp"]["works"], closed["tcp"]["works"]), (True, False))
        self.assert_verdict(version, "default-clients-refused", "quic-version", "only draft 29")
        self.assert_verdict(echo, "inconclusive", "no-tls", "not QUIC")

    def test_faulty_paths(self):
        answered_flows = set()

        def is_later_hello_datagram(flow, direction, data):
            if direction == DOWN and len(data) > 500:
                answered_flows.add(flow)
            return direction == UP and flow.counts[UP] > 1 and is_initial(data) and flow not in answered_flows

        def is_second_hello_datagram(flow, direction, data):
            return is_later_hello_datagram(flow, direction, data) and flow.counts[UP] == 2

        always, once, low_mtu, low_mtu_down = run_quic_probes(
            (self.start_relay(is_later_hello_datagram), *SHORT_TIMEOUT),
            (self.start_relay(is_second_hello_datagram),),
            (self.start_relay(lambda _flow, direction, data: direction == UP and len(data) > 1232), *SHORT_TIMEOUT),
            (self.start_relay(lambda _flow, direction, data: direction == DOWN and len(data) > 1232), *SHORT_TIMEOUT),
        )
        self.assert_verdict(always, "split-hello-intolerant", text="in one datagram")
        self.assert_verdict(once, "split-hello-intolerant", "retransmitted")
        self.assert_verdict(low_mtu, "mtu-black-hole", text="low-MTU hop")
        self.assert_verdict(low_mtu_down, "mtu-black-hole", "server-datagrams")
        self.assertEqual([row["completed"] for row in low_mtu["clients"]], [0, 1, 0])

    def test_fleet_and_requirements(self):
        hosts = [f"127.0.0.1:{port}" for port in (self.start_caddy(), self.start_caddy(protocols="h1 h2"))]
        options = ["--transport", "quic", "--ca", self.certificates / "ecdsa.pem", "--require", "pq,verified"]
        report = run_probe(*hosts, *options)
        self.assertEqual([row["unmet_requirements"] for row in report["hosts"]], [[], ["pq", "verified"]])
        self.assertIn("1 of 2 hosts healthy over QUIC", self.pqshake("probe", *hosts, *options, status=1).stdout)

    def test_run_target_resumes_and_names_a_missing_server(self):
        options = ["--ca", self.certificates / "ecdsa.pem", "--transport", "tcp,quic", "-n", 2]
        self.pqshake("run", "--target", f"127.0.0.1:{self.start_caddy()}", *options, "--mode", "resume", "-o", "a.db")
        outcomes = {(row["transport"], row["status"]) for row in self.rows("a.db")}
        self.assertEqual(outcomes, {("tcp", "ok"), ("quic", "ok")})
        tcp_only = f"127.0.0.1:{self.start_caddy(protocols='h1 h2')}"
        self.assertIn("no QUIC handshake", self.pqshake("run", "--target", tcp_only, *options, status=1).stderr)

    def test_options_that_need_tcp_are_refused(self):
        quic = ("--transport", "quic")
        self.refused("probe", "127.0.0.1:0", *quic, "--starttls", "smtp", saying="only over TCP")
        self.refused("probe", "127.0.0.1:0", *quic, "--proxy-protocol", saying="only over TCP")
        self.refused("probe", "127.0.0.1:0", *quic, "--alpn", "none", saying="QUIC requires")
        self.refused("run", "--target", "127.0.0.1:0", *quic, "--response", "1kB", saying="no HTTP/3")
        self.refused("serve", *quic, saying="does not apply")
        self.refused("exec", *quic, "--client", "true", "--server", "true", saying="does not apply")


if __name__ == "__main__":
    unittest.main()
