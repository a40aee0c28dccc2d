"""A simulated wearer who performs routines. Nothing in it was measured: it is for demos and tests, not figures."""

import csv
import heapq
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from wrist_intention.errors import UserError
from wrist_intention.recordings.labels import COLUMNS, Episode
from wrist_intention.recordings.writing import Jpeg, write_bag
from wrist_intention.simulation.views import view
from wrist_intention.streaming.samples import GRAVITY, HANDS, SECOND_NS, Hand, Sample

START_NS = 1_750_000_000 * SECOND_NS
IMU_HZ, CAMERA_HZ = 50, 6
REACH_S = 0.7


class Act(NamedTuple):
    """One hand takes a thing and handles it, mostly along one axis."""

    hand: Hand
    thing: str
    hertz: float
    strength: tuple[float, float, float]
    """In m/s²."""


ROUTINES: dict[str, tuple[Act, ...]] = {
    "use the computer": (Act("right", "mouse", 1.2, (0.8, 1.6, 0.4)), Act("left", "keyboard", 5, (0.4, 0.4, 1.5))),
    "listen to music on the phone": (
        Act("left", "phone", 0.9, (1.4, 0.6, 0.9)),
        Act("right", "headphones", 0.7, (2.5, 1.0, 1.8)),
    ),
    "write": (Act("left", "notebook", 0.8, (0.7, 1.8, 1.6)), Act("right", "pen", 3.5, (1.0, 1.0, 0.3))),
    "brush teeth": (Act("left", "toothpaste", 1.5, (1.2, 0.8, 0.8)), Act("right", "toothbrush", 4.2, (5.0, 1.5, 1.5))),
}
"""The default model knows these by the same names."""


class Span(NamedTuple):
    start: float
    end: float
    act: Act


class Scene:
    """Rests and routines in turn. It can be sampled at any time, so it also serves as a live device."""

    def __init__(self, intentions: Sequence[str], seed: int = 0, rest_s: float = 4.0) -> None:
        if unknown := [name for name in intentions if name not in ROUTINES]:
            raise UserError(f"{unknown[0]!r} cannot be simulated: choose among {', '.join(ROUTINES)}.")
        self._random = np.random.default_rng(seed)
        self._spans: list[Span] = []
        self.episodes: list[Episode] = []
        now = rest_s / 2
        for line, intention in enumerate(intentions, 2):
            start = now
            for act in ROUTINES[intention]:
                self._spans.append(Span(now, now := round(now + self._random.uniform(2.4, 3.0), 2), act))
            self.episodes.append(Episode(start, now, intention, line))
            now = round(now + rest_s * self._random.uniform(1.0, 1.2), 2)
        self.duration = now
        self._pace = self._random.uniform(0.9, 1.1)

    def acceleration(self, hand: Hand, time: float) -> tuple[float, float, float]:
        """Gravity on a wrist that lies flat or has turned to a thing, the reach, the handling, tremor and noise."""
        reading = self._random.normal(0, 0.025, 3) + 0.02 * np.sin(2 * np.pi * 9 * time + np.arange(3))
        pitch, roll = 0.1, 0.15
        if span := self._span(hand, time):
            near, since = _nearness(span, time), time - span.start
            pitch, roll = pitch - 0.5 * near, roll + 0.9 * near
            reading += near * np.multiply(
                span.act.strength, np.sin(2 * np.pi * span.act.hertz * self._pace * since + np.arange(3))
            )
            reading[0] -= 3 * np.sin(2 * np.pi * min(since / REACH_S, 1))
        reading += GRAVITY * np.array([np.sin(pitch), -np.cos(pitch) * np.sin(roll), np.cos(pitch) * np.cos(roll)])
        x, y, z = reading.tolist()
        return x if hand == "right" else -x, y, z

    def jpeg(self, hand: Hand, time: float) -> bytes:
        span = self._span(hand, time)
        x, y = np.clip(self._random.normal(0, 4 if span else 0.4, 2), -15, 15)
        picture = view(span.act.thing, _nearness(span, time), (x, y)) if span else view(None, sway=(x, y))
        return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()

    def events(self, hands: Sequence[Hand] = HANDS, cameras: Sequence[Hand] = HANDS) -> Iterator[Sample | Jpeg]:
        samples = (Sample(h, at, self.acceleration(h, time)) for at, time in self._ticks(IMU_HZ) for h in hands)
        frames = (Jpeg(h, at, self.jpeg(h, time)) for at, time in self._ticks(CAMERA_HZ) for h in cameras)
        return heapq.merge(samples, frames, key=lambda event: event.stamp)

    def _ticks(self, hertz: int) -> Iterator[tuple[int, float]]:
        return ((START_NS + tick * SECOND_NS // hertz, tick / hertz) for tick in range(int(self.duration * hertz) + 1))

    def _span(self, hand: Hand, time: float) -> Span | None:
        return next((span for span in self._spans if span.act.hand == hand and span.start <= time < span.end), None)


def _nearness(span: Span, time: float) -> float:
    """Rises smoothly from 0 to 1 in the reach, and falls as the hand lets go."""
    share = min((time - span.start) / REACH_S, (span.end - time) / 0.3, 1.0)
    return share * share * (3 - 2 * share)


def simulate(
    path: Path, intentions: Sequence[str], seed: int = 0, hands: Sequence[Hand] = HANDS, cameras: Sequence[Hand] = HANDS
) -> list[Episode]:
    """Write a bag of these routines, about 10 s each, and return its episodes."""
    scene = Scene(intentions, seed)
    write_bag(Path(path), scene.events(hands, cameras))
    return scene.episodes


def write_labels(path: Path, recordings: dict[str, list[Episode]]) -> None:
    """Write the labels file of simulated bags that lie beside it, each with a wearer of its own."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(name, *episode[:3], name) for name, episodes in recordings.items() for episode in episodes]
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])
