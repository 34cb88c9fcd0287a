#!/usr/bin/env python3
"""Follows the manual as a reader would: runs its commands and programs, and checks its links.

The `sh` blocks of a page run in order in one shell, in a new folder that looks like a built
checkout and has the files of fixtures.sh. Each command must exit with 0. A block is left out if
its first line is one of these:

    # Run by PATH
    # Not run by the tests: REASON

A `c` block with a main() is compiled and run. Exits with 77 if blocks had to be skipped.
"""

import argparse
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from pages import Page

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PATIENCE_S = 300  # for a page; only ever reached by one that hangs

# No other name for a shell is here, so that a block of commands cannot pass for something else.
LANGUAGES = {"sh", "c", "cpp", "cuda", "cmake", "python", "ini", "json", "toml", "yaml", "text"}


def commands(block):
    """Each whole command of a block, with the number of its first line."""
    start, text = block.line, ""
    for line in block.text.splitlines(keepends=True):
        text += line
        parsed = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True)
        if not parsed.stderr and not line.endswith("\\\n"):  # an open here-document only warns
            yield start, text
            start, text = start + text.count("\n"), ""
    if text:
        yield start, f"eval {shlex.quote(text)}\nfalse\n"  # bash says what is missing


class Reader:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.counts, self.findings = Counter(), 0
        search_path = (HERE / "stand_ins", options.pipe_run.parent, os.environ["PATH"])
        self.environment = os.environ | {
            "PATH": ":".join(map(str, search_path)),
            "GST_REGISTRY": str(scratch / "registry"),
            "PARALLEL_HOME": str(scratch),
        }
        for name in ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "PYRAPIPE_PLUGIN_PATH"):
            self.environment.pop(name, None)
        if options.element:
            self.environment["GST_PLUGIN_PATH"] = str(options.element.parent)
        self.checkout = self.make_checkout()

    def make_checkout(self):
        options, folder = self.options, self.scratch / "checkout"
        links = {name: ROOT / name for name in ("docs", "include", "samples")}
        links |= {"build/bin": options.pipe_run.parent, "build/lib": options.library.parent}
        links |= {f"build-plugin/{plugin.name}": plugin for plugin in options.plugin}
        for name, target in links.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)
        subprocess.run(HERE / "fixtures.sh", cwd=folder, env=self.environment, check=True)
        return folder

    def complain(self, page, line, text):
        print(f"{os.path.relpath(page.path, ROOT)}:{line}: {text}")
        self.findings += 1

    def check_links(self, page):
        for line, link in page.links():
            if re.match(r"[a-z]+:", link):
                continue
            name, _, anchor = unquote(link).partition("#")
            target = page.path.parent / name if name else page.path
            if not target.exists():
                self.complain(page, line, f"{link} leads to no file")
            elif anchor and (target.suffix != ".md" or anchor not in Page(target).anchors()):
                self.complain(page, line, f"{link} leads to no heading")

    def is_to_run(self, page, block):
        first = block.text.partition("\n")[0]
        if mark := re.match(r"# Run by (\S*[^\s.,:;])", first):
            self.counts["run by another test"] += 1
            if not (ROOT / mark[1]).exists():
                self.complain(page, block.line, f"there is no {mark[1]} to run this")
        elif first.startswith("# Not run"):
            self.counts["marked as not run"] += 1
            if not re.match(r"# Not run by the tests: \S", first):
                self.complain(page, block.line, "write '# Not run by the tests: REASON'")
        elif "gst-" in block.text and not self.options.element:
            self.counts["skipped for want of the GStreamer element"] += 1
        else:
            self.counts["run"] += 1
            return True
        return False

    def build_and_run(self, block):
        source, libraries = self.scratch / f"line_{block.line}.c", self.options.library.parent
        source.write_text(block.text)
        compiler = [self.options.cc, "-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
        linker = [f"-L{libraries}", "-lpyrapipe", f"-Wl,-rpath,{libraries}", "-o", "example"]
        return f"{shlex.join(map(str, [*compiler, source, *linker]))} && ./example\n"

    def steps(self, page):
        for block in page.blocks:
            if not block.is_closed:
                self.complain(page, block.line - 1, "this block has no end")
            elif block.language not in LANGUAGES:
                known = ", ".join(sorted(LANGUAGES))
                self.complain(page, block.line - 1, f"give this block a language: {known}")
            elif block.language == "sh" and self.is_to_run(page, block):
                yield from commands(block)
            elif block.language == "c" and re.search(r"\bmain\(", block.text):
                self.counts["compiled and run"] += 1
                yield block.line, self.build_and_run(block)

    def run(self, page, steps):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        work, script, log, place = (folder / name for name in ("work", "script", "log", "place"))
        shutil.copytree(self.checkout, work, symlinks=True)
        note = f">{shlex.quote(str(place))} echo"
        # -e alone would pass over a failure on the left of &&.
        body = "".join(f'{note} {line}\n{text}(exit "$?")\n' for line, text in steps)
        script.write_text(f"set -e -o pipefail\nshopt -s inherit_errexit\n{body}{note} end\n")
        with log.open("wb") as output:
            shell = subprocess.Popen(
                ["bash", script],
                cwd=work,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            outcome = f"exit code {shell.wait(PATIENCE_S)}"
        except subprocess.TimeoutExpired:
            outcome = "no end"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # and what it left in the background
            shell.wait()
        said = log.read_text(errors="replace")
        if (line := place.read_text().strip()) != "end":
            self.complain(page, line, f"{outcome} from\n{dict(steps)[int(line)]}{said[-3000:]}")
        elif self.options.verbose:
            print(said)
        shutil.rmtree(folder)

    def follow(self, path):
        page, started = Page(path), time.monotonic()
        self.check_links(page)
        if steps := list(self.steps(page)):
            self.run(page, steps)
        print(f"{path.name} took {time.monotonic() - started:.1f} s", flush=True)


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pipe-run", type=path, required=True)
    parser.add_argument("--library", type=path, required=True)
    parser.add_argument("--plugin", type=path, action="append", default=[], help="a sample plugin")
    parser.add_argument("--element", type=path, help="the GStreamer element")
    parser.add_argument("--cc", default="cc")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what the commands say")
    parser.add_argument("pages", type=path, nargs="*", help="default: the whole manual")
    options = parser.parse_args()
    manual = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "engine/cli/pipe-run.1"]

    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(options, Path(scratch))
        for page in options.pages or manual:
            reader.follow(page)
    print("Blocks:", ", ".join(f"{count} {fate}" for fate, count in reader.counts.most_common()))
    if reader.findings:
        return 1
    return 77 if any(fate.startswith("skipped") for fate in reader.counts) else 0


if __name__ == "__main__":
    sys.exit(main())
