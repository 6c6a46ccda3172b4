"""The includes under src/ obey the allow-list in docs/architecture.md."""

import graphlib
import pathlib
import re
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SOURCES = ROOT / "src"
ROW = re.compile(r"^\| `([\w/]+)/` \|[^|]*\|([^|]*)\|$", re.MULTILINE)
ALLOWED = {
    directory: set(re.findall(r"`([\w/]+)`", dependencies))
    for directory, dependencies in ROW.findall((ROOT / "docs/architecture.md").read_text())
}
INCLUDES = {
    str(path.relative_to(SOURCES)): re.findall(r'^#include "(.+?)"', path.read_text(), re.MULTILINE)
    for path in SOURCES.rglob("*")
    if path.suffix in (".h", ".cpp")
}


def get_directory(file):
    return "/".join(file.split("/")[: 2 if file.startswith("backend/") else 1])


def is_allowed(file, header):
    directory = get_directory(file)
    common = {"base"} if directory in ("base", "hqc", "provider") else {"base", "model"}
    return get_directory(header) in {directory} | common | ALLOWED[directory]


class Dependencies(unittest.TestCase):
    maxDiff = None

    def test_every_directory_is_in_the_table(self):
        self.assertCountEqual(ALLOWED, {get_directory(file) for file in INCLUDES})

    def test_every_include_is_allowed(self):
        includes = [(file, header) for file, headers in INCLUDES.items() for header in headers if header in INCLUDES]
        self.assertEqual(sorted(f"{file}: {header}" for file, header in includes if not is_allowed(file, header)), [])

    def test_neither_directories_nor_headers_form_a_cycle(self):
        for graph in ALLOWED, INCLUDES:
            self.assertLessEqual(set(graph), set(graphlib.TopologicalSorter(graph).static_order()))


if __name__ == "__main__":
    unittest.main()
