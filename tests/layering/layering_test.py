"""Each folder depends only on those before it, the first four do not use Qt, and only one calls the system."""

import os
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LINKS = dict(line.partition(" ")[::2] for line in Path(os.environ["FUSESCOPE_LINKS"]).read_text().splitlines())
FOLDERS = list(LINKS)
WITHOUT_QT = FOLDERS[:4]


def forbidden(folder: str, used: list[str]) -> list[str]:
    later = [*FOLDERS[FOLDERS.index(folder) + 1 :], "tests", "test_support", ".."]
    return [name for name in used if name in later or (folder in WITHOUT_QT and re.match("Q[A-Zt]", name))]


def included(source: str) -> list[str]:
    """The first part of each path."""
    return re.findall(r'^\s*#\s*include\s*["<]([^/">]+)', source, re.MULTILINE)


def linked(libraries: str) -> list[str]:
    return re.findall(r"fusescope(?:::|_)(\w+)", libraries) + re.findall(r"Qt\d*::\w+", libraries)


def of_the_system(source: str) -> list[str]:
    """Its headers, and the files through which it reports."""
    headers = r"sys/\w+|linux/\w+|dirent|dlfcn|fcntl|malloc|poll|pthread|pwd|sched|signal|spawn|termios|unistd|windows"
    return re.findall(rf'<(?:{headers})\.h>|"/(?:proc|sys|etc)/', source)


class LayeringTest(unittest.TestCase):
    def test_includes(self) -> None:
        for folder in FOLDERS:
            for file in (file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")):
                with self.subTest(file=str(file.relative_to(ROOT))):
                    self.assertEqual(forbidden(folder, included(file.read_text())), [])

    def test_system_calls(self) -> None:
        files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")]
        callers = {str(file.parent.relative_to(ROOT)) for file in files if of_the_system(file.read_text())}
        self.assertEqual(callers, {"model/system"})

    def test_links(self) -> None:
        self.assertIn("model", linked(LINKS["optimizer"]))
        for folder, libraries in LINKS.items():
            with self.subTest(folder=folder):
                self.assertEqual(forbidden(folder, linked(libraries)), [])

    def test_violations_are_noticed(self) -> None:
        source = '#include "model/graph.h"\n#include "ui/window.h"\n#include <QString>\n#include <vector>\n'
        self.assertEqual(forbidden("optimizer", included(source)), ["ui", "QString"])
        self.assertEqual(forbidden("renderers", included(source)), ["ui"])
        libraries = "fusescope::model;$<LINK_ONLY:fusescope_renderers>;Qt6::Core"
        self.assertEqual(forbidden("profiler", linked(libraries)), ["renderers", "Qt6::Core"])


if __name__ == "__main__":
    unittest.main()
