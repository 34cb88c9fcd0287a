#!/usr/bin/env python3
"""from_python.py BUILD [cpu|cuda|torch]...: times `detail` on gray16 through the Python package.

Frames on the host take turns with the same frames from C, and the median difference is printed for
each of several pairs of engines, because an engine's place in memory changes its speed. With
PyTorch and a card, tensors are timed beside torch.compile, by the wall clock of a loop.
"""

import importlib.util
import sys
import time
from pathlib import Path

import numpy as np
import pyrapipe
from peers import LIMIT, FromC, Job

PAIRS, TURNS, ROUNDS = 9, 120, 7


def wall_ns(work, *arguments, **keywords):
    began = time.perf_counter_ns()
    work(*arguments, **keywords)
    return time.perf_counter_ns() - began


def time_pair_us(build, job, backend):
    """From C, and how much more from Python: with a new array for each result, and with `out`."""
    from_c, out = FromC(build, job.expected.shape, backend), np.zeros_like(job.expected)
    with pyrapipe.Engine(backend=backend, threads=1) as engine:
        from_c.time_ns(job.frames[-1], out)
        job.check(out)
        job.check(engine.process(job.frames[-1]))
        ways = (
            lambda frame: from_c.time_ns(frame, out),
            lambda frame: wall_ns(engine.process, frame),
            lambda frame: wall_ns(engine.process, frame, out=out),
        )
        times = np.zeros((TURNS, len(ways)))
        for turn in range(TURNS):
            for index, way in enumerate(ways):
                way(job.frames[turn % 4])  # so that each finds its own buffers in the cache
                times[turn, index] = way(job.frames[4 + turn % 4]) / 1000
    from_c.close()
    return np.median(times[:, 0]), *np.median(times[:, 1:] - times[:, :1], axis=0)


def time_host(build, backend):
    job = Job(build, 1920, 1080, count=8)
    from_c, *extras = np.transpose([time_pair_us(build, job, backend) for _ in range(PAIRS)])
    job.report(f"{np.median(from_c):7.1f} us", f"pyra_process from C, on {backend}")
    for extra, what in zip(extras, ("engine.process", "the same with out"), strict=True):
        job.report(f"{np.median(extra):+7.1f} us", f"{what}; pairs: {np.round(sorted(extra), 1)}")


def time_tensors(build):
    import peers_gpu
    import torch

    def loop_us(run_all):
        times = []
        for _ in range(ROUNDS):
            torch.cuda.synchronize()
            times.append(wall_ns(lambda: (run_all(), torch.cuda.synchronize())))
        return np.median(times) / 1000 / len(sequence)

    def each(work, items):
        def run_all():
            for item in items:
                work(item)

        return run_all

    job = Job(build, 3840, 2160, count=16)
    frames = [torch.from_numpy(frame).to(peers_gpu.DEVICE) for frame in job.frames]
    outs = {id(frame): torch.empty_like(frame) for frame in frames}
    sequence = frames * 12
    _, compiled, _ = peers_gpu.TorchDetail(job, LIMIT).checked_work(frames)
    peer_us = loop_us(each(compiled, sequence))
    job.report(f"{peer_us:7.1f} us", f"torch.compile of PyTorch {torch.__version__}")

    for in_place in None, [*frames, *outs.values()]:
        with pyrapipe.Engine() as engine:

            def process(frame, engine=engine, outs=outs if in_place else {}):
                return engine.process(frame, out=outs.get(id(frame)))

            engine.prepare(frames[0], in_place=in_place)
            job.check(process(frames[-1]).cpu().numpy())
            times = {"engine.process": loop_us(each(process, sequence))}
            if not in_place:
                job.check(list(engine.stream(frames))[-1].cpu().numpy())
                times["engine.stream"] = loop_us(lambda e=engine: each(id, e.stream(sequence))())
        for what, own_us in times.items():
            what += ", in place" if in_place else ""
            job.report(f"{own_us:7.1f} us", f"{what}: {peer_us / own_us:.2f} times as fast")


def main(build, *parts):
    has_card = any(device.is_usable for device in pyrapipe.devices())
    for part in parts or ("cpu", "cuda", "torch"):
        if part != "cpu" and not has_card:
            print(f"skipped {part}: no CUDA device")
        elif part != "torch":
            time_host(Path(build).resolve(), part)
        elif importlib.util.find_spec("torch"):
            time_tensors(Path(build).resolve())
        else:
            print("skipped torch: it is not installed")


if __name__ == "__main__":
    main(*sys.argv[1:])
