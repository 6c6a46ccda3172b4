"""The commands of docs/guide.md work in order in an empty directory, and print what the guide shows."""

import dataclasses
import os
import pathlib
import re
import subprocess
import unittest

from support import PQSHAKE, CommandTest

GUIDE = (pathlib.Path(__file__).resolve().parents[2] / "docs/guide.md").read_text(encoding="utf-8")
GUIDE_ADDRESS = "127.0.0.1:4433"
ENVIRONMENT = os.environ | {"PATH": f"{os.path.dirname(PQSHAKE)}:{os.environ['PATH']}", "COLUMNS": "110"}
TIMEOUT_SECONDS = 120

# A number is compared only if one of these words follows it. Other numbers are times, seeds or sample IDs.
COUNT_WORDS = {"handshake", "handshakes", "complete", "seg", "segments"}
SIZE_WORDS = {"B", "bytes", "from", "below"}
# Words that depend on the measured times.
TIME_WORDS = {"ms", "s", "too", "few", "unknown"}


@dataclasses.dataclass(frozen=True)
class Step:
    command: str
    expected_output: str


def parse_steps(page):
    """Returns each `$ command` of the `console` blocks in `page`, with the lines that follow it."""
    text = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL)).replace("\\\n", "")
    return [Step(*part.split("\n", 1)) for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def extract_stable_words(text, compare_sizes):
    """Returns the words and counts in `text` that are equal in every run, each between two spaces."""
    tokens = re.findall(r"\w+(?:[.,]\d+)*", text)
    words = []
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_number = re.fullmatch(r"[\d.,]+", token)
        is_size = following in SIZE_WORDS or previous == "from"
        if token not in TIME_WORDS and (not is_number or following in COUNT_WORDS or (compare_sizes and is_size)):
            words.append(token)
    return "".join(f" {word} " for word in words)


def find_missing_line(expected_output, output, compare_sizes=True):
    """Returns the first line of `expected_output` whose stable words do not follow in `output`, or None."""
    remaining = extract_stable_words(output, compare_sizes)
    for line in expected_output.splitlines():
        if words := extract_stable_words(line, compare_sizes):
            _, found, remaining = remaining.partition(words)
            if not found:
                return line
    return None


def find_openssl_version(text):
    return re.search(r"OpenSSL (\d+\.\d+)", text)[1]


class GuideTest(CommandTest):
    def start_server(self, command):
        """Runs a background command on a free port, and returns the process and its first line of output."""
        server = subprocess.Popen(
            ["sh", "-c", f"exec {command.removesuffix('&')} --listen 127.0.0.1:0"],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.enterContext(server)
        self.addCleanup(server.kill)
        return server, server.stdout.readline()

    def run_shell(self, command):
        process = subprocess.run(
            ["sh", "-c", command],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        return process.returncode, process.stdout

    def test_commands_print_what_the_guide_shows(self):
        steps = parse_steps(GUIDE)
        self.assertGreater(len(steps), 20)
        compare_sizes = find_openssl_version(GUIDE) == find_openssl_version(self.pqshake("doctor").stdout)
        server, address, output = None, None, ""
        for step, next_step in zip(steps, [*steps[1:], None], strict=True):
            if step.command == "echo $?":
                continue
            command = step.command
            if "--sample" in command:
                # As the guide instructs, take the ID that the previous `explain` suggested.
                sample_id = re.search(r"--sample ID\s+(\d+)", output)[1]
                command = re.sub(r"--sample \d+", f"--sample {sample_id}", command)
            if command.endswith("&"):
                server, output = self.start_server(command)
                self.assertRegex(output, r"Listening on 127\.0\.0\.1:\d+")
                address = re.search(r"127\.0\.0\.1:\d+", output)[0]
            else:
                if server:
                    command = command.replace(GUIDE_ADDRESS, address).replace("$!", str(server.pid))
                status, output = self.run_shell(command)
                shows_status = next_step and next_step.command == "echo $?"
                self.assertEqual(status, int(next_step.expected_output) if shows_status else 0, f"{command}\n{output}")
            self.assertIsNone(find_missing_line(step.expected_output, output, compare_sizes), f"{command}\n{output}")
        self.assertEqual(server.wait(TIMEOUT_SECONDS), 0)

    def test_comparison_ignores_times_and_spacing(self):
        self.assertIsNone(
            find_missing_line("hello 1562 B in 20.3 ms\n[...]\ndone", "hello  1562 B\nin 1.1 s, and done")
        )

    def test_comparison_detects_other_words_sizes_and_order(self):
        for output in ("hello 1562 B\nfailed", "hello 1427 B\ndone", "done\nhello 1562 B"):
            with self.subTest(output):
                self.assertIsNotNone(find_missing_line("hello 1562 B\ndone", output))


if __name__ == "__main__":
    unittest.main()
