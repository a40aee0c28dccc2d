"""Training sequences: the paper's cut clips, or stretches of the uncut stream."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wrist_intention.errors import UserError
from wrist_intention.learning.paper.equations import exponential_weights
from wrist_intention.recordings.labels import Episode

STRETCH_STEPS = 48
DONE_STEPS = 3
"""For how long after its end an intention counts as just reached."""
BETWEEN_WEIGHT = 0.4
"""The weight of a step between episodes: about the mean of the exponential weights."""


class Steps(NamedTuple):
    """Steps along the first axis; in a batch, sequences along the first and their steps along the second."""

    motion: Tensor
    """(..., 2, 150, 3) samples, or (..., 2, 512) f_m once the motion CNN is fixed."""
    present: Tensor
    f_o: Tensor
    seen: Tensor
    """(..., 2): whether a look would give a feature."""
    y: Tensor
    weights: Tensor
    """Of the anticipation loss; zero past a sequence's end."""


class Plan(NamedTuple):
    """What to learn at each step of one recording, and the sequences to learn it from."""

    y: Tensor
    weights: Tensor
    sequences: list[tuple[int, int]]
    """Each one's first step, and the step after its last."""


def class_count(intentions: int, uncut: bool) -> int:
    """The intentions; for uncut streams, then each of them just reached, then idle."""
    return 2 * intentions + 1 if uncut else intentions


def plan(times: np.ndarray, episodes: Sequence[Episode], intentions: Sequence[str], uncut: bool) -> Plan:
    """`times` are the steps' seconds. An episode has the steps after its start, up to its end."""
    y = torch.full((len(times),), class_count(len(intentions), uncut) - 1)
    weights = torch.full((len(times),), BETWEEN_WEIGHT)
    midway = np.zeros(len(times), bool)
    clips = []
    for episode in episodes:
        first, stop = np.searchsorted(times, (episode.start, episode.end), "right").tolist()
        if stop > first:
            clips.append((first, stop))
            y[first:stop], weights[first:stop] = intentions.index(episode.intention), exponential_weights(stop - first)
            midway[first:stop] = np.arange(stop - first) > 0
            if uncut:
                y[stop : stop + DONE_STEPS], midway[stop : stop + DONE_STEPS] = y[first] + len(intentions), True
    if not uncut:
        return Plan(y, weights, clips)
    length = max([STRETCH_STEPS, *(stop - first + DONE_STEPS for first, stop in clips)])
    return Plan(y, weights, [(first, min(first + length, len(times))) for first in np.flatnonzero(~midway).tolist()])


class Clips:
    """Draws batches of sequences."""

    def __init__(self, recordings: Sequence[tuple[Steps, Sequence[tuple[int, int]]]], device: torch.device) -> None:
        offsets = np.cumsum([0, *(len(steps.y) for steps, _ in recordings)]).tolist()
        spans = [
            (at + first, at + stop) for at, (_, own) in zip(offsets, recordings, strict=False) for first, stop in own
        ]
        if not spans:
            raise UserError("No episode holds a step of half a second: check the labels' times.")
        self._spans = torch.tensor(spans)
        self.steps = Steps(*(torch.cat(parts).to(device) for parts in zip(*(s for s, _ in recordings), strict=True)))

    def draw(self, count: int) -> Steps:
        first, stop = self._spans[torch.randint(len(self._spans), (count,))].T
        index = first[:, None] + torch.arange(int((stop - first).max()))
        inside, index = (
            part.to(self.steps.y.device) for part in (index < stop[:, None], index.minimum(stop[:, None] - 1))
        )
        batch = Steps(*(part[index] for part in self.steps))
        return batch._replace(weights=batch.weights * inside)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for tensor in (self._spans, *self.steps):
            digest.update(tensor.cpu().numpy().ravel().data)
        return digest.hexdigest()
