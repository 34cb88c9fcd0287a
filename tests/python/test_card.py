"""Arrays on the GPU, of the library in $CARD_LIBRARY: torch, cupy, or stand-in without a card."""

import importlib
import importlib.util
import os
import unittest

import numpy as np
import pyrapipe
from harness import wait_until

from samples import HEIGHT, WIDTH, PixelCase, frame, frames

NAME = os.environ["CARD_LIBRARY"]
IS_REAL = NAME != "stand-in"
CONFIG = {} if IS_REAL else {"levels": 1}  # the stand-in can only copy
STATEFUL = "denoise" if IS_REAL else "detail"
SLEEP_CYCLES = 200_000_000


class Torch:
    def __init__(self):
        self.module = importlib.import_module("torch")

    def upload(self, host):
        return self.module.from_numpy(host).cuda()

    def download(self, array):
        return array.cpu().numpy()

    def own_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def keep_stream_busy(self):
        self.module.cuda._sleep(SLEEP_CYCLES)


class CuPy:
    def __init__(self):
        self.module = importlib.import_module("cupy" if IS_REAL else "stand_in_cupy")

    def upload(self, host):
        return self.module.asarray(host)

    def download(self, array):
        return array.get()

    def own_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def keep_stream_busy(self):
        loop = f"for (long long began = clock64(); clock64() - began < {SLEEP_CYCLES};);"
        if IS_REAL:
            source = f'extern "C" __global__ void spin() {{ {loop} }}'
            self.module.RawKernel(source, "spin")((1,), (1,), ())


def setUpModule():
    global card
    if IS_REAL and not (pyrapipe.devices() and importlib.util.find_spec(NAME)):
        raise unittest.SkipTest(f"it needs a card and {NAME}")
    card = Torch() if NAME == "torch" else CuPy()


def only_if(applies):
    """A test of another library is left out: a skip would mark the whole run as skipped."""
    return lambda test: test if applies else None


def on_cpu(given, effects="detail", **config):
    with pyrapipe.Engine(effects, backend="cpu", **CONFIG, **config) as engine:
        return [engine.process(one) for one in given]


class Card(PixelCase):
    def engine(self, effects="detail", **config):
        return self.enterContext(pyrapipe.Engine(effects, **CONFIG, **config))

    def assert_near(self, results, expected):
        for result, wanted in zip(results, expected, strict=True):
            self.assertIsInstance(result, type(card.upload(frame())))
            host = card.download(result)
            self.assertEqual((host.shape, host.dtype), (wanted.shape, wanted.dtype))
            step = 1e-5 if host.dtype == np.float32 else 1
            np.testing.assert_allclose(host.astype(float), wanted, atol=step, rtol=0)

    def test_results_stay_on_the_card_and_outlive_the_engine(self):
        for given in frame(), frame(1, np.float32), frame(2, np.uint8, (HEIGHT, WIDTH, 3)):
            self.assert_near([pyrapipe.process(card.upload(given), **CONFIG)], on_cpu([given]))

    @only_if(IS_REAL)
    def test_the_main_job(self):
        config = {"effects": "clean display", "output_format": "gray"}
        engine = self.engine(**config)
        results = [engine.process(card.upload(one)) for one in frames(3)]
        self.assert_near(results, on_cpu(frames(3), **config))
        self.assertEqual((engine.stats.frames_on_cuda, engine.stats.isolation), (3, "none"))

    def test_views(self):
        room = frame(shape=(2 * HEIGHT, 2 * WIDTH))
        engine = self.engine()
        for part in np.s_[3 : 3 + HEIGHT, 5 : 5 + WIDTH], np.s_[::2, :WIDTH], np.s_[::2, ::2]:
            whole, expected = card.upload(room), room.copy()
            (expected[part],) = on_cpu([room[part]])
            self.assert_near([engine.process(whole[part])], [expected[part]])
            engine.process(whole[part], out=whole[part])
            self.assert_near([whole], [expected])

    def test_it_follows_the_callers_stream(self):
        """The frame is written only after a long kernel, and spoiled right after the call."""
        wanted, other = (card.upload(one) for one in frames(2))
        for isolation in "none", "process":
            engine = self.engine(isolation=isolation)
            for work in engine.process, lambda one, engine=engine: list(engine.stream([one]))[0]:
                with card.own_stream():
                    given = card.upload(frame(5))
                    work(given)
                    card.keep_stream_busy()
                    given[...] = wanted
                    result = work(given)
                    given[...] = other
                    self.assert_near([result], on_cpu(frames(1)))

    def test_a_stream_of_frames_that_are_freed_or_reused(self):
        def reusing():
            buffer = card.upload(frame())
            for one in frames(30):
                buffer[...] = card.upload(one)
                yield buffer

        expected = on_cpu(frames(30), STATEFUL)
        for isolation in "none", "process":
            for source in map(card.upload, frames(30)), reusing():
                with card.own_stream():
                    results = list(self.engine(STATEFUL, isolation=isolation).stream(source))
                    self.assert_near(results, expected)

    def test_a_loop_whose_arrays_come_back_from_the_allocator(self):
        given, engine = frames(20, shape=(64, 512)), self.engine(STATEFUL)
        for one, expected in zip(given, on_cpu(given, STATEFUL), strict=True):
            self.assert_near([engine.process(card.upload(one))], [expected])

    def test_in_place(self):
        given = frames(3, shape=(64, 512))
        inputs, out = [card.upload(one) for one in given], card.upload(given[0])
        engine = self.engine()
        engine.prepare(inputs[0], in_place=[*inputs, out])
        for one, expected in zip(inputs, on_cpu(given), strict=True):
            self.assertIs(engine.process(one, out=out), out)
            self.assert_near([out], [expected])
        self.assert_near(list(engine.stream(inputs)), on_cpu(given))

    def test_a_stream_may_reuse_an_array_that_is_in_place(self):
        given = frames(12, shape=(64, 512))
        buffer, engine = card.upload(given[0]), self.engine()
        engine.prepare(buffer, in_place=[buffer])

        def camera():
            for one in given:
                buffer[...] = card.upload(one)
                yield buffer

        self.assert_near(list(engine.stream(camera())), on_cpu(given))

    def test_state_goes_on_from_single_frames_to_a_stream(self):
        engine = self.engine(STATEFUL)
        results = [engine.process(card.upload(one)) for one in frames(6)[:3]]
        results += engine.stream(map(card.upload, frames(6)[3:]))
        self.assert_near(results, on_cpu(frames(6), STATEFUL))

    def test_a_killed_worker(self):
        engine = self.engine(isolation="process")
        engine.inject("kill", frame=2)
        results = [engine.process(card.upload(one)) for one in frames(4)]
        self.assert_near(results, on_cpu(frames(4)))
        wait_until(lambda: engine.stats.recoveries == 1)  # the standby may win before the news

    def test_host_frames_on_the_card(self):
        engine = self.engine(backend="cuda")
        results = list(engine.stream(frames(10)))
        np.testing.assert_allclose(np.float32(results), on_cpu(frames(10)), atol=1, rtol=0)
        self.assertEqual((engine.stats.frames_on_cuda, engine.stats.isolation), (10, "process"))

    def test_refusals(self):
        given = card.upload(frame())
        self.assertRaises(TypeError, self.engine().process, card.upload(frame(dtype=np.int32)))
        self.assertRaisesRegex(ValueError, "one device", self.engine().process, given, out=frame())
        self.assertRaisesRegex(TypeError, "a list", self.engine().prepare, given, in_place=given)
        for arrays in [given[:, ::2]], [given] * 33:
            self.assertRaisesRegex(
                ValueError, "in_place", self.engine().prepare, given, in_place=arrays
            )
        self.assertRaisesRegex(
            pyrapipe.Error, "need the CUDA", self.engine(backend="cpu").process, given
        )

    @only_if(NAME == "torch")
    def test_tensors_on_the_host_and_with_gradients(self):
        result = pyrapipe.process(card.module.from_numpy(frame()))
        self.assert_same(result.numpy(), pyrapipe.process(frame()))
        learned = card.upload(frame(dtype=np.float32)).requires_grad_()
        self.assertRaisesRegex(ValueError, "detach", self.engine().process, learned)
