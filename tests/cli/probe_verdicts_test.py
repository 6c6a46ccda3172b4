"""`probe` before each kind of server. Most of a probe's time is waiting, so the cases of one test run concurrently."""

import concurrent.futures
import functools
import pathlib
import tempfile
import unittest

import probe_servers as mocks
import servers
from private_path import FAR, NEAR, private_path
from probe_servers import run_probe
from support import CommandTest

HYBRID = "X25519MLKEM768"


class ProbeVerdictTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.certificates = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        mocks.create_certificates(cls.certificates)

    def setUp(self):
        super().setUp()
        self.pending = []

    def start_openssl(self, *options, **keywords):
        return self.enterContext(mocks.start_openssl_server(self.certificates, *options, **keywords))

    def start_node(self, mode):
        return self.enterContext(mocks.start_node_server(self.certificates, mode))

    def get_credentials(self, name):
        return f"{self.certificates / name}.pem+{self.certificates / name}.key"

    def expect_verdict(self, server, diagnosis, *options, cause=None, text=""):
        """Queues a probe of `server`: a port, or a context manager for one."""
        port = server if isinstance(server, int) else self.enterContext(server)
        self.pending.append(([f"127.0.0.1:{port}", *options], diagnosis, cause, text))

    def check_verdicts(self):
        """Runs the queued probes, and returns their reports."""
        with concurrent.futures.ThreadPoolExecutor(len(self.pending)) as pool:
            reports = list(pool.map(lambda case: run_probe(*case[0]), self.pending))
        for index, (report, (_, diagnosis, cause, text)) in enumerate(zip(reports, self.pending, strict=True)):
            with self.subTest(index=index):
                prose = " ".join([report["evidence"], report["remedy"] or "", *report["remarks"]])
                self.assertEqual((report["diagnosis"], report["cause"]), (diagnosis, cause), prose)
                self.assertIn(text, prose)
                self.assertEqual(report["exit_status"], int(diagnosis != "healthy"))
                self.assertLessEqual(report["connections"], 500)
        return reports

    def test_post_quantum_group_is_not_used(self):
        for options, cause in (
            (("-groups", f"x25519:{HYBRID}", "-serverpref"), "server-preference"),
            (("-groups", "MLKEM1024:x25519"), "no-common-group"),
            (("-groups", "SecP256r1MLKEM768/x25519"), "some-clients"),
        ):
            self.expect_verdict(self.start_openssl(*options), "pq-not-used", cause=cause)
        start_classical = functools.partial(self.start_openssl, "-groups", "x25519")
        self.expect_verdict(mocks.start_kyber_draft_proxy(start_classical()), "pq-not-used", cause="kyber-draft")
        for start_rare, start_common in (self.start_openssl, start_classical), (start_classical, self.start_openssl):
            balancer = mocks.start_round_robin_proxy([start_rare(), *[start_common()] * 3])
            self.expect_verdict(balancer, "pq-not-used", cause="some-back-ends")
        self.expect_verdict(self.start_openssl("-tls1_2"), "no-pq", cause="tls12-only", text="Turn TLS 1.3 on")
        self.check_verdicts()

    def test_default_clients_are_refused(self):
        expect_refusal = functools.partial(self.expect_verdict, diagnosis="default-clients-refused")
        expect_refusal(self.start_openssl("-tls1_3", "-groups", "MLKEM1024"), cause="no-common-group")
        expect_refusal(self.start_openssl(certificates=["mldsa"]), cause="certificate-algorithm", text="mldsa44")
        corrupting_proxy = mocks.start_ciphertext_corrupting_proxy(self.start_openssl())
        expect_refusal(corrupting_proxy, cause="secret-mismatch", text=f"different secrets with {HYBRID}")
        balancer = mocks.start_round_robin_proxy([self.start_openssl("-groups", "MLKEM1024"), self.start_openssl()])
        expect_refusal(balancer, cause="some-back-ends")
        self.expect_verdict(self.start_openssl("-tls1_3", "-groups", HYBRID), "healthy")
        self.check_verdicts()

    def test_client_certificates(self):
        required = ("-Verify", "1", "-verify_return_error", "-CAfile", "roots.pem")
        name = "client-certificate-required"
        self.expect_verdict(self.start_openssl(*required), name, cause="certificate-missing")
        self.expect_verdict(self.start_node("close-without-certificate"), name, cause="certificate-missing")
        self.expect_verdict(
            self.start_openssl(*required), name, "--client-cert", "ed25519", cause="certificate-rejected"
        )
        credentials = ("--client-cert", self.get_credentials("mldsa"))
        ecdsa_only = self.start_openssl(*required, "-client_sigalgs", "ecdsa_secp256r1_sha256")
        self.expect_verdict(ecdsa_only, name, *credentials, cause="certificate-algorithm")
        self.expect_verdict(self.start_openssl(*required), "healthy", *credentials)
        size_limit = mocks.start_size_limit_proxy(self.start_openssl(*required), 4096)
        self.expect_verdict(size_limit, "large-hello-intolerant", *credentials, cause="resumption")
        self.expect_verdict(self.start_openssl("-verify", "1"), "healthy", text="accepts a handshake without one")
        self.expect_verdict(self.start_node("ask-certificate"), "healthy")
        self.check_verdicts()

    def test_behaviour_after_the_handshake(self):
        for mode in "silent", "speak-first", "answer-and-close", "require-h2":
            self.expect_verdict(self.start_node(mode), "healthy")
        name, cause = "default-clients-refused", "closed-after-handshake"
        self.expect_verdict(self.start_node("close-notify"), name, cause=cause)
        self.expect_verdict(self.start_node("require-h2"), name, "--alpn", "none", cause=cause)
        self.check_verdicts()

    def test_alpn(self):
        hybrid_port, classical_port = self.start_openssl(), self.start_openssl("-groups", "x25519")
        router = mocks.start_hello_router(
            lambda data: hybrid_port if b"h2" in mocks.find_extension(data, mocks.ALPN) else classical_port
        )
        self.expect_verdict(router, "healthy", text="offers no ALPN gets x25519")
        for protocol, working_offer in ("postgresql", "postgresql"), ("private/1", "none"):
            port = self.start_openssl("-alpn", protocol)
            self.expect_verdict(port, "default-clients-refused", cause="alpn", text=f"--alpn {working_offer}")
        self.expect_verdict(self.start_openssl("-alpn", "postgresql"), "healthy", "--alpn", "h2, postgresql")
        self.assertEqual(self.check_verdicts()[-1]["clients"][0]["alpn"], "postgresql")

    def test_routing_and_several_certificates(self):
        start_other = functools.partial(self.start_openssl, certificates=["other"])
        misrouter = mocks.start_misrouting_proxy(self.start_openssl(), start_other(), read_size=1460)
        self.expect_verdict(misrouter, "split-hello-intolerant", cause="misrouted", text="/CN=other")
        default_port = self.start_openssl("-groups", "x25519")
        same_certificate = mocks.start_misrouting_proxy(self.start_openssl(), default_port, read_size=1460)
        self.expect_verdict(same_certificate, "split-hello-intolerant", cause="misrouted", text=f"without {HYBRID}")
        front_end = self.enterContext(mocks.start_misrouting_proxy(self.start_openssl(), start_other(), read_size=1460))
        front_ends = mocks.start_round_robin_proxy([front_end, front_end, self.start_openssl()])
        self.expect_verdict(front_ends, "split-hello-intolerant", cause="misrouted")
        record_router = mocks.start_misrouting_proxy(self.start_openssl(), start_other())
        self.expect_verdict(record_router, "healthy", text="several TLS records is misrouted")
        balancer = mocks.start_round_robin_proxy([self.start_openssl(), start_other()])
        self.expect_verdict(balancer, "healthy", text="several back ends")
        self.expect_verdict(
            self.start_openssl(certificates=["ecdsa", "mldsa"]), "healthy", text="depends on the client"
        )
        report = self.check_verdicts()[-1]
        keys = {row["sha256"]: row["leaf"] for row in report["certificates"]}
        self.assertEqual(
            {row["client"]: [keys[fingerprint] for fingerprint in row["certificates"]] for row in report["clients"]},
            {"browser": ["ecdsa-p256"], "openssl": ["mldsa44"], "go": ["ecdsa-p256"]},
        )

    def test_hello_size_and_intermittent_faults(self):
        port = self.start_openssl()
        peeking_proxy = mocks.start_hello_router(lambda data: port if mocks.contains_whole_hello(data) else None, 1024)
        self.expect_verdict(peeking_proxy, "split-hello-intolerant", text="A large hello in one write fails too")
        self.expect_verdict(mocks.start_no_retry_proxy(self.start_openssl()), "healthy", text="empty key_share")
        dead_backend = mocks.start_round_robin_proxy([None, *[self.start_openssl()] * 3])
        self.expect_verdict(dead_backend, "inconclusive", cause="failures-with-any-hello")
        no_retry = mocks.start_no_retry_proxy(self.start_openssl("-groups", "SecP384r1MLKEM1024:x25519"))
        self.expect_verdict(no_retry, "pq-not-used", cause="no-common-group", text="SecP384r1MLKEM1024")
        self.check_verdicts()
        with mocks.start_size_limit_proxy(self.start_openssl(), 1400, period=3) as flaky_port:
            self.assertEqual(run_probe(f"127.0.0.1:{flaky_port}")["diagnosis"], "large-hello-intolerant")

    def test_connection_limits_are_not_blamed_on_the_hello(self):
        for limit in 3, 20, 25, 50:
            proxy = mocks.start_count_limit_proxy(self.start_openssl(), limit)
            self.expect_verdict(proxy, "connection-limited", cause="count", text=f"answered {limit} connections")
        self.expect_verdict(self.start_node("limit-20"), "connection-limited", cause="count")
        tarpit = mocks.start_count_limit_proxy(self.start_openssl(), 20, is_tarpit=True)
        self.expect_verdict(tarpit, "connection-limited", "--timeout", "2s", cause="count")
        self.expect_verdict(
            mocks.start_rate_limit_proxy(self.start_openssl(), 10, 2), "connection-limited", cause="rate"
        )
        for limit in 1, 3:
            proxy = mocks.start_concurrency_limit_proxy(self.start_openssl(), limit)
            self.expect_verdict(proxy, "healthy", text="limit concurrent connections")
        self.check_verdicts()

    def test_preambles(self):
        def run_proxy_protocol(client):
            source, destination = client.getpeername()[1], client.getsockname()[1]
            expected = f"PROXY TCP4 127.0.0.1 127.0.0.1 {source} {destination}\r\n".encode()
            return mocks.read_exactly(client, len(expected)) == expected

        def start_proxy(run_preamble):
            return mocks.start_preamble_proxy(self.start_openssl(), run_preamble)

        self.expect_verdict(start_proxy(mocks.run_mysql_preamble), "healthy", "--starttls", "mysql")
        self.expect_verdict(start_proxy(mocks.run_ldap_preamble), "healthy", "--starttls", "ldap")
        self.expect_verdict(start_proxy(run_proxy_protocol), "healthy", "--proxy-protocol")
        self.expect_verdict(start_proxy(run_proxy_protocol), "inconclusive", cause="no-tls", text="--proxy-protocol")
        delays = iter([6])
        slow_greeting = start_proxy(lambda client: mocks.run_smtp_preamble(client, next(delays, 0)))
        self.expect_verdict(slow_greeting, "healthy", "--starttls", "smtp")
        refusal = "421 4.7.0 mail.test Error: too many connections"
        busy_server = servers.talking_server(f"{refusal}\r\n".encode())
        self.expect_verdict(busy_server, "connection-limited", "--starttls", "smtp", cause="announced", text=refusal)
        self.assertEqual(self.check_verdicts()[0]["alpn_offered"], [])

    def test_run_target_with_mysql_and_ldap(self):
        for protocol, run_preamble in ("mysql", mocks.run_mysql_preamble), ("ldap", mocks.run_ldap_preamble):
            with self.subTest(protocol), mocks.start_preamble_proxy(self.start_openssl(), run_preamble) as port:
                options = ["--starttls", protocol, "--ca", self.certificates / "roots.pem", "-n", 3]
                self.pqshake("run", "--target", f"127.0.0.1:{port}", *options, "-o", f"{protocol}.db")
                self.assertEqual([row["status"] for row in self.rows(f"{protocol}.db")], ["ok"] * 6)

    def test_http_proxy(self):
        requests = []

        def run_connect(client):
            requests.append(mocks.read_until(client, b"\r\n\r\n"))
            is_allowed = requests[-1].startswith(b"CONNECT localhost:443 HTTP/1.1\r\n")
            client.sendall(b"HTTP/1.1 200 OK\r\nVia: test\r\n\r\n" if is_allowed else b"HTTP/1.1 403 Forbidden\r\n\r\n")
            return is_allowed

        with mocks.start_preamble_proxy(self.start_openssl(), run_connect) as port:
            allowed = run_probe("localhost", "--proxy", f"http://127.0.0.1:{port}")
            self.assertEqual((allowed["diagnosis"], allowed["connections"]), ("healthy", len(requests)))
            denied = run_probe("localhost:444", "--proxy", f"127.0.0.1:{port}")
        self.assertEqual(denied["diagnosis"], "unreachable")
        self.assertIn("403 Forbidden", denied["evidence"])

    def test_each_address_of_a_name(self):
        hosts_file = self.folder / "hosts"
        hosts_file.write_text("".join(f"127.0.0.{index} multi.test\n" for index in (1, 2, 3)))
        mount_hosts = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts_file]
        for options, last_diagnosis, expected in (
            ((), "healthy", "healthy"),
            (("-groups", "x25519"), "no-pq", "pq-not-used"),
        ):
            with self.subTest(options):
                port = self.start_openssl(address="127.0.0.2:0")
                self.start_openssl(*options, address=f"127.0.0.3:{port}")
                report = run_probe(f"multi.test:{port}", prefix=mount_hosts)
                self.assertEqual(report["diagnosis"], expected, report["evidence"])
                self.assertEqual(
                    [row["diagnosis"] for row in sorted(report["addresses"], key=lambda row: row["address"])],
                    ["unreachable", "healthy", last_diagnosis],
                )

    def test_fleet_and_requirements(self):
        hosts = [f"127.0.0.1:{port}" for port in (self.start_openssl(), self.start_openssl("-groups", "x25519"))]
        hosts_file = self.folder / "hosts.txt"
        hosts_file.write_bytes(f"\ufeff# fleet\r\n\r\n  {hosts[0]}  # web\r\n{hosts[1]}".encode())
        trust = ("--ca", self.certificates / "roots.pem")
        report = run_probe("--hosts-file", hosts_file, *trust, "--require", "pq,verified")
        self.assertEqual(
            [(row["host"], row["diagnosis"], row["unmet_requirements"]) for row in report["hosts"]],
            [(hosts[0], "healthy", []), (hosts[1], "no-pq", ["pq"])],
        )
        self.assertEqual(report["exit_status"], 1)
        self.assertIn("1 of 2 hosts healthy", self.pqshake("probe", *hosts, *trust, "--require", "verified").stdout)
        self.assertIn("--require verified", self.pqshake("probe", hosts[0], "--require", "verified", status=1).stderr)
        untrusted = self.pqshake("probe", *hosts, "--require", "verified", status=1)
        self.assertIn("The certificate is not verified: ", untrusted.stdout)

    def test_unresolved_name_is_a_row_of_the_fleet(self):
        with private_path() as prefix:  # No DNS query can leave this namespace.
            report = run_probe("absent.invalid", "127.0.0.1:1", prefix=prefix)
        causes = [(row["diagnosis"], row["cause"]) for row in report["hosts"]]
        self.assertEqual(causes, [("unreachable", "unresolved"), ("unreachable", None)])

    def test_packet_loss_is_not_a_fault(self):
        with private_path(rtt_ms=10, loss=0.03) as prefix:
            options = {"inside": prefix, "listen": f"{NEAR}:0"}
            port = self.enterContext(servers.serve(self.folder, "--cert", "ecdsa-p256", **options))["port"]
            report = run_probe(f"{FAR}:{port}", prefix=prefix)
        self.assertEqual(report["diagnosis"], "healthy", report["evidence"])

    def test_invalid_options(self):
        for content, message in (
            (b"127.0.0.1:0\nnot a host\n", "line 2"),
            (b"# nothing\n", "lists no host"),
            ("127.0.0.1:0\n".encode("utf-16"), "UTF-8"),
            (b"127.0.0.1:0\n" * 1001, "limit of 1000"),
        ):
            (self.folder / "hosts.txt").write_bytes(content)
            self.refused("probe", "--hosts-file", "hosts.txt", saying=message)
        for options, message in (
            (("--hosts-file", "absent.txt"), "absent.txt"),
            (("--hosts-file", "."), "cannot read"),
            (("--require", "verifed"), "did you mean 'verified'"),
            (("--alpn", "h2,,x"), "--alpn"),
            (("--proxy", "socks5://127.0.0.1:1"), "HTTP"),
            (("--proxy", "127.0.0.1"), "port"),
            (("--client-cert", "absent.pem"), "absent.pem"),
        ):
            self.refused("probe", "127.0.0.1:0", *options, saying=message)


if __name__ == "__main__":
    unittest.main()
