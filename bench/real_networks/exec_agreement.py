#!/usr/bin/env python3
"""Median handshake time at RTT 50 ms: `exec` with curl and nginx beside `run` with the same group and certificate."""

import json
import os
import pathlib
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
os.environ.setdefault("PQSHAKE", str(ROOT / "build/release/bin/pqshake"))
sys.path.insert(0, str(ROOT / "tests/cli"))

import servers
from support import PQSHAKE

MOST_MS = 3


def measure(folder, name, *arguments):
    command = [PQSHAKE, *arguments, "--rtt", "50ms", "-o", "r.sqlite", "--force", "--json"]
    printed = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    cell = printed["cells"][0]
    hellos = [f"hello of {hello['bytes']} B in {hello['segments']} segments" for hello in (each["client_hello"] for each in printed.get("connections", []))]
    print(f"{name:26} {cell['ok']} of {cell['n']} ok, P50 {cell['p50_ms']:.2f} ms", *hellos, sep="; ", flush=True)
    return cell["p50_ms"]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        with_nginx = ["exec", "--server", servers.shell_text(*servers.nginx_command(folder, 443)), "--client"]
        curl = servers.shell_text(servers.peer("bin/curl"), "-q", "-sS", "--cacert", "server.pem", "https://{host}/")
        chromium = servers.shell_text(*servers.chromium_command(folder), "https://{host}/")
        ours = measure(folder, "run", "run", "--group", "X25519MLKEM768", "--hello", "openssl", "-n", "1000")
        theirs = measure(folder, "exec, curl and nginx", *with_nginx, curl, "-n", "100")
        measure(folder, "exec, Chromium and nginx", *with_nginx, chromium, "-n", "10", "--linger", "0")
    print(f"curl and nginx differ from run by {theirs - ours:+.2f} ms")
    return 0 if abs(theirs - ours) <= MOST_MS else 1


if __name__ == "__main__":
    sys.exit(main())
