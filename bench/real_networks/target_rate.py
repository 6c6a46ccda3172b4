#!/usr/bin/env python3
"""Handshakes a second against `serve` on loopback: `run --target` beside `openssl s_time -new`, in turns.

Usage: target_rate.py [OPENSSL], where that is the tool of an OpenSSL 3.5 or later.
Both offer X25519MLKEM768 first. pqshake's time is that of the whole command, with saving and summing up every sample.
"""

import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
os.environ.setdefault("PQSHAKE", str(ROOT / "build/release/bin/pqshake"))
sys.path.insert(0, str(ROOT / "tests/cli"))

import servers
from support import PQSHAKE

ROUNDS, SAMPLES = 15, 1500  # Short turns, since a shared host's speed drifts from second to second.


def timed(command, folder):
    began = time.monotonic()
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return output, time.monotonic() - began


def s_time_rate(openssl, address, folder, *options):
    output, seconds = timed([openssl, "s_time", "-new", "-connect", address, "-time", "1", *options], folder)
    return int(re.search(r"(\d+) connections in", output)[1]) / seconds


def target_rate(address, folder, hello):
    settings = ["--group", "X25519MLKEM768", "--hello", hello, "-n", str(SAMPLES), "-o", "r.sqlite", "--force", "--json"]
    output, seconds = timed([PQSHAKE, "run", "--target", address, "--ca", "roots.pem", *settings], folder)
    assert json.loads(output)["cells"][0]["ok"] == SAMPLES
    return SAMPLES / seconds


def main():
    openssl = sys.argv[1] if len(sys.argv) > 1 else servers.peer("bin/openssl")
    with tempfile.TemporaryDirectory() as folder, servers.serve(folder, "--cert", "ecdsa-p256", "-o", "roots.pem") as server:
        address = f"127.0.0.1:{server['port']}"
        contenders = {
            "s_time -new, which verifies no chain": lambda: s_time_rate(openssl, address, folder),
            "s_time -new -verify": lambda: s_time_rate(openssl, address, folder, "-verify", "2", "-CAfile", "roots.pem"),
            "run --target --hello openssl": lambda: target_rate(address, folder, "openssl"),
            "run --target --hello tls13": lambda: target_rate(address, folder, "tls13"),
        }
        rounds = [[measure() for measure in contenders.values()] for _ in range(ROUNDS)]
    for name, rates in zip(contenders, zip(*rounds)):
        low, ratio, high = statistics.quantiles(rate / each[0] for rate, each in zip(rates, rounds))
        print(f"{name:38} {statistics.median(rates):6.0f}/s  {ratio:.2f}x (quartiles {low:.2f} to {high:.2f})")
    return 0 if ratio >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
