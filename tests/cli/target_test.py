import os
import shutil
import signal
import subprocess
import time
import unittest

import servers
from private_path import FAR, NEAR, private_path
from support import PQSHAKE, CommandTest, needs_plain_build, outcomes

HYBRID = "X25519MLKEM768"


class TargetTest(CommandTest):
    def measure(self, port, *settings, ca="server.pem", host="localhost"):
        self.pqshake("run", "--target", f"{host}:{port}", "--ca", ca, "-n", 4, *settings, "-o", "r.sqlite", "--force")
        return self.rows("r.sqlite")

    def serve(self, *options, **keywords):
        return self.enterContext(servers.serve(self.folder, "-o", "server.pem", *options, **keywords))["port"]

    def test_full_and_resumed_against_nginx_and_go(self):
        for server in servers.nginx, servers.go_server:
            with self.subTest(server.__name__), server(self.folder) as port:
                rows = self.measure(port, "--group", HYBRID, "--mode", "full,resume")
                self.assertEqual(len(rows), 8)
                self.assertEqual(
                    outcomes(rows, "mode", "status", "negotiated_group", "resumed"),
                    {("full", "ok", HYBRID, "0"), ("resume", "ok", HYBRID, "1")},
                )

    @needs_plain_build
    def test_hqc_against_nginx_with_our_provider(self):
        with servers.nginx(self.folder, "ssl_ecdh_curve hqc3;", with_provider=True) as port:
            rows = self.measure(port, "--group", "hqc3,x25519")
        self.assertEqual(
            outcomes(rows, "group", "status", "reason"),
            {("hqc3", "ok", ""), ("x25519", "failed", "alert from the peer: handshake failure")},
        )

    def test_every_mode_against_serve_and_what_cannot_be_known_is_empty(self):
        port = self.serve("--cert", "ecdsa-p256", listen="[::1]:0" if servers.has_ipv6() else "0")
        settings = ["--mode", "full,resume,resume-psk,early-data", "--response", "100KB", "--until", "last-byte", "-j", "2"]
        rows = self.measure(port, "--group", "hqc1", *settings, host="[::1]" if servers.has_ipv6() else "127.0.0.1")
        self.assertEqual(len(rows), 16)
        self.assertEqual(outcomes(rows, "status", "rtt_ms", "cert", "server_ms", "server_cpu_ms", "drops_up"), {("ok", "", "", "", "", "")})
        for row in rows:
            self.assertEqual(row["total_ms"], row["last_byte_ms"])
            self.assertGreater(int(row["payload_down"]), 100_000)
            self.assertGreater(float(row["client_cpu_ms"]), 0)

    def test_explain_and_report_claim_no_cause(self):
        port = self.serve("--cert", "ecdsa-p256")
        row = self.measure(port)[0]
        causes = self.json("explain", "r.sqlite", "--sample", row["id"])["causes"]
        self.assertAlmostEqual(causes["unattributed"], float(row["total_ms"]), delta=0.01)
        self.pqshake("report", "r.sqlite", "-o", "r.html", "--include-private")
        self.assertIn(f"localhost:{port}", (self.folder / "r.html").read_text())

    def test_the_name_asks_serve_for_a_certificate(self):
        port = self.serve("--cert", "ecdsa-p256,mldsa44,slhdsa-sha2-128f")
        for kind, least, most in ("ecdsa-p256", 500, 1500), ("mldsa44", 6152, 7500), ("slhdsa-sha2-128f", 34176, 36000):
            rows = self.measure(port, "--group", "x25519", "--sni", f"{kind}.pqshake.test")
            self.assertTrue(all(row["status"] == "ok" and least < int(row["payload_down"]) < most for row in rows), rows)

    def test_times_are_the_paths_own(self):
        with private_path(rtt_ms=40) as inside:
            port = self.serve("--cert", "ecdsa-p256", inside=inside, listen=f"{NEAR}:0")
            run = [PQSHAKE, "run", "--target", f"{FAR}:{port}", "--sni", "pqshake.test", "--ca", "server.pem", "-n", "2", "-o", "r.sqlite"]
            subprocess.run([*inside, *run, "--group", HYBRID], cwd=self.folder, check=True, capture_output=True)
        for row in self.rows("r.sqlite"):
            self.assertGreater(min(float(row["tcp_ms"]), float(row["tls_ms"])), 40)

    def test_a_handshake_of_another_kind_is_no_success(self):
        with servers.classical_server(self.folder) as port:
            rows = self.measure(port, "--group", HYBRID, "--hello", "browser")
            self.assertEqual(outcomes(rows, "status", "reason"), {("failed", "the server chose x25519")})
            rows = self.measure(port, "--group", "x25519", "--client-cert", "ed25519")
            self.assertEqual(outcomes(rows, "reason"), {("the server did not ask for this client certificate",)})
        with servers.classical_server(self.folder, "-num_tickets", "0") as port:
            rows = self.measure(port, "--group", "x25519", "--mode", "resume")
            self.assertEqual(outcomes(rows, "status", "reason"), {("failed", "the server sent no ticket")})

    def test_a_rejected_client_certificate_fails_although_the_client_was_done(self):
        servers.certificate(self.folder, "client")
        with servers.classical_server(self.folder, "-Verify", "1", "-verify_return_error", "-CAfile", self.folder / "client.pem") as port:
            rows = self.measure(port, "--group", "x25519", "--client-cert", "client.pem+client.key,ed25519")
        self.assertEqual(outcomes(rows, "status", "reason"), {("ok", ""), ("failed", "alert from the peer: unknown CA")})

    def test_nothing_is_measured_or_written_unless_a_handshake_completes(self):
        def fails(port, *options, saying):
            self.assertIn(saying, self.pqshake("run", "--target", f"127.0.0.1:{port}", *options, "-o", "r.sqlite", status=1).stderr)
            self.assertFalse((self.folder / "r.sqlite").exists())

        port = self.serve("--cert", "ecdsa-p256")
        fails(port, saying="--ca")
        fails(port, "--ca", "server.pem", "--sni", "other.test", saying="hostname mismatch")
        fails(servers.free_port(), saying="Connection refused")
        with servers.silent_server() as port:
            fails(port, "--timeout", "0.2s", saying="no answer to the ClientHello")
        with servers.talking_server(b"220 mail ready\r\n") as port:
            fails(port, saying="--starttls")

    def test_the_roots_are_the_hosts_own(self):
        run = ["run", "--target", f"127.0.0.1:{self.serve('--cert', 'ecdsa-p256')}", "-n", "1"]
        self.pqshake(*run, env={"SSL_CERT_FILE": "server.pem"})
        self.assertIn("absent.pem", self.pqshake(*run, env={"SSL_CERT_FILE": "absent.pem"}, status=2).stderr)

        for bundle in "ssl/certs/ca-certificates.crt", "pki/ca-trust/extracted/pem/tls-ca-bundle.pem":
            etc = self.folder / bundle.split("/")[0]
            (etc / bundle).parent.mkdir(parents=True)
            shutil.copy(self.folder / "server.pem", etc / bundle)
            on_such_a_host = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc]
            done = subprocess.run([*on_such_a_host, PQSHAKE, *run], cwd=self.folder, env={"PATH": os.defpath}, capture_output=True, check=False)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_ctrl_c_keeps_the_samples_and_continue_completes_them(self):
        target = ["--target", f"127.0.0.1:{self.serve('--cert', 'ecdsa-p256')}", "--ca", "server.pem"]
        command = [PQSHAKE, "run", *target, "--group", "x25519", "-n", "2000", "-o", "r.sqlite"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            run.stderr.readline()
            time.sleep(0.05)
            run.send_signal(signal.SIGINT)
            run.communicate()
        self.refused("run", "--continue", "r.sqlite", saying="--target")
        self.pqshake("run", "--continue", "r.sqlite", *target)
        self.assertEqual(sorted(int(row["sample"]) for row in self.rows("r.sqlite")), list(range(2000)))

    def test_settings_of_the_link_and_the_server_are_refused(self):
        for setting in ("--rtt", "0"), ("--loss", "1%"), ("--mtu", "1280"), ("--cert", "mldsa65"), ("--until", "server"), ("--path", "lte"), ("--dry-run",):
            self.refused("run", "--target", "127.0.0.1:0", *setting, saying="does not apply with --target")
        (self.folder / "plan.toml").write_text('rtt = "50ms"')
        self.refused("run", "plan.toml", "--target", "127.0.0.1:0", saying="rtt does not apply")
        self.refused("run", "--ca", "server.pem", saying="--target")


if __name__ == "__main__":
    unittest.main()
