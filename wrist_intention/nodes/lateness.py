"""How late a message is, whatever the sender's computer thinks the time is."""

import math
import time

LATE_S = 0.3
SETTLED_S = 2.0
"""When every message has been late for this long, a clock was set: a backlog passes sooner."""
DRIFT = 0.001


class Lateness:
    """Compares each message's time in transit with that of the quickest ones."""

    def __init__(self) -> None:
        self._quickest = math.inf
        self._measured = time.monotonic()
        self._late_since = math.inf

    def measure(self, sent: int) -> float:
        """Return the seconds by which a message is late now. `sent` is in nanoseconds of the sender's time."""
        transit, now = (time.time_ns() - sent) / 1e9, time.monotonic()
        self._quickest = min(transit, self._quickest + DRIFT * (now - self._measured))
        if transit - self._quickest < LATE_S:
            self._late_since = math.inf
        elif now - self._measured > SETTLED_S or self._late_since > now:
            self._late_since = now
        elif now - self._late_since > SETTLED_S:
            self._quickest, self._late_since = transit, math.inf
        self._measured = now
        return transit - self._quickest
