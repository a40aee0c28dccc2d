"""Rules for when to look, and what follows from one over a stream."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wrist_intention.learning.losses import belief, gain
from wrist_intention.learning.network import RECENCY, Heads, Network
from wrist_intention.learning.streams import Batch
from wrist_intention.streaming.samples import FRAMES_PER_SECOND, STEP_S

REST_STEPS = 1
"""The motion-threshold trigger waits this long after a look, as it does far better than without."""


class Trigger(nn.Module):
    """The `policy` graph: a score for each hand from `motion` (B, 2, F) and `state` (B, S)."""

    def __init__(self, network: Network, kind: str) -> None:
        super().__init__()
        self.network, self.kind = network, kind
        self.needs_motion = kind != "fixed_rate"

    def forward(self, motion: Tensor, state: Tensor) -> Tensor:
        h, _, sight = self.network.core.unpack(state)
        if self.kind == "learned":
            scores: Tensor = self.network.policy(motion, h, sight)
            return scores
        waited = sight.since[..., 0].clamp(min=1e-6).log() / math.log(RECENCY)
        return waited if self.kind == "fixed_rate" else motion[..., 0] - 100 * (waited < REST_STEPS - 0.5)


class Rollout(NamedTuple):
    """Each (B, T, ...)."""

    heads: Heads
    looked: Tensor
    scores: Tensor
    states: Tensor
    """Before each step."""
    gains: Tensor


def answered(asked: Tensor, scores: Tensor) -> Tensor:
    """The `looked` input: 1 where a look was asked for and there was a frame, -1 where there was none."""
    return asked * torch.where(scores.sum(-1) > 0, 1.0, -1.0)


def random_looks(batch: Batch, motion: Tensor) -> Tensor:
    """Looks at rates that differ between streams, more often at a lively hand."""
    draw = torch.rand(3, len(motion), 1, 1, device=motion.device)
    lively = torch.maximum(motion[..., 0], motion[..., 3]) > draw[2] - 0.5
    rate = torch.where(lively, 0.25 + 0.65 * draw[0], 0.3 * draw[1])
    return answered(batch.stirred * (torch.rand_like(rate) < rate), batch.scores)


@torch.no_grad()
def roll_out(trigger: Trigger, batch: Batch, motion: Tensor, threshold: float, explore: float = 0.0) -> Rollout:
    """Run streams step by step, looking with the hand that has the higher score, if it is above the threshold.

    With `explore`, that share of the decisions is reversed, and every step is also run with each
    other choice, to measure the gain of a look. Otherwise the gains are zero.
    """
    core, count = trigger.network.eval().core, len(motion)
    allowed = batch.stirred if trigger.needs_motion else batch.present
    choices = motion.new_tensor([[0, 0], [1, 0], [0, 1]])[:, None].expand(-1, count, -1)
    state, rows, steps = motion.new_zeros(count, core.state_size), torch.arange(count, device=motion.device), []
    for step in range(motion.shape[1]):
        scores = trigger(motion[:, step], state)
        bids = torch.where(torch.rand_like(scores) < explore, 2 * threshold - scores, scores) if explore else scores
        best, hand = torch.where(allowed[:, step] > 0, bids, -torch.inf).max(1)
        asked = F.one_hot(hand, 2) * (best > threshold)[:, None]
        looked = answered(asked, batch.scores[:, step])
        inputs = [motion[:, step, None], batch.present[:, step, None], batch.scores[:, step, None]]
        if explore:
            tried = answered(choices, batch.scores[:, step]).flatten(0, 1)[:, None]
            heads, after = core(*(torch.cat([part] * 3) for part in inputs), tried, state.repeat(3, 1))
            beliefs = belief(heads).reshape(3, count, -1)
            gains = gain(beliefs[1:3], beliefs[0]).T
            chosen = (asked[:, 0] + 2 * asked[:, 1]).long() * count + rows
            heads, after = Heads(*(head[chosen] for head in heads)), after[chosen]
        else:
            (heads, after), gains = core(*inputs, looked[:, None], state), torch.zeros_like(scores)
        steps.append((*(head[:, 0] for head in heads), looked, scores, state, gains))
        state = after
    *parts, looked, scores, states, gains = (torch.stack(part, 1) for part in zip(*steps, strict=True))
    return Rollout(Heads(*parts), looked, scores, states, gains)


def frame_share(looked: Tensor, batch: Batch) -> float:
    """The share of the cameras' frames that is used during episodes."""
    busy = batch.seconds >= 0
    return float((looked[busy] > 0).sum() / (busy.sum().clamp(min=1) * STEP_S * FRAMES_PER_SECOND))


def threshold_for(budget: float, trigger: Trigger, batch: Batch, motion: Tensor) -> float:
    """Find the lowest threshold that keeps to the budget, by bisection."""
    low, high = (-1.0, 40.0) if trigger.kind == "fixed_rate" else (-9.0, 4.0)
    for _ in range(9):
        middle = (low + high) / 2
        if frame_share(roll_out(trigger, batch, motion, middle).looked, batch) > budget:
            low = middle
        else:
            high = middle
    return high
