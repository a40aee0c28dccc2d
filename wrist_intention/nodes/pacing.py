"""When the player may send its next message.

The player puts marks between its messages. motion_features reads up to one mark at a time, so the order in which
topics arrive does not matter, and each mark comes back once its steps have their estimates.
"""

import time
from collections import deque
from collections.abc import Iterator

from wrist_intention.msg import Playback, RecurrentState
from wrist_intention.nodes import session, topics
from wrist_intention.nodes.base import Alarm, BaseNode
from wrist_intention.streaming.samples import HANDS, SECOND_NS, STEP_S, Frame, Sample

AHEAD_S = 1.1
"""How much may be played beyond the last mark that came back. More would push needed frames out of their buffer."""
PHASE_S = 0.05
"""Marks come this long after each step, so that its last samples are before them."""
PULSE_S = 0.3
RETRY_S = 0.1
LONGEST_GAP_S = 3.0
"""Longer silences in a recording are shortened to this."""
BATCH_S = 0.005
BUSY_S = 0.1


class Pacer:
    """Its generators yield seconds to wait, and `wake` goes off sooner when a mark comes back.

    Positions are seconds of the recording that have been played, loops included.
    """

    def __init__(self, node: BaseNode, rate: float, paced: bool, wake: Alarm) -> None:
        self.position = 0.0
        self._rate, self._wake = rate, wake
        self._mark = Playback(mark=session.unique_number())
        self._publisher = node.create_publisher(Playback, topics.PLAYBACK, topics.RELIABLE) if paced else None
        if paced:
            node.create_subscription(RecurrentState, topics.STATE, self._receive, topics.LATCHED)
        self._returned = 0
        self._under_way: deque[tuple[int, float]] = deque()
        self._blocked_since: float | None = None
        self._marked = self._yielded = 0.0
        self._rewind()

    def _rewind(self) -> None:
        self._mark = Playback(mark=self._mark.mark, last_sample=[Playback.NONE] * 2, last_frame=[Playback.NONE] * 2)
        self._settled = self._sampled = self._next = self.position
        self._stamp: int | None = None
        self._origin: float | None = None
        self._next_mark: float | None = None

    def reach(self, event: Sample | Frame) -> Iterator[float]:
        """Wait until the event is due and the graph is ready for it."""
        gap = 0.0 if self._stamp is None else (event.stamp - self._stamp) / SECOND_NS
        self._next = self.position + min(max(gap, 0), LONGEST_GAP_S)
        if self._next_mark is None and isinstance(event, Sample):
            self._next_mark = self._next + STEP_S + PHASE_S
        if gap < 0:
            self._send_mark()
        elif self._next_mark is not None and self._next > self._next_mark:
            self._send_mark()
            self._next_mark = self._next + (self._next_mark - self._next) % STEP_S
        while self._publisher and self.position - self._settled > AHEAD_S:
            yield from self._block()
        self._blocked_since = None
        now = time.monotonic()
        if self._origin is None or now - self._origin > self._next / self._rate + STEP_S:
            self._origin = now - self._next / self._rate  # time that was lost is not made up
        while (early := self._origin + self._next / self._rate - now) > BATCH_S or now - self._yielded > BUSY_S:
            if now - self._marked > PULSE_S:
                self._send_mark()
            yield min(early, PULSE_S)
            now = self._yielded = time.monotonic()
        self.position, self._stamp = self._next, event.stamp

    def sent(self, event: Sample | Frame) -> None:
        if isinstance(event, Sample):
            self._mark.last_sample[HANDS.index(event.hand)], self._sampled = event.stamp, self.position
        else:
            self._mark.last_frame[HANDS.index(event.hand)] = event.stamp

    def settle(self, finished: bool = False) -> Iterator[float]:
        """Wait until all that was sent has its estimates."""
        self._mark.finished = finished
        self._send_mark()
        awaited = self._mark.mark
        while self._publisher and self._returned < awaited:
            yield from self._block()
        self._blocked_since = None
        self._rewind()

    def held_up(self) -> float:
        """Seconds for which the graph has kept the player waiting."""
        return 0.0 if self._blocked_since is None else time.monotonic() - self._blocked_since

    def _block(self) -> Iterator[float]:
        """A mark is lost with a node that dies, so another follows."""
        self._blocked_since = self._blocked_since or time.monotonic()
        if time.monotonic() - self._marked >= RETRY_S:
            self._send_mark()
        yield RETRY_S

    def _send_mark(self) -> None:
        self._marked = time.monotonic()
        if self._publisher:
            self._mark.mark += 1
            self._mark.flowing = self._next - self._sampled < STEP_S
            self._publisher.publish(self._mark)
            self._mark.last_sample[:] = Playback.NONE
            if not self._under_way or self._under_way[-1][1] < self.position:
                self._under_way.append((self._mark.mark, self.position))

    def _receive(self, state: RecurrentState) -> None:
        self._returned = max(self._returned, state.step.mark)
        while self._under_way and self._under_way[0][0] <= self._returned:
            self._settled = self._under_way.popleft()[1]
        if self._blocked_since is not None:
            self._wake.set(0)
