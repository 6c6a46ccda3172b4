"""Baselines, metrics, filters, CSV, LaTeX and findings, on real handshakes."""

import csv
import io
import math
import re
import shutil
import statistics
import subprocess
import unittest

from support import CommandTest

GRID = ["--group", "x25519,hqc3", "--rtt", "10ms,30ms", "--seed", "1", "-n", "20"]
# A setting, the flags that make it matter, and the change of the median in ms that arithmetic predicts.
PLANTED_EFFECTS = [
    ("rtt", "--rtt 20ms,45ms --group x25519,MLKEM768", 50),
    ("initcwnd", "--rtt 40ms --group hqc3 --initcwnd 10,5 --mtu 1500,1400", 40),
    ("cert", "--rtt 40ms --cert ecdsa-p256,mldsa87 --chain 2 --ip 4,6", 40),
    ("server_groups", "--rtt 40ms --also-offer P-256 --server-groups x25519,P-256 --timestamps on,off", 40),
    (None, "--rtt 20ms --group x25519,MLKEM768 --initcwnd 10,20", 0),
]
NUMBER = r"(?<![\w.-])[+-]?\d[\d,]*(?:\.\d+)?(?![\w-])"


class SummaryTest(CommandTest):
    def read_csv(self, *args):
        return list(csv.DictReader(io.StringIO(self.pqshake(*args).stdout)))

    def test_baseline_metric_filters_and_columns(self):
        self.refused("run", *GRID, "--baseline", "loss", "-o", "r", saying="specify one of: group, rtt")
        cells = self.json("run", *GRID, "--baseline", "rtt", "-o", "r")["cells"]
        self.assertEqual([cell.get("difference", {}).get("from_cell") for cell in cells], [None, None, 0, 1])
        self.assertAlmostEqual(cells[2]["difference"]["mean"]["ms"], 40, delta=5)
        (cell,) = self.json("summary", "r", "--group", "hqc3", "--rtt", "30ms", "--metric", "tls_ms")["cells"]
        rows = self.read_csv("export", "r", "--group", "hqc3", "--rtt", "30ms", "--columns", "rtt,tls_ms")
        self.assertEqual((list(rows[0]), len(rows), cell["difference"]["from_cell"]), (["rtt_ms", "tls_ms"], 20, 2))
        self.assertEqual(cell["p50_ms"], statistics.median_low(float(row["tls_ms"]) for row in rows))
        rows = self.read_csv("summary", "r", "--format", "csv", "--columns", "group,loss,p50")
        self.assertEqual(list(rows[0]), ["group", "loss_up_pct", "loss_down_pct", "p50_ms"])
        self.assertEqual([float(row["p50_ms"]) for row in rows], [cell["p50_ms"] for cell in cells])
        self.refused("summary", "r", "--metric", "first_byte_ms", saying="--response")
        self.refused("summary", "r", "--columns", "p51", saying="unknown column")

    def test_csv_has_a_value_for_every_setting(self):
        self.pqshake("run", "--group", "NA=x25519", "-n", "1", "-o", "r")
        exported = self.rows("r")[0]
        summarized = self.read_csv("summary", "r", "--format", "csv")[0]
        self.assertEqual([name for name in exported.keys() & summarized.keys() if not exported[name]], [])
        self.assertEqual((exported["rate_up_bps"], exported["group_label"]), ("inf", "'NA"))

    def test_pairing_halves_the_interval_of_a_mean_with_timeouts_at_their_deadline(self):
        flags = ["--group", "x25519,hqc1", "--rtt", "10ms", "--loss", "2%", "--timeout", "900ms", "--seed", "1"]
        mean = self.json("run", *flags, "-n", "400", "-o", "r")["cells"][1]["difference"]["mean"]
        times = [[float(row["total_ms"]) for row in self.rows("r") if row["cell"] == cell] for cell in "01"]
        self.assertAlmostEqual(mean["ms"], statistics.mean(times[1]) - statistics.mean(times[0]), delta=0.1)
        welch_width = 2 * 1.96 * math.sqrt(sum(map(statistics.variance, times)) / 400)
        self.assertLess(mean["interval_ms"][1] - mean["interval_ms"][0], welch_width / 2)

    def test_the_first_finding_names_a_planted_effect_with_the_tables_numbers(self):
        for setting, flags, expected_ms in PLANTED_EFFECTS:
            with self.subTest(setting):
                group = [] if "--group" in flags else ["--group", "x25519"]
                self.pqshake("run", *group, *flags.split(), "-n", "30", "-o", "r", "--force")
                first = self.json("explain", "r")["findings"][0]
                self.assertEqual(first["setting"], setting)
                self.assertAlmostEqual(first["effect_ms"], expected_ms, delta=4)
                self.check_numbers(first)

    def check_numbers(self, finding):
        """Each number of `finding` stands in a table of `summary` or `explain`."""
        axis = ["--baseline", finding["setting"]] if finding["setting"] else []
        explained = self.pqshake("explain", "r").stdout
        self.assertIn(finding["text"], " ".join(explained.split()))
        tables = self.pqshake("summary", "r", *axis).stdout + explained.partition("Worth a look")[2]
        known = {number.lstrip("+-") for number in re.findall(NUMBER, tables)}
        self.assertLessEqual(
            {number.lstrip("+-").rstrip(",") for number in re.findall(NUMBER, finding["text"])},
            {number.rstrip(",") for number in known},
            finding["text"],
        )

    @unittest.skipUnless(shutil.which("pdflatex"), "pdflatex is absent")
    def test_latex_tables_fit_one_column_and_two(self):
        groups = "x25519,SecP384r1MLKEM1024,hqc3"
        self.pqshake("run", "--group", groups, "--rtt", "1ms..12ms:1ms", "--mode", "full,resume", "-n", "8", "-o", "r")
        fragment = self.pqshake("summary", "r", "--format", "latex").stdout
        self.assertRegex(fragment, r"\\caption\{cert ECDSA P-256(?s:.*)HQC-3")
        for layout in ("onecolumn", "twocolumn"):
            source = f"\\documentclass[{layout}]{{article}}\\begin{{document}}\n{fragment}\\end{{document}}\n"
            (self.folder / "paper.tex").write_text(source)
            command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
            log = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout
            self.assertNotRegex(log, "Overfull|too large")


if __name__ == "__main__":
    unittest.main()
