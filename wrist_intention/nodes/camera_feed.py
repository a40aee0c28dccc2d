"""One hand's camera, whether it publishes raw images, compressed ones or both."""

import contextlib
from collections.abc import Iterator
from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from wrist_intention.errors import UserError
from wrist_intention.nodes import topics
from wrist_intention.nodes.feeds import Feed
from wrist_intention.streaming.messages import decode_cdr, read_stamp
from wrist_intention.streaming.samples import Frame, Hand

SILENT_S = 2.0


class CameraFeed:
    """Raw images cost far more to receive, so they are subscribed to only while no compressed ones come."""

    def __init__(self, node: Node, hand: Hand, reliability: str) -> None:
        self._hand = hand
        raw, compressed = topics.image(hand, False), topics.image(hand, True)
        if node.resolve_topic_name(compressed) == node.resolve_topic_name(compressed, only_expand=True):
            compressed = f"{node.resolve_topic_name(raw)}/compressed"  # follow a remapping, as image_transport does
        self._compressed = Feed(node, CompressedImage, compressed, topics.IMAGE_DEPTH, reliability)
        self._open_raw = partial(Feed, node, Image, raw, topics.IMAGE_DEPTH, reliability)
        self._raw: Feed | None = self._open_raw()

    @property
    def feed(self) -> Feed:
        """The one in use."""
        return self._raw if self._raw and self._raw.count else self._compressed

    def take(self) -> Iterator[tuple[Frame, int]]:
        """Yield the frames that have come, undecoded, each with its time of arrival."""
        messages = self._compressed.take()
        if messages and self._raw:
            self._raw.close()
            self._raw = None
        elif not self._raw and self._compressed.silence() > SILENT_S:
            self._raw = self._open_raw()
        for data, _, received in self._raw.take() if self._raw else messages:
            with contextlib.suppress(UserError):
                yield Frame(self._hand, read_stamp(data), partial(decode_cdr, data, self._raw is None)), received

    def advice(self) -> str:
        feeds = [feed for feed in (self._compressed, self._raw) if feed]
        return "; ".join(feed.advice() for feed in [feed for feed in feeds if feed.is_advertised()] or feeds)
