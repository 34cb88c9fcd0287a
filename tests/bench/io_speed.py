#!/usr/bin/env python3
"""pipe-run's input and output beside ffmpeg's, on the same cores.

    tests/bench/io_speed.py build/bin/pipe-run PHOTOGRAPH [--cores 1,2] [--only png,y4m]

The sequences are a 1080p pan over the photograph, which must be at least 2040x1140. Files are kept
in /dev/shm, so that no disk is measured. Each time is the best of several runs that take turns.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FFMPEG = "ffmpeg -v error -nostdin -y"
PNG_FRAMES, Y4M_FRAMES, Y4M_LOOPS = 24, 60, 4


def shell(line, cores=None):
    started = time.perf_counter()
    pin = cores and (lambda: os.sched_setaffinity(0, cores))
    out = subprocess.check_output(["bash", "-o", "pipefail", "-c", line], preexec_fn=pin)
    return time.perf_counter() - started, out


def race(lines, cores, rounds, check):
    """`check` gets each line's index and output, and says whether the work was done."""
    best = [float("inf")] * len(lines)
    for _ in range(rounds):
        for index, line in enumerate(lines):
            shutil.rmtree(f"out{index}", ignore_errors=True)
            os.mkdir(f"out{index}")
            seconds, out = shell(line, cores)
            if not check(index, out):
                sys.exit(f"wrong output from: {line}")
            best[index] = min(best[index], seconds)
    return best


def pan(frames, output):
    shell(
        f"{FFMPEG} -f image2 -loop 1 -i photograph -vf "
        f"crop=1920:1080:2*n:n -frames:v {frames} {output}"
    )


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6


def bench_png(core_sets, rounds):
    os.mkdir("png")
    pan(PNG_FRAMES, "-pix_fmt rgb24 -pred mixed png/%03d.png")
    shell("./pipe-run -q -e detail:gain=1 png -o same/")
    digests = [shell(f"{FFMPEG} -i {name}/%03d.png -f md5 -")[1] for name in ("png", "same")]
    if digests[0] != digests[1]:
        sys.exit("a neutral effect changed the pixels")
    lines = [
        "./pipe-run -q --backend cpu png -o out0/",
        f"{FFMPEG} -i png/%03d.png -vf unsharp -pix_fmt rgb24 out1/%03d.png",
    ]
    for cores in core_sets:
        ours, theirs = race(
            lines, cores, rounds, lambda i, _: len(os.listdir(f"out{i}")) == PNG_FRAMES
        )
        sizes = [megabytes(name) / PNG_FRAMES for name in ("out0", "out1")]
        print(
            f"PNG to PNG, {len(cores)} cores: pipe-run "
            f"{PNG_FRAMES / ours:.1f} fps, {sizes[0]:.2f} MB a file; "
            f"ffmpeg {PNG_FRAMES / theirs:.1f} fps, {sizes[1]:.2f} MB; "
            f"{theirs / ours:.2f} times as fast"
        )


def bench_y4m(core_sets, rounds):
    pan(Y4M_FRAMES, "-pix_fmt yuv420p once.y4m")
    header, _, frames = Path("once.y4m").read_bytes().partition(b"\n")
    Path("in.y4m").write_bytes(header + b"\n" + frames * Y4M_LOOPS)
    filters = ["./pipe-run -q --backend cpu - -o -", f"{FFMPEG} -i - -vf unsharp -f yuv4mpegpipe -"]
    lines = [f"cat in.y4m | {words} | wc -c" for words in filters]
    count = Y4M_FRAMES * Y4M_LOOPS
    for cores in core_sets:
        ours, theirs = race(
            lines, cores, rounds, lambda _, out: 0 < int(out) - len(frames) * Y4M_LOOPS <= 96
        )
        print(
            f"Y4M through pipes, {len(cores)} cores: pipe-run {count / ours:.0f} fps; "
            f"ffmpeg {count / theirs:.0f} fps; {theirs / ours:.2f} times as fast"
        )


def bench_folder(core_sets, rounds):
    counts = (10_000, 100_000)
    for count in counts:
        shell(f"./pipe-run -q --backend cpu test:32x32:gray --frames {count} -o in{count}/")
    lines = [f"./pipe-run -q --backend cpu in{count} -o out{i}/" for i, count in enumerate(counts)]
    few, many = race(
        lines, core_sets[-1], rounds, lambda i, _: len(os.listdir(f"out{i}")) == counts[i]
    )
    print(
        f"Folders of 32x32 frames, {len(core_sets[-1])} cores: 10,000 in "
        f"{few:.2f} s, 100,000 in {many:.2f} s; "
        f"{many / few:.1f} times as long"
    )


def bench_scene(core_sets, rounds):
    """The scene is drawn on the main thread, so that thread's own time bounds its cost."""

    def main_thread_seconds(pixels, frames):
        words = (
            f"./pipe-run -q --backend cpu --levels 1 test:3840x2160:{pixels} "
            f"--frames {frames} -o null --report -"
        )
        with subprocess.Popen(words.split(), stdout=subprocess.PIPE) as process:
            os.sched_setaffinity(process.pid, core_sets[-1])
            assert json.load(process.stdout)["frames_out"] == frames
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9

    for pixels in ("gray16", "nv12", "rgb24", "rgb48"):
        short, long = (
            min(main_thread_seconds(pixels, n) for _ in range(rounds)) for n in (20, 220)
        )
        print(
            f"Test scene, 3840x2160 {pixels}: "
            f"{(long - short) / 200 * 1000:.2f} ms of one core a frame"
        )


def main():
    benches = {"png": bench_png, "y4m": bench_y4m, "folder": bench_folder, "scene": bench_scene}
    usable = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pipe_run", type=Path)
    parser.add_argument("photograph", type=Path)
    parser.add_argument(
        "--cores", default=",".join(str(1 << i) for i in range(len(usable).bit_length()))
    )
    parser.add_argument("--only", default=",".join(benches))
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    links = {"pipe-run": asked.pipe_run.resolve(), "photograph": asked.photograph.resolve()}
    print(
        shell("ffmpeg -version")[1].decode().split(" Copyright")[0],
        f"load average {os.getloadavg()[0]:.1f}",
        sep="; ",
    )
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chdir(folder)
        for name, target in links.items():
            os.symlink(target, name)
        for name in asked.only.split(","):
            benches[name]([usable[: int(count)] for count in asked.cores.split(",")], asked.rounds)


if __name__ == "__main__":
    main()
