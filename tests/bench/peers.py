#!/usr/bin/env python3
"""Times `detail` on gray16 with 8 levels, written with another library.

    tests/bench/peers.py BUILD opencv|torch|npp

"Whole effect" goes from 16-bit samples to 16-bit samples, and must be within 1 LSB of pipe-run's
result. "Filters alone" is its 7 reductions and 13 expansions in float32, with no conversion and no
curve: what the library would take if those were free. Times are medians over rotating frames.
Exits with 77 where the library or the card is missing.
"""

import argparse
import ctypes
import subprocess
import sys
import time
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)

SIZES = [(1920, 1080), (3840, 2160)]
LEVELS = 8
TURNS = 21
LIMIT = 0.02 * 65535  # detail's default, in the samples' own units, which spares any scaling


class Job:
    """Frames of the test scene, and what pipe-run makes of the last."""

    def __init__(self, build, width, height, count):
        self.name = f"detail {width}x{height} gray16"
        self.shapes = [((height - 1 >> n) + 1, (width - 1 >> n) + 1) for n in range(LEVELS)]

        def pipe_run(*arguments, stdin=None):
            command = [build / "bin/pipe-run", "-q", "--backend", "cpu", "--container", "raw"]
            output = subprocess.check_output([*command, *arguments, "-o", "-"], input=stdin)
            return np.frombuffer(output, np.uint16).reshape(height, width)

        scene = pipe_run("-e", "detail:gain=1", f"test:{width}x{height}", "--frames", "1")
        self.frames = [np.roll(scene, 6 * index, axis=0) for index in range(count)]
        raw = ["--size", f"{width}x{height}", "--format", "gray16", "-"]
        self.expected = pipe_run("-e", "detail", *raw, stdin=self.frames[-1].tobytes())

    def check(self, result):
        steps = np.abs(result.astype(np.int32) - self.expected).max()
        if steps > 1:
            sys.exit(f"{self.name} is {steps} steps from pipe-run's result")

    def report(self, figure, what):
        print(f"{self.name:32} {figure}   {what}", flush=True)


class FromC:
    """`detail` through pyra_process, on one thread."""

    def __init__(self, build, shape, backend):
        self.library = ctypes.CDLL(build / "bin/bench-from-c.so")
        self.library.open_engine.restype = ctypes.c_void_p
        self.library.time_frame_ns.restype = ctypes.c_int64
        self.engine = ctypes.c_void_p(self.library.open_engine(*shape[::-1], backend == "cuda"))
        if not self.engine:
            sys.exit(f"the engine on {backend} does not open from C")

    def time_ns(self, frame, out):
        if (time_ns := self.library.time_frame_ns(self.engine, frame.ctypes, out.ctypes)) < 0:
            sys.exit("a frame failed from C")
        return time_ns

    def close(self):
        self.library.pyra_close(self.engine)


class OpenCvDetail:
    """Allocates nothing for a frame. As in pyrapipe, only the change is collapsed."""

    STRIP_PIXELS = 1 << 17  # the curve takes five passes, so it goes by strips that stay in cache

    def __init__(self, cv2, shapes):
        self.cv2 = cv2
        self.gaussian, self.expanded, self.change = (
            [np.zeros(shape, np.float32) for shape in shapes] for _ in range(3)
        )
        self.output = np.zeros(shapes[0], np.uint16)
        self.scratch = np.zeros(self.STRIP_PIXELS, np.float32)

    def filters(self, full_size, each_level=lambda level: None):
        gaussian = [full_size, *self.gaussian[1:]]
        for fine, coarse in zip(gaussian, gaussian[1:], strict=False):
            self.cv2.pyrDown(fine, coarse)
        for level in reversed(range(LEVELS - 1)):
            size = gaussian[level].shape[::-1]
            self.cv2.pyrUp(gaussian[level + 1], self.expanded[level], size)
            if level < LEVELS - 2:
                self.cv2.pyrUp(self.change[level + 1], self.change[level], size)
            each_level(level)

    def curve(self, level):
        cv2, (height, width) = self.cv2, self.change[level].shape
        strip_rows = self.STRIP_PIXELS // width
        for top in range(0, height, strip_rows):
            rows = slice(top, top + strip_rows)
            fine, band = self.gaussian[level][rows], self.expanded[level][rows]
            change, divisor = self.change[level][rows], self.scratch[: fine.size].reshape(-1, width)
            cv2.absdiff(fine, band, divisor)
            divisor += LIMIT
            cv2.subtract(fine, band, band)
            if level == LEVELS - 2:
                cv2.divide(band, divisor, change, LIMIT)
                continue
            cv2.divide(band, divisor, band)
            cv2.scaleAdd(band, LIMIT, change, change)
            if level == 0:
                cv2.add(fine, change, self.output[rows], dtype=cv2.CV_16U)

    def whole(self, frame):
        np.copyto(self.gaussian[0], frame)
        self.filters(self.gaussian[0], self.curve)


def median_ms(work, frames):
    times_ms = []
    for frame in frames * 2:
        started = time.perf_counter()
        work(frame)
        times_ms.append(1000 * (time.perf_counter() - started))
    return np.median(times_ms)


def time_opencv_job(build, cv2, job):
    """The three take turns, because a shared machine's speed drifts."""
    peer, own = OpenCvDetail(cv2, job.shapes), FromC(build, job.expected.shape, "cpu")
    out = np.zeros_like(job.expected)
    for frame in job.frames[-2:]:
        peer.whole(frame)
        own.time_ns(frame, out)
    job.check(peer.output)
    job.check(out)
    ways = (
        (lambda frame: own.time_ns(frame, out), job.frames),
        (peer.whole, job.frames),
        (peer.filters, [frame.astype(np.float32) for frame in job.frames]),
    )
    own_ms, *peers_ms = np.transpose([[median_ms(*way) for way in ways] for _ in range(TURNS)])
    own.close()
    job.report(f"{np.median(own_ms):7.3f} ms", "pyra_process on one thread")
    for what, peer_ms in zip(("whole effect", "filters alone"), peers_ms, strict=True):
        ratio = np.median(peer_ms / own_ms)
        job.report(f"{np.median(peer_ms):7.3f} ms", f"OpenCV, {what}: {ratio:.2f} times that")


def time_opencv(build):
    import cv2

    cv2.setNumThreads(1)
    print(f"OpenCV {cv2.__version__} on one thread, in float32, with buffers allocated beforehand")
    for size in SIZES:
        time_opencv_job(build, cv2, Job(build, *size, count=8))
    return 0


def time_on_card(build, name):
    import peers_gpu

    if reason := peers_gpu.missing(name):
        print(f"skipped: {reason}")
        return SKIPPED
    jobs = [Job(build, *size, count=16) for size in SIZES]
    peers_gpu.measure(name, jobs, LIMIT)
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("build", type=Path)
    parser.add_argument("peer", choices=["opencv", "torch", "npp"])
    options = parser.parse_args()
    try:
        if options.peer == "opencv":
            return time_opencv(options.build)
        return time_on_card(options.build, options.peer)
    except ModuleNotFoundError as missing:
        if missing.name not in ("cv2", "torch"):
            raise
        print(f"skipped: {missing}")
        return SKIPPED


if __name__ == "__main__":
    sys.exit(main())
