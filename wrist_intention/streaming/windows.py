"""Cut accelerometer samples of any rate into one window a step."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wrist_intention.streaming.samples import GRAVITY, HANDS, SECOND_NS, STEP_NS, Floats, Frame, Hand, Sample
from wrist_intention.streaming.spec import MotionSpec
from wrist_intention.streaming.steps import Step, Window

MAX_RATE_HZ = 4000
SATURATED = 15.9 * GRAVITY
"""No wrist does this; a 16 g sensor at the end of its range does."""
STIR = 0.5
"""The range of acceleration within a window, in m/s², above which a hand has moved."""

WAIT_NS = 250_000_000
"""How far one hand may run past a step before it closes without the other."""
SILENT_NS = 400_000_000
FROZEN_NS = SECOND_NS
GAP_NS = 2 * SECOND_NS
"""A longer silence starts a new epoch."""
LOOP_NS = SECOND_NS
"""A longer step back starts a new epoch; a shorter one is disorder."""
CONFIRM_NS = 200_000_000
"""How long stamps must keep to another time line before it is believed."""


def resample(times: NDArray[np.float64], values: NDArray[np.floating], edges: NDArray[np.float64]) -> Floats:
    """Average a signal between each pair of `edges`, which removes what the new rate would alias.

    `values` (n, axes) at `times` (n,) are joined by straight lines, and held beyond both ends.
    Returns (len(edges) - 1, axes).
    """
    grid = np.sort(np.concatenate([edges, times[(times > edges[0]) & (times < edges[-1])]]))
    line = np.stack([np.interp(grid, times, axis) for axis in values.T], axis=1)
    areas = (line[1:] + line[:-1]) * np.diff(grid)[:, None] / 2
    sums = np.add.reduceat(areas, np.searchsorted(grid, edges[:-1]))
    return (sums / np.diff(edges)[:, None]).astype(np.float32)


class _Track:
    """One hand's recent samples."""

    def __init__(self) -> None:
        self.stamps: list[int] = []
        self.values: list[tuple[float, float, float]] = []
        self._usual_norm: float | None = None

    def cut(self, end: int, edges: NDArray[np.float64]) -> Floats | str:
        """Return the window that ends at `end`, or why there is none. `edges` are seconds from `end`."""
        expired = max(bisect_right(self.stamps, end + min(int(edges[0] * SECOND_NS), -FROZEN_NS)) - 1, 0)
        del self.stamps[:expired], self.values[:expired]
        count = bisect_right(self.stamps, end)
        if count == 0 or self.stamps[count - 1] < end - SILENT_NS:
            return "no valid samples"
        times = (np.array(self.stamps[:count]) - end) / SECOND_NS
        values = np.array(self.values[:count])
        unchanged_from = bisect_right(self.stamps, end - FROZEN_NS) - 1
        if unchanged_from >= 0 and (values[unchanged_from:] == values[-1]).all():
            return "frozen: every sample is the same"
        window = resample(times, values, edges)
        norm = float(np.sqrt((window * window).sum(1)).mean())
        usual = self._usual_norm = norm if self._usual_norm is None else 0.9 * self._usual_norm + 0.1 * norm
        if min(norm, usual) < GRAVITY / 2:
            return f"reads {min(norm, usual):.1f} where gravity is 9.8 m/s²: it is in g, or gravity is removed"
        if usual > 3 * GRAVITY:
            return f"reads {usual:.0f} where gravity is 9.8 m/s²: its units are wrong"
        return window


class Windower:
    """Turns samples, roughly in the order of their stamps, into windows. No window uses a later sample."""

    def __init__(self, spec: MotionSpec, hands: Sequence[Hand] = HANDS, epoch: int = 0) -> None:
        self._spec = spec
        self._hands = tuple(hands)
        self._edges = np.arange(-spec.samples, 1) / spec.rate_hz
        self.epoch = epoch - 1
        self.reset()

    def reset(self) -> None:
        """Forget all samples and start a new epoch."""
        self.epoch += 1
        self._tracks = {hand: _Track() for hand in self._hands}
        self._strays: list[Sample] = []
        self._newest: int | None = None
        self._number = 0
        self._due = 0

    def add(self, sample: Sample) -> list[Window]:
        """Take one sample and return the windows that it completes."""
        hand, stamp, (x, y, z) = sample
        track = self._tracks.get(hand)
        if track is None:
            return []
        if self._newest is None:
            self._newest, self._due = stamp, stamp + STEP_NS
        elif not -LOOP_NS <= stamp - self._newest <= GAP_NS:
            return self._add_stray(sample)
        self._strays.clear()
        if self._number == 0:
            self._due = min(self._due, stamp + STEP_NS)
        self._newest = max(self._newest, stamp)
        valid = abs(x) < SATURATED and abs(y) < SATURATED and abs(z) < SATURATED  # false for NaN too
        if valid and (not track.stamps or (stamp - track.stamps[-1]) * MAX_RATE_HZ >= SECOND_NS / 2):
            track.stamps.append(stamp)
            track.values.append(sample.acceleration)
        windows = []
        while self._newest >= self._due and (self._newest >= self._due + WAIT_NS or not self._awaited()):
            windows.append(self._close())
        return windows

    def flush(self) -> list[Window]:
        """Close the steps that still wait for one hand, at the end of the data."""
        windows = []
        while self._newest is not None and self._newest >= self._due:
            windows.append(self._close())
        return windows

    def cut(self, events: Iterable[Sample | Frame], keep: Callable[[Frame], None] | None = None) -> Iterator[Window]:
        """Yield a whole recording's windows. `keep` has been given the frames up to each."""
        for event in events:
            if not isinstance(event, Frame):
                yield from self.add(event)
            elif keep:
                keep(event)
        yield from self.flush()

    def _awaited(self) -> bool:
        return any(t.stamps and self._due - STEP_NS < t.stamps[-1] < self._due for t in self._tracks.values())

    def _add_stray(self, sample: Sample) -> list[Window]:
        """Follow a loop, a seek or a long gap, but not a few wild stamps."""
        if self._strays and abs(sample.stamp - self._strays[0].stamp) > GAP_NS:
            self._strays.clear()
        self._strays.append(sample)
        brief = sample.stamp - self._strays[0].stamp < CONFIRM_NS and len(self._strays) < MAX_RATE_HZ
        if brief or len(self._strays) < 3:
            return []
        strays, windows = self._strays, self.flush()
        self._tracks = {hand: _Track() for hand in self._hands}
        windows.append(self._close())  # a step without data ends the epoch, and any commitment in it
        self.reset()
        return windows + [window for stray in strays for window in self.add(stray)]

    def _close(self) -> Window:
        samples = np.zeros((len(HANDS), self._spec.samples, 3), np.float32)
        present = np.zeros(len(HANDS), bool)
        faults = {}
        for hand, track in self._tracks.items():
            window = track.cut(self._due, self._edges)
            if isinstance(window, str):
                faults[hand] = window
                continue
            if self._spec.flat_zero:
                window[:, 2] -= GRAVITY
            if self._spec.mirror_left and hand == "left":
                window[:, 0] *= -1
            samples[HANDS.index(hand)], present[HANDS.index(hand)] = window, True
        step = Step(self.epoch, self._number, self._due)
        self._number += 1
        self._due += STEP_NS
        return Window(step, samples, present, stirred(samples), faults)


def stirred(samples: Floats) -> NDArray[np.bool_]:
    """Tell whether a hand moved in each window of (..., samples, 3)."""
    return np.asarray(np.ptp(samples, axis=-2).max(-1) > STIR)
