"""compare, summary --by batch and recheck, on real handshakes."""

import contextlib
import sqlite3
import unittest

from support import CommandTest


class CompareTest(CommandTest):
    def measure(self, name, rtt, groups="x25519,MLKEM768"):
        self.pqshake("run", "--group", groups, "--rtt", rtt, "-n", "100", "-o", name)

    def change(self, name, statement):
        with contextlib.closing(sqlite3.connect(self.folder / name)) as database, database:
            database.execute(statement)

    def test_exit_status_is_1_for_slower_alone(self):
        for name, rtt in (("a", "20ms"), ("again", "20ms"), ("longer", "25ms")):
            self.measure(name, rtt)
        self.assertEqual(self.json("compare", "a", "again")["verdict"], "same")
        self.assertEqual(self.json("compare", "longer", "a")["verdict"], "faster")
        self.assertEqual(self.json("compare", "a", "longer", "--effect", "20ms")["verdict"], "same")
        slower = self.json("compare", "a", "longer", status=1)
        self.assertEqual(slower["settings"], [{"name": "rtt", "a": "20ms", "b": "25ms"}])
        for cell in slower["cells"]:
            self.assertEqual(cell["verdict"], "slower")
            self.assertAlmostEqual(cell["p50_ms"]["difference"]["value"], 10, delta=2)

        self.change("again", "UPDATE environment SET value = 'Linux 9\x1b[2J' WHERE key = 'kernel'")
        self.assertRegex(self.pqshake("compare", "a", "again").stdout, r"kernel: .* → Linux 9\\x1b")
        self.refused("compare", "a", "again", "--effect", "5", saying="--effect")

    def test_files_without_a_common_cell_are_refused(self):
        self.measure("a", "20ms")
        self.measure("b", "20ms", groups="hqc1")
        self.assertIn("No cell of A", self.pqshake("compare", "a", "b", status=1).stdout)

    def test_a_planted_batch_is_flagged_and_does_not_recur(self):
        self.measure("a", "20ms")
        self.change("a", "UPDATE attempts SET total_us = total_us + 30000 WHERE cell = 1 AND batch = 4")
        formal = self.rows("a")
        flagged = [(fit["cell"], fit["batch"]) for fit in self.json("summary", "a", "--by", "batch")["batches"] if fit["flagged"]]
        self.assertIn((1, 4), flagged)

        verdicts = {entry["cell"]: entry for entry in self.json("recheck", "a")["rechecks"]}
        self.assertEqual((verdicts[1]["verdict"], verdicts[1]["n"]), ("does not recur", 100))
        self.assertEqual(self.rows("a"), formal)
        self.assertIn("does not recur", self.pqshake("summary", "a", "--by", "batch").stdout)
        self.refused("recheck", "a", "--seed", verdicts[1]["seed"], saying="choose another")

    def test_a_named_cell_is_rechecked_beside_its_baseline(self):
        self.measure("a", "20ms", groups="x25519,hqc5")
        baseline, named = self.json("recheck", "a", "--group", "hqc5", "-n", "50")["rechecks"]
        self.assertEqual((named["verdict"], named["baseline"], baseline["cell"]), ("recurs", 0, 0))
        self.assertEqual(len(self.json("export", "a", "--rechecks")), 100)
        self.refused("recheck", "a", "--group", "hqc1", saying="no cell of this file")
        self.refused("summary", "a", "--by", "group", saying="batch")


if __name__ == "__main__":
    unittest.main()
