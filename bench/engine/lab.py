"""Runs the built program for the benchmarks in this folder."""

import csv
import json
import math
import os
import pathlib
import subprocess
import tempfile

BIN = pathlib.Path(os.environ.get("PQSHAKE_BIN", pathlib.Path(__file__).parents[2] / "build/release/bin"))

# Changes to the usual cell, X25519MLKEM768 with an ECDSA certificate, that each load the engine in another way.
VARIANTS = {
    "mldsa87-chain": {"cert": "mldsa87", "chain": 2},
    "slhdsa": {"cert": "slhdsa-sha2-128f"},
    "bbr": {"cc": "bbr"},
    "response": {"response": "100KB", "until": "last-byte"},
    "resume": {"mode": "resume"},
    "cpu8x": {"client_cpu": "8x"},
}
HQC_VARIANTS = {group: {"group": group} for group in ("hqc1", "x25519_hqc1", "hqc3", "x25519_hqc3", "hqc5")}


def output(*command):
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True).stdout


def run(settings, *flags, with_samples=False):
    """Returns what `run --json` prints, with the exported rows under "samples" if asked."""
    words = [f"--{key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        results = pathlib.Path(folder) / "results.sqlite"
        summary = json.loads(output(BIN / "pqshake", "run", "--json", "-o", results, *words, *flags))
        if with_samples:
            summary["samples"] = list(csv.DictReader(output(BIN / "pqshake", "export", results).splitlines()))
    return summary


def total_ms(row):
    return float(row["total_ms"]) if row["status"] == "ok" else math.inf


def percentile(values, share):
    values = sorted(values)
    return values[math.ceil(share * len(values)) - 1]


def chosen(cases, patterns):
    """The cases whose names start with one of the patterns, or all of them."""
    return {name: case for name, case in cases.items() if not patterns or name.startswith(tuple(patterns))}
