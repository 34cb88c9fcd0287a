#!/usr/bin/env python3
"""tidy.py BUILD FILE...: runs clang-tidy on the files, with the flags that BUILD gives them.

Headers are checked through the sources that include them.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# GCC's tuning flags would stop clang, and none of them changes what the source means.
MEANINGFUL = ("-D", "-U", "-I", "-std=", "-mavx", "-mfma", "-march=", "-pthread", "-fopenmp")
WITH_ARGUMENT = ("-isystem", "-include")

Job = tuple[str, tuple[str, ...]]  # a source and its flags


def meaningful_flags(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(
        word
        for previous, word in zip(words, words[1:], strict=False)
        if word.startswith(MEANINGFUL) or word in WITH_ARGUMENT or previous in WITH_ARGUMENT
    )


def compiled_by(job: Job) -> set[Path]:
    """An effect is included by the SDK's sources, which are told its path."""
    source, flags = job
    effects = (flag.split('"')[1] for flag in flags if flag.startswith("-DPYRA_EFFECT_SOURCE="))
    return {Path(name).resolve() for name in (source, *effects)}


def is_repeat(job: Job) -> bool:
    """An effect's source is the same for each tier, so one effect shows the SDK's wider ones."""
    effects = {path.name for path in compiled_by(job)} - {Path(job[0]).name}
    return bool(effects - {"clean.c"}) and any(flag.startswith("-mavx") for flag in job[1])


def tidy(job: Job) -> list[str]:
    """The findings, each with its notes."""
    source, flags = job
    result = subprocess.run(
        ["clang-tidy-14", "--quiet", source, "--", *flags], capture_output=True, text=True
    )
    if result.returncode == 0:
        return []
    report = result.stdout or result.stderr or f"clang-tidy failed on {source}\n"
    return [text for text in re.split(r"(?m)^(?=.*: error: )", report) if text]


def main(build: str, *names: str) -> int:
    sources = {Path(name).resolve() for name in names if name.endswith((".c", ".cpp"))}
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    known = {(entry["file"], meaningful_flags(entry["command"])) for entry in entries}
    jobs = {job for job in known if compiled_by(job) & sources and not is_repeat(job)}
    for source in sorted(sources.difference(*map(compiled_by, jobs))):
        print(f"clang-tidy skips {os.path.relpath(source)}, which {build}/ does not compile")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # A header's finding comes once from each source that includes it.
        findings = {
            text.partition("\n")[0]: text
            for texts in pool.map(tidy, sorted(jobs))
            for text in texts
        }
    print(*findings.values(), sep="", end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
