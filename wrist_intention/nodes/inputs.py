"""The topics that `record` and `calibrate` read, found as their publishers appear, and their health."""

import math
import time
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from rclpy.node import Node

from wrist_intention.errors import UserError
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import ERROR, OK, WARN
from wrist_intention.nodes.taps import Tap
from wrist_intention.recordings.hands import NONE
from wrist_intention.recordings.units import gravity_fault, median_norm
from wrist_intention.streaming.calibration import Vector
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMAGE, IMU, read_imu
from wrist_intention.streaming.samples import HANDS

SILENT_S = 1.0
RATE_OVER_S = 2.0


class Health(NamedTuple):
    name: str
    level: bytes
    text: str


class Input:
    """The first of `names` that is published. `stored` gives the types it may have, and its name in a bag for each."""

    def __init__(self, node: Node, label: str, names: list[str], stored: Mapping[str, str] | None = None) -> None:
        self.label = label
        self.is_sensor = stored is not None
        self.tap: Tap | None = None
        self._node, self._stored = node, stored
        self._names = [node.resolve_topic_name(name) for name in names]
        self._fault = ""
        self._heard = -math.inf
        self._counts: deque[tuple[float, int]] = deque()
        self._recent: deque[Vector] = deque(maxlen=100)

    def look(self, graph: Mapping[str, list[str]]) -> None:
        """Subscribe, if the topic is there by now. `graph` gives each topic's types."""
        for name in self._names:
            if self.tap or self._fault or name not in graph:
                continue
            kinds = [info.topic_type for info in self._node.get_publishers_info_by_topic(name)]
            if kind := next((kind for kind in kinds if self._stored is None or kind in self._stored), None):
                stored = self._node.resolve_topic_name(self._stored[kind]) if self._stored else name
                try:
                    self.tap = Tap(self._node, name, kind, stored)
                except UserError as error:
                    self._fault = str(error)

    def take(self) -> list[tuple[int, bytes]]:
        if not self.tap:
            return []
        messages, now = self.tap.take(), time.monotonic()
        if not self.is_live:
            self._counts.clear()
        self._counts.append((now, self.tap.count))
        while now - self._counts[0][0] > RATE_OVER_S:
            self._counts.popleft()
        if messages:
            self._heard = now
            if self.is_imu:
                self._recent.append(read_imu(messages[-1][1])[1])
        return messages

    @property
    def is_imu(self) -> bool:
        return IMU in (self._stored or ())

    @property
    def is_live(self) -> bool:
        return time.monotonic() - self._heard < SILENT_S

    def health(self) -> Health:
        if self._fault:
            return Health(self.label, ERROR, self._fault)
        if not self.tap:
            return Health(self.label, WARN, f"nobody publishes {self._names[0]}")
        if not self.is_sensor:
            return Health(self.label, OK, f"{self.tap.count} messages")
        if not self.is_live:
            return Health(self.label, ERROR if self.tap.count else WARN, "silent: check the sensor and its driver")
        if len(self._recent) >= 10 and (fault := gravity_fault(median_norm(list(self._recent)))):
            return Health(self.label, ERROR, fault)
        if len(self._recent) == self._recent.maxlen and len(set(self._recent)) == 1:
            return Health(self.label, ERROR, "frozen: switch the sensor off and on")
        (then, before), (now, count) = self._counts[0], self._counts[-1]
        return Health(self.label, OK, f"{(count - before) / (now - then):.0f} Hz" if now - then > 1 else "receiving")


def sensor_inputs(node: Node, given: Mapping[str, str]) -> list[Input]:
    """Return both hands' IMUs and cameras. `given` names other topics by sensor, as `--topic` does."""
    inputs = []
    for hand in HANDS:
        cameras = {COMPRESSED_IMAGE: topics.image(hand, True), IMAGE: topics.image(hand, False)}
        for sensor, stored in (("imu", {IMU: topics.imu(hand)}), ("camera", cameras)):
            if (name := given.get(f"{hand}_{sensor}")) != NONE:
                inputs.append(Input(node, f"{hand} {sensor}", [name] if name else list(stored.values()), stored))
    return inputs


def find_publishers(node: Node, inputs: list[Input]) -> None:
    if not all(each.tap for each in inputs):
        graph = dict(node.get_topic_names_and_types())
        for each in inputs:
            each.look(graph)
