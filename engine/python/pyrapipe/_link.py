"""The engine that runs in this process, and the frames that are under way in it."""

import contextlib
import itertools
import logging
import threading
from collections.abc import Generator, Iterable, Iterator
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
        self._is_streaming = False
        self._may_hold_frames = False  # that nobody waits for
        self._tags = itertools.count(1)
        self._jobs: dict[int, Job] = {}  # under way, by tag
        self._copies: dict[int, _native.Image] = {}  # where their results go, if on the host
        self._registered: list[Any] = []
        self._has_device_queue = False

    def log_events(self) -> None:
        for kind, message, tag, health in self.native.take_events():
            if kind == DROPPED:
                self._forget(tag)
            is_relief = kind == HEALTH and health == "running"
            LOG.log(logging.INFO if is_relief else LEVELS.get(kind, logging.WARNING), "%s", message)

    def _forget(self, tag: int) -> Job | None:
        self._copies.pop(tag, None)
        return self._jobs.pop(tag, None)

    def _job(self, frame: Frame, out: Any = None) -> Job:
        if frame.device not in (None, self._device):
            raise ValueError(f"the frame is on card {frame.device} and the engine on {self._device}")
        kind, inputs, output = self._last_fit
        if frame.kind != kind:
            if (dtype := frame.library.dtype(frame.arrays[0])) != self._dtype:
                raise TypeError(f"the frame is {dtype} and the engine is set for {self._dtype}")
            inputs, output = self._pixels.layouts(frame), self._output
            if inputs[0].shape == (*output.shape, 1):
                output = output._replace(shape=inputs[0].shape)
            self._last_fit = frame.kind, inputs, output
        return Job(frame, inputs, output, out)

    def _take_over(self) -> None:
        """With the turn. What a stream or an interrupted call has left is discarded."""
        if self._is_streaming:
            raise _native.Error("a stream of this engine is still open; finish or close it first")
        self._copies.clear()
        while self._may_hold_frames:
            is_busy = self.native.get_stats()["pending"] > 0
            with contextlib.suppress(_native.Error):
                if self.native.receive(WAIT_NS if is_busy else 0, {}) is None:
                    self._may_hold_frames = is_busy
        self._jobs.clear()

    def _register(self, frame: Frame, arrays: list[Any], for_queue: bool) -> None:
        self.native.register([frame.library.export(array) for array in arrays], for_queue)
        self._registered, self._has_device_queue = arrays, for_queue

    def use_in_place(self, frame: Frame, given: Iterable[Any]) -> None:
        arrays = list(map(frame.adopt, given))
        if frame.device is None:
            raise ValueError("in_place is for arrays on the GPU")
        with self._turn:
            self._take_over()
            self._register(frame, arrays, self._has_device_queue)

    def _submit(self, frame: Frame, job: Job) -> bool:
        if job.stream is not None and not self._has_device_queue:
            self._register(frame, self._registered, for_queue=True)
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
        self.log_events()
        return is_taken

    def _receive(self, timeout_ns: int) -> list[Any]:
        """The next result, or none."""
        try:
            tag = self.native.receive(timeout_ns, self._copies)
        finally:
            self.log_events()
        job = None if tag is None else self._forget(tag)
        return [job.finish()] if job else []

    def process(self, frame: Frame, out: Any) -> Any:
        job = self._job(frame, out)
        with self._turn:
            self._take_over()
            if self._waits_long:
                return self._process_in_steps(frame, job)
            try:
                self.native.process(job.inputs, job.output, job.stream)
            finally:
                self.log_events()
        return job.finish()

    def _process_in_steps(self, frame: Frame, job: Job) -> Any:
        while not self._submit(frame, job):
            self._receive(WAIT_NS)
        while self._jobs:
            for result in self._receive(WAIT_NS):
                return result
        raise _native.Error("the frame was dropped")

    def stream(self, frames: Iterator[Frame]) -> Iterator[Any]:
        with self._turn:
            self._take_over()
            self._is_streaming = True
        try:
            failure = yield from self._feed(frames)
            while self._jobs:
                yield from self._receive(WAIT_NS)
            if failure:
                raise failure
        finally:
            self._is_streaming = False

    def _feed(self, frames: Iterator[Frame]) -> Generator[Any, None, Exception | None]:
        """Returns what ended the frames early, so that the results before it are not lost."""
        while True:
            try:
                frame = next(frames, None)
                if frame is None:
                    return None
                job = self._job(frame)
                is_taken = self._submit(frame, job)
            except Exception as failure:
                return failure
            while not is_taken:
                yield from self._receive(WAIT_NS)
                is_taken = self._submit(frame, job)
            # On the card, a frame that is received at once would hold up the next.
            while (job.stream is None or self._is_paced) and (ready := self._receive(0)):
                yield from ready
