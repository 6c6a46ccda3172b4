"""What the end-to-end tests share. Run one by hand with PQSHAKE=build/release/bin/pqshake."""

import csv
import io
import json
import os
import pathlib
import subprocess
import tempfile
import unittest

PQSHAKE = os.path.abspath(os.environ["PQSHAKE"])
SHARED = pathlib.Path(os.environ.get("PQSHAKE_SHARED", "../shared")).resolve()


def needs_shared(name):
    """Skips a test unless the shared folder holds `name`."""
    return unittest.skipUnless((SHARED / name).exists(), f"{SHARED / name} is absent")


def outcomes(rows, *columns):
    """The distinct values that those columns take together."""
    return {tuple(row[column] for column in columns) for row in rows}


SANITIZED = "-fsanitize" in os.environ.get("PQSHAKE_FLAGS", "")
needs_plain_build = unittest.skipIf(SANITIZED, "a sanitizer needs more resources, and its runtime in the program")


class CommandTest(unittest.TestCase):
    """Runs the program in `self.folder`, which is empty at the start of each test."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def pqshake(self, *args, status=0, timeout=120, **options):
        """Returns the finished process, after checking its exit status (unless that is None)."""
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run([PQSHAKE, *map(str, args)], encoding="utf-8", timeout=timeout, check=False, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{args}\n{done.stderr}")
        return done

    def json(self, *args, **options):
        return json.loads(self.pqshake(*args, "--json", **options).stdout)

    def rows(self, results):
        """The samples of a results file, as `export` prints them."""
        return list(csv.DictReader(io.StringIO(self.pqshake("export", results).stdout)))

    def refused(self, *args, saying):
        """Checks for exit status 2, with `saying` in the message."""
        self.assertIn(saying, self.pqshake(*args, status=2).stderr)
