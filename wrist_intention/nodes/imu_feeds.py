"""Both hands' IMU topics as one ordered stream of samples."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from operator import attrgetter

from rclpy.node import Node
from sensor_msgs.msg import Imu

from wrist_intention.errors import UserError
from wrist_intention.msg import Playback
from wrist_intention.nodes import topics
from wrist_intention.nodes.feeds import Feed
from wrist_intention.nodes.lateness import Lateness
from wrist_intention.streaming.clocks import Clocks
from wrist_intention.streaming.messages import read_imu
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Hand, Sample

MARK_WAIT_S = 1.5
"""How long a mark waits for the samples that were sent before it."""


class ImuFeeds:
    def __init__(self, node: Node, hands: Sequence[Hand], reliability: str) -> None:
        self.feeds = {hand: Feed(node, Imu, topics.imu(hand), topics.IMU_DEPTH, reliability) for hand in hands}
        self.clocks = Clocks()
        self.marks: deque[Playback] = deque(maxlen=topics.RELIABLE.depth)
        self._lateness = {hand: Lateness() for hand in hands}
        self._played: dict[Hand, deque[Sample]] = {hand: deque(maxlen=2 * topics.IMU_DEPTH) for hand in hands}
        self._give_up = math.inf

    def take_live(self) -> list[tuple[Sample, int]]:
        """Return the samples in the order of their arrival, on one clock, each with its age in nanoseconds."""
        arrivals = []
        for hand, feed in self.feeds.items():
            if messages := feed.take():
                newest = messages[-1][1]
                age = int(self._lateness[hand].measure(newest) * SECOND_NS)
                arrivals += [(received, hand, data, age + max(newest - sent, 0)) for data, sent, received in messages]
        samples = []
        for received, hand, data, age in sorted(arrivals):
            with contextlib.suppress(UserError):
                stamp, acceleration = read_imu(data)
                samples.append((Sample(hand, self.clocks.correct(hand, stamp, received), acceleration), age))
        return samples

    def take_marked(self) -> Iterator[tuple[Playback, list[Sample]]]:
        """Yield each of the `marks` whose samples have all come, with those, in the order of their stamps."""
        for hand, feed in self.feeds.items():
            self._played[hand].extend(Sample(hand, *read_imu(data)) for data, _, _ in feed.take())
        while self.marks:
            counts = {hand: self._count_to(hand, self.marks[0]) for hand in self.feeds}
            self._give_up = min(self._give_up, time.monotonic() + MARK_WAIT_S)
            if None in counts.values() and time.monotonic() < self._give_up:
                return
            self._give_up = math.inf
            samples = []
            for hand, count in counts.items():
                played = self._played[hand]
                samples += [played.popleft() for _ in range(len(played) if count is None else count)]
            yield self.marks.popleft(), sorted(samples, key=attrgetter("stamp"))

    def _count_to(self, hand: Hand, mark: Playback) -> int | None:
        last = int(mark.last_sample[HANDS.index(hand)])
        if last == Playback.NONE:
            return 0
        return next((count for count, sample in enumerate(self._played[hand], 1) if sample.stamp == last), None)
