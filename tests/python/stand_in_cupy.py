"""What the package uses of CuPy, on the memory and streams of the stand-in driver."""

import contextlib
import ctypes
import sys
from types import SimpleNamespace

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")


def made_by(function, *arguments):
    handle = ctypes.c_void_p()
    assert function(ctypes.byref(handle), *arguments) == 0
    return handle


assert driver.cuInit(0) == 0
assert driver.cuCtxSetCurrent(made_by(driver.cuDevicePrimaryCtxRetain, 0)) == 0


class ndarray:
    device = SimpleNamespace(id=0)

    def __init__(self, memory):
        self.memory = memory

    def __getattr__(self, name):
        if name not in ("shape", "dtype", "strides", "itemsize", "flags"):
            raise AttributeError(name)
        return getattr(self.memory, name)

    def __getitem__(self, index):
        return ndarray(self.memory[index])

    def __setitem__(self, index, other):
        self.memory[index] = other.memory

    def __dlpack__(self, stream):
        return self.memory.__dlpack__()

    def get(self):
        return self.memory.copy()


def empty(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    address = made_by(driver.cuMemAlloc_v2, ctypes.c_size_t(size)).value
    return ndarray(np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address)))


def asarray(host):
    array = empty(host.shape, host.dtype)
    array.memory[...] = host
    return array


class Stream:
    entered = [SimpleNamespace(ptr=0)]

    def __init__(self, non_blocking):
        self.ptr = made_by(driver.cuStreamCreate, int(non_blocking)).value

    def __enter__(self):
        self.entered.append(self)

    def __exit__(self, *exception):
        self.entered.pop()


cuda = SimpleNamespace(
    Device=contextlib.nullcontext, Stream=Stream, get_current_stream=lambda _: Stream.entered[-1]
)
sys.modules["cupy"] = sys.modules[__name__]
