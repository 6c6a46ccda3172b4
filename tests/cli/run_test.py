"""run, summary and export, as a user meets them."""

import math
import os
import pty
import sqlite3
import unittest
from contextlib import closing

from support import CommandTest

QUICK = ["--group", "x25519,X25519MLKEM768", "--rtt", "10ms", "-n", "40"]


class RunTest(CommandTest):
    def test_saves_under_a_fresh_name_and_says_where(self):
        said = [self.pqshake("run", *QUICK).stderr for _ in range(2)]
        names = [path.name for path in self.folder.iterdir()]
        self.assertEqual(sorted(f"Saved in {name}" for name in names), sorted(text.splitlines()[-1] for text in said))
        self.assertNotIn("\x1b", "".join(said))

    def test_summary_export_and_the_view_agree(self):
        ran = self.json("run", *QUICK, "--loss", "0%,30%", "--timeout", "300ms", "--seed", "1", "-o", "r")
        self.assertEqual(ran, self.json("summary", "r"))
        rows = self.json("export", "r")
        with closing(sqlite3.connect(self.folder / "r")) as database:
            database.row_factory = sqlite3.Row
            view = [list(dict(row).items()) for row in database.execute("SELECT * FROM samples ORDER BY cell, sample")]
        self.assertEqual([list(row.items()) for row in rows], view)
        self.assertEqual([list(row) for row in self.rows("r")], [list(row) for row in rows])
        self.assertAlmostEqual(ran["sample_time_s"], sum(row["total_ms"] for row in rows) / 1000)
        for cell in ran["cells"]:
            own = [row for row in rows if row["cell"] == cell["cell"]]
            times = sorted(row["total_ms"] if row["status"] == "ok" else math.inf for row in own)
            self.assertEqual((cell["n"], cell["timeouts"]), (40, times.count(math.inf)))
            self.assertEqual([cell[f"p{p}_ms"] or math.inf for p in (50, 95, 99)], [times[19], times[37], times[39]])
        self.assertIsNone(ran["cells"][-1]["p99_ms"])
        self.assertIn("> 0.3 s", self.pqshake("summary", "r").stdout)
        self.assertEqual(self.json("export", "r", "--sample", rows[7]["id"]), [rows[7]])

    def test_a_plan_with_odd_text_in_every_format(self):
        (self.folder / "plan.toml").write_text(
            'title = "<b>50% \\u001b[2J"\ngroup = "x25519"\nsamples = 10\nrtt = "4ms"\n'
            '[[experiment]]\nname = "=cmd(), \\"x\\""\nmode = ["full", "resume"]\n'
            '[[experiment]]\nname = "slow"\nclient_cpu = "2x"\n'
        )
        text = self.pqshake("run", "plan.toml", "-o", "r").stdout
        for words in ("50% \\x1b[2J", "speed-up", "(modelled)", "(too few)"):
            self.assertIn(words, text)
        self.assertIn("\\<b\\>", self.pqshake("summary", "r", "--format", "markdown").stdout)
        self.assertIn("50\\%", self.pqshake("summary", "r", "--format", "LaTeX").stdout)
        self.assertEqual(self.rows("r")[0]["experiment"], "'=cmd(), \"x\"")

    def test_a_broken_path_gives_rows_and_their_reason(self):
        text = self.pqshake("run", *QUICK, "--hello", "1800B", "--middlebox", "reset", "-o", "r").stdout
        rows = self.rows("r")
        self.assertEqual({row["status"] for row in rows}, {"failed"})
        self.assertIn(rows[0]["reason"], text)

    def test_a_terminal_gets_a_bar(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.pqshake("run", *QUICK, stderr=terminal)
        self.assertIn(b"\r\x1b[K", os.read(screen, 4096))

    def test_a_dry_run_writes_nothing(self):
        bare = self.json("run", "--dry-run")
        self.assertEqual(len({(cell["group"], cell["loss_up_pct"]) for cell in bare["cells"]}), 6)
        self.assertGreater(bare["estimated_s"], 0)
        cells = self.json("run", "--DryRun", "--Loss_Up=1%", "--group", "29", "--group", "hqc1")["cells"]
        self.assertEqual(
            [(cell["group"], cell["loss_up_pct"], cell["rtt_ms"], cell["n"]) for cell in cells],
            [("x25519", 1, 0, 1000), ("hqc1", 1, 0, 1000)],
        )
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_bad_input_is_refused_before_anything_is_written(self):
        self.refused("rnu", saying="did you mean 'run'")
        self.refused("run", "--sampels", "5", saying="did you mean '--samples'")
        self.refused("run", "--rtt", saying="needs a value")
        self.refused("run", "--rtt", "50", saying="--rtt: 50 needs a unit")
        self.refused("run", "--group", "hqc128", saying="older")
        self.refused("run", "--cc", "nosuch", saying="nosuch")
        self.refused("run", "--server-groups", "hqc1", saying="share no group")
        self.refused("run", "--serial", "--jobs", "2", saying="--jobs")
        self.refused("run", "absent.toml", saying="absent.toml")
        self.refused("run", "-o", "absent/r", saying="absent/r")
        self.refused("summary", "r", "--seed", "5", saying="does not apply")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_file_is_replaced_only_when_asked(self):
        (self.folder / "r").write_text("precious")
        self.refused("run", *QUICK, "-o", "r", saying="--force")
        self.refused("run", *QUICK, "-o", "r", "--continue", saying="not a pqshake results file")
        self.refused("run", "--group", "nosuch", "-o", "r", "--force", saying="nosuch")
        self.assertEqual((self.folder / "r").read_text(), "precious")
        self.pqshake("run", *QUICK, "-o", "r", "--force")
        self.assertEqual(len(self.rows("r")), 80)

    def test_output_that_cannot_be_written_is_an_error(self):
        self.pqshake("run", *QUICK, "-o", "r")
        with open("/dev/full", "w", encoding="utf-8") as full:
            for command in ("summary", "export"):
                self.assertIn("No space left", self.pqshake(command, "r", stdout=full, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
