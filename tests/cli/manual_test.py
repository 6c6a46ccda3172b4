"""The man page and the completions, which are made from the commands' own descriptions."""

import re
import subprocess
import unittest

from support import CommandTest


class ManualTest(CommandTest):
    def test_the_man_page_has_every_command(self):
        commands = re.findall(r"^  (\w+)  ", self.pqshake("--help").stdout, re.MULTILINE)
        self.assertIn("run", commands)
        self.assertEqual(re.findall(r"^\.SS (\w+)", self.pqshake("manual").stdout, re.MULTILINE), commands)

    def completed(self, line):
        words = line.split(" ")
        script = self.pqshake("completions", "bash").stdout
        script += f'COMP_WORDS=({line}); COMP_CWORD={len(words) - 1}; _pqshake; echo "${{COMPREPLY[@]}}"'
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.split()

    def test_bash_completes_commands_flags_and_groups(self):
        self.assertEqual(self.completed("pqshake thr"), ["thresholds"])
        self.assertEqual(self.completed("pqshake run --loss-"), ["--loss-up", "--loss-down"])
        self.assertEqual(self.completed("pqshake compare --loss"), [])
        self.assertEqual(self.completed("pqshake run --group x25519,hq"), [f"x25519,hqc{n}" for n in (1, 3, 5)])

    def test_an_unknown_shell_is_refused(self):
        self.refused("completions", "bahs", saying="bash")


if __name__ == "__main__":
    unittest.main()
