"""The pipe-run command, which hands its process over to the program in the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("bin") / "pipe-run"
    if not program.exists():
        sys.exit(
            "pipe-run: this package was built without it. Install the headers of libuv, libpng "
            "and jansson, and then the package again, with pip's --no-cache-dir"
        )
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["pipe-run", *sys.argv[1:]])
