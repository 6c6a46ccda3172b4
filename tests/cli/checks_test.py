"""A check exits 0 only if it has shown what it claims."""

import unittest

import servers
from chains import make_chain
from scenarios import SHORT, execute_sql, remove_last_samples, start_command, wait_until
from support import CommandTest

SERVER = "openssl s_server -www -accept {port} -cert server.pem -key server.key"
CLIENT = "openssl s_client -connect {host}:{port} -groups X25519"


class ChecksTest(CommandTest):
    def get_shortfalls(self, *files):
        self.assertIn("incomplete", self.pqshake("compare", *files, status=1).stdout)
        return self.json("compare", *files, status=1)["shortfalls"]

    def run_exec(self, *arguments, server=SERVER, client=CLIENT, status=0):
        servers.certificate(self.folder)
        return self.pqshake("exec", "--server", server, "--client", client, *arguments, status=status)

    def test_compare_matches_a_chain_across_checkouts_and_names_its_change(self):
        for name, name_count in (("a", 1), ("b", 250)):
            chain = make_chain(self.folder / f"checkout-{name}", name_count)
            self.pqshake("run", *SHORT, "-n", "100", "--rate", "2Mbit", "--cert", f"ed25519,{chain}", "-o", name)
        comparison = self.json("compare", "a", "b", status=1)
        self.assertEqual([change["name"] for change in comparison["settings"]], ["cert c.pem"])
        verdicts = {cell["cert"]: cell["verdict"] for cell in comparison["cells"] if cell["samples"] == 100}
        self.assertEqual((verdicts["c.pem"], comparison["shortfalls"]), ("slower", []))

    def test_compare_fails_for_unmatched_partial_empty_and_failed_files(self):
        for name in ("a", "b", "c"):
            self.pqshake("run", *SHORT, "-o", name)
        self.pqshake("run", *SHORT, "--group", "hqc1", "-o", "wider")
        self.assertEqual(self.get_shortfalls("wider", "a"), ["unmatched-cells"])
        remove_last_samples(self.folder / "b")
        self.assertEqual(self.get_shortfalls("a", "b"), ["partial-b"])
        self.assertEqual(self.get_shortfalls("b", "a"), ["partial-a"])
        remove_last_samples(self.folder / "b", 0)
        self.assertIn("no-success", self.get_shortfalls("a", "b"))
        execute_sql(self.folder / "c", "UPDATE attempts SET status = 2")
        self.assertEqual(self.get_shortfalls("c", "c"), ["no-success"])
        self.pqshake("compare", "a", "c", status=1)

    def test_an_inconclusive_comparison_passes_and_says_what_it_could_have_missed(self):
        for name in ("a", "b"):
            self.pqshake("run", "--group", "x25519", "-n", "200", "-o", name)
            execute_sql(self.folder / name, "UPDATE attempts SET total_us = 100000 + 1000 * sample")
        self.assertRegex(self.pqshake("compare", "a", "b").stdout, r"could have missed a slowdown of up to \d")
        self.assertGreater(self.json("compare", "a", "b")["possible_slowdown_ms"]["p50"], 10)

    def test_compare_names_a_changed_command_or_profile_and_keeps_exec_apart_from_run(self):
        self.run_exec("-n", "3", "-o", "a")
        self.run_exec("-n", "3", "-o", "b", client=f"{CLIENT} -tls1_3")
        self.assertEqual([change["name"] for change in self.json("compare", "a", "b")["settings"]], ["commands"])
        for name, time in (("fast", "1ms"), ("slow", "9ms")):
            (self.folder / "p.toml").write_text(f"[[entry]]\ngroup = 'x25519'\nclient = ['{time}']\nserver = ['1ms']")
            self.pqshake("run", *SHORT, "--client-cpu", "p.toml", "-o", name)
        self.assertIn("client_cpu p.toml", self.pqshake("compare", "fast", "slow", status=1).stdout)
        self.assertEqual(self.get_shortfalls("a", "fast"), ["different-sources"])
        self.assertEqual(self.json("compare", "a", "fast", status=1)["settings"], [])

    def test_a_requirement_fails_for_a_real_hello_and_for_a_failed_handshake(self):
        hybrid = ["thresholds", "--group", "X25519MLKEM768", "--mtu", "1490..1500"]
        self.assertIn("needs 2 segments", self.pqshake(*hybrid, "--require-segments", "1", status=1).stderr)
        self.pqshake(*hybrid, "--require-segments", "2")
        blocked = self.pqshake(*hybrid, "--hello", "tls13", "--path-mtu", "1400", "--require-segments", "2", status=1)
        self.assertIn("the handshake fails", blocked.stderr)
        for row in ("from stock OpenSSL", "from a browser"):
            self.assertIn(f"{row}: the handshake fails", blocked.stdout)

    def test_exec_fails_if_the_client_succeeds_only_in_its_trial(self):
        self.run_exec("-n", "5", "-o", "r", client=f"{CLIENT} && mkdir once", status=1)
        self.assertEqual([row["status"] for row in self.rows("r")], ["failed"] * 5)

    def test_exec_stops_when_its_server_is_gone_and_can_be_continued(self):
        for name, ending in (("exited", ""), ("deaf", "; sleep 600")):
            with self.subTest(name):
                server = f"{SERVER} -naccept $(cat limit){ending}"
                (self.folder / "limit").write_text("4")
                self.assertIn("--continue", self.run_exec("-n", "8", "-o", name, server=server, status=1).stderr)
                self.assertLessEqual({row["status"] for row in self.rows(name)}, {"ok"})
                self.run_exec("-o", name, "--continue", status=2)
                (self.folder / "limit").write_text("100")
                self.run_exec("-n", "8", "-o", name, "--continue", server=server)
                self.assertEqual([row["status"] for row in self.rows(name)], ["ok"] * 8)

    def test_a_killed_recheck_gives_no_verdict(self):
        self.pqshake("run", *SHORT, "-o", "r")
        with start_command(self.folder, "recheck", "r", "--group", "x25519", "-n", "1000000"):
            wait_until(lambda: self.json("summary", "r", "--by", "batch")["rechecks"][0]["n"] > 50)
        (recheck,) = self.json("summary", "r", "--by", "batch")["rechecks"]
        self.assertEqual((recheck["verdict"], recheck["percentiles"]), ("unfinished", []))


if __name__ == "__main__":
    unittest.main()
