"""How a frame lies in an array: the shape for each format, and the format for each shape."""

from math import prod
from typing import NamedTuple

from . import _native

Shape = tuple[int, ...]

DTYPES = {1: "uint8", 2: "uint16", 4: "float32"}  # by the bytes of a sample
BY_CHANNELS = {
    "uint8": ("gray", "ya8", "rgb24", "rgba"),
    "uint16": ("gray16", "ya16", "rgb48", "rgba64"),
    "float32": ("grayf32",),
}


class Layout(NamedTuple):
    width: int
    height: int
    format: _native.Format
    shape: Shape
    dtype: str

    def allows_strides(self, strides: Shape, may_run_upwards: bool) -> bool:
        """Whether an array with these, in samples, is an image as it is."""
        shape = self.shape
        if len(shape) == 1 or self.format.plane_count > 1:
            return False
        row_step = abs(strides[0]) if may_run_upwards else strides[0]
        return row_step >= prod(shape[1:]) and all(
            shape[axis] == 1 or strides[axis] == prod(shape[axis + 1 :])
            for axis in range(1, len(shape))
        )


def find_format(name: str) -> _native.Format:
    found = _native.find_format(name) if isinstance(name, str) else None
    if found is None:
        raise ValueError(f"there is no pixel format {name!r}; pipe-run --list-formats has them")
    return found


def layout_for(width: int, height: int, format: _native.Format) -> Layout:
    """Planes lie below each other, as in OpenCV. If they make no rectangle, the array is flat."""
    if not (0 < width <= _native.MAX_SIDE and 0 < height <= _native.MAX_SIDE):
        raise ValueError(
            f"the frame is {width}x{height}, and a side must be from 1 to {_native.MAX_SIDE}"
        )
    samples = format.frame_bytes(width, height) // format.sample_bytes
    shape: Shape = (samples,)
    if format.plane_count > 1:
        if width % 2 == 0 or samples == 3 * width * height:
            shape = (samples // width, width)
    elif format.step <= 1:
        shape = (height, samples // height)
    elif samples == width * height * format.step:
        shape = (height, width, format.step)
    return Layout(width, height, format, shape, DTYPES[format.sample_bytes])


def usual_format(shape: Shape, dtype: str) -> _native.Format:
    if dtype not in BY_CHANNELS:
        raise TypeError(
            f"the frame is {dtype} and must be uint8, uint16, or float32 on a scale of 0 to 1"
        )
    channels = shape[2] if len(shape) == 3 else 1
    if len(shape) not in (2, 3) or not 1 <= channels <= 4:
        raise ValueError(
            f"the frame has the shape {shape} and must be (height, width) or "
            "(height, width, channels), with 1 to 4 channels last"
        )
    if channels > len(BY_CHANNELS[dtype]):
        raise TypeError("float32 frames must be grey; colour is uint8 or uint16")
    return find_format(BY_CHANNELS[dtype][channels - 1])


def size_in(shape: Shape, format: _native.Format) -> tuple[int, int]:
    rows, columns = shape[:2]
    if format.plane_count > 1:
        return columns, rows * 4 * format.sample_bytes // format.frame_bytes(2, 2)
    return (columns if format.step else columns * 8 // format.bits), rows


def layout_of(
    shape: Shape,
    dtype: str,
    format: _native.Format | None = None,
    width: int | None = None,
    height: int | None = None,
) -> Layout:
    """What is not given comes from the array."""
    format = format or usual_format(shape, dtype)
    if dtype != DTYPES[format.sample_bytes]:
        raise TypeError(f"the frame is {dtype}, and {format.name} is {DTYPES[format.sample_bytes]}")
    if format.plane_count > 1 and shape[2:] not in ((), (1,)):
        raise ValueError(
            f"the frame has the shape {shape}, and the planes of {format.name} lie below each other"
        )
    if len(shape) >= 2:
        own_width, own_height = size_in(shape, format)
        width, height = width or own_width, height or own_height
    if width is None or height is None:
        raise ValueError(f"a frame with the shape {shape} needs width and height")
    layout = layout_for(width, height, format)
    plain = layout.shape
    has_padded_rows = not format.step and shape[:-1] == (height,) and shape[1] > plain[1]
    if shape not in (plain, (*plain, 1), (prod(plain),)) and not has_padded_rows:
        raise ValueError(
            f"the frame has the shape {shape}, and {width}x{height} {format.name} has {plain}"
        )
    return layout._replace(shape=shape)
