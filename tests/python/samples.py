"""Frames for the tests, and what pipe-run makes of them."""

import subprocess

import numpy as np
from harness import Case, command

HEIGHT, WIDTH = 46, 70


def frame(seed=0, dtype=np.uint16, shape=(HEIGHT, WIDTH), white=None):
    """A noisy slope that moves with the seed, and stays clear of black and white."""
    slope = np.linspace(0.3, 0.6, np.prod(shape)).reshape(shape)
    level = np.roll(slope, seed, 0) + np.random.default_rng(seed).uniform(-0.05, 0.05, shape)
    is_float = np.dtype(dtype).kind == "f"
    return (level * (white or (1 if is_float else np.iinfo(dtype).max))).astype(dtype)


def frames(count, **options):
    return [frame(seed, **options) for seed in range(count)]


def from_pipe_run(given, words, size=(WIDTH, HEIGHT)):
    raw = f"-q --size {size[0]}x{size[1]} - --container raw -o - "
    data = b"".join(one.tobytes() for one in given)
    return subprocess.check_output(command(raw + words), input=data)


class PixelCase(Case):
    def assert_same(self, result, expected):
        np.testing.assert_array_equal(result, expected, strict=True)
