#!/usr/bin/env python3
"""How often would 100 handshakes a group show the gap that study B reports at 5% loss, by chance alone?

    pqshake run study-b -n 10000 -o b.sqlite
    python3 studies/chance_gap.py b.sqlite
"""

import pathlib
import random
import sqlite3
import statistics
import sys

GAP_MS = 281 - 180
SAMPLES = 100
TRIALS = 10_000


def times_by_group(path):
    """A time-out counts as its deadline."""
    database = sqlite3.connect(f"{pathlib.Path(path).resolve().as_uri()}?mode=ro", uri=True)
    times = {}
    for group, ms in database.execute("""SELECT "group", coalesce(total_ms, timeout_ms) FROM samples
            WHERE mode = 'full' AND loss_up_pct = 5 AND loss_down_pct = 5 ORDER BY cell, sample"""):
        times.setdefault(group, []).append(ms)
    return times


def main():
    times = times_by_group(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
    if "x25519" not in times or len(times) < 2:
        sys.exit("This file lacks full handshakes at 5% loss for x25519 and another group: run study-b.")
    for group, values in times.items():
        error = 1.96 * statistics.stdev(values) / len(values) ** 0.5
        print(f"{group:15} mean {statistics.fmean(values):.1f} ± {error:.1f} ms of {len(values)}")

    draw = random.Random(1)
    print(f"\nShare of {TRIALS} redrawn studies in which x25519 is at least {GAP_MS} ms slower than ...")
    for name, statistic in [("mean", statistics.fmean), ("median", statistics.median),
                            ("P90", lambda values: sorted(values)[89]), ("P95", lambda values: sorted(values)[94])]:
        each, some = 0, 0
        for _ in range(TRIALS):
            figures = {group: statistic(draw.choices(values, k=SAMPLES)) for group, values in times.items()}
            classical = figures.pop("x25519")
            gaps = [classical - figure >= GAP_MS for figure in figures.values()]
            each += statistics.fmean(gaps)
            some += any(gaps)
        print(f"{name:7} a given other group: {each / TRIALS:6.1%}   the best of them: {some / TRIALS:6.1%}")


if __name__ == "__main__":
    main()
