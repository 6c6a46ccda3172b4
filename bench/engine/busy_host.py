#!/usr/bin/env python3
"""Random lossless cells, run with a busy loop on each core, against --serial on a quiet host.

A cell agrees if its P50 and P99 are within 2% or 1.5 ms of serial mode's, and at most 50% of its samples ran again.
"""

import argparse
import concurrent.futures
import contextlib
import json
import math
import os
import pathlib
import random
import subprocess
from collections.abc import Iterator
from typing import Any

import lab

Settings = dict[str, str]

SAMPLE_COUNT = 100
SERIAL_SECONDS = 6  # For each cell; a slow cell gets fewer samples, but at least 10.
RELATIVE_TOLERANCE = 0.02
ABSOLUTE_TOLERANCE_MS = 1.5
MAX_RERUN_SHARE = 0.5

# The first value is the default, and is drawn at least half of the time.
CHOICES = {
    "group": ["X25519MLKEM768", "x25519", "P-256", "MLKEM1024", "hqc1", "x25519_hqc3", "hqc5"],
    "cert": ["ecdsa-p256", "rsa2048", "ed25519", "mldsa44", "mldsa65", "mldsa87", "slhdsa-sha2-128f"],
    "chain": ["1", "2", "3"],
    "hello": ["openssl", "tls13", "browser"],
    "mode": ["full", "full", "resume", "resume-psk", "early-data"],
    "client-cert": ["none", "none", "none", "ed25519", "mldsa44"],
    "rate": ["unlimited", "10Mbit", "50Mbit", "200Mbit", "1Gbit"],
    "mtu": ["1500", "1280", "1420", "4000", "9000"],
    "ip": ["4", "6"],
    "initcwnd": ["10", "4", "20", "32"],
    "timestamps": ["on", "on", "off"],
    "nodelay": ["on", "on", "on", "off"],
    "client-cpu": ["1x", "1x", "1x", "2x"],
}


def draw_log_uniform(generator: random.Random, minimum: int, maximum: int) -> int:
    return round(math.exp(generator.uniform(math.log(minimum), math.log(maximum))))


def draw_cell(generator: random.Random) -> Settings:
    settings = {"group": CHOICES["group"][0]}
    for key, values in CHOICES.items():
        if generator.random() < 0.5 and (value := generator.choice(values[1:])) != values[0]:
            settings[key] = value
    settings["cc"] = generator.choice(["cubic", "bbr", "reno"])
    settings["rtt"] = f"{draw_log_uniform(generator, 2, 300)}ms"
    if generator.random() < 0.7:
        settings |= {"response": f"{draw_log_uniform(generator, 10, 1000)}KB", "until": "last-byte"}
    return settings


def measure_cell(settings: Settings, sample_count: int, *flags: str) -> dict[str, float]:
    summary = lab.run(settings | {"samples": sample_count, "seed": 1}, *flags)
    cell = summary["cells"][0]
    return {"p50": cell["p50_ms"] or math.inf, "p99": cell["p99_ms"] or math.inf, "rerun": summary["rerun_share"]}


def measure_serially(settings: Settings) -> dict[str, float]:
    sample_seconds = measure_cell(settings, 1)["p50"] / 1000
    return measure_cell(settings, max(10, min(SAMPLE_COUNT, int(SERIAL_SECONDS / sample_seconds))), "--serial")


@contextlib.contextmanager
def load_every_core() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for core in os.sched_getaffinity(0):
            loop = ["taskset", "--cpu-list", str(core), "sh", "-c", "while :; do :; done"]
            stack.callback(stack.enter_context(subprocess.Popen(loop)).kill)
        yield


def is_within_tolerance(measured_ms: float, expected_ms: float) -> bool:
    tolerance_ms = max(ABSOLUTE_TOLERANCE_MS, RELATIVE_TOLERANCE * expected_ms)
    return math.isfinite(expected_ms) and abs(measured_ms - expected_ms) <= tolerance_ms


def load_references(cells: dict[str, Settings], cache: pathlib.Path | None, job_count: int) -> dict[str, Any]:
    references: dict[str, Any] = json.loads(cache.read_text()) if cache and cache.exists() else {}
    missing = [name for name in cells if name not in references]
    with concurrent.futures.ThreadPoolExecutor(job_count) as pool:
        references |= zip(missing, pool.map(measure_serially, [cells[name] for name in missing]), strict=True)
    if cache:
        cache.write_text(json.dumps(references))
    return references


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cells", type=int, default=60)
    parser.add_argument("--only", type=int, nargs="+", help="the indices of the cells to run")
    parser.add_argument("--cache", type=pathlib.Path, help="a JSON file that keeps the serial results")
    parser.add_argument("--serial-jobs", type=int, default=1, help="serial runs at once")
    parser.add_argument("--quiet-host", action="store_true", help="start no busy loops")
    arguments = parser.parse_args()

    generator = random.Random(arguments.seed)
    drawn = [draw_cell(generator) for _ in range(arguments.cells)]
    names = {index: " ".join(f"--{key}={value}" for key, value in cell.items()) for index, cell in enumerate(drawn)}
    indices = arguments.only or list(names)
    references = load_references({names[i]: drawn[i] for i in indices}, arguments.cache, arguments.serial_jobs)

    counts = {"P50": 0, "P99": 0, "rerun": 0, "all": 0}
    print(f"{'cell':>4}{'serial P50':>11}{'gap':>8}{'serial P99':>11}{'gap':>8}{'run again':>10}  misses; settings")
    with contextlib.nullcontext() if arguments.quiet_host else load_every_core():
        for index in indices:
            serial, busy = references[names[index]], measure_cell(drawn[index], SAMPLE_COUNT)
            checks = {key.upper(): is_within_tolerance(busy[key], serial[key]) for key in ("p50", "p99")}
            checks["rerun"] = busy["rerun"] <= MAX_RERUN_SHARE
            misses = ",".join(key for key, passed in checks.items() if not passed) or "-"
            for key, passed in (checks | {"all": all(checks.values())}).items():
                counts[key] += passed
            columns = "".join(f"{serial[key]:11.1f}{busy[key] - serial[key]:+8.1f}" for key in ("p50", "p99"))
            print(f"{index:4}{columns}{busy['rerun']:10.0%}  {misses}; {names[index]}", flush=True)
    print(f"Of {len(indices)} cells, these agree: " + ", ".join(f"{key} {count}" for key, count in counts.items()))


if __name__ == "__main__":
    main()
