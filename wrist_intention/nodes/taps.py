"""Serialised messages from topics of any type, with what a bag needs to describe them."""

import importlib
import time
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from wrist_intention.errors import UserError
from wrist_intention.nodes import topics
from wrist_intention.nodes.feeds import Feed
from wrist_intention.recordings.recorder import Topic

LARGE_DEPTH = 30
"""A second of video, which is 190 MB of raw 1080p."""


class Tap:
    """One topic that has a publisher. A latched one gives what was published earlier too."""

    def __init__(self, node: Node, name: str, kind: str, stored_name: str) -> None:
        try:
            package, folder, class_name = kind.split("/")
            message = getattr(importlib.import_module(f"{package}.{folder}"), class_name)
            definitions, store = _definitions(kind), get_typestore(Stores.EMPTY)
            store.register(definitions)
        except (ImportError, AttributeError, ValueError, LookupError, OSError, TypesysError) as error:
            raise UserError(f"its type {kind} is not installed: source the workspace that has it") from error
        self.topic = Topic(stored_name, kind, store.generate_msgdef(kind, ros_version=2)[0], store.hash_rihs01(kind))
        self.may_hold_pictures = any(_is_bytes(field) for _, fields in definitions.values() for _, field in fields)
        self.count = 0
        self._latched: list[tuple[int, bytes]] = []
        self._feed = None
        depth = LARGE_DEPTH if self.may_hold_pictures else topics.IMU_DEPTH
        publishers = [info.qos_profile for info in node.get_publishers_info_by_topic(name)]
        if publishers and all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in publishers):
            reliability = max(qos.reliability for qos in publishers)  # best effort, if any is
            qos = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL, reliability=reliability)
            node.create_subscription(message, name, self._receive, qos, raw=True)
        else:
            self._feed = Feed(node, message, name, depth)

    def take(self) -> list[tuple[int, bytes]]:
        """Return what has come, each with its arrival."""
        if self._feed:
            messages = [(arrival, data) for data, _, arrival in self._feed.take()]
        else:
            messages, self._latched = self._latched, []
        self.count += len(messages)
        return messages

    @property
    def lost(self) -> int:
        return self._feed.lost if self._feed else 0

    def _receive(self, data: bytes) -> None:
        self._latched.append((time.time_ns(), data))


def _definitions(kind: str) -> dict[str, Any]:
    """Read the installed definitions of a type and of all the types in it."""
    package, folder, name = kind.split("/")
    path = Path(get_package_share_directory(package), folder, f"{name}.msg")
    found = get_types_from_msg(path.read_text("utf-8"), kind)
    for _, field in found[kind][1]:
        inner: Any = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
        if inner[0] == Nodetype.NAME:
            found |= _definitions(inner[1])
    return found


def _is_bytes(field: Any) -> bool:
    """Images, video packets and point clouds all carry their data so."""
    return bool(field[0] == Nodetype.SEQUENCE and field[1][0][1][0] in ("uint8", "byte", "char"))
