#!/usr/bin/env python3
"""replay.py [CASE...]: replayed against fresh cryptography, in sample rate and in percentiles. `study` runs study A."""

import argparse
import time
from typing import Any

import lab

BASE = {"group": "X25519MLKEM768", "rtt": "50ms", "seed": 2027}
CASES: dict[str, dict[str, Any]] = {
    "hybrid": {"samples": 12_000},
    "loss": {"samples": 12_000, "loss": "3%"},
    "mldsa65": {"samples": 4000, "cert": "mldsa65"},
    "response": {"samples": 3000, "response": "100KB", "until": "last-byte"},
}
PERCENTILES = (0.5, 0.95, 0.99)


def compare_case(name: str, settings: dict[str, Any]) -> None:
    """Prints a row for each value of `crypto`. The two runs have the same seed, and so the same losses."""
    for crypto in ("fresh", "replay"):
        summary = lab.run(settings | {"crypto": crypto}, with_samples=True)
        times = [lab.total_ms(row) for row in summary["samples"]]
        columns = "".join(f"{lab.percentile(times, share):10.2f}" for share in PERCENTILES)
        rate = len(times) / summary["wall_s"]
        print(f"{name:10}{crypto:8}{rate:10.0f}{columns}{summary['rerun_share']:11.2%}", flush=True)


def time_study() -> None:
    """Prints the summed time of study A's samples over the time of the whole command, surveys included."""
    start = time.monotonic()
    summary = lab.run({"crypto": "replay"}, "study-a")
    elapsed = time.monotonic() - start
    sample_time = summary["sample_time_s"]
    print(
        f"study A: {sample_time:.0f} s of handshakes in {elapsed:.1f} s, {sample_time / elapsed:.0f}x; "
        f"{sample_time / summary['wall_s']:.0f}x without the surveys; {summary['rerun_share']:.2%} run again"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=[*CASES, "study"])
    names = parser.parse_args().cases or [*CASES, "study"]
    print(f"{'case':10}{'crypto':8}{'run /s':>10}{'P50':>10}{'P95':>10}{'P99':>10}{'run again':>11}")
    for name in names:
        if name == "study":
            time_study()
        else:
            compare_case(name, BASE | CASES[name])


if __name__ == "__main__":
    main()
