"""Generators that run in another process, for work that holds the interpreter's lock.

multiprocessing would either fork a program that has threads, or import the user's script a second time.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import IO, Generic, TypeVar, cast

from wrist_intention.errors import UserError

S = TypeVar("S")
T = TypeVar("T")
START = "import sys; sys.path = sys.argv[1:]; from wrist_intention.worker import serve; serve()"
BATCH_S = 0.05
"""Items are sent this often. The pipe keeps a worker from running further ahead."""
_CUT_OFF = (EOFError, BrokenPipeError, pickle.UnpicklingError)
"""What a pipe raises once the process at its other end has gone."""


class Worker(Generic[S]):
    """A process that calls `prepare` once, and gives its result to each job. What it is given must pickle."""

    def __init__(self, prepare: Callable[[], S]) -> None:
        self._prepare = prepare
        # In a session of its own it does not hear Ctrl-C, so only its owner answers that.
        self._process = subprocess.Popen(
            [sys.executable, "-c", START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._jobs, self._batches = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    def run(self, job: Callable[[S], Iterator[T]]) -> Iterator[T]:
        """Yield what the job yields. Use it up before the next."""
        try:
            pickle.dump((self._prepare, job), self._jobs)
            self._jobs.flush()
            while isinstance(batch := pickle.load(self._batches), list):
                yield from batch
        except _CUT_OFF:
            raise UserError(
                f"A worker process ended with status {self._process.wait()}. "
                "If memory ran out, use fewer cores, as with `taskset -c 0,1`."
            ) from None
        if batch:
            raise batch

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._jobs, self._batches):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


def serve() -> None:
    """Answer each job with lists of its items, and then None or the error that ended it."""
    batches = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        for message in _answers():
            pickle.dump(message, batches)
            batches.flush()
    except _CUT_OFF:
        os._exit(0)


def _answers() -> Iterator[object]:
    prepared = None
    while True:
        prepare, job = pickle.load(sys.stdin.buffer)
        batch, sent, error = [], time.monotonic(), None
        try:
            prepared = prepare() if prepared is None else prepared
            for item in job(prepared):
                batch.append(item)
                if time.monotonic() - sent > BATCH_S:
                    yield batch
                    batch, sent = [], time.monotonic()
        except (UserError, OSError) as raised:
            error = raised
        yield batch
        yield error
