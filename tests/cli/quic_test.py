"""`transport = quic` through the commands that measure and explain."""

import contextlib
import sqlite3
import unittest

from support import CommandTest, outcomes

PROFILE = """
format = 1
[[entry]]
group = "X25519MLKEM768"
client = ["600us", "2ms"]
server = ["1ms+300us", "100us"]
"""
HYBRID = ["--group", "X25519MLKEM768"]
BOTH_TRANSPORTS = [*HYBRID, "--transport", "quic,tcp", "--rtt", "20ms", "--seed", "1", "-n", "20"]


class Quic(CommandTest):
    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "r.sqlite")) as database, database:
            return database.execute(sql).fetchall()

    def assert_both_transports_are_complete(self):
        rows = self.rows("r.sqlite")
        self.assertEqual(len({(row["transport"], row["sample"]) for row in rows}), 40)
        self.assertEqual(len(rows), 40)
        self.assertEqual(outcomes(rows, "status"), {("ok",)})
        for row in rows:
            self.assertGreaterEqual(float(row["total_ms"]), {"quic": 20, "tcp": 40}[row["transport"]])
            self.assertEqual(float(row["tcp_ms"]) == 0, row["transport"] == "quic")

    def test_one_run_holds_both_transports_and_continues(self):
        self.pqshake("run", *BOTH_TRANSPORTS, "-o", "r.sqlite")
        self.assert_both_transports_are_complete()
        self.assertIn(b"ngtcp2", (self.folder / "r.sqlite").read_bytes())
        self.query("DELETE FROM attempts WHERE sample > 6")
        self.query("DELETE FROM traces WHERE id NOT IN (SELECT id FROM attempts)")
        self.pqshake("run", "--continue", "r.sqlite")
        self.assert_both_transports_are_complete()

    def test_shards_of_both_transports_merge(self):
        for shard in "12":
            self.pqshake("run", *BOTH_TRANSPORTS, "--shard", f"{shard}/2", "-o", shard)
        self.pqshake("merge", "1", "2", "-o", "r.sqlite")
        self.assert_both_transports_are_complete()

    def test_a_seed_and_a_profile_give_identical_samples_with_any_worker_count(self):
        (self.folder / "cpu.toml").write_text(PROFILE)
        flags = [*HYBRID, "--transport", "quic", "--path", "3g", "--loss", "10%", "--seed", "7", "-n", "150"]
        flags += ["--client-cpu", "cpu.toml", "--server-cpu", "cpu.toml"]
        columns = ["sample", "status", "total_ms", "ip_bytes_up", "ip_bytes_down", "packets_up", "packets_down"]
        self.pqshake("run", *flags, "-o", "first.sqlite")
        self.pqshake("run", *flags, "--serial", "-o", "second.sqlite")
        self.assertEqual(outcomes(self.rows("first.sqlite"), *columns), outcomes(self.rows("second.sqlite"), *columns))

    def test_explain_names_the_amplification_limit(self):
        self.pqshake("run", *HYBRID, "--transport", "quic", "--cert", "mldsa44", "-n", "5", "-o", "r.sqlite")
        ladder = self.pqshake("explain", "r.sqlite", "--sample", "1").stdout
        self.assertIn("waiting: amplification limit", ladder)
        self.assertIn("ClientHello 2/2", ladder)

    def test_drops_names_the_probe_timer(self):
        maps = self.json("drops", "--transport", "quic", "--group", "x25519")
        first_drop = maps["drops"][0]
        self.assertEqual(first_drop["recovery"], "probe_timer")
        self.assertAlmostEqual(first_drop["penalty_ms"], 999, delta=20)


if __name__ == "__main__":
    unittest.main()
