"""Shards add up to the run that they split."""

import unittest

from support import CommandTest

PLAN = ["--group", "x25519,MLKEM768", "--rtt", "10ms", "--loss-up", "20%", "--timeout", "100ms", "-n", "50"]


class MergeTest(CommandTest):
    def shard(self, number, *flags, seed=7):
        name = f"shard{number}-{seed}"
        self.pqshake("run", *PLAN, "--seed", seed, "--shard", f"{number}/3", "-o", name, *flags)
        return name

    def fates(self, results):
        """Whether each sample's SYN got through: the first loss decision, which no timer can move."""
        return [(row["group"], row["batch"], row["sample"], row["tcp_ms"] != "") for row in self.rows(results)]

    def test_shards_give_the_samples_and_losses_of_one_run(self):
        merged = self.json("merge", *[self.shard(number) for number in (3, 1, 2)], "-o", "merged")
        self.assertEqual((merged["partial"], len(merged["sessions"])), (False, 3))
        self.pqshake("run", *PLAN, "--seed", "7", "-o", "whole")
        self.assertEqual(self.fates("merged"), self.fates("whole"))
        self.assertEqual({fate[-1] for fate in self.fates("merged")}, {True, False})
        self.pqshake("report", "merged", "-o", "merged.html")
        self.assertRegex((self.folder / "merged.html").read_text(), r"repeats it(?s:.*?)--seed 7 -o ")

    def test_shards_that_do_not_fit_are_refused(self):
        first, second = self.shard(1), self.shard(2)
        self.refused("run", *PLAN, "--shard", "1/3", saying="--seed")
        self.refused("merge", first, self.shard(2, seed=8), "-o", "merged", saying="seed: 8, not 7")
        self.refused("merge", first, second, first, "-o", "merged", saying="shard 1/3 is given twice")
        self.refused("merge", first, second, "-o", "merged", saying="Missing shard: 3/3")
        self.refused("merge", first, second, "-o", first, "--force", "--partial", saying="is also an input")
        self.refused("recheck", first, "--group", "x25519", saying="pqshake merge")
        self.assertFalse((self.folder / "merged").exists())

    def test_a_partial_merge_can_be_continued(self):
        self.assertTrue(self.json("merge", self.shard(2), "-o", "merged", "--partial")["partial"])
        self.assertEqual(self.json("run", "--continue", "merged")["n"], 100)


if __name__ == "__main__":
    unittest.main()
