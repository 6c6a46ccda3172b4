"""paths.py [pairing|queue|serial|rate]...: checks the link's stages through whole runs. All take 4 minutes."""

import csv
import math
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

PROGRAM = pathlib.Path(
    os.environ.get("PQSHAKE_BIN", pathlib.Path(__file__).parents[2] / "build/release/bin"), "pqshake"
)
IDLE_PATH = "--group X25519MLKEM768 --rtt 40ms --rate-up 12Mbit --queue 60KB"
FLAGS_BY_STAGE = {
    "idle": "--rate-down 12Mbit",
    "poisson": "--rate-down 12Mbit --cross-traffic 60%",
    "poisson, 10 Gbit/s": "--rate-down 10Gbit --cross-traffic 90%",
    "bulk": "--rate-down 12Mbit --cross-traffic-down bulk",
    "trace": "--trace-down uneven.trace",
    "reorder": "--rate-down 12Mbit --reorder 10%",
    "timed burst": "--rate-down 12Mbit --loss 2% --burst 30ms",
}


def measure_times(flags: str, column: str = "total_ms") -> tuple[list[list[float]], float]:
    """Return `column` of each cell's samples in order, and the run's wall time in seconds."""
    with tempfile.TemporaryDirectory() as directory:
        trace = "".join(f"{time_ms}\n" * (time_ms % 3) for time_ms in range(1, 5001))
        pathlib.Path(directory, "uneven.trace").write_text(trace, encoding="utf-8")
        start = time.monotonic()
        command = [str(PROGRAM), "run", "--seed", "1", "-o", "r", *flags.split()]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
        seconds = time.monotonic() - start
        export = subprocess.run([PROGRAM, "export", "r"], cwd=directory, check=True, capture_output=True, text=True)
    times_by_cell: dict[str, list[float]] = {}
    for row in csv.DictReader(export.stdout.splitlines()):
        times_by_cell.setdefault(row["cell"], []).append(float(row[column]))
    return list(times_by_cell.values()), seconds


def check_pairing() -> None:
    """Print the width of the paired interval of a difference of means, relative to the unpaired one."""
    for axis in ("--group x25519,X25519MLKEM768,hqc3", "--group X25519MLKEM768 --cert ecdsa-p256,mldsa65"):
        (baseline, *others), _ = measure_times(f"{axis} --rtt 50ms --loss 2% -n 2000")
        for other in others:
            paired = statistics.variance(a - b for a, b in zip(baseline, other, strict=True))
            print(f"{axis}: {math.sqrt(paired / (statistics.variance(baseline) + statistics.variance(other))):.2f}")


def check_queue() -> None:
    """Print the mean wait of the SYN and the SYN-ACK, beside that of an M/D/1 queue with a service time of 1 ms."""
    flags = "--group x25519 --rtt 20ms --rate 12Mbit --cross-traffic 0%..90%:30% -n 5000"
    (idle, *busy), _ = measure_times(flags, "tcp_ms")
    for load, times in zip((0.3, 0.6, 0.9), busy, strict=True):
        wait_ms = (statistics.fmean(times) - statistics.fmean(idle)) / 2
        print(f"load {load:.0%}: {wait_ms:.3f} ms, M/D/1 {load / (2 * (1 - load)):.3f} ms")


def check_serial() -> None:
    """Print how the concurrent engine's samples differ from those of --serial."""
    for stage, flags in FLAGS_BY_STAGE.items():
        (concurrent,), _ = measure_times(f"{IDLE_PATH} {flags} -n 40")
        (serial,), _ = measure_times(f"{IDLE_PATH} {flags} -n 40 --serial")
        differences = [a - b for a, b in zip(concurrent, serial, strict=True)]
        close_count = sum(abs(difference) < 3 for difference in differences)
        print(f"{stage}: median difference {statistics.median(differences):+.2f} ms, {close_count} of 40 within 3 ms")


def check_rate() -> None:
    """Print each stage's sample rate, relative to the idle path's."""
    seconds = {stage: measure_times(f"{IDLE_PATH} {flags} -n 15000")[1] for stage, flags in FLAGS_BY_STAGE.items()}
    for stage, stage_seconds in seconds.items():
        print(f"{stage}: {seconds['idle'] / stage_seconds:.0%}")


CHECKS: dict[str, Callable[[], None]] = {
    "pairing": check_pairing,
    "queue": check_queue,
    "serial": check_serial,
    "rate": check_rate,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        CHECKS[name]()
