"""What every node has: described parameters, diagnostics, timers on the steady clock, and the pause."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from std_msgs.msg import Bool

from wrist_intention.errors import UserError
from wrist_intention.nodes import session, topics
from wrist_intention.nodes.discovery import undisturbed
from wrist_intention.streaming.samples import STEP_S

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
REPEATS_S = (10.0, 20.0, 60.0, 300.0)
"""After how long a problem that lasts is logged again."""
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}

Value = TypeVar("Value", bool, int, float, str, list[str])


@dataclass
class Alarm:
    """A callback at a time of the steady clock, which `use_sim_time` cannot stop."""

    callback: Callable[[], object]
    period: float = math.inf
    due: float = math.inf
    slack: float = 0.0
    """It rings up to this much early if the node is awake anyway, as waking costs more than most callbacks."""

    def set(self, seconds: float) -> None:
        self.due = time.monotonic() + seconds

    def cancel(self) -> None:
        self.due = math.inf


class BaseNode(Node):
    """Run by `running.run_node`. A constructor raises `UserError` for what no restart would mend."""

    interrupted_status = 0
    """The exit status after SIGTERM."""

    def __init__(self, name: str) -> None:
        with undisturbed(self.get_name) as blind_s:
            super().__init__(name)
        self.discovered_at = time.monotonic() + blind_s
        """When this node will have found all that were there before it."""
        self.alarms: list[Alarm] = []
        self.finished = False
        self.paused = False
        self._settings: dict[str, str] = {}
        self._statuses: dict[str, tuple[bytes, str, dict[str, object]]] = {}
        self._logged: dict[str, tuple[bytes, str, float, int]] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self.every(1.0, self._publish_diagnostics).slack = 1.1 * STEP_S

    def parameter(
        self,
        name: str,
        default: Value,
        description: str,
        *,
        choices: Collection[str] = (),
        limits: tuple[float, float] | None = None,
        show: Callable[[Any], str] = repr,
    ) -> Value:
        """Declare a read-only parameter, and return its value in the type of `default`. `show` puts it in the log."""
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        given = self.declare_parameter(name, default, descriptor).value
        value = _convert(given, type(default))
        if value is None:
            raise UserError(f"The parameter {name} is {given!r}: give {KINDS[type(default)]}.")
        if choices and not set(value if isinstance(value, list) else [value]) <= set(choices):
            raise UserError(f"The parameter {name} is {given!r}: choose from {', '.join(choices)}.")
        if limits and not limits[0] <= value <= limits[1]:
            raise UserError(f"The parameter {name} is {given!r}: give a number from {limits[0]:g} to {limits[1]:g}.")
        self._settings[name] = show(value)
        return value

    def given_parameters(self) -> list[str]:
        """The names of all that the node was given, declared or not."""
        return list(self._parameter_overrides)

    def log_parameters(self) -> None:
        line = ", ".join(f"{name}={value}" for name, value in self._settings.items())
        if unknown := [name for name in self.given_parameters() if not self.has_parameter(name)]:
            line += f"; ignored, as not of this node: {', '.join(unknown)}"
        if line:
            self.get_logger().info(f"Started with {line}")

    def alarm(self, callback: Callable[[], object]) -> Alarm:
        """Return an alarm that calls back once each time that it is set."""
        self.alarms.append(Alarm(callback))
        return self.alarms[-1]

    def every(self, seconds: float, callback: Callable[[], object]) -> Alarm:
        alarm = self.alarm(callback)
        alarm.period = seconds
        alarm.set(seconds)
        return alarm

    def finish(self) -> None:
        """Leave the main loop."""
        self.finished = True

    def close(self) -> None:
        """Override to release devices and files. It is called once, while the node can still publish."""

    def follow_pause(self, changed: Callable[[], object] = lambda: None) -> None:
        """Keep `paused` true to the latched topic. It starts as it was before a restart, without a call back."""

        def receive(message: Bool) -> None:
            if message.data != self.paused:
                self.set_paused(message.data)
                changed()

        self.recall_pause()
        self.create_subscription(Bool, topics.PAUSED, receive, topics.LATCHED)

    def recall_pause(self) -> None:
        self.paused = bool(session.recall(f"{self.get_name()}.paused"))

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        session.remember(f"{self.get_name()}.paused", "yes" if paused else "")

    def diagnose(self) -> None:
        """Override to `report` once a second, just before the diagnostics go out."""

    def report(self, part: str, level: bytes, message: str, **values: object) -> None:
        """Set a part's diagnostic until the next report. A problem is logged too, and again while it lasts."""
        self._statuses[part] = level, message, values
        before, said, when, repeats = self._logged.get(part, (OK, "", -math.inf, 0))
        same = message == said
        if level == before and (level == OK or time.monotonic() - when < REPEATS_S[repeats if same else 0]):
            return
        self._logged[part] = level, message, time.monotonic(), min(repeats + 1, len(REPEATS_S) - 1) if same else 0
        if level == OK:  # rclpy ties each line of code to one severity
            self.get_logger().info(f"{part}: {message}")
        elif level == WARN:
            self.get_logger().warning(f"{part}: {message}")
        else:
            self.get_logger().error(f"{part}: {message}")

    def _publish_diagnostics(self) -> None:
        self.finished |= session.is_over()
        self.diagnose()
        if self._statuses and self._diagnostics.get_subscription_count():
            array = DiagnosticArray(status=[self._status(part, *status) for part, status in self._statuses.items()])
            array.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(array)

    def _status(self, part: str, level: bytes, message: str, values: dict[str, object]) -> DiagnosticStatus:
        name = f"{self.get_namespace()}/{self.get_name()}: {part}".lstrip("/")
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return DiagnosticStatus(level=level, name=name, message=message, hardware_id=part, values=pairs)


def _convert(given: Any, kind: type) -> Any:
    """Read a value as YAML typed it, such as `1` for a double or a camera's index for text. None if it is no such."""
    if type(given) is kind:
        return given
    if kind is list:
        text = given if isinstance(given, str) else ",".join(map(str, given)) if hasattr(given, "__iter__") else None
        return None if text is None else [item.strip() for item in text.split(",") if item.strip()]
    if type(given) in (int, float) and (kind in (float, str) or (kind is int and float(given).is_integer())):
        return kind(given)
    return None
