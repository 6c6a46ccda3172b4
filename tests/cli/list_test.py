"""list and doctor, and the pages that must say the same as the program."""

import pathlib
import re
import unittest

from support import CommandTest

DOCS = pathlib.Path(__file__).resolve().parents[2] / "docs"


def code(text):
    return ", ".join(f"`{part}`" for part in text.split(", "))


class ListTest(CommandTest):
    def test_every_listed_group_completes_a_handshake(self):
        groups = [group["name"] for group in self.json("list", "groups")["groups"]]
        self.assertIn("hqc3", groups)
        cells = self.json("run", "--group", ",".join(groups), "-n", "1")["cells"]
        self.assertEqual([cell["group"] for cell in cells if cell["ok"] == 1], groups)

    def test_the_settings_page_has_each_setting_and_path(self):
        lines = (DOCS / "settings.md").read_text(encoding="utf-8").splitlines()
        listed = self.json("list")
        rows = [f"| `{s['name']}` | {s['help']} | {code(s['examples'])} | `{s['default']}` |" for s in listed["settings"]]
        for path in listed["paths"]:
            values = [path[key] for key in ("rtt", "jitter", "rate_up", "rate_down", "loss_up", "description")]
            rows.append(f"| `{path['name']}` | {' | '.join(values)} |")
        missing = [row for row in rows if row not in lines]
        self.assertFalse(missing, "docs/settings.md lacks:\n" + "\n".join(missing))

    def test_the_plan_on_the_settings_page_is_valid(self):
        page = (DOCS / "settings.md").read_text(encoding="utf-8")
        (self.folder / "plan.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
        self.assertEqual(len(self.json("run", "plan.toml", "--dry-run")["cells"]), 15)

    def test_the_results_page_names_each_column(self):
        self.pqshake("run", "-n", "1", "-o", "r")
        page = (DOCS / "results.md").read_text(encoding="utf-8")
        settings = {setting["name"] for setting in self.json("list", "settings")["settings"]}
        self.assertEqual([name for name in self.rows("r")[0] if name not in settings and f"`{name}`" not in page], [])

    def test_doctor_ends_with_a_real_run(self):
        report = self.json("doctor")
        self.assertTrue(report["ok"])
        self.assertEqual(report["checks"][-1]["name"], "self-test")


if __name__ == "__main__":
    unittest.main()
