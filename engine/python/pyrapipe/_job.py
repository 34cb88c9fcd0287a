"""One frame, from the caller's arrays to the images that the engine takes, and back."""

from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import NUMPY, library_of
from ._layout import Layout, layout_of


class Frame:
    """The arrays of one frame: one for each input of the first effect."""

    def __init__(self, given: Any) -> None:
        parts = given if isinstance(given, list | tuple) else (given,)
        if not parts:
            raise ValueError("a frame needs at least one array")
        library = self.library = library_of(parts[0])
        self.arrays = [library.adopt(parts[0])]
        self.device = library.device(self.arrays[0])
        self.arrays += map(self.adopt, parts[1:])
        self.kind = [(array.shape, array.dtype) for array in self.arrays]

    def adopt(self, other: Any) -> Any:
        """An array that goes with the first."""
        library = library_of(other)
        array = library.adopt(other)
        if library.device(array) != self.device or (
            self.device is not None and library is not self.library
        ):
            raise ValueError("the arrays of one frame must be of one library, on one device")
        return array


class Pixels(NamedTuple):
    """What keywords say of the first input, and of those that are like it."""

    format: _native.Format | None = None
    width: int | None = None
    height: int | None = None

    def layouts(self, frame: Frame) -> list[Layout]:
        kinds = [(tuple(array.shape), frame.library.dtype(array)) for array in frame.arrays]
        first = layout_of(*kinds[0], self.format, self.width, self.height)
        return [first if kind == kinds[0] else layout_of(*kind) for kind in kinds]


class Job:
    def __init__(
        self, frame: Frame, inputs: list[Layout], output: Layout, out: Any, must_copy: bool
    ) -> None:
        library = self._library = frame.library
        arrays = map(library.copy, frame.arrays, inputs) if must_copy else frame.arrays
        self.inputs = list(map(library.image, arrays, inputs))
        self.stream, self._stream_owner = library.stream(frame.device)
        self._frame, self._layouts, self._out, self._result_shape = frame, inputs, out, output.shape
        self._target = None if out is None else self._check_out(frame, output)
        if self._target is not None and self._target.shape != output.shape:
            output = output._replace(shape=tuple(self._target.shape))
        if self._target is not None and library.is_image(self._target, output):
            self._result = self._target
        else:
            self._result = library.empty(output, frame.device)
        self.output = _native.Image(library.export(self._result), *output[:3])

    def _check_out(self, frame: Frame, layout: Layout) -> Any:
        if not hasattr(self._out, "__dlpack__"):
            raise TypeError(f"out must be an array, not {type(self._out).__name__}")
        target = frame.adopt(self._out)
        if (dtype := frame.library.dtype(target)) != layout.dtype:
            raise TypeError(f"out is {dtype} and the result is {layout.dtype}")
        if target.shape != layout.shape and target.shape != (prod(layout.shape),):
            raise ValueError(
                f"out has the shape {tuple(target.shape)} and the result has {layout.shape}"
            )
        if frame.device is None and not target.flags.writeable:
            raise ValueError("out is read-only")
        return target

    def expect_more(self, native: _native.Engine) -> None:
        """Lets later frames that lie like this one pass Python by."""
        (frame, *others), result = self._frame.arrays, self._result
        if self._library is NUMPY and not others and NUMPY.is_image(frame, self._layouts[0]):
            make_result = partial(np.empty, self._result_shape, result.dtype)
            native.expect(frame, self.inputs[0], result, self.output, make_result)

    def finish(self) -> Any:
        if self._target is None:
            return self._library.give(self._result)
        if self._result is not self._target:
            self._target[...] = self._result
        return self._out
