"""Statuses and statistics in the cases where a plausible number would be wrong."""

import json
import subprocess
import unittest

import servers
from chains import make_chain
from scenarios import SHORT, execute_sql, start_command, wait_until
from support import CommandTest, needs_plain_build, outcomes

HYBRID = "X25519MLKEM768"
BULK = ["--group", "x25519", "--response", "700KB", "--until", "last-byte", "--rtt", "16ms", "--rate", "200Mbit"]


class NumbersTest(CommandTest):
    def measure_cell(self, *arguments):
        return self.json("run", *arguments, "-o", "r", "--force")["cells"][0]

    def get_hello_bytes(self, *arguments):
        flights = self.json("anatomy", *arguments)["connections"][0]["flights"]
        return [flight["payload_bytes"] for flight in flights if flight["name"].endswith("hello")]

    @needs_plain_build
    def test_cubic_leaves_slow_start_only_where_the_path_explains_it(self):
        self.measure_cell(*BULK, "-n", "60")
        # Slow start needs under 9 round trips here. An early exit needs 11 to 15.
        times = [float(row["total_ms"]) for row in self.rows("r") if row["disturbed"] == "0"]
        self.assertLess(max(times, default=0), 10.5 * 16)
        self.assertGreater(len(times), 0)

    @needs_plain_build
    def test_pacing_and_slow_signatures_do_not_count_as_reordered_writes(self):
        for settings in ([*BULK, "--cc", "bbr"], ["--cert", "slhdsa-sha2-128f", "--chain", "2", "--rtt", "16ms"]):
            with self.subTest(settings):
                if self.pqshake("run", *settings, "--dry-run", status=None).returncode == 2:
                    self.skipTest("this kernel has no BBR")
                cell = self.measure_cell("--group", "x25519", *settings, "-n", "20")
                self.assertEqual(cell["ok"], 20)
                self.assertLess(cell["rerun_reasons"].get("reordered-write", 0), 20)

    def test_a_server_that_can_never_finish_is_a_timeout_and_a_lost_finished_is_not(self):
        blocked = ["--group", "P-256", "--client-cert", "mldsa44", "--path-mtu", "1300"]
        self.assertEqual(self.measure_cell(*blocked, "-n", "5", "--timeout", "400ms")["timeouts"], 5)
        self.measure_cell("--group", "x25519", "--loss-up", "30%", "--timeout", "150ms", "--rtt", "60ms", "-n", "100")
        unconfirmed = [row for row in self.rows("r") if row["tls_ms"] and not row["server_ms"]]
        self.assertEqual(outcomes(unconfirmed, "status"), {("ok",)})

    def test_the_default_hybrid_hello_is_split_as_a_real_clients_is(self):
        self.assertEqual(self.measure_cell("--group", HYBRID, "--middlebox", "reset", "-n", "5")["failures"], 5)

    def test_a_browsers_hello_has_the_size_of_a_real_one(self):
        browser = ["--hello", "browser", "--group"]
        # Measured: Chromium 1,912 to 2,008 bytes, and Firefox without ML-KEM 665.
        self.assertIn(self.get_hello_bytes(*browser, HYBRID)[0], range(1912, 2014))
        self.assertIn(self.get_hello_bytes(*browser, "x25519")[0], range(650, 800))
        resumed = self.get_hello_bytes(*browser, HYBRID, "--mode", "resume")[0]
        self.assertIn(resumed, range(2167, 2300))

    def test_a_retry_changes_only_the_key_share_of_a_padded_hello(self):
        retry = ["--group", "x25519", "--also-offer", "MLKEM768", "--server-groups", "MLKEM768"]
        first, second = self.get_hello_bytes(*retry, "--hello", "openssl")
        for hello in ("browser", "1800B"):
            padded_first, padded_second = self.get_hello_bytes(*retry, "--hello", hello)
            self.assertEqual(padded_second - padded_first, second - first)

    def test_the_liboqs_profile_charges_the_servers_key_pair(self):
        profile = ["--client-cpu", "liboqs-hqc", "--server-cpu", "liboqs-hqc"]
        cell = self.measure_cell("--group", "hqc3", "--rtt", "20ms", "--initcwnd", "20", "-n", "10", *profile)
        self.assertAlmostEqual(cell["p50_ms"] - 40, 3.647 + 10.848 + 11.046, delta=1)

    def test_a_killed_run_shows_only_samples_before_its_first_gap(self):
        lossy = ["--group", "x25519", "--rtt", "10ms", "--loss", "5%", "--timeout", "1200ms", "-n", "1000000"]
        with start_command(self.folder, "run", *lossy, "-o", "r"):
            wait_until(lambda: self.json("summary", "r")["n"] > 300)
        indices = [int(row["sample"]) for row in self.rows("r")]
        self.assertEqual(indices, list(range(len(indices))))
        self.assertEqual(self.json("summary", "r")["n"], len(indices))
        self.assertGreater(execute_sql(self.folder / "r", "SELECT count(*) FROM samples")[0][0], len(indices))

    def test_a_percentile_that_depends_on_disturbed_samples_is_unknown(self):
        self.measure_cell("--group", "x25519", "--rtt", "100ms", "-n", "100")
        disturb = "UPDATE attempts SET disturbed = 1, attempt = 23, total_us = 900000 WHERE sample < 3"
        execute_sql(self.folder / "r", disturb)
        cell = self.json("summary", "r")["cells"][0]
        self.assertEqual((cell["n"], cell["p99_ms"]), (100, None))
        self.assertLess(cell["p50_ms"], 220)
        self.assertIn("unknown", self.pqshake("summary", "r").stdout.splitlines()[3])
        self.pqshake("report", "r", "-o", "r.html")
        self.assertNotIn("nan", self.pqshake("explain", "r").stdout.replace("dominan", ""))

    def test_explain_gives_a_lower_bound_where_nothing_finished(self):
        self.pqshake("run", "--group", "hqc1,hqc3", "--path-mtu", "1400", "--timeout", "500ms", "-n", "5", "-o", "r")
        findings = json.dumps(self.json("explain", "r")["findings"])
        self.assertIn("spends at least", findings)
        self.assertNotIn("up to", findings)

    def test_a_target_that_dies_stops_the_run_and_can_be_continued(self):
        with servers.serve(self.folder) as server:
            target = ["--target", f"localhost:{server['port']}", "--ca", server["ca"]]
            with start_command(self.folder, "run", *target, "--group", "x25519", "-n", "3000", "-o", "r") as run:
                server["process"].kill()
                self.assertIn("--continue r", run.communicate(timeout=60)[1])
                self.assertEqual(run.returncode, 1)
        self.assertTrue(self.json("summary", "r")["partial"])
        with servers.serve(self.folder, listen=str(server["port"])):
            self.assertEqual(self.json("run", *target, "--continue", "r")["cells"][0]["ok"], 3000)

    def test_a_target_that_demands_a_client_certificate_gives_no_success(self):
        make_chain(self.folder)
        port = servers.free_port()
        server = f"openssl s_server -www -accept 127.0.0.1:{port} -cert leaf.pem -key k.pem -Verify 1".split()
        with servers.running(server, cwd=self.folder, stdin=subprocess.PIPE):
            target = ["run", "--target", f"localhost:{port}", "--ca", "issuer.pem", *SHORT[:2], "-n", "5"]
            wait_until(lambda: "refused" not in self.pqshake(*target, status=1).stderr)
            for _ in range(10):
                self.assertIn("--client-cert", self.pqshake(*target, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
