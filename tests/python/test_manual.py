"""The manual's Python blocks run, those of one page in one namespace."""

import sys

from harness import ROOT, Case

sys.path.append(str(ROOT / "tests/docs"))
from pages import Page  # noqa: E402


def blocks_of(path):
    return [block for block in Page(path).blocks if block.language == "python"]


class Manual(Case):
    def test_each_page(self):
        pages = [path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if blocks_of(path)]
        self.assertIn(ROOT / "docs/python.md", pages)
        for path in pages:
            names = {}
            for block in blocks_of(path):
                if block.text.startswith("# Run by "):
                    self.assertTrue((ROOT / block.text.split()[3].rstrip(",")).exists())
                elif not block.text.startswith("# Not run by the tests: "):
                    exec(compile("\n" * (block.line - 1) + block.text, path, "exec"), names)
