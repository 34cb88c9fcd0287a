"""Streams, statistics, events and faults."""

import logging
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pyrapipe
from harness import PATIENCE_S, wait_until

from samples import PixelCase, frame, frames


def on_cpu(effects="detail", **config):
    return pyrapipe.Engine(effects, backend="cpu", **config)


def one_by_one(effects, given):
    with on_cpu(effects) as engine:
        return [engine.process(one) for one in given]


class Streams(PixelCase):
    def test_results_come_in_order(self):
        given = frames(40)
        for config in {}, {"queue_frames": 1}, {"isolation": "process"}, {"rate": 2000}:
            with self.subTest(**config), on_cpu("clean", **config) as engine:
                self.assert_same(list(engine.stream(given)), one_by_one("clean", given))
                self.assertEqual((engine.stats.frames_out, engine.stats.pending), (40, 0))

    def test_several_frames_are_under_way(self):
        def camera():
            os.kill(worker, signal.SIGSTOP)
            yield from frames(4)
            pending.append(engine.stats.pending)
            os.kill(worker, signal.SIGCONT)

        pending = []
        with on_cpu(isolation="process", no_standby=True, hang_timeout_ns=10**11) as engine:
            engine.prepare(frame())
            (worker,) = engine.stats.worker_pids
            self.assertEqual(len(list(engine.stream(camera()))), 4)
        self.assertEqual(pending, [4])

    def test_a_camera_may_reuse_its_buffer(self):
        def camera():
            buffer = frame()
            for one in frames(20):
                buffer[...] = one
                yield buffer

        with on_cpu() as engine:
            self.assert_same(list(engine.stream(camera())), one_by_one("detail", frames(20)))

    def test_readings_are_of_the_result_in_hand(self):
        given = [frame(seed, white=5000 * seed) for seed in range(1, 13)]
        with on_cpu("clean") as single, on_cpu("clean") as streaming:
            expected = [single.readings() for _ in map(single.process, given)]
            self.assertEqual([streaming.readings() for _ in streaming.stream(given)], expected)
        self.assertEqual(len({one["noise"] for one in expected}), len(given))

    def test_no_frames(self):
        with on_cpu() as engine:
            self.assertEqual(list(engine.stream([])), [])

    def test_earlier_results_come_before_a_failure(self):
        def unplugged():
            yield from frames(5)
            raise OSError("unplugged")

        for source, kind in (unplugged(), OSError), ([*frames(5), frame()[1:]], ValueError):
            results = []
            with on_cpu() as engine, self.assertRaises(kind):
                results.extend(engine.stream(source))
            self.assert_same(results, one_by_one("detail", frames(5)))

    def test_an_abandoned_stream_leaves_nothing_behind(self):
        with on_cpu(rate=100) as engine:
            stream = engine.stream(frames(30))
            next(stream)
            self.assertRaisesRegex(pyrapipe.Error, "still open", engine.process, frame())
            stream.close()
            self.assert_same(engine.process(frame(77)), pyrapipe.process(frame(77)))

    def test_dropped_frames_are_counted_and_the_rest_are_whole(self):
        given = frames(60)
        expected = [one.tobytes() for one in one_by_one("detail", given)]
        for policy in "drop-oldest", "drop-newest":
            with on_cpu(rate=20, overrun=policy, queue_frames=2) as engine:
                places = [expected.index(one.tobytes()) for one in engine.stream(given)]
            self.assertEqual(places, sorted(set(places)))
            self.assertGreater(engine.stats.dropped, 0)
            self.assertEqual(len(places) + engine.stats.dropped, len(given))

    def test_a_slow_rate(self):
        with on_cpu(rate=15) as engine:
            results = [engine.process(one) for one in frames(3)]
        self.assert_same(results, one_by_one("detail", frames(3)))


class Faults(PixelCase):
    def test_a_killed_worker_leaves_no_trace_but_in_the_log(self):
        given = frames(12)
        with self.assertLogs("pyrapipe") as log, on_cpu("clean", isolation="process") as engine:
            engine.inject("kill", frame=4)
            results = [engine.process(one) for one in given[:8]]
            wait_until(lambda: engine.stats.health == "running")
            os.kill(engine.stats.worker_pids[0], signal.SIGKILL)
            results += engine.stream(given[8:])
            wait_until(lambda: engine.stats.recoveries == 2)
        self.assert_same(results, one_by_one("clean", given))
        self.assertEqual((engine.stats.recoveries, engine.stats.failed), (2, 0))
        self.assertEqual(log.records[0].levelname, "INFO")
        self.assertIn("signal 9", " ".join(line for line in log.output if line.startswith("WARN")))

    def test_engines_share_workers(self):
        device = pyrapipe.SharedDevice(backend="cpu", isolation="process")
        engines = [self.enterContext(pyrapipe.Engine(shared_device=device)) for _ in range(2)]
        del device
        for engine in engines:
            self.assert_same(engine.process(frame()), pyrapipe.process(frame()))
        self.assertEqual(*(engine.stats.worker_pids[0] for engine in engines))


class Handlers(PixelCase):
    def on_event(self, work):
        handler, logger = logging.Handler(), logging.getLogger("pyrapipe")
        handler.emit = lambda record: work()
        self.addCleanup(logger.setLevel, logger.level)
        self.addCleanup(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)

    def test_one_may_call_the_engine_or_wait_for_a_thread_that_does(self):
        def use():
            results.append(engine.process(frame()))
            pool.submit(engine.set, gain=3).result(PATIENCE_S)

        results, changed = [], pyrapipe.process(frame(), "detail:gain=3")
        self.on_event(use)
        with ThreadPoolExecutor() as pool, on_cpu() as engine:
            self.assert_same([engine.process(frame())], results)
            self.assert_same(engine.process(frame()), changed)


class Life(PixelCase):
    def test_a_closed_engine(self):
        with on_cpu(isolation="process") as engine:
            engine.process(frame())
            workers = engine.stats.worker_pids
        engine.close()
        self.assertRaisesRegex(pyrapipe.Error, "closed", engine.process, frame())
        self.assertRaisesRegex(pyrapipe.Error, "closed", engine.set, gain=1)
        self.assertEqual(engine.stats.frames_out, 1)
        self.assertRaises(ProcessLookupError, os.kill, workers[0], 0)

    def test_a_forgotten_engine_ends_its_workers(self):
        engine = on_cpu(isolation="process")
        engine.process(frame())
        worker = engine.stats.worker_pids[0]
        del engine
        self.assertRaises(ProcessLookupError, os.kill, worker, 0)

    def test_threads_share_an_engine(self):
        with on_cpu() as engine, ThreadPoolExecutor(4) as pool:
            results = list(pool.map(engine.process, frames(50)))
        self.assert_same(results, one_by_one("detail", frames(50)))

    def test_another_thread_closes_it(self):
        for work in pyrapipe.Engine.process, lambda engine, one: list(engine.stream([one] * 3)):
            engine = on_cpu(rate=0.01)
            engine.process(frame())
            threading.Timer(0.1, engine.close).start()
            self.assertRaisesRegex(pyrapipe.Error, "closed", work, engine, frame())
