"""What there is to choose from: effects, their parameters, and cards."""

import logging
from dataclasses import dataclass

from . import _native
from ._config import Plugins, plugin_paths


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    min: float
    max: float
    default: float
    is_integer: bool
    is_list: bool  # takes a value for each level, finest first
    is_fixed: bool  # cannot change once the engine has started


@dataclass(frozen=True)
class Effect:
    name: str
    help: str
    parameters: dict[str, Parameter]
    readings: dict[str, str]  # the help of each
    min_inputs: int
    max_inputs: int
    history_frames: int  # until earlier frames no longer show; 0 without state


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    capability: tuple[int, int]
    memory_bytes: int
    is_usable: bool  # this build has code for it
    code: str  # that code, or what the build has instead


def effects(plugins: Plugins = ()) -> dict[str, Effect]:
    """By name: those in `plugins`, in $PYRAPIPE_PLUGIN_PATH and in the package."""
    found = _native.list_effects(plugin_paths(plugins))
    return {
        name: Effect(name, text, {one[0]: Parameter(*one) for one in given}, readings, *counts)
        for name, text, given, readings, *counts in found
    }


def devices() -> list[DeviceInfo]:
    """CUDA's cards, by their index. Where there is none, the reason is logged."""
    found: list[DeviceInfo] = []
    try:
        while fields := _native.query_device(len(found)):
            found.append(DeviceInfo(*fields))
    except _native.Error as reason:
        logging.getLogger("pyrapipe").info("%s", reason)
    return found
