#!/usr/bin/env python3
"""rate.py [CASE...]: the speed of `pqshake run`, start-up and results file included, against its ceilings."""

import os
import statistics
import sys

import lab

CORES = len(os.sched_getaffinity(0))
BASE = {"group": "X25519MLKEM768", "rtt": "50ms"}
SECONDS = 4
ROUNDS = 3

CASES = {"hybrid": {}, "hqc3": lab.HQC_VARIANTS["hqc3"]} | lab.VARIANTS


def in_memory(settings, threads):
    return float(lab.output(lab.BIN / "in_memory_rate", threads, 1, *(f"{k}={v}" for k, v in settings.items())))


def measure(name, settings, jobs):
    """A shared machine's speed drifts, so runs alternate with their ceiling, and the round of median ratio stands."""
    before = in_memory(settings, jobs)
    rounds = []
    for _ in range(ROUNDS):
        samples = int(before * SECONDS / 2)
        summary = lab.run(settings | {"samples": samples}, f"--jobs={jobs}")
        after = in_memory(settings, jobs)
        rate, ceiling = samples / summary["wall_s"], (before + after) / 2
        rounds.append((rate / ceiling, rate, ceiling, summary["rerun_share"]))
        before = after
    ratio, rate, ceiling, rerun = statistics.median_low(rounds)
    print(f"{name:15}{jobs:8}{rate:10.0f}{ceiling:11.0f}{ratio:8.0%}{rerun:11.2%}", flush=True)
    return rate


def main(patterns):
    print(f"{'case':15}{'workers':>8}{'run /s':>10}{'memory /s':>11}{'ratio':>8}{'run again':>11}")
    rates = {name: measure(name, BASE | case, CORES) for name, case in lab.chosen(CASES, patterns).items()}
    if "hybrid" in rates:
        print(f"{CORES} workers against one: {rates['hybrid'] / measure('hybrid', BASE, 1):.2f}x")
    if not patterns or "plan" in patterns:
        plan = lab.run({"group": "x25519,MLKEM768,X25519MLKEM768", "rtt": "100ms", "samples": 20_000})
        print(f"60,000 samples at RTT 100 ms: {plan['sample_time_s']:.0f} s of handshakes in {plan['wall_s']:.1f} s, "
              f"{plan['sample_time_s'] / plan['wall_s']:.0f}x")


if __name__ == "__main__":
    main(sys.argv[1:])
