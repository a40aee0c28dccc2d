"""Both cameras and the estimate in one picture, drawn only while somebody subscribes to it."""

import contextlib
from array import array

import cv2
import numpy as np
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage

from wrist_intention.errors import UserError
from wrist_intention.msg import IntentionEstimate
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import BaseNode
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Frame, Hand, Picture

WIDTH, HEIGHT, LINE = 320, 240, 24
BARS = 3
WHITE, GREY = (255, 255, 255), (90, 90, 90)
STATES = {
    IntentionEstimate.NO_DATA: ("NO DATA", (80, 80, 230)),
    IntentionEstimate.IDLE: ("IDLE", (170, 170, 170)),
    IntentionEstimate.ANTICIPATING: ("ANTICIPATING", (60, 190, 240)),
    IntentionEstimate.COMMITTED: ("COMMITTED", (110, 210, 90)),
}


class DebugImage:
    def __init__(self, node: BaseNode, frames: FrameBuffer) -> None:
        self._node, self._frames = node, frames
        self._publisher = node.create_publisher(CompressedImage, topics.DEBUG_IMAGE, 1)
        self._subscription: Subscription | None = None

    def follow_subscribers(self) -> None:
        """Listen to the estimates only while the picture is wanted."""
        wanted = self._publisher.get_subscription_count() > 0
        if wanted and not self._subscription:
            self._subscription = self._node.create_subscription(
                IntentionEstimate, topics.INTENTION, self._publish, topics.NEWEST
            )
        elif self._subscription and not wanted:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _publish(self, estimate: IntentionEstimate) -> None:
        if not (self._node.paused or estimate.paused):
            stamp = estimate.header.stamp.sec * SECOND_NS + estimate.header.stamp.nanosec
            frames = {hand: frame for hand in HANDS for frame in self._frames.select(hand, stamp)}
            jpeg = cv2.imencode(".jpg", draw(frames, estimate))[1]
            message = CompressedImage(header=estimate.header, format="jpeg", data=array("B", jpeg.tobytes()))
            self._publisher.publish(message)


def draw(frames: dict[Hand, Frame], estimate: IntentionEstimate) -> Picture:
    """The left camera, the right one, and below them the state and the likeliest intentions. A look is outlined."""
    canvas = np.zeros((HEIGHT + (BARS + 2) * LINE + 8, 2 * WIDTH, 3), np.uint8)
    state, colour = STATES[estimate.state]
    for hand, seen, verb, x in zip(HANDS, estimate.objects, estimate.verbs, (WIDTH, 0), strict=True):
        with contextlib.suppress(KeyError, UserError):
            canvas[:HEIGHT, x : x + WIDTH] = cv2.resize(frames[hand].decode(HEIGHT), (WIDTH, HEIGHT))
        if hand in estimate.looked:
            cv2.rectangle(canvas, (x + 2, 2), (x + WIDTH - 3, HEIGHT - 3), colour, 4)
        _write(canvas, f"{hand}: {', '.join(filter(None, (seen, verb)))}", x, 0)
    guess = f"  {estimate.intention}  {estimate.confidence:.0%}" if estimate.state > IntentionEstimate.IDLE else ""
    _write(canvas, state + guess, 0, 1, colour)
    likeliest = sorted(zip(estimate.probabilities, estimate.labels, strict=True), reverse=True)[:BARS]
    for line, (probability, label) in enumerate(likeliest if estimate.intention else (), 2):
        top = HEIGHT + line * LINE
        cv2.rectangle(canvas, (0, top + 3), (int(2 * WIDTH * probability), top + LINE), GREY, cv2.FILLED)
        _write(canvas, f"{probability:.0%}  {label}", 0, line)
    return canvas


def _write(canvas: Picture, text: str, x: int, line: int, colour: tuple[int, int, int] = WHITE) -> None:
    origin = x + 8, HEIGHT + (line + 1) * LINE - 6
    cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
