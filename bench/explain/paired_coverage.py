"""Measures how often the paired intervals of many small runs cover the difference in their pooled samples.

Usage: paired_coverage.py PQSHAKE [FLAG...], where the flags replace the defaults of `pqshake run` below.
"""

import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict

DEFAULT_FLAGS = {"--group": "x25519,hqc3", "--rtt": "50ms", "--loss": "2%", "-n": "400", "--seed": "1..100"}
PERCENTS = {"p50": 50, "p95": 95, "p99": 99}


def compute_statistic(times: list[float], name: str) -> float:
    if name == "mean":
        return statistics.fmean(times)
    return sorted(times)[math.ceil(len(times) * PERCENTS[name] / 100) - 1]


def main() -> None:
    pqshake = sys.argv[1]
    flags = DEFAULT_FLAGS | dict(zip(sys.argv[2::2], sys.argv[3::2], strict=True))
    with tempfile.TemporaryDirectory() as directory:
        results = f"{directory}/results.sqlite"
        words = [word for flag in flags.items() for word in flag]
        cells = json.loads(subprocess.check_output([pqshake, "run", *words, "-o", results, "--json"]))["cells"]
        exported = subprocess.check_output([pqshake, "export", results, "--columns", "cell,total_ms"], text=True)
    times_by_cell: dict[int, list[float]] = defaultdict(list)
    times_by_group: dict[str, list[float]] = defaultdict(list)
    for row in csv.DictReader(exported.splitlines()):
        times_by_cell[int(row["cell"])].append(float(row["total_ms"]))
        times_by_group[cells[int(row["cell"])]["group"]].append(float(row["total_ms"]))
    baseline, *groups = times_by_group
    for group in groups:
        compared = [cell for cell in cells if cell["group"] == group]
        for name in [*PERCENTS, "mean"]:
            truth = compute_statistic(times_by_group[group], name) - compute_statistic(times_by_group[baseline], name)
            intervals = [cell["difference"][name]["interval_ms"] for cell in compared]
            count = sum((low is None or low <= truth) and (high is None or truth <= high) for low, high in intervals)
            print(f"{group} {name}: {count} of {len(intervals)} intervals cover {truth:+.2f} ms")
        ratios = []
        for cell in compared:
            low, high = cell["difference"]["mean"]["interval_ms"]
            variances = [statistics.variance(times_by_cell[i]) for i in (cell["cell"], cell["difference"]["from_cell"])]
            ratios.append((high - low) / (2 * 1.96 * math.sqrt(sum(variances) / cell["n"])))
        print(f"{group} mean: width over Welch's: median {statistics.median(ratios):.2f}, max {max(ratios):.2f}")


if __name__ == "__main__":
    main()
