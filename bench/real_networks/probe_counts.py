#!/usr/bin/env python3
"""How often `probe`, with its defaults, is right about each fault, and how long it takes. Mostly waits: about three minutes."""

import concurrent.futures
import contextlib
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
os.environ.setdefault("PQSHAKE", str(ROOT / "build/release/bin/pqshake"))
sys.path.insert(0, str(ROOT / "tests/cli"))

import probe_servers
import servers
from private_path import FAR, private_path
from support import PQSHAKE

LANES, TIMES_IN_A_LANE = 4, 5  # Lanes run side by side, each with its own server and path.
TIMES = LANES * TIMES_IN_A_LANE


def on_loopback(server, box=contextlib.nullcontext):
    def start(stack, folder, _lane):
        port = stack.enter_context(box(stack.enter_context(server(folder))))
        return [PQSHAKE, "probe", f"127.0.0.1:{port}"]

    return start


def nginx_across(**path):
    def start(stack, folder, lane):
        inside = stack.enter_context(private_path(**path, seed=lane))
        return [*inside, PQSHAKE, "probe", f"{FAR}:{stack.enter_context(servers.nginx(folder, inside=inside))}"]

    return start


CASES = {
    "healthy nginx": ("healthy", on_loopback(servers.nginx)),
    "healthy nginx, RTT 50 ms": ("healthy", nginx_across(rtt_ms=50)),
    "healthy nginx, RTT 50 ms, 3% loss": ("healthy", nginx_across(rtt_ms=50, loss=0.03)),
    "server with no PQ": ("no-pq", on_loopback(servers.classical_server)),
    "proxy that reads once": ("split-hello-intolerant", on_loopback(servers.nginx, servers.proxy_that_reads_once)),
    "box that refuses large hellos": ("large-hello-intolerant", on_loopback(servers.nginx, servers.box_that_refuses_large_hellos)),
    "black hole at MTU 1400, RTT 50 ms": ("mtu-black-hole", nginx_across(rtt_ms=50, mtu=1400)),
    "closed port": ("unreachable", on_loopback(lambda _: contextlib.nullcontext(servers.free_port()))),
}


def run_lane(start, lane):
    """Each probe's findings, with its time."""
    probes = []
    with contextlib.ExitStack() as stack:
        command = start(stack, pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory())), lane)
        for _ in range(TIMES_IN_A_LANE):
            began = time.monotonic()
            found = json.loads(subprocess.run([*command, "--json"], capture_output=True, check=False).stdout)
            probes.append(found | {"seconds": time.monotonic() - began})
    return probes


def check_loopback_time(name, start_server):
    """Times consecutive probes of one healthy server, with nothing else running. The limit is 3 s."""
    probes = run_lane(on_loopback(start_server), 0)
    seconds = max(found["seconds"] for found in probes)
    print(f"{name + ', alone':36} at most {seconds:.2f} s and {max(found['connections'] for found in probes)} connections", flush=True)
    return seconds < 3 and all(found["diagnosis"] == "healthy" for found in probes)


def start_s_server(directory):
    probe_servers.create_certificates(directory)
    return probe_servers.start_openssl_server(directory)


def main():
    all_right = check_loopback_time("healthy nginx", servers.nginx) & check_loopback_time("healthy s_server", start_s_server)
    with concurrent.futures.ThreadPoolExecutor(len(CASES) * LANES) as pool:
        lanes = {name: [pool.submit(run_lane, start, lane) for lane in range(LANES)] for name, (_, start) in CASES.items()}
        for name, (right, _) in CASES.items():
            probes = [found for lane in lanes[name] for found in lane.result()]
            wrong = [found for found in probes if found["diagnosis"] != right]
            all_right &= not wrong
            seconds, connections = (max(found[key] for found in probes) for key in ("seconds", "connections"))
            print(f"{name:36} {right:24} {TIMES - len(wrong)} of {TIMES}, at most {seconds:.1f} s and {connections} connections", flush=True)
            for found in wrong:
                print(f"  {found['diagnosis']}: {found['evidence']}")
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
