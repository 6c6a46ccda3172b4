"""However a run ends, its file opens, and --continue completes it."""

import os
import random
import resource
import signal
import subprocess
import time
import unittest

from support import PQSHAKE, CommandTest

KILLS = int(os.environ.get("PQSHAKE_KILLS", "5"))
SAMPLES = 600 * KILLS
PLAN = ["--group", "x25519,MLKEM768", "--rtt", "10ms", "--loss", "2%", "--timeout", "400ms", "-n", str(SAMPLES)]
ENDLESS = ["--group", "x25519", "--rtt", "10ms", "-n", "1000000"]


class ContinueTest(CommandTest):
    def start(self, *args):
        """Returns once the run has its file."""
        run = subprocess.Popen(
            [PQSHAKE, "run", *args, "-o", "r"], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.addCleanup(run.communicate)
        self.addCleanup(run.kill)
        run.stderr.readline()
        return run

    def wait_for_samples(self):
        deadline = time.monotonic() + 60
        while self.json("summary", "r")["n"] == 0:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def assert_completes(self, *args):
        kept = self.rows("r")
        self.assertFalse(self.json("run", *args)["partial"])
        rows = self.rows("r")
        self.assertEqual([(row["cell"], int(row["sample"])) for row in rows], [(c, i) for c in "01" for i in range(SAMPLES)])
        by_id = {row["id"]: row for row in rows}
        self.assertEqual([by_id[row["id"]] for row in kept], kept)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["r"])

    def test_ctrl_c_keeps_what_was_measured(self):
        run = self.start(*ENDLESS)
        self.wait_for_samples()
        run.send_signal(signal.SIGINT)
        table, _ = run.communicate(timeout=60)
        self.assertEqual(run.returncode, 1)
        self.assertIn("Partial results", table)
        self.assertNotIn("cut short", table)

    def test_a_second_ctrl_c_does_not_wait_for_slow_handshakes(self):
        run = self.start(*ENDLESS, "--loss", "0%,100%", "--timeout", "120s", "--batches", "1000")
        self.wait_for_samples()
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        while "Ctrl-C again" not in run.stderr.readline():
            self.assertIsNone(run.poll())
        run.send_signal(signal.SIGINT)
        self.assertIn("cut short", run.communicate(timeout=60)[0])

    def test_kills_at_random_moments_lose_and_double_nothing(self):
        moments = random.Random(1)
        saved = 0
        for _ in range(KILLS):
            run = self.start(*PLAN, "--continue")
            time.sleep(moments.uniform(0, 0.8))
            run.kill()
            run.wait()
            now_saved = self.json("summary", "r")["n"]
            self.assertGreaterEqual(now_saved, saved)
            saved = now_saved
        self.assert_completes("--continue", "r")

    def test_a_full_disk_is_named_and_loses_nothing_saved(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

        stopped = self.pqshake("run", *PLAN, "-o", "r", status=1, preexec_fn=limit_file_size)
        self.assertIn("File too large", stopped.stderr)
        self.assertIn("--continue r", stopped.stderr)
        self.assertIn("Partial results", self.pqshake("summary", "r").stdout)
        self.assert_completes(*PLAN, "-o", "r", "--continue")

    def test_a_second_run_at_the_same_file_is_refused(self):
        self.start(*ENDLESS)
        for flag in ("--continue", "--force"):
            self.refused("run", *ENDLESS, "-o", "r", flag, saying="another run is writing")

    def test_another_plan_cannot_continue_a_file(self):
        self.pqshake("run", "-n", "10", "-o", "r")
        before = (self.folder / "r").read_bytes()
        self.refused("run", "-n", "20", "-o", "r", "--continue", saying="samples: 10, not 20")
        self.pqshake("run", "-n", "10", "-o", "r", "--continue")
        self.assertEqual((self.folder / "r").read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
