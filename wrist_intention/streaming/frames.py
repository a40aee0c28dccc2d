"""Recent frames, undecoded, and the choice among them."""

from collections import deque

from wrist_intention.streaming.samples import HANDS, Frame, Hand

MARGIN_NS = 60_000_000
"""A look uses frames at least this much older than its step, so that it does not race them."""
SLOT_NS = 125_000_000
"""One frame is kept for each slot, which bounds the memory whatever the camera's rate."""
KEPT = 20
OLDEST_NS = 750_000_000
PERIOD_NS = 170_000_000


class FrameBuffer:
    """Holds at least the last 2.5 s of each camera."""

    def __init__(self) -> None:
        self._frames: dict[Hand, deque[Frame]] = {hand: deque(maxlen=KEPT) for hand in HANDS}

    def add(self, frame: Frame) -> None:
        frames = self._frames[frame.hand]
        if not frames or frames[-1].stamp // SLOT_NS != frame.stamp // SLOT_NS:
            frames.append(frame)

    def clear(self) -> None:
        for frames in self._frames.values():
            frames.clear()

    def select(self, hand: Hand, stamp: int, count: int = 1) -> list[Frame]:
        """Return the newest `count` frames that a look at the step `stamp` may use, oldest first."""
        oldest = stamp - OLDEST_NS - (count - 1) * PERIOD_NS
        fresh = {frame.stamp: frame for frame in self._frames[hand] if oldest <= frame.stamp <= stamp - MARGIN_NS}
        return [fresh[key] for key in sorted(fresh)[-count:]]
