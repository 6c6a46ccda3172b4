import contextlib
import json
import sqlite3
import unittest

from support import CommandTest

PLAN = """
group = ["x25519", "MLKEM768", "hqc1"]
samples = 20
anatomy = true
[recheck]
group = "hqc1"
rtt = "3ms"
samples = 10
[[experiment]]
rtt = ["3ms", "5ms"]
thresholds = true
[[experiment]]
mtu = 1280
anatomy = false
"""


class Studies(CommandTest):
    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "r.sqlite")) as database, database:
            return database.execute(sql).fetchall()

    def collected(self):
        """The cells of each document, and the fresh samples of each group that was rechecked whole."""
        documents = {name: json.loads(text).get("of_cells") for name, text in self.query("SELECT * FROM documents")}
        return documents, dict(self.query('SELECT "group", count(*) FROM recheck_samples WHERE recheck_of_batch IS NULL GROUP BY 1'))

    def test_each_study_is_listed_and_runs_by_name(self):
        studies = {study["name"]: study for study in self.json("list", "studies")["studies"]}
        self.assertEqual(list(studies), ["study-a", "study-b", "study-operators", "study-quic"])
        self.assertGreaterEqual(studies["study-a"]["samples"], 180_000)
        for name, study in studies.items():
            self.assertEqual(len(self.json("run", name, "--dry-run")["cells"]), study["cells"])

    def test_a_file_goes_before_a_study_of_its_name(self):
        (self.folder / "study-a").write_text('group = "x25519"')
        self.assertEqual(len(self.json("run", "study-a", "--dry-run")["cells"]), 1)

    def test_the_liboqs_profile_slows_hqc(self):
        cpus = ["--client-cpu", "liboqs-hqc", "--server-cpu", "liboqs-hqc"]
        cell = self.json("run", "--group", "hqc3", "-n", "5", *cpus, "-o", "r.sqlite")["cells"][0]
        self.assertTrue(cell["modelled"])
        self.assertGreater(cell["p50_ms"], 3.647 + 10.848 + 11.046)
        rows = self.json("export", "r.sqlite")
        self.assertEqual({(row["client_cpu_ms"], row["server_cpu_ms"]) for row in rows}, {(14.707, 10.948)})

    def test_one_run_collects_the_extras_and_continue_completes_them(self):
        (self.folder / "plan.toml").write_text(PLAN)
        self.pqshake("run", "plan.toml", "-o", "r.sqlite")
        whole = {"anatomy": [0, 1, 2], "thresholds": [0, 1, 2], "recheck": None}, {"x25519": 10, "hqc1": 10}
        self.assertEqual(self.collected(), whole)

        (self.folder / "plan.toml").unlink()
        self.query("DELETE FROM documents WHERE name = 'anatomy'")
        self.query("DELETE FROM attempts WHERE sample > 6")
        self.query("DELETE FROM traces WHERE id NOT IN (SELECT id FROM attempts)")
        self.assertIn("also asks for: anatomy, recheck", self.pqshake("summary", "r.sqlite").stdout)
        self.assertNotIn("also asks", self.pqshake("run", "--continue", "r.sqlite").stdout)
        self.assertEqual(self.collected(), whole)

    def test_shards_leave_the_extras_to_the_merged_file(self):
        (self.folder / "plan.toml").write_text('group = "x25519"\nsamples = 20\nseed = 1\nanatomy = true')
        for shard in "12":
            self.assertIn("the merged file", self.pqshake("run", "plan.toml", "--shard", f"{shard}/2", "-o", shard).stdout)
        self.pqshake("merge", "1", "2", "-o", "r.sqlite")
        self.pqshake("run", "--continue", "r.sqlite")
        self.assertEqual(self.collected(), ({"anatomy": [0]}, {}))

    def test_mistakes_show_before_the_run(self):
        for lines, saying in [('drops = "maybe"', "line 2"), ("anatomi = true", "anatomy"), ("[recheck]\nn = 0", "line 3"),
                              ('[recheck]\ngroup = "hqc2"', "hqc2"), ('[recheck]\nexperiment = "x"', "no experiment"),
                              ("[[experiment]]\nrecheck = true", "recheck")]:
            with self.subTest(lines):
                (self.folder / "plan.toml").write_text(f"samples = 1\n{lines}")
                self.refused("run", "plan.toml", saying=saying)
        self.assertEqual(list(self.folder.glob("*.sqlite")), [])


if __name__ == "__main__":
    unittest.main()
