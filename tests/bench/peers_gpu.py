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
from torch.nn import functional

DEVICE = "cuda"
RUNS = 96
TAPS = torch.tensor([1.0, 4, 6, 4, 1]) / 16


class TorchDetail:
    TITLE = f"PyTorch {torch.__version__}, float32 convolutions; the curve's steps are not fused"

    def __init__(self, job, limit):
        torch.backends.cudnn.allow_tf32 = False  # its 10 bits cannot hold 16-bit samples
        torch.backends.cudnn.benchmark = True
        self.job, self.limit = job, limit
        self.down = torch.outer(TAPS, TAPS)[None, None].to(DEVICE)
        phases = torch.tensor([[1.0, 6, 1], [0, 4, 4]]) / 8  # for even and odd samples
        self.up = torch.einsum("ay,bx->abyx", phases, phases).reshape(4, 1, 3, 3).to(DEVICE)
        # An expansion reflects at the near edges and repeats at the far ones.
        self.padded = [
            [torch.arange(-1, side + 1).abs().clamp(max=side - 1).to(DEVICE) for side in shape]
            for shape in job.shapes
        ]

    def expand(self, coarse, level):
        rows, columns = self.padded[level + 1]
        phases = functional.conv2d(coarse[..., rows[:, None], columns], self.up)
        height, width = self.job.shapes[level]
        return functional.pixel_shuffle(phases, 2)[..., :height, :width]

    def filters(self, full_size, curve=lambda fine, expanded, change: expanded):
        gaussian, change = [full_size[None, None]], None
        for _ in self.job.shapes[1:]:
            padded = functional.pad(gaussian[-1], (2, 2, 2, 2), mode="reflect")
            gaussian.append(functional.conv2d(padded, self.down, stride=2))
        for level in reversed(range(len(gaussian) - 1)):
            change = None if change is None else self.expand(change, level)
            change = curve(gaussian[level], self.expand(gaussian[level + 1], level), change)
        return change[0, 0]

    def curve(self, fine, expanded, change):
        band = fine - expanded
        divisor = band.abs().add_(self.limit)
        if change is None:
            return band.div_(divisor).mul_(self.limit)
        return torch.addcdiv(change, band, divisor, value=self.limit)

    def whole(self, frame):
        samples = frame.float()
        return samples.add_(self.filters(samples, self.curve)).clamp_(0, 65535).round_().to(frame)

    def checked_work(self, frames, floats):
        self.job.check(self.whole(frames[-1]).cpu().numpy())
        return [("whole effect", self.whole, frames), ("filters alone", self.filters, floats)]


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
        self.taps = TAPS.pin_memory()  # NPP's manual does not say which side reads them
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

    def checked_work(self, _frames, floats):
        """Each expansion must at least resemble its level: a blank one would be 100% off."""
        self.filters(floats[-1])
        for level, fine in enumerate([floats[-1], *self.gaussian[1:-1]]):
            off = float((self.expanded[level] - fine).abs().mean() / fine.mean())
            if not off < (0.25 if level else 0.03):
                sys.exit(f"{self.job.name}: level {level} comes back {off:.0%} off")
        return [("filters alone", self.filters, floats)]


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
            floats = [frame.float() for frame in frames]
            for what, work, inputs in kind(job, limit).checked_work(frames, floats):
                cases.append((job, what, [partial(work, frame) for frame in inputs]))
        # Graphs come last, because a capture that fails can leave the context unusable.
        for how, prepare in ("call by call", list), ("as a graph", as_graphs):
            for job, what, launches in cases:
                job.report(f"{median_us(prepare(launches)):7.1f} us", f"{what}, {how}")
