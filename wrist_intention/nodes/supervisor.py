"""Runs the graph without `ros2 launch`: starts the nodes, starts again those that die, and stops them all."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from wrist_intention.nodes import session
from wrist_intention.nodes.graph import RESPAWN_DELAY_S, Options, Process, describe, ends_graph

POLL_S = 0.1
GRACE_S = 1.5
START = (
    "import sys; sys.path = [*filter(None, sys.path)]; del sys.argv[0]; "
    "from wrist_intention.nodes.__main__ import main; main()"
)
"""`python -m` would import from the working directory, which may be a stranger's model folder."""
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def supervise(options: Options) -> int:
    """Run until the recording ends, a signal comes or a node cannot start. Return the exit status."""
    stops: list[int] = []
    for number in STOPS:
        signal.signal(number, lambda number, _: stops.append(number))
    with tempfile.TemporaryDirectory(prefix="wrist-intention-") as folder:
        children = [_Child(process, folder) for process in describe(options, Path(folder))]
        try:
            while not stops:
                for child in children:
                    if (status := child.tend()) is not None:
                        return status
                time.sleep(POLL_S)
            return 0
        finally:
            _stop([child.popen for child in children if child.popen])


class _Child:
    def __init__(self, process: Process, folder: str) -> None:
        self._name = process.name
        remappings = [("__node", process.name), ("__ns", process.namespace), *process.remappings]
        self._command = [sys.executable, "-c", START, process.executable, "--ros-args"]
        self._command += ["--params-file", str(process.params_file)]
        self._command += [word for old, new in remappings for word in ("-r", f"{old}:={new}")]
        self._env = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{severity}] {name}: {message}", **os.environ}
        self._env[session.VARIABLE] = folder
        self._start_at = -math.inf
        self.popen: subprocess.Popen[bytes] | None = None

    def tend(self) -> int | None:
        """Keep the node running. Return its exit status if that ends the graph."""
        if self.popen is None:
            if time.monotonic() >= self._start_at:
                # Until a node has its own handler, a terminal's Ctrl-C would give a traceback.
                deafen = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
                self.popen = subprocess.Popen(self._command, env=self._env, stdin=subprocess.DEVNULL, preexec_fn=deafen)
        elif (status := self.popen.poll()) is not None:
            if ends_graph(self._name, status):
                return status
            print(f"{self._name} ended with status {status}, and is started again.", file=sys.stderr)
            self.popen, self._start_at = None, time.monotonic() + RESPAWN_DELAY_S
        return None


def _stop(popens: list["subprocess.Popen[bytes]"]) -> None:
    for popen in popens:
        popen.terminate()
    deadline = time.monotonic() + GRACE_S
    for popen in popens:
        try:
            popen.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            popen.kill()
            popen.wait()
