"""Lets a new node hear at once those that were there before it, which Fast DDS can delay by seconds in two ways."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from wrist_intention.nodes import session

ANNOUNCEMENT_S = 3.2
"""Fast DDS's period of 3 s, and a margin."""
PORTS_AVOIDED = 6
"""Those of a node's last three lives."""


@contextlib.contextmanager
def undisturbed(name: Callable[[], str]) -> Iterator[float]:
    """Make the process's first node within this. It yields the seconds for which others may still stay unknown."""
    if "fastrtps" not in get_rmw_implementation_identifier() or sys.platform != "linux":
        yield 0.0
        return
    with _other_ports(name), _going_first() as blind_s:
        yield blind_s


@contextlib.contextmanager
def _other_ports(name: Callable[[], str]) -> Iterator[None]:
    """Keep off the shared-memory ports of nodes that were just killed, by holding their locks for the moment.

    Publishers go on writing to the dead node's memory under that number until they notice, some 3 s later. The first
    to notice deletes the lock file, so one that is missing is made again. Fast DDS logs an error for such a port, and
    takes the next. So none is avoided once a node has failed to start, whose line should be the only one.
    """
    with contextlib.ExitStack() as locks:
        for path in [] if session.is_doomed() else " ".join(session.recall_all("*.ports")).split():
            with contextlib.suppress(OSError):
                fcntl.flock(locks.enter_context(Path(path).open("ab")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    key = f"{name()}.ports"
    session.remember(key, " ".join([*session.recall(key).split(), *port_locks(os.getpid())][-PORTS_AVOIDED:]))


def port_locks(pid: int) -> set[str]:
    """The lock files of the shared-memory ports on which a process listens."""
    files = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):  # another thread has closed it
            files.add(str(descriptor.readlink()))
    return {path for path in files if fnmatch(path, "/dev/shm/fast*_port*_el")}


@contextlib.contextmanager
def _going_first() -> Iterator[float]:
    """Let the calling thread go before any that it starts. That is sure only with real-time scheduling.

    Fast DDS announces a participant before it starts to listen (`RTPSParticipantImpl::enable`). The others answer
    once, and an answer that its threads read too soon is thrown away. The next comes with their next announcement.
    """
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
