#!/usr/bin/env python3
"""rate.py [CASE...]: the rate of `run --transport quic`, with traces and the results file, against TLS in memory.

Build the targets `pqshake` and `in_memory_rate` first. PQSHAKE_BIN names their directory.
"""

import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

BIN = pathlib.Path(os.environ.get("PQSHAKE_BIN", pathlib.Path(__file__).parents[2] / "build/release/bin"))
CORE_COUNT = len(os.sched_getaffinity(0))
RUN_SECONDS = 3
ROUND_COUNT = 3

# The handshake's settings, and the path's.
CASES: dict[str, tuple[list[str], list[str]]] = {
    "hybrid": (["group=X25519MLKEM768"], ["rtt=50ms"]),
    "hybrid-loss": (["group=X25519MLKEM768"], ["rtt=400ms", "loss=10%"]),
    "x25519": (["group=x25519"], ["rtt=50ms"]),
    "x25519-loss": (["group=x25519"], ["rtt=50ms", "loss=20%"]),
    "hqc3": (["group=hqc3"], ["rtt=50ms", "loss=3%"]),
    "mldsa65": (["group=X25519MLKEM768", "cert=mldsa65", "chain=2"], ["rtt=50ms", "loss=3%"]),
}


def run_program(name: str, *arguments: str) -> str:
    return subprocess.run([BIN / name, *arguments], check=True, capture_output=True, text=True).stdout


def measure_in_memory_rate(settings: list[str]) -> float:
    return float(run_program("in_memory_rate", str(CORE_COUNT), "1", *settings))


def measure_quic_rate(settings: list[str], sample_count: int) -> float:
    """Samples a second over the whole command, start-up and summary included."""
    flags = [f"--{setting}" for setting in [*settings, "transport=quic", f"samples={sample_count}"]]
    with tempfile.TemporaryDirectory() as directory:
        start = time.monotonic()
        summary = json.loads(run_program("pqshake", "run", "--json", "-o", f"{directory}/results.sqlite", *flags))
        return sample_count * len(summary["cells"]) / (time.monotonic() - start)


def measure_case(handshake: list[str], path: list[str]) -> tuple[float, float, float]:
    """A shared machine's speed drifts, so runs alternate with the reference. Returns the round of median ratio."""
    before = measure_in_memory_rate(handshake)
    rounds = []
    for _ in range(ROUND_COUNT):
        rate = measure_quic_rate(handshake + path, int(before * RUN_SECONDS))
        after = measure_in_memory_rate(handshake)
        reference = (before + after) / 2
        rounds.append((rate / reference, rate, reference))
        before = after
    return statistics.median_low(rounds)


def main(names: list[str]) -> None:
    print(f"{'case':15}{'QUIC /s':>10}{'memory /s':>11}{'ratio':>8}")
    for name in names or CASES:
        ratio, rate, reference = measure_case(*CASES[name])
        print(f"{name:15}{rate:10.0f}{reference:11.0f}{ratio:8.0%}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
