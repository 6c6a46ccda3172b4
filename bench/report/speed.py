"""Times the writing of a report, beside `explain` on the same file, and its drawing in headless Chromium.

Usage: python3 bench/report/speed.py PQSHAKE RESULTS
"""

import contextlib
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "tests" / "cli"))
from browser import Browser

ROUNDS = 3


def seconds(*command):
    start = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def drawing_seconds(page):
    """In a fresh browser, which has compiled none of the page's scripts."""
    with contextlib.closing(Browser()) as browser:
        return browser.open_report(page) / 1000


def main(pqshake, results):
    with tempfile.TemporaryDirectory() as folder:
        page = pathlib.Path(folder, "report.html")
        rounds = [(seconds(pqshake, "report", results, "-o", page, "--force"), seconds(pqshake, "explain", results),
                   drawing_seconds(page)) for _ in range(ROUNDS)]
        report, explain, drawing = map(statistics.median, zip(*rounds))
        print(f"written in {report:.2f} s, {report / explain:.2f} times explain's {explain:.2f} s")
        print(f"{page.stat().st_size / 1e6:.2f} MB, {page.read_text(encoding='utf-8').count('<figure id=')} figures")
        print(f"loaded and drawn in {drawing:.2f} s")
        with_figures = seconds(pqshake, "report", results, "-o", page, "--force", "--figure-dir", page.with_name("figures"))
        print(f"written with --figure-dir in {with_figures:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
