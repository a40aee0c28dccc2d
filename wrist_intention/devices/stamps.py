"""Regular stamps for readings that arrive in bursts."""

from collections import deque

from wrist_intention.streaming.samples import SECOND_NS

WARM_UP_NS = SECOND_NS // 4
HISTORY_NS = 10 * SECOND_NS
MARK_NS = SECOND_NS // 20
FOLLOW_NS = 3 * SECOND_NS
"""The time over which the stamps catch up with arrivals that have become later."""
LOST_NS = SECOND_NS // 5
"""A burst that is later than this, although all its readings are counted, comes after lost ones."""


class Metronome:
    """Learns the sensor's period from the arrivals. Stamps rise, and follow the earliest arrivals."""

    def __init__(self) -> None:
        self.period = 0.0
        self._marks: deque[tuple[int, int]] = deque()
        self._count = 0
        self._last = 0

    def stamp(self, count: int, arrival: int) -> list[int]:
        """Return the stamps of `count` readings that arrived together, or none while the period is unknown."""
        if arrival < self._last - LOST_NS:  # the computer's clock was set back
            self.period = 0.0
            self._marks.clear()
        span = count * self.period
        lag = arrival - self._last - span
        if not self.period or lag > LOST_NS:
            # To be late again at once is a sign of a new rate, not of a loss.
            if self.period and self._marks[-1][0] - self._marks[0][0] >= WARM_UP_NS:
                self._marks.clear()
            self._learn(count, arrival)
            start, end = max(self._last, arrival - round(count * self.period)), arrival
        else:
            self._learn(count, arrival)
            start, end = self._last, min(arrival, self._last + round(span + lag * min(1, span / FOLLOW_NS)))
        self._last = end = max(end, start + count) if self.period else arrival
        return [start + (end - start) * (k + 1) // count for k in range(count)] if self.period else []

    def _learn(self, count: int, arrival: int) -> None:
        self._count += count
        if not self._marks or arrival - self._marks[-1][0] >= MARK_NS:
            self._marks.append((arrival, self._count))
        while len(self._marks) > 2 and arrival - self._marks[0][0] > HISTORY_NS:
            self._marks.popleft()
        since, counted = self._marks[0]
        if arrival - since >= WARM_UP_NS:
            self.period = (arrival - since) / (self._count - counted)
