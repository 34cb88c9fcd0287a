"""TIFF and JPEG as tifffile, Pillow and libtiff's tools write them, and as none of them would."""

import io
import struct
import subprocess

import numpy as np
import tifffile
from harness import NEUTRAL, Case
from PIL import Image


def random(*shape, kind="u1", seed=1):
    dice = np.random.default_rng(seed)
    if kind[0] == "f":
        return dice.normal(0, 100, shape).astype(kind)
    return dice.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)


def smooth(height=37, width=50, seed=1):
    return np.array(Image.fromarray(random(4, 5, 3, seed=seed)).resize((width, height)))


def save_stack(path, frames, **options):
    tifffile.imwrite(path, frames, photometric="minisblack", **options)


def pages(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def tool(words, data=None):
    return subprocess.run(words.split(), input=data, stdout=subprocess.PIPE, check=True).stdout


def jpeg(array, **options):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "JPEG", **options)
    return file.getvalue()


def opened(data):
    return np.array(Image.open(io.BytesIO(data)))


def made_up(data, width, height, bits=8, following=0, **fields):
    """Its directory is at byte 8. Each keyword such as t259=5 is a field of one number."""
    found = {256: width, 257: height, 258: bits, 262: 1, 279: len(data), 273: 0}
    found |= {int(name[1:]): value for name, value in fields.items()}
    found[273] = 14 + 12 * len(found)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, found[tag]) for tag in sorted(found))
    start = struct.pack("<4sIH", b"II*", 8, len(found))
    return start + entries + struct.pack("<I", following) + data


class PictureCase(Case):
    def assert_pages(self, path, expected):
        actual = pages(path)
        self.assertEqual(len(actual), len(expected))
        for page, wanted in zip(actual, expected, strict=True):
            self.assertEqual(page.dtype, wanted.dtype)
            np.testing.assert_array_equal(page, wanted)

    def assert_frames(self, words, expected, **options):
        """What a neutral effect makes of the input, as tifffile reads it."""
        result = self.go(f"-q -y {NEUTRAL} {words} -o ../out.tif", **options)
        self.assert_pages("../out.tif", expected)
        return result
