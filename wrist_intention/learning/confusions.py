"""Looks without pictures: what the object head would say of an object, errors included.

A simulated picture matches its object's word by some margin, and other words in proportion to their
likeness to it, plus noise that is itself made of words. So a mug is taken for a jug, not for a sock.
"""

import numpy as np
import torch
from numpy.random import Generator

from wrist_intention.learning.clips import NOTHING, Clip
from wrist_intention.learning.object_head import ObjectHead, directions
from wrist_intention.streaming.samples import Flags, Floats

SPECIMENS, VIEWS = 96, 8
MARGIN, MARGIN_SPREAD = 10.5, 2.3
SPECIMEN_NOISE, VIEW_NOISE = 1.2, 1.1
"""In logits."""
ODD = 0.1
"""The chance that a specimen looks like something else."""
IN_VIEW = 0.04
"""The chance that an empty hand's camera faces one of the model's objects."""


class Confusions:
    def __init__(self, head: ObjectHead, seed: int) -> None:
        self.other = len(head.names)
        self._head, self._rng = head, np.random.default_rng(seed)
        words = directions(head.rows.float().numpy())
        self._likeness = words @ words.T
        self._scenes = np.flatnonzero(head.groups == self.other + 1)
        self._others = np.flatnonzero(head.groups == self.other)
        held = [np.full(SPECIMENS, row) for row in range(self.other)] + [self._rng.choice(self._others, 4 * SPECIMENS)]
        self._bank = [*map(self._held, held), self._empty(8 * SPECIMENS)]
        """For each score, (specimens, VIEWS, K + 2)."""

    def observe(self, clip: Clip, rng: Generator, where: Flags | None = None) -> Clip:
        """Replace the clip's looks, or those at `where` (T, 2), by simulated looks at what it holds."""
        scores = np.zeros((clip.steps, 2, self.other + 2), np.float32) if where is None else clip.scores.copy()
        if not self.other:  # with no object to look for, there are no looks
            return clip._replace(scores=scores)
        where = np.ones((clip.steps, 2), bool) if where is None else where & clip.scores.any(-1)
        for held in np.unique(clip.held[where]):
            for places in (where & (clip.held == held) & side for side in _sides(held)):
                facing = held == NOTHING and rng.random() < IN_VIEW
                specimens = self._bank[rng.integers(self.other) if facing else held]
                scores[places] = specimens[rng.integers(len(specimens)), rng.integers(VIEWS, size=places.sum())]
        return clip._replace(scores=scores)

    def _held(self, rows: np.ndarray) -> Floats:
        rng, shape = self._rng, (len(rows), VIEWS, 1)
        margin = rng.normal(MARGIN, MARGIN_SPREAD, (len(rows), 1, 1))
        sharpness = np.where(rng.random(shape) < 0.12, rng.uniform(0, 0.7, shape), rng.uniform(0.8, 1.1, shape))
        # Some specimens look as much like something else, most often like something similar.
        odds = 5 * self._likeness[rows] + 1.5 * (self._head.groups.numpy() < self.other)
        odds[np.arange(len(rows)), rows] = -np.inf
        others = (odds + rng.gumbel(size=odds.shape)).argmax(1)
        odd = np.where(rng.random((len(rows), 1)) < ODD, rng.uniform(0.3, 0.9, (len(rows), 1)), 0)
        looks = (1 - odd**2) * self._likeness[rows] + odd * self._likeness[others]
        logits = margin * sharpness * looks[:, None]
        return self._scores(logits + self._room(len(rows)) * (1.05 - sharpness * 0.65))

    def _empty(self, count: int) -> Floats:
        rng = self._rng
        clutter = self._likeness[rng.integers(len(self._likeness), size=(count, VIEWS))]
        return self._scores(self._room(count) + clutter * rng.uniform(0, 6, (count, VIEWS, 1)))

    def _room(self, count: int) -> np.ndarray:
        return np.asarray(
            self._likeness[self._rng.choice(self._scenes, count)][:, None] * self._rng.uniform(4, 10, (count, 1, 1))
        )

    def _scores(self, logits: np.ndarray) -> Floats:
        count, views, rows = logits.shape
        noise = self._rng.standard_normal((count * (views + 1), rows), np.float32) @ self._likeness
        noise = (noise / noise.std()).reshape(count, views + 1, rows)
        logits = logits + SPECIMEN_NOISE * noise[:, :1] + VIEW_NOISE * noise[:, 1:]
        return np.asarray(self._head.pooled(torch.from_numpy(logits).float()), np.float32)


def _sides(held: int) -> list[np.ndarray]:
    """An object is one specimen in either hand, but two empty hands face different ways."""
    return [np.array([True, False]), np.array([False, True])] if held == NOTHING else [np.array([True, True])]
