"""main_job.py PIPE_RUN: the installed package gives pipe-run's pixels, through a killed worker."""

import importlib.metadata
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyrapipe

package = Path(pyrapipe.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()
assert importlib.metadata.version("pyrapipe") == pyrapipe.__version__

frames = np.random.default_rng(1).poisson(7000 + np.arange(160), (12, 90, 160)).astype(np.uint16)
words = (
    "-q --size 160x90 --format gray16 - -e clean -e display --output-format gray --container raw"
)
expected = subprocess.check_output([sys.argv[1], *words.split(), "-o", "-"], input=frames.tobytes())

with pyrapipe.Engine("clean display", output_format="gray", isolation="process") as engine:
    results = [engine.process(frame) for frame in frames[:6]]
    worker = engine.stats.worker_pids[0]
    assert Path(f"/proc/{worker}/exe").resolve().is_relative_to(package)
    os.kill(worker, signal.SIGKILL)
    results += engine.stream(frames[6:])
    deadline = time.monotonic() + 60  # the standby may win before the death is known
    while not engine.stats.recoveries and time.monotonic() < deadline:
        time.sleep(0.01)
assert np.stack(results).tobytes() == expected
assert engine.stats.recoveries == 1, engine.stats
print("recovered")
