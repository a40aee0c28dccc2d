"""The main loop: one thread, alarms on the steady clock, and a quiet end on Ctrl-C or SIGTERM."""

import ctypes
import platform
import signal
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from wrist_intention.errors import UserError
from wrist_intention.nodes import session
from wrist_intention.nodes.base import BaseNode

LONGEST_WAIT_S = 0.6
"""Python sees a signal only between waits. It is over a step, so that no wait runs out between two steps."""
BRIEF_S = 0.01
"""A shorter wait is slept through, which costs far less than the executor's wait set."""
SIGNALS = (signal.SIGINT, signal.SIGTERM)

AnyNode = TypeVar("AnyNode", bound=BaseNode)


def run_node(make: Callable[[], AnyNode], arguments: list[str] | None = None) -> AnyNode:
    """Make a node and run it until it finishes or a signal comes. Return it, closed.

    `arguments` are ROS's (`--ros-args ...`), by default the program's own. Whatever keeps the node from starting
    is raised as `UserError`.
    """
    received: list[int] = []
    node = None

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        if node is None and len(received) == 1:
            sys.exit(0)

    before = [signal.signal(number, stop) for number in SIGNALS]
    try:
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
            node = make()
        except Exception as error:
            if received:  # an interrupted library may turn the exit into an error of its own
                sys.exit(0)
            session.doom()
            raise UserError(" ".join(str(error).split()) or repr(error)) from error
        node.log_parameters()
        _return_memory()
        try:
            _spin(node, received)
        finally:
            node.close()
            node.destroy_node()
    finally:
        rclpy.try_shutdown()
        if not received:  # a second Ctrl-C must not break into the exit
            for number, handler in zip(SIGNALS, before, strict=True):
                signal.signal(number, handler)
    if signal.SIGTERM in received and node.interrupted_status:
        sys.exit(node.interrupted_status)
    return node


def _return_memory() -> None:
    """Loading a network leaves as much freed memory as it has weights, which glibc would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _spin(node: BaseNode, received: list[int]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    spun = 0.0
    while not (received or node.finished):
        wait = min(alarm.due for alarm in node.alarms) - time.monotonic()
        if 0 < wait < BRIEF_S and time.monotonic() - spun < 5 * BRIEF_S:
            time.sleep(wait)
        else:
            executor.spin_once(min(max(wait, 0.0), LONGEST_WAIT_S))
            spun = time.monotonic()
        for alarm in node.alarms:
            now = time.monotonic()
            if alarm.due - alarm.slack <= now:
                alarm.due = max(alarm.due + alarm.period, now + alarm.period / 2)
                alarm.callback()
    executor.shutdown()
