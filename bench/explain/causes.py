#!/usr/bin/env python3
"""On 200,000 real handshakes: what is attributed, what the drop map predicts, and how long `explain` takes.

Usage: python3 bench/explain/causes.py FOLDER
"""

import pathlib
import statistics
import subprocess
import sys
import time

from program import BIN, ask, measured

HANDSHAKES = "--group x25519,X25519MLKEM768,hqc1,hqc3 --cert ecdsa-p256,mldsa44 --rtt 50ms"


def check_predictions(results):
    maps = ask("drops", *HANDSHAKES.split(), "--loss", "1%")["maps"]
    cells = {(cell["group"], cell["cert"]): cell for cell in ask("explain", results, "--loss", "1%")["cells"]}
    inside = []
    for entry in maps:
        line = f"{entry['group']:15}{entry['cert']:11}"
        for key, scale in (("delayed_share", 100), ("delayed_over_1s_share", 100), ("mean_ms", 1)):
            predicted, seen = entry["predictions"][0][key], cells[entry["group"], entry["cert"]][key]
            inside.append(seen["low"] <= predicted <= seen["high"])
            line += (f"{predicted * scale:7.1f} {'in ' if inside[-1] else 'OUT'} "
                     f"{seen['low'] * scale:5.1f} to {seen['high'] * scale:<5.1f}")
        print(line)
    print(f"{sum(inside)} of {len(inside)} predictions (% delayed, % over 1 s, mean ms) lie within the 95% interval")


def seconds(*command):
    times = []
    for _ in range(5):
        start = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def check_speed(results):
    slow_one = str(ask("explain", results)["worth_a_look"][-1]["id"])
    for name, *words in (("explain", "explain"), ("explain --sample", "explain", "--sample", slow_one),
                         ("summary --by batch", "summary", "--by", "batch"), ("export (baseline)", "export")):
        print(f"{name:20}{seconds(BIN / 'pqshake', *words, results):6.3f} s")


def main(folder):
    results = measured(pathlib.Path(folder) / "causes.sqlite", f"{HANDSHAKES} --loss 0%,1%,3%,5%,10% -n 5000 --seed 1")
    subprocess.run([BIN / "explain_attribution", results], check=True)
    check_predictions(results)
    check_speed(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
