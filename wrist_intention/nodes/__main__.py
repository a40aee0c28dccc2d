"""Starts one node: `python -m wrist_intention.nodes NAME [--ros-args ...]`, or a program called NAME."""

import ctypes
import gc
import importlib
import os
import signal
import sys
from pathlib import Path

from wrist_intention.errors import UserError
from wrist_intention.nodes import session

PR_SET_PDEATHSIG = 1


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))  # while importing, there is nothing to close
    if session.folder() and sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)  # never outlive the launch
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    name = Path(sys.argv[0]).name
    try:
        gc.disable()  # imports make little garbage, and looking for it slows the start
        module = importlib.import_module(f"wrist_intention.nodes.{name}")
        gc.freeze()
        gc.enable()
        module.main()
    except (UserError, ImportError) as error:
        cure = f": {sys.executable} lacks a dependency; see docs/install.md." if isinstance(error, ImportError) else ""
        if session.is_first("failure"):
            print(f"error: {name}: {error}{cure}", file=sys.stderr)
        sys.exit(session.FATAL)


if __name__ == "__main__":
    del sys.argv[0]
    main()
