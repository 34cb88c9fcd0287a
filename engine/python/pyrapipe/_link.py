"""The engine that runs in this process, and the frames that are under way in it."""

from __future__ import annotations

import collections
import contextlib
import itertools
import logging
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from . import _native
from ._job import Frame, Job, Pixels
from ._layout import Layout, find_format, layout_for

LOG = logging.getLogger("pyrapipe")
BACKEND, DROPPED, FAILED, BEHIND, INCIDENT, HEALTH = range(6)  # pyra_event_kind
LEVELS = {BACKEND: logging.INFO, DROPPED: logging.INFO, FAILED: logging.ERROR}
WAIT_NS = 50_000_000  # in the library at one time, since Ctrl-C is not heard there


class Link:
    def __init__(
        self, native: _native.Engine, fields: dict[str, Any], pixels: Pixels, first: Frame
    ) -> None:
        self.native = native
        self.readings: _native.Readings | None = None  # of the last result, if that was streamed
        self._pixels = pixels
        self._dtype = first.library.dtype(first.arrays[0])
        self._device: int = fields.get("device", 0)
        rate: float = fields.get("rate_num", 0) / fields.get("rate_den", 1)
        self._is_paced = rate > 0
        self._waits_long = 0 < rate < 1e9 / WAIT_NS
        width, height, format_name = native.describe_output()
        self._output = layout_for(width, height, find_format(format_name))
        self._last_fit: tuple[object, list[Layout], Layout] = (None, [], self._output)

        self._turn = threading.Lock()
        self._open_stream: object = None
        self._may_hold_frames = False  # that nobody waits for
        self._tags = itertools.count(1)
        self._jobs: dict[int, Job] = {}  # under way, by tag
        self._copies: dict[int, _native.Image] = {}  # where their results go, if on the host
        self._unlogged: collections.deque[tuple[int, str]] = collections.deque()
        self._in_place: list[Any] | None = None  # until the engine is ready for frames on the GPU
        self._ready_for(first)

    def _take_events(self) -> None:
        for kind, message, tag, health in self.native.take_events():
            if kind == DROPPED:
                self._forget(tag)
            is_relief = kind == HEALTH and health == "running"
            level = logging.INFO if is_relief else LEVELS.get(kind, logging.WARNING)
            self._unlogged.append((level, message))

    def log_events(self) -> None:
        """Never under a lock, since a handler may call the engine."""
        self._take_events()
        while self._unlogged:
            try:
                level, message = self._unlogged.popleft()
            except IndexError:  # another thread was quicker
                return
            LOG.log(level, "%s", message)

    def _forget(self, tag: int) -> Job | None:
        self._copies.pop(tag, None)
        return self._jobs.pop(tag, None)

    def _check_card(self, frame: Frame) -> None:
        if frame.device not in (None, self._device):
            raise ValueError(
                f"the frame is on card {frame.device} and the engine on {self._device}"
            )

    def _job(self, frame: Frame, out: Any = None, *, must_copy: bool = False) -> Job:
        self._check_card(frame)
        kind, inputs, output = self._last_fit
        if frame.kind != kind:
            if (dtype := frame.library.dtype(frame.arrays[0])) != self._dtype:
                raise TypeError(f"the frame is {dtype} and the engine is set for {self._dtype}")
            inputs, output = self._pixels.layouts(frame), self._output
            if inputs[0].shape == (*output.shape, 1):
                output = output._replace(shape=inputs[0].shape)
            self._last_fit = frame.kind, inputs, output
        return Job(frame, inputs, output, out, must_copy)

    def _take_over(self) -> None:
        """With the turn. What a stream or an interrupted call has left is run and discarded."""
        if self._open_stream:
            raise _native.Error("a stream of this engine is still open; finish or close it first")
        self._copies.clear()
        while self._may_hold_frames:
            is_busy = self.native.get_stats()["pending"] > 0
            with contextlib.suppress(_native.Error):
                if self.native.receive(WAIT_NS if is_busy else 0, {}) is None:
                    self._may_hold_frames = is_busy
        self._jobs.clear()

    def _register(self, frame: Frame, arrays: list[Any]) -> None:
        self._check_card(frame)
        self.native.register([frame.library.export(array) for array in arrays])
        self._in_place = arrays

    def _ready_for(self, frame: Frame) -> None:
        """For streams too, because a second registration would restart effect state."""
        if self._in_place is None and frame.device is not None:
            self._register(frame, [])

    def use_in_place(self, frame: Frame, given: Iterable[Any]) -> None:
        if hasattr(given, "__dlpack__"):
            raise TypeError("in_place takes a list of arrays")
        arrays = list(map(frame.adopt, given))
        if frame.device is None or not all(map(frame.library.is_contiguous, arrays)):
            raise ValueError("in_place is for contiguous arrays on the GPU")
        if len(arrays) > _native.MAX_BUFFERS:
            raise ValueError(f"in_place takes at most {_native.MAX_BUFFERS} arrays")
        with self._turn:
            self._take_over()
            self._register(frame, arrays)

    def _submit(self, job: Job) -> bool:
        tag, is_taken = next(self._tags), False
        self._may_hold_frames = True
        self._jobs[tag] = job
        if job.stream is None:
            self._copies[tag] = job.output
        try:
            is_taken = self.native.submit(tag, job.inputs, job.output, job.stream)
        except Exception:  # an interrupt may come after the submit, so the job must then stay
            self._forget(tag)
            raise
        if not is_taken:
            self._forget(tag)
        return is_taken

    def _receive(self, timeout_ns: int) -> list[Any]:
        """The next result, or none."""
        received = self.native.receive(timeout_ns, self._copies)
        self._take_events()
        if not received or not (job := self._forget(received[0])):
            return []
        self.readings = received[1]
        return [job.finish()]

    def _drain(self) -> Iterator[Any]:
        while self._jobs:
            is_busy = self.native.get_stats()["pending"] > 0
            ready = self._receive(WAIT_NS if is_busy else 0)
            if not ready and not is_busy:  # an interrupt has swallowed the news of a drop
                return
            yield from ready

    def process(self, frame: Frame, out: Any) -> Any:
        job = self._job(frame, out)
        try:
            with self._turn:
                self._take_over()
                self._ready_for(frame)
                if self._waits_long:
                    return self._process_in_steps(job)
                self.native.process(job.inputs, job.output, job.stream)
                self.readings = None
                job.expect_more(self.native)
            return job.finish()
        finally:
            self.log_events()

    def _process_in_steps(self, job: Job) -> Any:
        while not self._submit(job):
            self._receive(WAIT_NS)
        for result in self._drain():
            return result
        raise _native.Error("the frame was dropped")

    def stream(self, frames: Iterator[Frame]) -> Iterator[Any]:
        failures: list[Exception] = []
        try:
            with self._turn:
                self._take_over()
                self._open_stream = frames
                self.native.expect_nothing()
            for result in itertools.chain(self._feed(frames, failures), self._drain()):
                self.log_events()
                yield result
            if failures:
                raise failures.pop()
        finally:
            if self._open_stream is frames:
                self._open_stream = None
            self.log_events()

    def _feed(self, frames: Iterator[Frame], failures: list[Exception]) -> Iterator[Any]:
        """Keeps back what ends the frames early, so that the results before it are not lost."""
        while True:
            try:
                frame = next(frames, None)
                if frame is None:
                    return
                # The source may write again at once, and an array in place is read later.
                job = self._job(frame, must_copy=bool(self._in_place))
                self._ready_for(frame)
                is_taken = self._submit(job)
            except Exception as failure:
                failures.append(failure)
                return
            while not is_taken:
                yield from self._receive(WAIT_NS)
                is_taken = self._submit(job)
            # On the card, a frame that is received at once would hold up the next.
            while (job.stream is None or self._is_paced) and (ready := self._receive(0)):
                yield from ready
