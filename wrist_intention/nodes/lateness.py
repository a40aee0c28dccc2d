"""How late a message is, whatever the sender's computer thinks the time is."""

import math
import time

LATE_S = 0.3
SETTLED_S = 2.0
"""When every message has been equally late for this long, the clocks differ: a backlog shrinks or grows."""
DRIFT = 0.001


class Lateness:
    """Compares each message's time in transit with that of the quickest ones.

    It starts by trusting the sender's clock, as the first messages after a restart may be a backlog.
    """

    def __init__(self) -> None:
        self._quickest = 0.0
        self._measured = self._steady_since = time.monotonic()
        self._steady = math.inf

    def measure(self, sent: int) -> float:
        """Return the seconds by which a message is late now. `sent` is in nanoseconds of the sender's time."""
        transit, now = (time.time_ns() - sent) / 1e9, time.monotonic()
        self._quickest = min(transit, self._quickest + DRIFT * (now - self._measured))
        if abs(transit - self._steady) > LATE_S or now - self._measured > SETTLED_S:
            self._steady, self._steady_since = transit, now
        elif now - self._steady_since > SETTLED_S and min(transit, self._steady) - self._quickest > LATE_S:
            self._quickest = min(transit, self._steady)
        self._measured = now
        return transit - self._quickest
