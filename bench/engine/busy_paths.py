#!/usr/bin/env python3
"""The sample rate on busy and recorded paths against an idle one, and each run's time against --dry-run's estimate."""

import argparse
import json

import lab

BASE = {"group": "X25519MLKEM768", "rtt": "50ms", "seed": 2027}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", help="a recorded downlink in mahimahi's format")
    parser.add_argument("--samples", type=int, default=15_000)
    parser.add_argument("--crypto", default="fresh")
    arguments = parser.parse_args()
    cases = {
        "idle": {"rate": "20Mbit"},
        "poisson": {"rate": "20Mbit", "cross-traffic": "90%"},
        "bulk": {"rate": "20Mbit", "cross-traffic": "bulk"},
        "trace": {"trace-down": arguments.trace},
        "reorder": {"rate": "20Mbit", "reorder": "5%"},
    }
    seconds: dict[str, float] = {}
    print(f"{'path':10}{'run /s':>9}{'of idle':>9}{'run again':>11}{'seconds':>9}{'estimate':>10}")
    for name, case in cases.items():
        settings = BASE | case | {"samples": arguments.samples, "crypto": arguments.crypto}
        flags = [f"--{key}={value}" for key, value in settings.items()]
        estimate = json.loads(lab.output(lab.BIN / "pqshake", "run", "--dry-run", "--json", *flags))["estimated_s"]
        summary = lab.run(settings)
        seconds[name] = summary["wall_s"]
        print(
            f"{name:10}{arguments.samples / seconds[name]:9.0f}{seconds['idle'] / seconds[name]:9.0%}"
            f"{summary['rerun_share']:11.2%}{seconds[name]:9.1f}{estimate:10.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
