#!/usr/bin/env python3
"""quota.py THROTTLE [CORES]: a run under a cgroup CPU quota, against the same run on one whole core.

THROTTLE is a program that takes CORES and a command, and stops the command as CFS bandwidth control does.
The cgroup's cpu.max is simulated in a private mount namespace.
"""

import json
import pathlib
import sys
import tempfile

import lab

CASES = {
    "hybrid": "--group X25519MLKEM768 --rtt 50ms -n 3000",
    "lossy": "--group x25519,MLKEM768,X25519MLKEM768 --rtt 50ms --loss 0%,3% -n 600",
    "hqc3": "--group hqc3 --rtt 200ms -n 2000",
    "mldsa65": "--group X25519MLKEM768 --cert mldsa65 --chain 2 --rtt 10ms -n 800",
}


def measure_run(wrapper: list[str], settings: str) -> tuple[float, float]:
    """Returns the wall time in seconds and the share of samples that ran again."""
    with tempfile.TemporaryDirectory() as directory:
        results = pathlib.Path(directory) / "results.sqlite"
        lab.output(*wrapper, lab.BIN / "pqshake", "run", "--seed=1", "-o", results, *settings.split())
        summary = json.loads(lab.output(lab.BIN / "pqshake", "summary", results, "--json"))
    return summary["wall_s"], summary["rerun_share"]


def main(throttle: str, cores: str = "0.5") -> None:
    quota_us = round(float(cores) * 100_000)
    script = f'mount -t tmpfs tmpfs /sys/fs/cgroup && echo {quota_us} 100000 >/sys/fs/cgroup/cpu.max && exec "$@"'
    limited = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", sys.executable, throttle, cores]
    print(f"{'case':10}{'one core, s':>12}{'quota, s':>10}{'ratio':>7}{'run again':>11}")
    for name, settings in CASES.items():
        whole_core_seconds, _ = measure_run(["taskset", "--cpu-list", "0"], settings)
        seconds, rerun_share = measure_run(limited, settings)
        ratio = seconds / whole_core_seconds
        print(f"{name:10}{whole_core_seconds:12.1f}{seconds:10.1f}{ratio:7.2f}{rerun_share:11.2%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
