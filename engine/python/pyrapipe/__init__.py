"""Laplacian-pyramid effects on NumPy, PyTorch and CuPy arrays, on CUDA or the CPU.

picture = pyrapipe.process(raw, "clean display", output_format="gray")

with pyrapipe.Engine("clean") as engine:
    for frame in camera:
        show(engine.process(frame))
"""

from . import _native
from ._catalog import DeviceInfo, Effect, Parameter, devices, effects
from ._config import Config, DeviceConfig
from ._device import SharedDevice
from ._engine import Engine, process
from ._native import Error
from ._stats import Stats

__version__ = _native.VERSION
__all__ = [
    "Config",
    "DeviceConfig",
    "DeviceInfo",
    "Effect",
    "Engine",
    "Error",
    "Parameter",
    "SharedDevice",
    "Stats",
    "devices",
    "effects",
    "process",
]
