"""explain, drops and export --pcap, on real handshakes."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import unittest

from support import CommandTest

LOSSY = ["--group", "x25519,hqc3", "--rtt", "20ms", "--loss", "0%,10%", "--timeout", "1500ms", "-n", "100", "--seed", "1"]


class ExplainTest(CommandTest):
    def measure(self, *flags):
        self.pqshake("run", *flags, "-o", "results")

    def change(self, statement):
        with contextlib.closing(sqlite3.connect(self.folder / "results")) as database, database:
            database.execute(statement)

    def test_cells_and_samples_under_loss(self):
        self.measure(*LOSSY)
        explained = self.json("explain", "results")
        clean, _, small, large = explained["cells"]
        self.assertEqual(clean["delayed_share"]["value"], 0)
        self.assertGreater(large["delayed_share"]["low"], small["delayed_share"]["high"])
        self.assertGreater(small["amplification"]["p95"]["value"] or float("inf"), 10)
        self.assertEqual(large["amplification"]["over_cell"], 1)
        parts = [value["value"] for key, value in large["added"].items() if key.endswith("_ms") and key != "total_ms"]
        self.assertAlmostEqual(sum(parts), large["added"]["total_ms"]["value"])
        self.assertLessEqual({"exposure", "recovery"}, {finding["topic"] for finding in explained["findings"]})

        rows = {int(row["id"]): row for row in self.rows("results")}
        self.assertGreaterEqual(len(explained["worth_a_look"]), 3)
        for look in explained["worth_a_look"]:
            row, sample = rows[look["id"]], self.json("explain", "results", "--sample", look["id"])
            self.assertAlmostEqual(sum(sample["causes"].values()), float(row["total_ms"]))
            lost = sum(packet["fate"] == "lost" for packet in sample["packets"])
            self.assertEqual(lost, int(row["drops_up"]) + int(row["drops_down"]))
            ladder = self.pqshake("explain", "results", "--sample", look["id"]).stdout
            self.assertEqual(ladder.count("x lost") + ladder.count("lost x"), lost)

        for columns in (80, 120):
            for flags in ([], ["--sample", explained["worth_a_look"][-1]["id"]]):
                text = self.pqshake("explain", "results", *flags, env={**os.environ, "COLUMNS": str(columns)}).stdout
                self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
        self.assertEqual([cell["cell"] for cell in self.json("explain", "results", "--group", "HQC3")["cells"]], [1, 3])

    def test_ip_bytes_predict_a_narrow_link_and_payload_falls_short(self):
        self.measure("--group", "x25519,hqc3", "--hello", "tls13", "--rtt", "20ms", "--rate", "1Mbit", "-n", "20")
        cell = self.json("explain", "results")["cells"][1]
        cost = cell["serialization"]["over_baseline"]
        self.assertAlmostEqual(cost["ip_estimate_ms"] / cost["measured_ms"]["value"], 1, delta=0.03)
        self.assertAlmostEqual(cost["payload_estimate_ms"], (4514 + 8978 - 2 * 32) * 8 / 1000, delta=0.2)
        self.assertAlmostEqual(cell["added"]["bytes_ms"]["value"], cost["ip_estimate_ms"], delta=2)

    def test_nagle_is_blamed_only_where_it_is_on(self):
        self.measure("--group", "x25519", "--rtt", "30ms", "--response", "200KB", "--until", "last-byte",
                     "--nodelay", "on,off", "-n", "5")
        quick, held = (cell["typical"]["causes"] for cell in self.json("explain", "results")["cells"])
        self.assertEqual(quick["delayed_ack_or_nagle"], 0)
        self.assertGreater(held["delayed_ack_or_nagle"], 20)

    def test_a_black_hole_is_named_and_its_mean_is_marked(self):
        self.measure("--group", "x25519,MLKEM1024", "--rtt", "20ms", "--path-mtu", "1200", "--timeout", "300ms", "-n", "5")
        text = self.pqshake("explain", "results").stdout
        for words in ("≥ 300.0", "†", "a hop refuses", "5 of 10 handshakes missed the deadline", "did not finish"):
            self.assertIn(words, " ".join(text.split()))

    def test_files_without_traces_or_samples_say_so(self):
        self.measure("--group", "x25519,MLKEM768", "--rtt", "10ms", "-n", "10")
        self.change("DELETE FROM traces")
        self.assertIn("No packets were traced for 20 samples", self.pqshake("explain", "results").stdout)
        sample = self.json("explain", "results", "--sample", "1")
        self.assertEqual((sample["evidence"], sample["causes"]["unattributed"]), ("none", sample["total_ms"]))
        self.refused("export", "results", "--sample", "1", "--pcap", "one", saying="has no trace")
        self.change("DELETE FROM attempts")
        done = self.pqshake("explain", "results")
        self.assertIn("no samples yet", done.stdout)
        self.assertIn("Partial results", done.stderr)

    def test_bad_requests_are_refused(self):
        self.measure("--group", "x25519", "--rtt", "10ms", "-n", "2")
        self.refused("explain", "results", "--sample", "999", saying="no sample 999")
        self.refused("explain", "results", "--sample", "1", "--group", "x25519", saying="give one")
        self.refused("explain", "results", "--group", "hqc3", saying="no cell of this file")
        self.refused("explain", "results", "--all", saying="--sample")
        self.refused("export", "results", "--pcap", "one", saying="--sample")
        self.refused("export", "results", "--sample", "1", "--pcap", "results", saying="is also an input")
        self.refused("export", "results", "--sample", "1", "--pcap", "./results", "--force", saying="is also an input")

    @unittest.skipUnless(shutil.which("tshark"), "TShark is absent")
    def test_tshark_reads_the_packets_of_the_ladder(self):
        self.measure("--group", "hqc3", "--rtt", "20ms", "--ip", "4,6", "--path-mtu", "1300", "--icmp", "on", "-n", "1")
        for row in self.rows("results"):
            self.pqshake("export", "results", "--sample", row["id"], "--pcap", "one", "--force")
            fields = ["-eframe.len", "-eframe.comment", "-e_ws.malformed"]
            lines = subprocess.run(["tshark", "-r", self.folder / "one", "-Tfields", *fields], check=True,
                                   capture_output=True, text=True).stdout.splitlines()
            frames = [line.split("\t") for line in lines]
            packets = self.json("explain", "results", "--sample", row["id"])["packets"]
            self.assertIn("ICMP packet too big", [packet["carries"] for packet in packets])
            self.assertCountEqual([(int(length), comment.split(";")[0], fault) for length, comment, fault in frames],
                                  [(packet["ip_bytes"], packet["carries"], "") for packet in packets])


class DropsTest(CommandTest):
    def test_the_map_and_its_predictions(self):
        answer = self.json("drops", "--group", "x25519", "--loss", "1%,2%")
        drops = {(drop["direction"], drop["index"]): drop for drop in answer["drops"]}
        self.assertEqual([drops["up", index]["recovery"] for index in range(3)], ["syn_timer", "none", "tail_loss_probe"])
        self.assertEqual((drops["up", 2]["carries"], drops["up", 1]["penalty_ms"]), ("ClientHello", 0))
        # Both SYNs and both flights, of one segment each.
        for prediction, loss in zip(answer["maps"][0]["predictions"], (0.01, 0.02), strict=True):
            self.assertAlmostEqual(prediction["delayed_share"], 1 - (1 - loss) ** 4)

    def test_a_deadline_shows_in_the_map(self):
        text = self.pqshake("drops", "--timeout", "500ms", "--rtt", "10ms").stdout
        self.assertRegex(text, r"up +0 +SYN +timed out")
        self.assertIn("at least", text)

    def test_what_cannot_be_mapped_is_refused(self):
        self.refused("drops", "--response", "2MB", "--rtt", "10ms", saying="too many")
        self.refused("drops", "--burst", "3", saying="--burst")
        done = self.pqshake("drops", "--path-mtu", "1200", "--timeout", "300ms", status=1)
        self.assertIn("even without loss", done.stderr)


if __name__ == "__main__":
    unittest.main()
