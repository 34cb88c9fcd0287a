"""Dark, flat and defect frames, as the engine takes them."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import CUPY, NUMPY, TORCH, library_of
from ._layout import layout_of


def own_copy(name: str, given: Any) -> Any:
    """On the host, in a type that the engine has: a mean is often float64, and a mask bool."""
    if given is None:
        return None
    library = library_of(given)
    on_host = given.cpu() if library is TORCH else given.get() if library is CUPY else given
    array = np.asarray(on_host)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} is {array.dtype} and must hold numbers")
    if array.ndim < 2 or array.shape[2:] not in ((), (1,)):
        raise ValueError(f"{name} has the shape {array.shape} and must be (height, width)")
    if name == "defects":
        return (array != 0).astype(np.uint8)
    return array.astype(np.float32)


class Calibration(NamedTuple):
    dark: Any = None
    flat: Any = None
    defects: Any = None

    def copied(self) -> "Calibration":
        return Calibration(*map(own_copy, self._fields, self))

    def is_empty(self) -> bool:
        return all(array is None for array in self)

    def images(self) -> list[_native.Image | None]:
        return [
            None if array is None else NUMPY.image(array, layout_of(array.shape, array.dtype.name))
            for array in self
        ]
