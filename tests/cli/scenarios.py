"""Changes results files and interrupts commands, to build the cases that the tests need."""

import contextlib
import sqlite3
import subprocess
import time

from support import PQSHAKE

SHORT = ["--group", "x25519", "--rtt", "4ms", "-n", "20", "--seed", "1"]


def execute_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def remove_last_samples(path, first_index=10):
    execute_sql(path, f"DELETE FROM traces WHERE id IN (SELECT id FROM attempts WHERE sample >= {first_index})")
    execute_sql(path, f"DELETE FROM attempts WHERE sample >= {first_index}")


def wait_until(predicate, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        assert time.monotonic() < deadline, f"the condition did not hold within {timeout_seconds} s"
        time.sleep(0.02)


@contextlib.contextmanager
def start_command(directory, *arguments):
    """Yields the process once it has announced its work, and kills it afterwards."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PQSHAKE, *map(str, arguments)], cwd=directory, **pipes) as process:
        try:
            process.stderr.readline()
            yield process
        finally:
            process.kill()
