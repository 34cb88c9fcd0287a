#!/usr/bin/env python3
"""tidy.py BUILD FILE...: runs clang-tidy on the files, with the flags that BUILD gives them.

Headers are checked through the sources that include them.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# GCC's tuning flags would stop clang, and none of them changes what the source means.
MEANINGFUL = ("-D", "-U", "-I", "-std=", "-mavx", "-mfma", "-march=", "-pthread", "-fopenmp")
WITH_ARGUMENT = ("-isystem", "-include")


def meaningful_flags(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(
        word
        for previous, word in zip(words, words[1:], strict=False)
        if word.startswith(MEANINGFUL) or word in WITH_ARGUMENT or previous in WITH_ARGUMENT
    )


def tidy(job: tuple[str, tuple[str, ...]]) -> bool:
    source, flags = job
    result = subprocess.run(
        ["clang-tidy-14", "--quiet", source, "--", *flags], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(build: str, *names: str) -> int:
    sources = {Path(name).resolve() for name in names if name.endswith((".c", ".cpp"))}
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    jobs = {
        (entry["file"], meaningful_flags(entry["command"]))
        for entry in entries
        if Path(entry["file"]).resolve() in sources
    }
    for source in sorted(sources - {Path(source).resolve() for source, _ in jobs}):
        print(f"clang-tidy skips {os.path.relpath(source)}, which {build}/ does not compile")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(tidy, sorted(jobs)))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
