#!/usr/bin/env python3
"""scale.py [CASE...]: time and memory of each command, on a usual input and on one ten times as large."""

import contextlib
import functools
import json
import os
import pathlib
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
PQSHAKE = os.environ.get("PQSHAKE", ROOT / "build/release/bin/pqshake")
REAL_SAMPLES = 400  # In each of ten cells. The rest of a long file are copies of these, with other numbers.
LONG_PLAN = "--group x25519,X25519MLKEM768 --rtt 10ms --loss 0%,1%,2%,3%,5% --timeout 1.5s --seed 1"


def pqshake(words):
    """Wall seconds and peak megabytes."""
    start = time.monotonic()
    with subprocess.Popen([PQSHAKE, *shlex.split(words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: pqshake {words}")
    return time.monotonic() - start, usage.ru_maxrss / 1000


@functools.cache
def long_file(scale):
    """200,000 samples for each unit of scale."""
    path, copies = f"long{scale}.sqlite", 200_000 * scale // (10 * REAL_SAMPLES)
    pqshake(f"run {LONG_PLAN} -n {REAL_SAMPLES} -o {path}")
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        (last,) = database.execute("SELECT max(id) FROM attempts").fetchone()
        changed = {"id": "id + :copy * :last", "sample": f"sample + :copy * {REAL_SAMPLES}"}
        columns = ", ".join(changed.get(row[1], row[1]) for row in database.execute("PRAGMA table_info(attempts)"))
        steps = [{"copy": copy, "last": last} for copy in range(1, copies)]
        database.executemany(f"INSERT INTO attempts SELECT {columns} FROM attempts WHERE id <= :last", steps)
        database.executemany(f"INSERT INTO traces SELECT {changed['id']}, trace FROM traces WHERE id <= :last", steps)
        database.execute("UPDATE cells SET samples = ?, settings = replace(settings, ?, ?)",
                         (REAL_SAMPLES * copies, f"samples={REAL_SAMPLES}", f"samples={REAL_SAMPLES * copies}"))
    return path


def wide_plan(scale):
    """500 cells for each unit of scale."""
    rtts = ",".join(f"{10 + 2 * i}ms" for i in range(5 * scale))
    return f"--group x25519,MLKEM768 --rtt {rtts} --loss 0%,1% --mtu 1020..1500:20 --timeout 1.5s --seed 1 -n 4"


@functools.cache
def wide_file(scale):
    pqshake(f"run {wide_plan(scale)} -o wide{scale}.sqlite")
    return f"wide{scale}.sqlite"


def shards(scale):
    for number in (1, 2):
        pqshake(f"run --group MLKEM512 --mode resume-psk -n {3000 * scale} --seed 1 --shard {number}/2 -o s{scale}-{number}")
    return f"s{scale}-1 s{scale}-2"


def programs():
    subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=pqshake.test -keyout key.pem -out cert.pem".split(),
                   check=True, capture_output=True)
    return ("--server 'openssl s_server -www -accept {port} -cert cert.pem -key key.pem' "
            "--client 'openssl s_client -connect {host}:{port}'")


def served(words):
    """The client's wall seconds, and the greater of its and the server's peak megabytes."""
    command = [PQSHAKE, "serve", "--listen", "0", "--cert", "ecdsa-p256", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            facts = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            seconds, megabytes = pqshake(f"run --target localhost:{facts['port']} --ca {facts['ca']} {words}")
        finally:
            server.terminate()
        return seconds, max(megabytes, os.wait4(server.pid, 0)[2].ru_maxrss / 1000)


def some(count, values):
    return ",".join(list(values)[:count])


def names(count):
    return some(count, (f"{'x' * length}.test" for length in range(1, 60)))


# Name: what a unit of scale is, and the arguments at a scale.
CASES = {
    "run, cells": ("500 cells", lambda k: f"run {wide_plan(k)}"),
    "run --dry-run": ("500 cells", lambda k: f"run {wide_plan(k)} --dry-run"),
    "run, RTT 600 ms": ("3,000 samples", lambda k: f"run --group X25519MLKEM768 --rtt 600ms -n {3000 * k}"),
    "run, 30% loss": ("2,000 samples", lambda k: f"run --group X25519MLKEM768 --rtt 50ms --loss 30% -n {2000 * k}"),
    "run, 16 kbit/s": ("2,000 samples", lambda k: f"run --group X25519MLKEM768 --rtt 50ms --rate 16kbit -n {2000 * k}"),
    "run, MTU 9000": ("2,000 samples", lambda k: f"run --group hqc3 --rtt 50ms --mtu 9000 -n {2000 * k}"),
    "run, SLH-DSA": ("100 samples", lambda k: f"run --group x25519 --rtt 50ms --cert slhdsa-sha2-128f -n {100 * k}"),
    "merge": ("3,000 samples", lambda k: f"merge {shards(k)} -o merged{k}"),
    "anatomy": ("5 handshakes", lambda k: f"anatomy --group hqc3 --sni {names(5 * k)}"),
    "thresholds": ("2 handshakes", lambda k: f"thresholds --group hqc1 --mtu 576..9216 --sni {names(2 * k)}"),
    "drops": ("2 handshakes", lambda k: f"drops --group hqc3 --sni {names(2 * k)}"),
    "recheck": ("1,000 samples", lambda k: f"recheck {long_file(1)} --group x25519 --loss 1% -n {1000 * k}"),
    "calibrate": ("1 entry", lambda k: f"calibrate --cert mldsa65 --mode full -o cpu{k}.toml --group " + some(
        k, "x25519 x448 P-256 P-384 MLKEM512 MLKEM768 MLKEM1024 hqc1 hqc3 hqc5".split())),
    "exec": ("20 samples", lambda k: f"exec {programs()} --rtt 10ms -n {20 * k}"),
    "serve, run --target": ("1,000 samples", lambda k: f"--group X25519MLKEM768 -n {1000 * k}"),
    "explain --sample": ("200,000 samples", lambda k: f"explain {long_file(k)} --sample 150000"),
}
for reader in ("summary", "summary --by batch", "export", "explain", "compare {0}", "report"):
    label = reader.removesuffix(" {0}")
    CASES[f"{label}, samples"] = ("200,000 samples", lambda k, words=reader + " {0}": words.format(long_file(k)))
    CASES[f"{label}, cells"] = ("500 cells", lambda k, words=reader + " {0}": words.format(wide_file(k)))


def main(patterns):
    print("| command | usual input | s | MB | ten times: s | MB |\n|---|---|--:|--:|--:|--:|")
    for name, (unit, words) in CASES.items():
        if not patterns or name.startswith(tuple(patterns)):
            measure = served if name.startswith("serve") else pqshake
            figures = "".join(" {:.2f} | {:.0f} |".format(*measure(words(scale))) for scale in (1, 10))
            print(f"| {name} | {unit} |{figures}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(sys.argv[1:])
