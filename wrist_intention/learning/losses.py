"""What the default recipe minimises."""

import torch
from torch import Tensor
from torch.nn import functional as F

from wrist_intention.learning.clips import NOTHING
from wrist_intention.learning.network import Heads
from wrist_intention.learning.streams import Batch

FIRST_WEIGHT = 0.3
"""Of an episode's first step against its last. It is above the paper's 0.1, as a robot needs the early guesses."""


def anticipation_loss(heads: Heads, batch: Batch) -> Tensor:
    """The paper's exponential loss over episodes, and the losses of what a stream needs besides."""
    weight = (batch.intention != NOTHING) * batch.weight * FIRST_WEIGHT ** (1 - batch.progress)
    which = F.cross_entropy(heads.intention.transpose(1, 2), batch.intention, ignore_index=NOTHING, reduction="none")
    active = F.binary_cross_entropy_with_logits(heads.active, batch.active)
    done = F.binary_cross_entropy_with_logits(heads.done, batch.done)
    timed = (batch.seconds >= 0).float()
    seconds = (heads.log_seconds - batch.seconds.clamp(min=0).log1p()).abs()
    needed = F.cross_entropy(heads.next_object.transpose(1, 2), batch.needed, ignore_index=NOTHING, reduction="none")
    return _mean(which, weight) + 0.7 * active + 0.5 * done + _mean(0.2 * seconds + 0.1 * needed, timed)


def belief(heads: Heads) -> Tensor:
    """(..., N + 2): the probabilities of each intention, of none, and, counting less, of being done."""
    active = heads.active.sigmoid()[..., None]
    return torch.cat([active * heads.intention.softmax(-1), 1 - active, 0.3 * heads.done.sigmoid()[..., None]], -1)


def gain(with_look: Tensor, without: Tensor) -> Tensor:
    """How much a look moves the belief: their total variation distance."""
    return ((with_look - without).abs().sum(-1) / 2).clamp(max=1)


def policy_loss(logits: Tensor, gains: Tensor, allowed: Tensor) -> Tensor:
    """Make the policy's probability the expected gain, wherever it has a choice."""
    return _mean(F.binary_cross_entropy_with_logits(logits, gains, reduction="none"), allowed)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
