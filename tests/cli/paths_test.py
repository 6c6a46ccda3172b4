"""Paired losses, mixes of paths, cross traffic and recorded links, through whole runs."""

import statistics
import unittest

from scenarios import execute_sql, remove_last_samples
from support import CommandTest


class PathsTest(CommandTest):
    """Each assertion is on times that the seed decides, with a margin for the CPU's share."""

    def run_cells(self, flags):
        """Run with `flags` into the file `r`, and return the exported rows."""
        self.pqshake("run", "--seed", "1", "-o", "r", *flags.split())
        return self.rows("r")

    def test_cells_with_different_handshakes_lose_the_same_syns(self):
        """A lost SYN or SYN-ACK adds a second to `tcp_ms`."""
        rows = self.run_cells("--group x25519,hqc1 --initcwnd 10,20 --rtt 10ms --loss 5% --timeout 3s -n 60")
        delayed_by_cell = {row["cell"]: set() for row in rows}
        for row in rows:
            if not row["tcp_ms"] or float(row["tcp_ms"]) > 900:
                delayed_by_cell[row["cell"]].add(row["sample"])
        self.assertTrue(delayed_by_cell["0"])
        self.assertEqual(list(delayed_by_cell.values()), [delayed_by_cell["0"]] * 4)

    def test_each_sample_of_a_mix_has_the_rtt_of_its_exported_path(self):
        """The override of `loss` applies to both members."""
        rows = self.run_cells("--group x25519 --path users=fiber:50%+intercontinental:50% --loss 0% -n 30")
        self.assertEqual({row["path"] for row in rows}, {"fiber", "intercontinental"})
        self.assertEqual({row["path_label"] for row in rows}, {"users"})
        for row in rows:
            self.assertAlmostEqual(float(row["tcp_ms"]), float(row["rtt_ms"]), delta=50)

    def test_cross_traffic_adds_the_mean_wait_of_its_queue(self):
        """A packet takes 12 ms, so the M/D/1 wait at a load of 60% is 9 ms, with a standard error of 0.6 ms."""
        rows = self.run_cells("--group x25519 --rtt 20ms --rate-down 1Mbit --cross-traffic none,60% -n 400")
        idle_ms, busy_ms = (
            statistics.fmean(float(row["tcp_ms"]) for row in rows if row["cross_traffic_down"] == load)
            for load in ("none", "60%")
        )
        self.assertAlmostEqual(busy_ms - idle_ms, 9, delta=2.5)

    def test_a_run_with_a_trace_continues_without_its_file(self):
        """The SYN-ACK waits for the next delivery opportunity, of which there is one each 400 ms."""
        trace = self.folder / "slow.down"
        trace.write_bytes(b"400\r\n\r\n")
        before = self.run_cells("--group x25519 --rtt 10ms --trace-down slow.down -n 20")
        self.assertGreater(max(float(row["tcp_ms"]) for row in before), 300)
        trace.unlink()
        remove_last_samples(self.folder / "r", 0)
        self.pqshake("run", "--continue", "r")
        for old, new in zip(before, self.rows("r"), strict=True):
            self.assertAlmostEqual(float(old["tcp_ms"]), float(new["tcp_ms"]), delta=30)

    def test_a_file_that_predates_pairing_is_still_extended(self):
        """Its cells keep the indexing of draws that it was measured with."""
        self.run_cells("--group x25519 --rtt 1ms -n 4")
        execute_sql(self.folder / "r", "ALTER TABLE cells DROP COLUMN draw_indexing")
        self.pqshake("recheck", "r", "--group", "x25519")
        self.assertEqual(execute_sql(self.folder / "r", "SELECT draw_indexing FROM cells"), [(None,), (0,)])


if __name__ == "__main__":
    unittest.main()
