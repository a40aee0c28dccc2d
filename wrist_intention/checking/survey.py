"""Tallies of what each sensor sends, in constant memory."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.parallel import cores, map_ahead
from wrist_intention.recordings.sources import Reading, Vector
from wrist_intention.streaming.backbone import is_blank
from wrist_intention.streaming.clocks import Clocks
from wrist_intention.streaming.samples import SECOND_NS, Picture
from wrist_intention.streaming.windows import SATURATED, SILENT_NS

BINS = 5000
"""Norms are counted by BINS × their logarithm, which gives their median to 0.01%."""
GLANCE = 32
"""Frames are decoded no larger than they must be to tell that they hold a picture."""


class Pace:
    """When one sensor's messages were taken, by its own stamps, or by their arrival where it has none."""

    def __init__(self, gap_ns: int) -> None:
        self.count = self.gaps = self.longest_gap = self.disordered = self.lag = 0
        self.first = self.last = 0
        self.clocks = Clocks()
        self._gap_ns, self._steps, self._stepped = gap_ns, 0, 0

    def add(self, stamp: int, arrival: int) -> int:
        stamp = self.clocks.correct("", stamp, arrival)
        step = stamp - self.last
        if self.count == 0:
            self.first, self.lag = stamp, arrival - stamp
        elif step > self._gap_ns:
            self.gaps, self.longest_gap = self.gaps + 1, max(self.longest_gap, step)
        elif step > -self._gap_ns:
            self._steps, self._stepped = self._steps + 1, self._stepped + step
        self.disordered += self.count > 0 and step <= 0
        self.count, self.last = self.count + 1, stamp
        return stamp

    @property
    def seconds(self) -> float:
        return max(self.last - self.first, self._stepped) / SECOND_NS

    @property
    def rate_hz(self) -> float:
        """While it sends: gaps are left out, unless they are the rule."""
        if self._steps > self.gaps and self._stepped > 0:
            return self._steps * SECOND_NS / self._stepped
        return (self.count - 1) / self.seconds if self.seconds else 0.0


class ImuTally:
    def __init__(self) -> None:
        self.pace = Pace(SILENT_NS)
        self.invalid = self.longest_freeze = 0
        self._norms: Counter[int] = Counter()
        self._held: tuple[Vector | None, int] = None, 0

    def add(self, stamp: int, arrival: int, acceleration: Vector) -> None:
        stamp = self.pace.add(stamp, arrival)
        norm = math.hypot(*acceleration)
        if math.isfinite(norm):
            self._norms[round(BINS * math.log(max(norm, 1e-9)))] += 1
        if not norm < SATURATED:
            self.invalid += not all(abs(axis) < SATURATED for axis in acceleration)
        if acceleration != self._held[0]:
            self._held = acceleration, stamp
        self.longest_freeze = max(self.longest_freeze, stamp - self._held[1])

    @property
    def median_norm(self) -> float | None:
        bins, half = sorted(self._norms), self._norms.total() / 2
        below = accumulate(self._norms[index] for index in bins)
        return next((math.exp(index / BINS) for index, count in zip(bins, below, strict=True) if count >= half), None)


class Glance(NamedTuple):
    source: str
    failure: str = ""
    blank: bool = False


class CameraTally:
    def __init__(self) -> None:
        self.pace = Pace(SECOND_NS)
        self.decoded = self.blank = 0
        self.failure = ""
        """Why the first frame that gave no picture gave none."""
        self.example: partial[Picture] | None = None


class Survey:
    def __init__(self, imus: Iterable[str] = (), cameras: Iterable[str] = ()) -> None:
        self.imus = {name: ImuTally() for name in imus}
        self.cameras = {name: CameraTally() for name in cameras}
        self.clocks = Clocks()
        """Compares the sensors with the first IMU."""

    def take(self, readings: Iterable[Reading]) -> None:
        """Count the readings, and decode every frame."""
        for glance in map_ahead(_glance, self._count(readings), cores()):
            camera = self.cameras[glance.source]
            camera.decoded += not glance.failure
            camera.blank += glance.blank
            camera.failure = camera.failure or glance.failure

    def _count(self, readings: Iterable[Reading]) -> Iterator[tuple[str, "partial[Picture]"]]:
        for name, stamp, arrival, value in readings:
            if isinstance(value, tuple):
                self.clocks.correct(name, stamp, arrival)
                self.imus[name].add(stamp, arrival, value)
                continue
            if self.clocks.lag is not None:
                self.clocks.correct(name, stamp, arrival)
            self.cameras[name].pace.add(stamp, arrival)
            self.cameras[name].example = value
            yield name, value


def _glance(frame: tuple[str, "partial[Picture]"]) -> Glance:
    name, decode = frame
    try:
        picture = decode(GLANCE)
    except UserError as error:
        return Glance(name, str(error))
    stride = max(min(picture.shape[:2]) // GLANCE, 1)
    return Glance(name, blank=is_blank(picture[::stride, ::stride]))
