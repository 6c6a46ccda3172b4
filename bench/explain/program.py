"""Runs the built program for the benchmarks in this folder, which keep their results files to use them again."""

import json
import os
import pathlib
import subprocess

BIN = pathlib.Path(os.environ.get("PQSHAKE_BIN", pathlib.Path(__file__).parents[2] / "build/release/bin"))


def ask(*words):
    done = subprocess.run([BIN / "pqshake", *map(str, words), "--json"], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def measured(path, settings):
    """Measures what the file still lacks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    ask("run", *settings.split(), "--continue", "-o", path)
    return path
