"""Whether pictures may be taken, for the nodes that capture or store them."""

import math
import time
from collections.abc import Callable

from std_msgs.msg import Bool

from wrist_intention.nodes import topics
from wrist_intention.nodes.base import BaseNode

DISCOVERY_S = 3.5
"""A node that has just started cannot yet tell a graph that is paused from none."""


class Privacy:
    """Follows the pause. Until the graph has said that it is not paused, it may be."""

    def __init__(self, node: BaseNode, heard: Callable[[], object] = lambda: None) -> None:
        self._node, self._callback = node, heard
        self._started = time.monotonic()
        self._heard = False
        self.resumed = -math.inf
        """When the last pause ended, on the monotonic clock."""
        node.recall_pause()
        self._topic = node.create_subscription(Bool, topics.PAUSED, self._receive, topics.LATCHED).topic_name

    @property
    def allows(self) -> bool:
        if self._node.paused:
            return False
        settled = time.monotonic() - self._started > DISCOVERY_S
        return self._heard or (settled and not self._node.count_publishers(self._topic))

    def _receive(self, message: Bool) -> None:
        if self._node.paused and not message.data:
            self.resumed = time.monotonic()
        self._heard = True
        self._node.set_paused(message.data)
        self._callback()
