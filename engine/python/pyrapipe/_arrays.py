"""The libraries whose arrays are frames. None but NumPy is imported before its arrays arrive."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from . import _native
from ._layout import Layout

DLPACK_CUDA = 2
ALREADY_ORDERED = -1  # DLPack's stream for a consumer that works on the producer's own


class Library(ABC):
    def adopt(self, array: Any) -> Any:
        """The array as the other methods take it, on the same memory."""
        return array

    def give(self, array: Any) -> Any:
        """The other way."""
        return array

    def dtype(self, array: Any) -> str:
        return str(array.dtype.name)

    @abstractmethod
    def device(self, array: Any) -> int | None:
        """CUDA's index, or None on the host."""

    @abstractmethod
    def stream(self, device: int | None) -> tuple[int | None, object]:
        """The handle of the caller's stream, and what keeps that alive."""

    @abstractmethod
    def empty(self, layout: Layout, device: int | None) -> Any: ...

    @abstractmethod
    def is_image(self, array: Any, layout: Layout) -> bool:
        """Whether the engine can work on its memory."""

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=ALREADY_ORDERED)

    def is_contiguous(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def copy(self, array: Any, layout: Layout) -> Any:
        copied = self.empty(layout, self.device(array))
        copied[...] = array
        return copied

    def image(self, array: Any, layout: Layout) -> _native.Image:
        """Of a copy, where it must be."""
        if not self.is_image(array, layout):
            array = self.copy(array, layout)
        return _native.Image(self.export(array), layout.width, layout.height, layout.format)


def has_rows(array: Any, layout: Layout, may_run_upwards: bool) -> bool:
    """For an array that counts its strides in bytes."""
    if array.flags.c_contiguous:
        return True
    strides, rests = zip(*(divmod(stride, array.itemsize) for stride in array.strides), strict=True)
    return not any(rests) and layout.allows_strides(strides, may_run_upwards)


class NumPy(Library):
    def adopt(self, array: Any) -> Any:
        return np.asarray(memoryview(array) if isinstance(array, bytes) else array)

    def device(self, array: Any) -> None:
        return None

    def stream(self, device: int | None) -> tuple[None, None]:
        return None, None

    def empty(self, layout: Layout, device: int | None) -> Any:
        return np.empty(layout.shape, layout.dtype)

    def is_image(self, array: Any, layout: Layout) -> bool:
        return array.dtype.isnative and has_rows(array, layout, may_run_upwards=True)

    def export(self, array: Any) -> object:
        return array


class TorchOnHost(NumPy):
    def give(self, array: Any) -> Any:
        return sys.modules["torch"].from_numpy(array)


class Torch(Library):
    def dtype(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def device(self, array: Any) -> int:
        return int(array.get_device())

    def stream(self, device: int | None) -> tuple[int, object]:
        stream = sys.modules["torch"].cuda.current_stream(device)
        return stream.cuda_stream, stream

    def empty(self, layout: Layout, device: int | None) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(layout.shape, dtype=getattr(torch, layout.dtype), device=device)

    def is_contiguous(self, array: Any) -> bool:
        return bool(array.is_contiguous())

    def is_image(self, array: Any, layout: Layout) -> bool:
        return array.is_contiguous() or layout.allows_strides(array.stride(), False)

    def export(self, array: Any) -> object:
        if array.requires_grad:
            raise ValueError("effects have no gradient; pass tensor.detach()")
        # Unlike __dlpack__, it takes a tensor on a card that is not the current one.
        return sys.modules["torch"].to_dlpack(array)


class CuPy(Library):
    def device(self, array: Any) -> int:
        return int(array.device.id)

    def stream(self, device: int | None) -> tuple[int, object]:
        stream = sys.modules["cupy"].cuda.get_current_stream(device)
        return stream.ptr, stream

    def empty(self, layout: Layout, device: int | None) -> Any:
        cupy = sys.modules["cupy"]
        with cupy.cuda.Device(device):
            return cupy.empty(layout.shape, layout.dtype)

    def is_image(self, array: Any, layout: Layout) -> bool:
        return has_rows(array, layout, may_run_upwards=False)


NUMPY, TORCH_ON_HOST, TORCH, CUPY = NumPy(), TorchOnHost(), Torch(), CuPy()


def library_of(array: Any) -> Library:
    if isinstance(array, np.ndarray):
        return NUMPY
    if array is None:
        raise TypeError("the frame is None")
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return TORCH if array.is_cuda else TORCH_ON_HOST
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CUPY
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == DLPACK_CUDA:
        raise TypeError(
            "a frame on the GPU is a PyTorch or CuPy array; the from_dlpack of either makes one "
            f"of this {type(array).__name__} without a copy"
        )
    return NUMPY
