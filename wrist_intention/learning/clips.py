"""Training material: pieces of recorded or simulated streams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wrist_intention.learning.motion_network import HOP
from wrist_intention.streaming.samples import Flags, Floats

Integers = NDArray[np.int64]
NOTHING = -1
"""In `held`, an empty hand; as an intention, none. As an index, it is the last score of a look."""


class Clip(NamedTuple):
    """Arrays with a row a step."""

    motion: Floats
    """(T, 2, HOP, 3)."""
    present: Flags
    """(T, 2)."""
    scores: Floats
    """(T, 2, K + 2): what a look would give; zero where it would fail."""
    held: Integers
    """(T, 2): the object in each hand, as an index of the scores, or `NOTHING`."""

    @property
    def steps(self) -> int:
        return len(self.present)

    def take(self, steps: slice | Integers) -> "Clip":
        return Clip(self.motion[steps], self.present[steps], self.scores[steps], self.held[steps])

    def swapped(self) -> "Clip":
        """The same, done by the other hands."""
        return Clip(self.motion[:, ::-1], self.present[:, ::-1], self.scores[:, ::-1], self.held[:, ::-1])

    def onsets(self) -> list[int]:
        """The steps at which a hand takes up an object."""
        before = np.vstack([np.full((1, 2), NOTHING), self.held[:-1]])
        return list(np.flatnonzero(((self.held != before) & (self.held != NOTHING)).any(1)))


FADE = np.clip(1 - np.arange(HOP) / 10, 0, 1).astype(np.float32)[:, None]


def join(clips: Sequence[Clip]) -> Clip:
    """Put clips end to end. Where the pose jumps, the wrist turns in a third of a second instead."""
    clips = [clip for clip in clips if clip.steps] or clips[:1]
    joined = Clip(*(np.concatenate(parts) for parts in zip(*clips, strict=True)))
    seams = np.cumsum([clip.steps for clip in clips[:-1]], dtype=int)
    jump = joined.motion[seams - 1, :, -1:] - joined.motion[seams, :, :1]
    joined.motion[seams] += jump * FADE * joined.present[seams - 1, :, None, None]
    return joined


class Example(NamedTuple):
    """An episode with the rest on either side of it, which may be empty."""

    before: Clip
    body: Clip
    after: Clip
    intention: int


@dataclass(frozen=True)
class Material:
    examples: Sequence[Example]
    rests: Sequence[Clip]
    real: bool
    """Whether the motion is recorded, so that its details can be trusted."""
    shuffle: float = 0.0
    """The chance that an episode's first actions may come in an order that no example shows."""


def object_use(examples: Sequence[Example], intentions: int, scores: int) -> Floats:
    """(intentions, scores): the share of an intention's episodes in which each object is handled."""
    counts, totals = np.zeros((intentions, scores), np.float32), np.zeros((intentions, 1), np.float32)
    for example in examples:
        counts[example.intention, np.unique(example.body.held)] += 1
        totals[example.intention] += 1
    return counts / np.maximum(totals, 1)
