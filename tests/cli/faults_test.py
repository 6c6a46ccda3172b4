"""A host that misbehaves, or a damaged file, ends in right data or a clear error."""

import os
import random
import resource
import shlex
import signal
import sqlite3
import subprocess
import time
import unittest
from contextlib import closing

from support import PQSHAKE, CommandTest, needs_plain_build

PLAN = ["--group", "x25519", "--rtt", "50ms", "--seed", "1"]
STOP_S = float(os.environ.get("PQSHAKE_STOP_S", "1"))
READERS = (["summary"], ["export"], ["explain"], ["recheck"], ["report", "-o", "out"], ["merge", "-o", "out"])


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


class HostTest(CommandTest):
    def on_own_disk(self, options, script):
        """Runs `script` in a folder that is a tmpfs of a private mount namespace."""
        (self.folder / "disk").mkdir()
        script = f"mount -t tmpfs -o {options} none disk && cd disk && {script}"
        return subprocess.run(["unshare", "-Urm", "sh", "-c", script], cwd=self.folder, capture_output=True, text=True,
                              timeout=120, check=False)

    def test_a_full_disk_keeps_a_file_that_can_be_completed_elsewhere(self):
        run = shlex.join([PQSHAKE, "run", *PLAN, "-n", "3000", "-o", "r"])
        done = self.on_own_disk("size=500k", f"{run}; status=$?; cp r* ..; exit $status")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("disk is full", done.stderr)
        self.pqshake("run", "--continue", "r")
        self.assertEqual([int(row["sample"]) for row in self.rows("r")], list(range(3000)))

    def test_a_read_only_folder_is_named_before_anything_runs(self):
        done = self.on_own_disk("ro", shlex.join([PQSHAKE, "run", *PLAN]))
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("Read-only file system", done.stderr)

    @needs_plain_build
    def test_few_descriptors_slow_the_run_and_too_few_are_named(self):
        cell = self.json("run", *PLAN, "-n", "100", preexec_fn=limited(resource.RLIMIT_NOFILE, 48))["cells"][0]
        self.assertEqual(cell["ok"], 100)
        self.assertAlmostEqual(cell["p50_ms"], 102, delta=2)
        refused = self.pqshake("run", *PLAN, status=1, preexec_fn=limited(resource.RLIMIT_NOFILE, 10))
        self.assertIn("ulimit -n", refused.stderr)

    def test_a_stopped_process_reports_no_stall_as_latency(self):
        command = [PQSHAKE, "run", *PLAN, "-n", "2000", "--timeout", "500ms", "-o", "r"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            run.stderr.readline()
            while self.json("summary", "r")["n"] == 0 and run.poll() is None:
                time.sleep(0.02)
            run.send_signal(signal.SIGSTOP)
            time.sleep(STOP_S)
            run.send_signal(signal.SIGCONT)
            run.communicate(timeout=120)
        rows = [row for row in self.rows("r") if row["disturbed"] == "0"]
        self.assertGreater(len(rows), 1900)
        self.assertEqual({(row["status"], row["retransmits"]) for row in rows}, {("ok", "0")})
        self.assertLess(max(float(row["total_ms"]) for row in rows), 150)

    @needs_plain_build
    def test_limits_are_refused_in_little_memory(self):
        (self.folder / "huge.toml").write_text("# padding\n" * 500_000)
        (self.folder / "deep.toml").write_text("rtt = " + "[" * 100_000)
        for words, saying in (
            (["--mtu", "576..9216", "--initcwnd", "1..100", "--chain", "1..4"], "limit is 100000"),
            (["-n", "100000000"], "100000000"),
            (["huge.toml"], "4 MB"),
            (["deep.toml"], "deep.toml"),
        ):
            refused = self.pqshake("run", *words, status=2, preexec_fn=limited(resource.RLIMIT_AS, 200_000_000))
            self.assertIn(saying, refused.stderr)


class DamagedFileTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.pqshake("run", *PLAN, "-n", "300", "-o", "r")
        self.path = self.folder / "r"

    def assert_refused_untouched(self, saying):
        before = self.path.read_bytes()
        for command in (*READERS, ["compare", "r"], ["run", "--continue"]):
            with self.subTest(command[0]):
                self.refused(*command, "r", saying=saying)
        self.assertEqual(self.path.read_bytes(), before)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["r"])

    def test_cut_off(self):
        whole = self.path.read_bytes()
        for size in (len(whole) - 1, len(whole) - 4096, random.Random(1).randrange(4096, len(whole))):
            self.path.write_bytes(whole[:size])
            self.assert_refused_untouched("cut off")

    def test_foreign(self):
        self.path.unlink()
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("CREATE TABLE samples (total_ms)")
        self.assert_refused_untouched("not a pqshake results file")

    def test_newer(self):
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA user_version = 999")
        self.assert_refused_untouched("newer")


if __name__ == "__main__":
    unittest.main()
