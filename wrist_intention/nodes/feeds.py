"""Subscriptions to sensors, which are emptied in batches and never deserialised by rclpy.

Waking the executor for each message would cost more than the CNN does.
"""

import time
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

RELIABILITIES = ("auto", "reliable", "best_effort")
LOOKUP_S = 0.2
"""How often the publishers of a silent topic are looked up."""


class _Unwatched(ReentrantCallbackGroup):
    """Keeps a subscription out of the executor's wait set."""

    def can_execute(self, entity: object) -> bool:
        return False


class Feed:
    """One sensor topic.

    With `auto` reliability it is read reliably, without which large images are lost, unless it has a
    best-effort publisher, which only a best-effort subscriber hears.
    """

    def __init__(self, node: Node, kind: Any, topic: str, depth: int, reliability: str = "auto") -> None:
        self._node, self._kind, self._topic, self._depth = node, kind, topic, depth
        self._adapts = reliability == "auto"
        self._subscribe(reliable=reliability != "best_effort")
        self.name: str = self._subscription.topic_name
        self.count = 0
        self.lost = 0
        """Messages that were published between two that came. Those of several publishers are not counted."""
        self._number: int | None = None
        self._heard = self._looked_up = time.monotonic()
        self._counted = 0, self._heard

    def take(self) -> list[tuple[bytes, int, int]]:
        """Return what has come: CDR bytes, and when each was sent and received, in ns of each computer's time."""
        messages: list[tuple[bytes, int, int]] = []
        with self._subscription.handle:
            take = self._subscription.handle.take_message
            while len(messages) < self._depth and (taken := take(self._kind, True)):
                data, info = taken
                # Humble's Cyclone DDS leaves the time of receipt at zero.
                messages.append((data, info["source_timestamp"], info["received_timestamp"] or time.time_ns()))
                self._note_number(info.get("publication_sequence_number"))  # Humble's rclpy has none
        now = time.monotonic()
        if messages:
            self.count += len(messages)
            self._heard = now
        elif self._adapts and now - max(self._heard, self._looked_up) > LOOKUP_S:
            self._looked_up = now
            self._adapt()
        return messages

    def silence(self) -> float:
        """Seconds since the last message, or since the start."""
        return time.monotonic() - self._heard

    def rate(self) -> float:
        """Messages a second since the last call."""
        (count, then), self._counted = self._counted, (self.count, time.monotonic())
        return (self.count - count) / (self._counted[1] - then)

    def is_advertised(self) -> bool:
        return bool(self._node.count_publishers(self.name))

    def advice(self) -> str:
        """Say why the topic may be silent, and what to do."""
        if self.is_advertised():
            if self._reliable and self._has_best_effort_publisher():
                return f"{self.name} is published best effort: set the parameter reliability to best_effort"
            return f"{self.name} has a publisher, but nothing arrives: check the sensor, its driver and the network"
        kind = f"sensor_msgs/msg/{self._kind.__name__}"
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if kind in kinds and "/wrist/" not in name and self._node.count_publishers(name)
        ]
        cure = f"remap it to one of {', '.join(others[:5])}" if others else "start its driver"
        return f"nobody publishes {self.name}: {cure}"

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _note_number(self, number: int | None) -> None:
        if number and self._number and number > self._number + 1 and self._node.count_publishers(self.name) <= 1:
            self.lost += number - self._number - 1
        self._number = number

    def _has_best_effort_publisher(self) -> bool:
        publishers = self._node.get_publishers_info_by_topic(self.name)
        return any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in publishers)

    def _adapt(self) -> None:
        if self.is_advertised() and self._reliable == self._has_best_effort_publisher():
            self.close()
            self._subscribe(not self._reliable)

    def _subscribe(self, reliable: bool) -> None:
        self._reliable = reliable
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=self._depth, reliability=policy)
        self._subscription = self._node.create_subscription(
            self._kind, self._topic, lambda _: None, qos, callback_group=_Unwatched(), raw=True
        )
