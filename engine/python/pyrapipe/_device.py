"""One pair of workers for many engines."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._config import DeviceConfig, fields_of, given_keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SharedDevice:
    """Give it to each engine as `shared_device`. Its workers run while any of them is open."""

    def __init__(self, **config: Unpack[DeviceConfig]) -> None:
        self._keywords = given_keywords(config, DeviceConfig)
        self._opened: dict[int, _native.Device] = {}  # by process, since a child needs its own
        self._open()

    def _open(self) -> _native.Device:
        return self._opened.get(os.getpid()) or self._opened.setdefault(
            os.getpid(), _native.Device(fields_of(self._keywords))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(SharedDevice, **self._keywords), ()
