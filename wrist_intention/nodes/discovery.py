"""Keeps a new node from missing those that were there before it.

Fast DDS announces a participant before it starts to listen (`RTPSParticipantImpl::enable`). The others answer once,
and an answer that is quick is thrown away. The node is then deaf and mute to them until their next announcement.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

ANNOUNCEMENT_S = 3.2
"""Fast DDS's period of 3 s, and a margin."""


@contextlib.contextmanager
def undisturbed() -> Iterator[float]:
    """Let the calling thread go before any that it starts, so that answers wait in their sockets until it listens.

    Yields the seconds for which others may stay unknown all the same: none, given the right to real-time scheduling.
    """
    if "fastrtps" not in get_rmw_implementation_identifier() or sys.platform != "linux":
        yield 0.0
        return
    others, cores = _threads(), os.sched_getaffinity(0)
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    blind_s = ANNOUNCEMENT_S
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, {sorted(cores)[os.getpid() % len(cores)]})
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        blind_s = 0.0
    try:
        yield blind_s
    finally:
        for thread in (*(_threads() - others), 0):
            with contextlib.suppress(OSError):
                os.sched_setscheduler(thread, policy, priority)
            with contextlib.suppress(OSError):
                os.sched_setaffinity(thread, cores)


def _threads() -> set[int]:
    return {int(task.name) for task in Path("/proc/self/task").iterdir()}
