#!/usr/bin/env python3
"""False alarms and misses of `compare`, `summary --by batch` and `recheck`, on real runs of 50 cells.

Usage: python3 bench/explain/alarms.py FOLDER
"""

import collections
import contextlib
import pathlib
import shutil
import sqlite3
import sys

from program import ask, measured

CELLS = "--group x25519,MLKEM768,X25519MLKEM768,hqc1,hqc3 --loss 0%,1%,3%,5%,10% --timeout 2s -n 200"
PLANTS = [(cell, added_ms) for cell in (0, 13, 26, 37) for added_ms in (5, 1000)]


def report(name, comparisons):
    cells = collections.Counter(cell["verdict"] for comparison in comparisons for cell in comparison["cells"])
    whole = collections.Counter(comparison["verdict"] for comparison in comparisons)
    print(f"{name}: comparisons {dict(whole)}; cells {dict(cells)}")


def flags(results):
    return [(fit["cell"], fit["batch"]) for fit in ask("summary", results, "--by", "batch")["batches"] if fit["flagged"]]


def plant(sound, cell, added_ms):
    results = shutil.copy(sound, sound.with_name("planted.sqlite"))
    with contextlib.closing(sqlite3.connect(results)) as database, database:
        database.execute("UPDATE attempts SET total_us = total_us + ? WHERE cell = ? AND batch = 3",
                         (added_ms * 1000, cell))
    verdicts = {entry["cell"]: entry["verdict"] for entry in ask("recheck", results)["rechecks"]}
    print(f"{added_ms} ms planted in cell {cell}, batch 3: flagged {flags(results)}; {verdicts}")


def main(folder):
    folder = pathlib.Path(folder)
    same = [measured(folder / f"same{seed}.sqlite", f"{CELLS} --rtt 20ms,100ms --seed {seed}") for seed in range(21)]
    longer = [measured(folder / f"longer{seed}.sqlite", f"{CELLS} --rtt 25ms,105ms --seed {seed}") for seed in (21, 22)]
    report("each run against the next", [ask("compare", a, b) for a, b in zip(same, same[1:])])
    report("5 ms more RTT", [ask("compare", a, b) for a in same[:10] for b in longer])
    print(f"sound runs with a flagged batch: {sum(bool(flags(results)) for results in same)} of {len(same)}")
    for cell, added_ms in PLANTS:
        plant(same[0], cell, added_ms)


if __name__ == "__main__":
    main(*sys.argv[1:])
