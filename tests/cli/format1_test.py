"""Results files of format 1 are read unchanged, and migrated when a command adds to them."""

import csv
import gzip
import io
import pathlib
import shutil
import unittest

from chains import make_chain
from scenarios import execute_sql, remove_last_samples
from support import SHARED, CommandTest, needs_shared

NAMES = ("exec", "partial", "shard1", "shard2", "study", "target")
OWN_FILE = pathlib.Path(__file__).resolve().parents[1] / "store/format1.sqlite"


def read_old_rows(name):
    with gzip.open(SHARED / f"format1/{name}.csv.gz", "rt") as text:
        return list(csv.DictReader(text))


def get_losses(rows):
    """Of the samples that lost nothing, and of the others only that they did: later losses depend on timers."""
    return {(row["cell"], row["sample"]): row["drops_up"] + row["drops_down"] != "00" for row in rows}


class Format1Test(CommandTest):
    def copy_file(self, name):
        return pathlib.Path(shutil.copyfile(SHARED / f"format1/{name}.sqlite", self.folder / name))

    def export_rows(self, name, *flags):
        return list(csv.DictReader(io.StringIO(self.pqshake("export", name, "--include-private", *flags).stdout)))

    def check_old_values(self, rows, old_rows):
        """Settings that were empty may have a value, such as `none`, and there may be more columns."""
        settings = {"rate_up_bps", "rate_down_bps", "burst", "queue_bytes", "path_mtu", "mss_clamp", "path"}
        for row, old_row in zip(rows, old_rows, strict=True):
            expected = {name: text for name, text in old_row.items() if text or name not in settings}
            self.assertEqual({name: row[name] for name in expected}, expected)

    def get_format(self, name):
        return execute_sql(self.folder / name, "PRAGMA user_version")[0][0]

    @needs_shared("format1")
    def test_reading_gives_the_old_values_and_changes_nothing(self):
        for name in NAMES:
            with self.subTest(name):
                before = self.copy_file(name).read_bytes()
                self.check_old_values(self.export_rows(name), read_old_rows(name))
                for command in (["summary"], ["summary", "--by", "batch"], ["explain"], ["report", "-o", "/dev/null"]):
                    self.pqshake(*command, name)
                self.pqshake("compare", name, name, status=int(name == "partial"))
                if name in ("study", "shard1"):
                    self.pqshake("run", "--continue", name)
                self.assertEqual((self.folder / name).read_bytes(), before)

    @needs_shared("format1")
    def test_continuing_draws_the_old_losses(self):
        for name in ("study", "shard1"):
            with self.subTest(name):
                remove_last_samples(self.copy_file(name), 5)
                self.assertFalse(self.json("run", "--continue", name)["partial"])
                rows, old_rows = self.export_rows(name), read_old_rows(name)
                self.assertEqual(get_losses(rows), get_losses(old_rows))
                self.assertEqual({row["hello"] for row in rows}, {row["hello"] for row in old_rows})
                self.check_old_values(
                    [r for r in rows if int(r["sample"]) < 5], [r for r in old_rows if int(r["sample"]) < 5]
                )
                self.assertEqual(self.get_format(name), 2)

    @needs_shared("format1")
    def test_a_partial_file_is_completed(self):
        # It was begun with --serial, which takes minutes on a busy host.
        execute_sql(self.copy_file("partial"), "UPDATE sessions SET serial = 0")
        self.assertEqual(self.json("run", "--continue", "partial")["n"], 60)
        self.check_old_values(self.export_rows("partial")[:8], read_old_rows("partial"))

    @needs_shared("format1")
    def test_shards_merge_and_are_rechecked(self):
        before = [self.copy_file(name).read_bytes() for name in ("shard1", "shard2")]
        self.assertEqual(self.json("merge", "shard1", "shard2", "-o", "m")["n"], 80)
        self.assertEqual(get_losses(self.rows("m")), get_losses(read_old_rows("shard1") + read_old_rows("shard2")))
        self.assertEqual([(self.folder / name).read_bytes() for name in ("shard1", "shard2")], before)
        self.pqshake("explain", "m")
        self.assertEqual(len(self.json("recheck", "m", "--group", "hqc3", "-n", "10")["rechecks"]), 2)

    @needs_shared("format1")
    def test_a_recheck_keeps_the_old_browser_hello_and_all_old_rows(self):
        self.copy_file("study")
        old_rechecks = self.export_rows("study", "--rechecks")
        self.pqshake("recheck", "study", "--hello", "browser", "--group", "x25519", "-n", "5")
        self.check_old_values(self.export_rows("study"), read_old_rows("study"))
        rechecks = self.export_rows("study", "--rechecks")
        self.assertEqual(rechecks[: len(old_rechecks)], old_rechecks)
        self.assertGreater(min(int(row["payload_up"]) for row in rechecks[len(old_rechecks) :]), 1800)

    def test_old_paths_and_queries_are_neither_shown_nor_migrated(self):
        path = pathlib.Path(shutil.copyfile(OWN_FILE, self.folder / "r"))
        chain = make_chain(self.folder / "marker-directory")
        execute_sql(path, f"UPDATE cells SET settings = replace(settings, 'cert=ecdsa-p256', 'cert={chain}')")
        execute_sql(path, f"UPDATE environment SET key = replace(key, 'ecdsa-p256', '{chain}')")
        execute_sql(path, "UPDATE sessions SET command = command || ' https://host/?marker-query'")
        self.assertNotIn("marker-d", self.pqshake("report", "r", "-o", "-").stdout + self.pqshake("export", "r").stdout)
        self.refused("recheck", "r", "--group", "x25519", saying="has changed")
        self.assertEqual(self.get_format("r"), 1)
        execute_sql(path, "DELETE FROM environment WHERE key LIKE '%chain%'")
        self.pqshake("recheck", "r", "--group", "x25519", "--mode", "full", "-n", "2")
        self.assertEqual(self.get_format("r"), 2)
        self.assertNotIn(b"marker-query", path.read_bytes())


if __name__ == "__main__":
    unittest.main()
