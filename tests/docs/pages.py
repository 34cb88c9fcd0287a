"""Reads the blocks, links and anchors of a Markdown page, and the examples of a man page."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
CODE_SPAN = re.compile(r"`[^`]*`")
LINK = re.compile(r'\]\(<?([^)\s>]+)|\b(?:src|href)="([^"]+)"|^\[[^\]]+\]: +(\S+)', re.MULTILINE)
ROFF_ESCAPES = {r"\-": "-", r"\(aq": "'", r"\e": "\\"}


@dataclass
class Block:
    language: str
    line: int  # the number of its first line
    lines: list[str] = field(default_factory=list)
    is_closed: bool = False

    @property
    def text(self):
        return textwrap.dedent("".join(line + "\n" for line in self.lines))


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.blocks = []
        self.prose = []  # each line of the page, empty where it is in a block
        lines = path.read_text().splitlines()
        (self._read_markdown if path.suffix == ".md" else self._read_roff)(lines)

    def _read_markdown(self, lines):
        opening = None
        for number, line in enumerate(lines, 1):
            fence = FENCE.fullmatch(line)
            self.prose.append("" if opening or fence else line)
            if not opening:
                if fence:
                    opening = fence[1]
                    self.blocks.append(Block(fence[2].strip(), number + 1))
            elif fence and fence[1].startswith(opening) and not fence[2].strip():
                opening = None
                self.blocks[-1].is_closed = True
            else:
                self.blocks[-1].lines.append(line)

    def _read_roff(self, lines):
        for number, line in enumerate(lines, 1):
            if line == ".EX":
                self.blocks.append(Block("sh", number + 1))
            elif line == ".EE":
                self.blocks[-1].is_closed = True
            elif self.blocks and not self.blocks[-1].is_closed:
                plain = re.sub(r"\\(\(..|.)", lambda escape: ROFF_ESCAPES[escape[0]], line)
                self.blocks[-1].lines.append(plain)

    def links(self):
        """Each target, with the number of its line."""
        text = CODE_SPAN.sub(lambda span: "\n" * span[0].count("\n"), "\n".join(self.prose))
        for link in LINK.finditer(text):
            yield text.count("\n", 0, link.start()) + 1, link[link.lastindex]

    def anchors(self):
        """As GitHub makes them of the headings."""
        seen = Counter()
        for line in self.prose:
            if heading := re.fullmatch(r"#{1,6} +(.*)", line):
                name = re.sub(r"\]\([^)]*\)|[^\w\- ]", "", heading[1].strip().lower())
                name = name.replace(" ", "-")
                yield f"{name}-{seen[name]}" if seen[name] else name
                seen[name] += 1
