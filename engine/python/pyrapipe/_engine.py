"""Engine: what was asked for, and the link to the engine that the first frame starts."""

from __future__ import annotations

import itertools
import os
import sys
import threading
import time
import weakref
from collections.abc import Generator, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._calibration import Calibration
from ._chain import Chain, Setting, settings_text
from ._config import Config, choose, fields_of, given_keywords, plugin_paths
from ._device import SharedDevice
from ._job import Frame, Pixels
from ._layout import find_format
from ._link import Link
from ._stats import Stats

if TYPE_CHECKING:
    from typing import Self

    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

ENGINES: weakref.WeakSet[Engine] = weakref.WeakSet()
MAX_INPUTS = 9


class Engine:
    """Runs a chain of effects, such as "clean detail:gain=2", over frames of one size and format.

    The first frame gives both, and starts the engine. A frame is an array, or a list of them for
    an effect with several inputs. A result is a new array of the same library, on the same device.

    Any thread may call it. In a forked child, and out of a pickle, it starts anew with the same
    parameters and calibration.
    """

    def __init__(self, effects: str | Sequence[str] = "detail", **config: Unpack[Config]) -> None:
        keywords = given_keywords(config, Config)
        self._calibration = Calibration(
            *(keywords.pop(name, None) for name in Calibration._fields)
        ).copied()
        if not self._calibration.is_empty():
            keywords["calibrates"] = True
        self._plugins = plugin_paths(keywords.pop("plugins", ()))
        if not isinstance(keywords.get("shared_device"), SharedDevice | None):
            raise TypeError("shared_device must be a pyrapipe.SharedDevice")
        self._keywords = keywords
        self._fields = fields_of(keywords)
        if "white_balance" in keywords:  # the caller may change that list before a pickle
            keywords["white_balance"] = self._fields["white_balance"]
        format = find_format(keywords["format"]) if "format" in keywords else None
        self._pixels = Pixels(format, keywords.get("width"), keywords.get("height"))
        self._chain = Chain.parse(effects)
        self._takes_sheet = _native.check_chain(str(self._chain), self._plugins)
        if self._takes_sheet and None in self._pixels:
            raise ValueError("a sheet of levels needs the width, height and format of its picture")
        self._is_closed = False
        self._reset()
        ENGINES.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()  # over changes of the link, the chain and the calibration
        self._link: Link | None = None
        self._drills: list[tuple[int, int, int]] = []  # that wait for the start
        self._last_stats = Stats()
        self._last_readings: _native.Readings = []

    def _start(self, frame: Frame) -> Link:
        pixels = Pixels() if self._takes_sheet else self._pixels
        if len(frame.arrays) > MAX_INPUTS:
            raise ValueError(
                f"the frame has {len(frame.arrays)} arrays, and an effect takes at most "
                f"{MAX_INPUTS}; Engine.stream takes a sequence of frames"
            )
        layouts = pixels.layouts(frame)
        width, height, format = layouts[0][:3]
        fields = {"width": width, "height": height} | self._fields
        fields["format"] = (self._pixels.format or format).number
        fields["input_count"] = len(layouts)
        fields["input_formats"] = [
            0 if layout.format.number == format.number else layout.format.number
            for layout in layouts
        ]
        shared: SharedDevice | None = fields.get("shared_device")
        if shared:
            fields.setdefault("device", shared._keywords.get("device", 0))
        elif frame.device is not None:
            fields.setdefault("device", frame.device)
            fields.setdefault("backend", choose("backend", "cuda"))
            # A worker would make each call wait for the card.
            fields.setdefault("isolation", choose("isolation", "none"))
        device = shared._open() if shared else None
        native = _native.Engine(fields, str(self._chain), self._plugins, device)
        try:
            if not self._calibration.is_empty():
                native.calibrate(*self._calibration.images())
            for drill in self._drills:
                native.inject(*drill)
            return Link(native, fields, pixels, frame)
        except BaseException:
            native.close()
            raise

    def _link_for(self, frame: Frame) -> Link:
        if link := self._link:
            return link
        with self._lock:
            self._require_open()
            self._link = self._link or self._start(frame)
            return self._link

    def _require_open(self) -> None:
        if self._is_closed:
            raise _native.Error("the engine is closed")

    def prepare(self, frame: Any, /, *, in_place: Iterable[Any] | None = None) -> None:
        """Starts the engine for frames like this one, so that the first takes no longer.

        `in_place` names up to 32 contiguous arrays on the GPU that `process` will get as frames or
        `out`, and can then use without a copy. Naming them restarts effect state.
        """
        example = Frame(frame)
        link = self._link_for(example)
        if in_place is not None:
            link.use_in_place(example, in_place)
        link.log_events()

    def process(self, frame: Any, /, *, out: Any = None) -> Any:
        """Returns the frame's result, at its tick if there is a rate. `out` may be `frame`."""
        link = self._link
        if link is not None and (result := link.native.process_usual(frame, out)) is not None:
            return result
        given = Frame(frame)
        return self._link_for(given).process(given, out)

    def stream(self, frames: Iterable[Any], /) -> Generator[Any, None, None]:
        """Yields the results in order, with several frames under way.

        If `frames` raises or gives a wrong frame, the earlier results come before the exception.
        """
        given = map(Frame, frames)
        for first in itertools.islice(given, 1):
            yield from self._link_for(first).stream(itertools.chain([first], given))

    def set(self, step: int | str | None = None, /, **parameters: Setting) -> None:
        """Changes all of these or none, for the frames that follow.

        `step` is an effect's name or its index in the chain, and is needed if there are several.
        """
        settings = settings_text(parameters)
        with self._lock:
            self._require_open()
            index = self._chain.find(step)
            chain = self._chain.with_settings(index, settings)
            if not self._link:
                _native.check_chain(str(chain), self._plugins)
            elif settings:
                self._link.native.set(index, ":".join(settings))
            self._chain = chain

    def calibrate(
        self,
        *,
        dark: ArrayLike | None = None,
        flat: ArrayLike | None = None,
        defects: ArrayLike | None = None,
    ) -> None:
        """Replaces all three, for the frames that follow.

        An engine that has started needs to have had one of them, or `calibrates=True`.
        """
        calibration = Calibration(dark, flat, defects).copied()
        while True:
            with self._lock:
                self._require_open()
                if self._link and not self._fields.get("calibrates"):
                    raise _native.Error("the engine has started without calibrates=True")
                self._keywords["calibrates"] = self._fields["calibrates"] = True
                if not self._link or self._link.native.calibrate(*calibration.images()):
                    self._calibration = calibration
                    return
            time.sleep(0.001)

    def inject(self, drill: str, /, *, frame: int = 0, every: int = 0) -> None:
        """Plans a fault, such as "kill", for that frame (from 1; 0 is the next) and so often."""
        if frame < 0 or every < 0:
            raise ValueError("frame and every cannot be negative")
        planned = choose("drill", drill), frame, every
        with self._lock:
            self._require_open()
            if self._link:
                self._link.native.inject(*planned)
            else:
                self._drills.append(planned)

    def _keep_figures(self, link: Link) -> None:
        self._last_stats = Stats(**link.native.get_stats())
        self._last_readings = link.readings or link.native.get_readings()

    def _look(self) -> None:
        with self._lock:
            if link := self._link:
                self._keep_figures(link)
        if link:
            link.log_events()

    @property
    def stats(self) -> Stats:
        """Since the start. After close, they are the last."""
        self._look()
        return self._last_stats

    def readings(
        self, step: int | str | None = None, /, *, codes: bool = False
    ) -> dict[str, float]:
        """What that effect measured in the frame whose result was returned last, if any was.

        Levels are on the scale of parameters, 0 to 1, or with `codes` on that of the input.
        """
        index = self._chain.find(step)
        self._look()
        return {
            name: value * scale if codes and scale else value
            for owner, name, value, scale in self._last_readings
            if owner == index
        }

    def close(self) -> None:
        """Abandons the frames that are under way. Results stay valid."""
        if sys.is_finalizing():  # a daemon thread may have been stopped with the lock
            self._lock = threading.RLock()
        with self._lock:
            link, self._link, self._is_closed = self._link, None, True
            if not link:
                return
            try:
                self._keep_figures(link)
            finally:
                link.native.close()
        link.log_events()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pyrapipe.Engine {str(self._chain)!r}{', closed' if self._is_closed else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        self._require_open()
        plugins = list(map(os.fsdecode, self._plugins))
        keywords = self._keywords | self._calibration._asdict() | {"plugins": plugins}
        return partial(Engine, str(self._chain), **keywords), ()


def process(
    frame: Any,
    /,
    effects: str | Sequence[str] = "detail",
    *,
    out: Any = None,
    **config: Unpack[Config],
) -> Any:
    """The result for one frame, from an engine of its own. For more than a few, keep an Engine.

    A frame on the host is computed on the CPU unless a card is asked for, as that starts sooner.
    """
    asks_for_card = any(config.get(name) is not None for name in ("backend", "device"))
    if Frame(frame).device is None and not asks_for_card and not config.get("shared_device"):
        config["backend"] = "cpu"
    config.setdefault("queue_frames", 1)
    with Engine(effects, **config) as engine:
        return engine.process(frame, out=out)


def reset_in_child() -> None:
    """An inherited engine is the parent's, and so is any thread that held a lock."""
    for engine in list(ENGINES):
        engine._reset()


os.register_at_fork(after_in_child=reset_in_child)
