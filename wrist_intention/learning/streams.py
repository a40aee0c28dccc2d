"""A spliced stream, with what the network should say at each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wrist_intention.learning.clips import NOTHING, Clip, Integers
from wrist_intention.learning.motion_network import HOP, WINDOW
from wrist_intention.streaming.samples import STEP_S, Flags, Floats
from wrist_intention.streaming.windows import stirred

LINGER_STEPS = 3
"""An intention still counts as under way this long after it is reached, so that it can end as completed."""
DONE_STEPS = 8


class Piece(NamedTuple):
    clip: Clip
    intention: int = NOTHING
    reached: bool = True


class Stream(NamedTuple):
    """One stream's arrays, (T, ...) but for the signal."""

    signal: Floats
    """(2, 3, WINDOW + HOP × (T - 1))."""
    present: Flags
    stirred: Flags
    scores: Floats
    intention: Integers
    """That of the episode under way or lately reached."""
    active: Flags
    progress: Floats
    """The share of the episode that has passed; 1 while it lingers."""
    weight: Floats
    """Makes long and short episodes count alike."""
    done: Flags
    seconds: Floats
    """To go; negative where there is no such thing."""
    needed: Integers
    """The next object to be taken up, K for none; `NOTHING` outside episodes."""


class Batch(NamedTuple):
    """`Stream`s as tensors, (B, T, ...)."""

    signal: Tensor
    present: Tensor
    stirred: Tensor
    scores: Tensor
    intention: Tensor
    active: Tensor
    progress: Tensor
    weight: Tensor
    done: Tensor
    seconds: Tensor
    needed: Tensor

    @classmethod
    def of(cls, streams: Sequence[Stream]) -> "Batch":
        tensors = (torch.from_numpy(np.stack(parts)) for parts in zip(*streams, strict=True))
        return cls(*(tensor.float() if tensor.dtype == torch.bool else tensor for tensor in tensors))

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))

    def take(self, rows: slice) -> "Batch":
        return Batch(*(tensor[rows] for tensor in self))


def unlabelled(clip: Clip) -> Stream:
    """The clip as an idle stream, padded at its start as the first windows of a recording are."""
    signal = clip.motion.transpose(1, 3, 0, 2).reshape(2, 3, -1)
    signal = np.concatenate([signal[..., :1].repeat(WINDOW - HOP, -1), signal], -1)
    blocks = signal.reshape(2, 3, -1, HOP)
    extremes = [extreme[..., at : at + clip.steps] for extreme in (blocks.min(-1), blocks.max(-1)) for at in range(4)]
    moved = stirred(np.stack(extremes).transpose(3, 1, 0, 2)) & clip.present
    none, ones = np.full(clip.steps, NOTHING), np.ones(clip.steps, np.float32)
    return Stream(
        signal, clip.present, moved, clip.scores, none, ones < 0, ones, ones.copy(), ones < 0, -ones, none.copy()
    )


def annotate(clip: Clip, pieces: Sequence[Piece], source: Integers, tempo: float, usual: float = 1) -> Stream:
    """Label a clip that was made of `pieces` and slowed by `tempo`; `source` maps its steps to theirs.

    `usual` is the length in steps of an episode that has a weight of 1.
    """
    stream, first = unlabelled(clip), 0
    for piece in pieces:
        last = first + piece.clip.steps
        start, end = np.searchsorted(source, [first, last])
        if piece.intention != NOTHING and end > start:
            passed = source[start:end] - first
            stream.intention[start:], stream.active[start:], stream.done[start:] = NOTHING, False, False
            stream.intention[start:end], stream.active[start:end] = piece.intention, True
            stream.progress[start:end] = (passed + 1) / piece.clip.steps
            stream.weight[start:end] = np.clip(usual / piece.clip.steps, 0.3, 2)
            if piece.reached:
                stream.seconds[start:end] = (piece.clip.steps - passed - 0.5) * tempo * STEP_S
                stream.needed[start:end] = _needed(piece.clip)[passed]
                stream.active[end : end + LINGER_STEPS] = True
                after = slice(end, end + DONE_STEPS)
                stream.intention[after], stream.done[after], stream.weight[after] = piece.intention, True, 0.25
        first = last
    return stream


def _needed(body: Clip) -> Integers:
    other = body.scores.shape[-1] - 2
    needed = np.full(body.steps, other)
    objects, firsts = np.unique(body.held, return_index=True)
    for place in np.argsort(-firsts):
        if NOTHING < objects[place] < other:
            needed[: firsts[place] // 2] = objects[place]
    return needed
