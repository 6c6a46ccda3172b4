"""`advise` ranks what it measured, and its commands measure the same again."""

import shlex
import socket
import unittest

from chains import make_chain
from support import CommandTest

RTT_MS = 300  # Far above any processor time, so that a time shows its round trips on a busy host too.
SMALL_JOB = ("--rtt", f"{RTT_MS}ms", "-n", 20)


def count_round_trips(row):
    return round(row["p50_ms"] / RTT_MS)


def index_by_name(rows):
    return {row["name"]: row for row in rows}


class AdviseTest(CommandTest):
    def write_chain_without_key(self, name):
        make_chain(self.folder / "keys")
        text = "".join((self.folder / "keys" / part).read_text() for part in ("c.pem", "root.pem"))
        (self.folder / name).write_text(text)

    def test_a_large_chain_costs_a_round_trip_that_a_larger_window_saves(self):
        self.write_chain_without_key("my chain's.pem")
        advice = self.json("advise", "--cert", "my chain's.pem", *SMALL_JOB, "-o", "advice.html")
        scenarios, mitigations = index_by_name(advice["scenarios"]), index_by_name(advice["mitigations"])
        expected_round_trips = {"current": 2, "hybrid": 2, "pq-chain": 3}
        self.assertEqual({name: count_round_trips(row) for name, row in scenarios.items()}, expected_round_trips)
        self.assertEqual({name: row["round_trips"] for name, row in scenarios.items()}, expected_round_trips)
        ml_kem_ciphertext_bytes = 1088
        added_bytes = scenarios["hybrid"]["server_bytes"] - scenarios["current"]["server_bytes"]
        self.assertAlmostEqual(added_bytes, ml_kem_ciphertext_bytes, delta=16)

        for name, verdict in ("initcwnd", "helps"), ("shorter-chain", "helps"), ("resumption", "helps"):
            self.assertEqual((mitigations[name]["gain"]["verdict"], count_round_trips(mitigations[name])), (verdict, 2))
        self.assertEqual(count_round_trips(mitigations["compression"]), 3)
        self.assertEqual(advice["recommendation"], "shorter-chain")
        medians = [row["p50_ms"] for row in advice["mitigations"]]
        self.assertEqual(medians, sorted(medians))
        self.assertEqual(len(advice["busy_path"]), 4)
        self.assertEqual([row["round_trips"] for row in advice["quic"]["scenarios"]], [1, 1, 2])

        for row in scenarios["pq-chain"], mitigations["together"]:
            self.pqshake(*shlex.split(row["command"])[1:], "-o", "again.sqlite", "--force")
            sample = self.rows("again.sqlite")[0]
            self.assertAlmostEqual(int(sample["payload_down"]), row["server_bytes"], delta=16)
            self.assertEqual(
                count_round_trips(self.json("summary", "again.sqlite")["cells"][0]), count_round_trips(row)
            )

        page = (self.folder / "advice.html").read_text()
        self.assertIn("ip route change", page)
        self.refused("advise", "-o", "advice.html", saying="--force")

    def test_the_default_chain_fits_one_screen(self):
        lines = self.pqshake("advise", *SMALL_JOB).stdout.splitlines()
        self.assertLessEqual(len(lines), 50)
        self.assertIn("A chain in ML-DSA-44 adds a round trip", " ".join(lines[:3]))

    def test_a_chain_that_fits_the_window_needs_no_change(self):
        advice = self.json("advise", "--cert", "ecdsa-p256", "--transport", "tcp", *SMALL_JOB)
        self.assertEqual([row["round_trips"] for row in advice["scenarios"]], [2, 2, 2])
        self.assertIsNone(advice["recommendation"])
        self.assertNotIn("quic", advice)

    def test_bad_input_is_named_and_nothing_is_measured(self):
        (self.folder / "empty.pem").write_text("no certificate here\n")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"https://127.0.0.1:{closed.getsockname()[1]}"
            for flags, cause in (
                (("--cert", url), "refused"),
                (("--cert", "empty.pem"), "empty.pem"),
                (("--cert", "absent.pem"), "absent.pem"),
                (("--path", "lte:40%+wifi:40%"), "100%"),
                (("--path", "lte,wifi"), "one value"),
                (("--rekey", "mldsa45"), "mldsa44"),
                (("-o", "advice.pdf"), ".html"),
            ):
                with self.subTest(flags):
                    process = self.pqshake("advise", *flags, status=None)
                    self.assertNotEqual(process.returncode, 0)
                    self.assertIn(cause, process.stderr)
                    self.assertNotIn("Measuring", process.stderr)
                    self.assertEqual(process.stdout, "")


if __name__ == "__main__":
    unittest.main()
