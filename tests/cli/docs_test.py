"""The examples in the README, in docs/ and in each command's help work, and the pages' links lead somewhere."""

import os
import pathlib
import re
import shlex
import shutil
import subprocess
import unittest

from support import PQSHAKE, CommandTest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SMALL = ["-n", "10", "--timeout", "300ms"]
# These would reach another host, wait for one, or take long. Other tests run them; here their flags are checked.
FLAGS_ONLY = re.compile(
    r"^(probe|serve|exec|calibrate|merge)\b|--target|--provider|study-|\$|_cpu|-cpu|://|--cert \S*\.(pem|p12)"
)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands_in(text):
    """The arguments of each `pqshake` that starts a line, up to a comment, pipe or redirection."""
    for line in re.findall(r"^(?:\$ | *)pqshake ([a-z].*)", text.replace("\\\n", ""), re.MULTILINE):
        words = shlex.split(line, comments=True)
        yield tuple(words[: next((i for i, word in enumerate(words) if word in ("|", ">", "&")), None)])


def plans():
    return [text for page in PAGES for text in blocks(page, "toml") if "[[entry]]" not in text]


class DocsTest(CommandTest):
    def make_inputs(self):
        self.pqshake("run", "--group", "x25519,hqc3", "--rtt", "10ms", "--loss", "0%,5%", *SMALL, "-o", "input.sqlite")
        self.pqshake("anatomy", "--group", "x25519", "--pcap", "input.pcap")
        (self.folder / "input.toml").write_text(plans()[0])
        (self.folder / "input.txt").write_text(f"CLIENT_HANDSHAKE_TRAFFIC_SECRET {'00' * 32} {'00' * 48}\n")

    def try_example(self, words):
        if FLAGS_ONLY.search(" ".join(words)) or "{}" in " ".join(words):
            return self.pqshake(*words, "--help")
        words = ["1" if before == "--sample" else word for before, word in zip(("", *words), words)]
        place = self.folder / "example"
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        for before, word in zip(words, words[1:]):
            kind = re.fullmatch(r"[\w-]+(\.sqlite|\.pcap|\.toml|\.txt)(ng|\.zst)?", word)
            if kind and before not in ("-o", "--pcap"):
                shutil.copy(self.folder / f"input{kind[1]}", place / word)
        smaller = SMALL if words[0] == "run" and "--continue" not in words else []
        if words[0] == "advise":
            smaller = ["-n", "4"]
        if "-n" in words:
            del words[words.index("-n") : words.index("-n") + 2]
        if words[0] == "recheck":
            smaller = SMALL[:2]
        done = self.pqshake(*words, *smaller, cwd=place, status=None)
        return self.assertIn(done.returncode, (0, 1) if "--require-segments" in words else (0,), done.stderr)

    def test_commands(self):
        # guide_test.py runs the guide's `console` blocks, which depend on each other.
        texts = [text for page in PAGES for text in blocks(page, "", "sh")]
        for command in re.findall(r"^  (\w+)  ", self.pqshake("--help").stdout, re.MULTILINE):
            texts.append(self.pqshake(command, "--help").stdout.partition("Examples:")[2])
        examples = {words for text in texts for words in commands_in(text)}
        self.assertGreater(len(examples), 40)
        self.make_inputs()
        for words in sorted(examples):
            with self.subTest(shlex.join(words)):
                self.try_example(words)

    def test_plans(self):
        self.assertTrue(plans())
        for text in plans():
            with self.subTest(text):
                (self.folder / "plan.toml").write_text(text)
                self.assertTrue(self.json("run", "plan.toml", "--dry-run")["cells"])

    def test_the_job_array(self):
        (self.folder / "plan.toml").write_text('group = "x25519"\nsamples = 40\n')
        path = f"{os.path.dirname(PQSHAKE)}:{os.environ['PATH']}"
        for task in "1234":
            slurm = {"SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_TASK_COUNT": "4", "SLURM_CPUS_PER_TASK": "1"}
            subprocess.run(["sh", "-c", blocks(ROOT / "docs/clusters.md", "sh")[0]], cwd=self.folder, check=True,
                           env=os.environ | slurm | {"PATH": path}, capture_output=True, timeout=120)
        self.assertEqual(self.json("merge", *self.folder.glob("shard-*.sqlite"), "-o", "merged")["n"], 40)

    def test_links(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles])


if __name__ == "__main__":
    unittest.main()
