"""The peers on the card, for peers.py. PyTorch holds the buffers and the events of both."""

import ctypes
import os
import sys
from ctypes import c_float, c_int, c_size_t, c_void_p
from ctypes.util import find_library
from functools import partial
from pathlib import Path

import numpy as np
import torch

DEVICE = "cuda"
RUNS = 96
TAPS = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]


def reduction_taps(fine):
    """For each tap along an axis, the index that every coarse sample reads, and its weight."""
    centers, last = fine[::2], len(fine) - 1
    reflected = [last - (last - (centers + offset).abs()).abs() for offset in range(-2, 3)]
    return list(zip(reflected, TAPS, strict=True))


def expansion_taps(fine):
    """The same for every fine sample. It reflects at the near edge and repeats at the far one."""
    centers, odd, last = fine // 2, fine % 2 == 1, (len(fine) - 1) // 2
    return [
        ((centers - 1).abs(), torch.where(odd, 0, 1 / 8)),
        (centers, torch.where(odd, 4 / 8, 6 / 8)),
        ((centers + 1).clamp(max=last), torch.where(odd, 4 / 8, 1 / 8)),
    ]


def filtered(image, row_taps, column_taps):
    """Both axes in one sum of gathers: inductor fuses that, which it cannot do with conv2d."""
    return sum(
        row_weight * sum(weight * image[rows, columns] for columns, weight in column_taps)
        for rows, row_weight in row_taps
    )


def detail(frame, levels, limit):
    def taps(along, image):
        rows, columns = (torch.arange(side, device=DEVICE) for side in image.shape)
        return along(rows[:, None]), along(columns)

    gaussian, change = [frame.float()], None
    for _ in range(levels - 1):
        gaussian.append(filtered(gaussian[-1], *taps(reduction_taps, gaussian[-1])))
    for level in reversed(range(levels - 1)):
        up = taps(expansion_taps, gaussian[level])
        band = gaussian[level] - filtered(gaussian[level + 1], *up)
        boost = limit * band / (band.abs() + limit)
        change = boost if change is None else boost + filtered(change, *up)
    return (gaussian[0] + change).clamp(0, 65535).round().to(frame.dtype)


class TorchDetail:
    TITLE = f"PyTorch {torch.__version__} with torch.compile, in float32"

    def __init__(self, job, limit):
        options = {
            "assert_indirect_indexing": False,  # the indices are in range
            # Inductor stores parts of long sums, unless these let a level be one kernel each way.
            "realize_acc_reads_threshold": 100,
            "realize_opcount_threshold": 2000,
            # In a tile of two dimensions, Triton runs a warp's gathers down a column.
            "triton.max_tiles": 1,
            "triton.coalesce_tiling_analysis": False,
        }
        compiled = torch.compile(detail, fullgraph=True, dynamic=False, options=options)
        self.job, self.whole = job, partial(compiled, levels=len(job.shapes), limit=limit)

    def checked_work(self, frames):
        self.job.check(self.whole(frames[-1]).cpu().numpy())
        return "whole effect", self.whole, frames


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = [("x", c_int), ("y", c_int)]


class StreamContext(ctypes.Structure):
    """NppStreamContext."""

    _fields_ = [
        ("stream", c_void_p),
        *((name, c_int) for name in ("device", "processors", "processor_threads", "block_threads")),
        ("block_shared_bytes", c_size_t),
        *((name, c_int) for name in ("major", "minor", "stream_flags", "reserved")),
    ]


def find_npp():
    toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    return next(map(str, toolkit.glob("lib*/libnppif.so*")), None) or find_library("nppif")


class NppLayers:
    TITLE = "NPP's pyramid layers in float32. They sample differently, so this is time only"
    BORDER_MIRROR = 4

    def __init__(self, job, _limit):
        library = ctypes.CDLL(find_npp())
        self.down = library.nppiFilterGaussPyramidLayerDownBorder_32f_C1R_Ctx
        self.up = library.nppiFilterGaussPyramidLayerUpBorder_32f_C1R_Ctx
        source, destination = [c_void_p, c_int, Pair, Pair], [c_void_p, c_int, Pair]
        for function in self.down, self.up:
            function.argtypes = [*source, *destination, c_float, c_int, c_void_p, c_int]
            function.argtypes += (StreamContext,)
        self.job = job
        # NPP's manual does not say which side reads them.
        self.taps = torch.tensor(TAPS).pin_memory()
        card = torch.cuda.get_device_properties(0)
        self.context = StreamContext(
            processors=card.multi_processor_count,
            processor_threads=card.max_threads_per_multi_processor,
            block_threads=1024,
            block_shared_bytes=48 << 10,
            major=card.major,
            minor=card.minor,
            stream_flags=1,  # PyTorch's streams are non-blocking
        )
        self.gaussian, self.expanded, self.change = (
            [torch.zeros(shape, device=DEVICE) for shape in job.shapes] for _ in range(3)
        )

    def layer(self, function, source, destination):
        def describe(image):
            return image.data_ptr(), 4 * image.stride(0), Pair(*image.shape[::-1])

        images = *describe(source), Pair(0, 0), *describe(destination)
        settings = 2.0, len(self.taps), self.taps.data_ptr(), self.BORDER_MIRROR
        if status := function(*images, *settings, self.context):
            sys.exit(f"{function.__name__} gave status {status} for {tuple(source.shape)}")

    def filters(self, full_size):
        self.context.stream = torch.cuda.current_stream().cuda_stream
        gaussian = [full_size, *self.gaussian[1:]]
        for fine, coarse in zip(gaussian, gaussian[1:], strict=False):
            self.layer(self.down, fine, coarse)
        coarser = None
        for level in reversed(range(len(gaussian) - 1)):
            self.layer(self.up, gaussian[level + 1], self.expanded[level])
            if coarser is not None:
                self.layer(self.up, coarser, self.change[level])
            coarser = self.expanded[level] if coarser is None else self.change[level]

    def checked_work(self, frames):
        """Each expansion must at least resemble its level: a blank one would be 100% off."""
        floats = [frame.float() for frame in frames]
        self.filters(floats[-1])
        for level, fine in enumerate([floats[-1], *self.gaussian[1:-1]]):
            off = float((self.expanded[level] - fine).abs().mean() / fine.mean())
            if not off < (0.25 if level else 0.03):
                sys.exit(f"{self.job.name}: level {level} comes back {off:.0%} off")
        return "filters alone", self.filters, floats


def median_us(launches):
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(RUNS + 1)]
    for launch in launches:
        launch()
    for index, mark in enumerate(marks[:-1]):
        mark.record()
        launches[index % len(launches)]()
    marks[-1].record()
    torch.cuda.synchronize()
    return 1000 * np.median([a.elapsed_time(b) for a, b in zip(marks, marks[1:], strict=False)])


def as_graphs(launches):
    """They share their scratch memory, since they run in turn."""
    graphs, pool = [], torch.cuda.graph_pool_handle()
    for launch in launches:
        graphs.append(torch.cuda.CUDAGraph())
        graphs[-1].capture_begin(pool)
        launch()
        graphs[-1].capture_end()
    return [graph.replay for graph in graphs]


def missing(name):
    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device"
    return "there is no libnppif; set CUDA_PATH" if name == "npp" and not find_npp() else None


def measure(name, jobs, limit):
    kind = {"torch": TorchDetail, "npp": NppLayers}[name]
    print(f"{kind.TITLE}. {torch.cuda.get_device_name(0)}", flush=True)
    cases = []
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        for job in jobs:
            frames = [torch.from_numpy(frame).to(DEVICE) for frame in job.frames]
            what, work, inputs = kind(job, limit).checked_work(frames)
            cases.append((job, what, [partial(work, frame) for frame in inputs]))
        # Graphs come last, because a capture that fails can leave the context unusable.
        for how, prepare in ("call by call", list), ("as a graph", as_graphs):
            for job, what, launches in cases:
                job.report(f"{median_us(prepare(launches)):7.1f} us", f"{what}, {how}")
