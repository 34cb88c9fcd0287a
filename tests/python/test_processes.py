"""The GIL, signals, forks and the interpreter's exit."""

import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading

import pyrapipe
from harness import PATIENCE_S

from samples import PixelCase, frame, frames

INHERITED = {}


def through_inherited(given):
    return INHERITED["engine"].process(given)


class Processes(PixelCase):
    def python(self, script):
        start = "import numpy, pyrapipe\nframe = numpy.zeros((64, 64), numpy.uint16)\n"
        arguments = [sys.executable, "-B", "-c", start + textwrap.dedent(script)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self.enterContext(subprocess.Popen(arguments, start_new_session=True, **pipes))
        self.addCleanup(process.kill)
        return process

    def test_the_gil_is_released(self):
        """Only another thread can wake the worker. With the GIL held, it would count as hung."""

        def wake():
            while not engine.stats.pending:
                pass
            os.kill(worker, signal.SIGCONT)

        config = {"isolation": "process", "no_standby": True, "hang_timeout_ns": 20 * 10**9}
        with pyrapipe.Engine(backend="cpu", **config) as engine:
            engine.prepare(frame())
            (worker,) = engine.stats.worker_pids
            os.kill(worker, signal.SIGSTOP)
            threading.Thread(target=wake, daemon=True).start()
            engine.process(frame())
            self.assertEqual(engine.stats.recoveries, 0)

    def test_ctrl_c_ends_any_wait(self):
        for config, work in (
            ("rate=0.001", "engine.process(frame)"),
            ("rate=0.001", "list(engine.stream([frame] * 20))"),
            ("isolation='process'", "[engine.process(frame) is None for _ in iter(int, 1)]"),
        ):
            with self.subTest(work):
                process = self.python(f"""
                    with pyrapipe.Engine(backend="cpu", {config}) as engine:
                        engine.process(frame)
                        try:
                            print("waiting", flush=True)
                            {work}
                        except KeyboardInterrupt:
                            print("interrupted", engine.stats.recoveries)
                """)
                process.stdout.readline()
                threading.Timer(0.2, os.killpg, (process.pid, signal.SIGINT)).start()
                self.assertEqual(process.communicate(timeout=PATIENCE_S), ("interrupted 0\n", ""))

    def test_the_exit_finds_engines_open_and_busy(self):
        process = self.python("""
            import collections, itertools, operator, threading
            idle = pyrapipe.Engine(backend="cpu", isolation="process")
            stream = idle.stream([frame] * 20)
            next(stream)
            busy = pyrapipe.Engine(backend="cpu")
            class Owner:
                def __del__(self, close=busy.close):
                    close()
            owner = Owner()
            for work in (map(busy.process, itertools.repeat(frame)),
                         map(operator.attrgetter("stats"), itertools.repeat(busy))):
                threading.Thread(target=collections.deque, args=(work, 0), daemon=True).start()
            while busy.stats.frames_out < 10:
                pass
        """)
        self.assertEqual(process.communicate(timeout=PATIENCE_S), ("", ""))
        self.assertEqual(process.returncode, 0)

    def test_pools(self):
        given = frames(8)
        for isolation in "none", "process":
            with pyrapipe.Engine(backend="cpu", isolation=isolation) as engine:
                INHERITED["engine"] = engine
                engine.process(frame())
                engine.set(gain=4)
                expected = [engine.process(one) for one in given]
                for method, work in (
                    ("fork", through_inherited),
                    ("fork", engine.process),
                    ("spawn", engine.process),
                ):
                    with multiprocessing.get_context(method).Pool(2) as pool:
                        self.assert_same(pool.map_async(work, given).get(PATIENCE_S), expected)
                self.assert_same(engine.process(given[0]), expected[0])
                self.assertEqual(engine.stats.recoveries, 0)

    def test_a_child_that_exits_leaves_the_parents_workers(self):
        process = self.python("""
            import os, sys, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            device = pyrapipe.SharedDevice(backend="cpu", isolation="process")
            with pyrapipe.Engine(shared_device=device) as engine:
                engine.process(frame)
                if os.fork() == 0:
                    engine.process(frame)
                    sys.exit(3)
                status = os.waitstatus_to_exitcode(os.wait()[1])
                engine.process(frame)
            print(status, engine.stats.frames_out, engine.stats.recoveries)
        """)
        self.assertEqual(process.communicate(timeout=PATIENCE_S), ("3 2 0\n", ""))
