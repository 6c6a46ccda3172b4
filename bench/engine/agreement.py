#!/usr/bin/env python3
"""agreement.py [CASE...]: the fast engine, at full load, against --serial on the same seed. All take 15 minutes."""

import statistics
import sys

import lab

BASE = {"group": "X25519MLKEM768", "rtt": "50ms", "seed": 2027, "batches": 1}
LOSSY = {"loss": "3%"}

# Name: settings, and how many samples are compared.
CASES = {f"rtt{rtt}ms": ({"rtt": f"{rtt}ms"}, count) for rtt, count in ((2, 1000), (10, 500), (50, 200), (200, 100))}
CASES["loss"] = (LOSSY, 500)
for label, variant in (lab.HQC_VARIANTS | lab.VARIANTS).items():
    CASES[f"{label}/clean"] = (variant, 100)
    CASES[f"{label}/loss"] = (variant | LOSSY, 120)


def measure(name, settings, count):
    """The two take turns, since a shared machine's speed drifts. Returns both sides' rows, and the share run again."""
    rounds = 2 if "loss" in settings else 4
    load = count if name.startswith("slhdsa") else 1000
    serial, fast, rerun = [], [], 0
    for number in range(1, rounds + 1):
        part = lab.run(settings | {"samples": count}, "--serial", f"--shard={number}/{rounds}", with_samples=True)
        summary = lab.run(settings | {"samples": load}, with_samples=True)
        by_number = {row["sample"]: row for row in summary["samples"]}
        serial += part["samples"]
        fast += [by_number[row["sample"]] for row in part["samples"]]
        rerun += summary["rerun_share"] / rounds
    return serial, fast, rerun


def median_cpu(rows):
    return statistics.median(float(row["client_cpu_ms"]) + float(row["server_cpu_ms"]) for row in rows)


def compare(name, settings, count):
    serial_rows, fast_rows, rerun = measure(name, settings, count)
    fast, serial = ([lab.total_ms(row) for row in rows] for rows in (fast_rows, serial_rows))
    close = sum(a == b or abs(a - b) <= 40 for a, b in zip(fast, serial)) / count
    gaps = [lab.percentile(fast, p) - lab.percentile(serial, p) for p in (0.5, 0.75, 0.99)]
    gaps.append(median_cpu(fast_rows) - median_cpu(serial_rows))
    resent = sum(int(row["retransmits"]) for row in fast_rows)
    print(f"{name:21}{count:6}{lab.percentile(serial, 0.5):11.2f}{''.join(f'{gap:+9.2f}' for gap in gaps)}"
          f"{close:9.1%}{resent:8}{rerun:11.2%}", flush=True)


def main(patterns):
    print(f"{'':38}{'fast - serial, ms':>36}{'within':>9}")
    print(f"{'case':21}{'n':>6}{'serial P50':>11}{'P50':>9}{'P75':>9}{'P99':>9}{'CPU':>9}{'40 ms':>9}{'resent':>8}"
          f"{'run again':>11}")
    for name, (settings, count) in lab.chosen(CASES, patterns).items():
        compare(name, BASE | settings, count)


if __name__ == "__main__":
    main(sys.argv[1:])
