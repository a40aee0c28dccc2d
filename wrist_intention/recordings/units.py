"""Units as people write them, and what an accelerometer's readings say about theirs."""

import math
import re
import statistics
from collections.abc import Iterable
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.recordings.sources import Vector
from wrist_intention.streaming.samples import GRAVITY, SECOND_NS

ACCELERATIONS = {
    **dict.fromkeys(("m/s2", "m/s/s", "ms-2", "ms2", "mps2", "mss", "m/sec2"), 1.0),
    **dict.fromkeys(("g", "gs", "g's", "gn", "g-force"), GRAVITY),
    **dict.fromkeys(("mg", "millig", "milli-g"), GRAVITY / 1000),
    "cm/s2": 0.01,
    "mm/s2": 0.001,
    "ft/s2": 0.3048,
}
"""In m/s²."""
TIMES = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND_NS),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 10**6),
    **dict.fromkeys(("us", "usec", "micros", "microsecond", "microseconds"), 10**3),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanosecond", "nanoseconds"), 1),
    **dict.fromkeys(("min", "minutes"), 60 * SECOND_NS),
}
"""In nanoseconds."""
RATE = re.compile(r"(\d+(?:\.\d+)?) ?hz", re.IGNORECASE)
_FREE = re.compile(r"(free|user) ?acc", re.IGNORECASE)


class Units(NamedTuple):
    """The `--units` option."""

    acceleration: float | None = None
    time: int | None = None
    rate_hz: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Units":
        units = cls()
        for word in filter(None, map(plain, text.split(","))):
            if word in ACCELERATIONS:
                units = units._replace(acceleration=ACCELERATIONS[word])
            elif word in TIMES:
                units = units._replace(time=TIMES[word])
            elif (rate := RATE.fullmatch(word)) and float(rate[1]) > 0:
                units = units._replace(rate_hz=float(rate[1]))
            else:
                raise UserError(f"--units does not know {word!r}: use m/s2, g or mg; s, ms, us or ns; or a rate, 50Hz.")
        return units


def plain(unit: str) -> str:
    """Reduce the spellings of a unit to those of the tables. U+FFFD is a ² or µ that was not saved as UTF-8."""
    unit = re.sub(r"[\s^*·()]", "", unit.lower()).translate(str.maketrans("²⁻µμ", "2-uu"))
    return unit.replace("s\ufffd", "s2").replace("\ufffds", "us")


def median_norm(vectors: Iterable[Vector]) -> float | None:
    norms = [norm for vector in vectors if math.isfinite(norm := math.hypot(*vector))]
    return statistics.median(norms) if norms else None


def gravity_fault(norm: float | None, name: str = "") -> str | None:
    """Say what is wrong with an accelerometer of this median norm and name, and the cure."""
    if norm is None:
        return "has no finite acceleration: check the sensor and its driver"
    free = bool(_FREE.search(name))
    if GRAVITY / 2 <= norm <= 3 * GRAVITY and not free:
        return None
    reads = f"reads {norm:.2f} where gravity is 9.81 m/s²"
    if 0.85 < norm < 1.25 and not free:
        return f"{reads}, so it is in g, or gravity is removed: if it is in g, give --units g or have it sent in m/s²"
    if norm < GRAVITY or free:
        return f"{reads}, so gravity is removed: record the raw (total) acceleration, not the linear or free one"
    if 850 < norm < 1250:
        return f"{reads}, so it seems to be in mg: give --units mg, or have it sent in m/s²"
    return f"{reads}, so its units are wrong: have it sent in m/s², or name them with --units"
