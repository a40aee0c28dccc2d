"""The default recipe's fusion, LSTM and policy.

Both hands go through the same weights and are then added, so it does not matter which one leads.
Shapes: B streams, T steps, F motion features, K objects. A look has K + 2 scores: the objects,
any other object, and nothing in the hand.
"""

from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from wrist_intention.learning.motion_network import PLAIN, MotionNetwork
from wrist_intention.streaming.spec import MAX_INTENTIONS, Section

LAYERS = 2
RECENCY = 0.7
"""What is left of a look's recency after each step."""
FADES = (0.85, 0.96)
"""How much of an object's trace is left after each step, in a short and in a long memory."""
MATURING = 0.15
"""The share of the way to full maturity that an episode goes in each step."""
UNCALIBRATED = (0.0, 0.0, 1.0, 0.0)


class Shape(Section):
    intentions: int = Field(ge=1, le=MAX_INTENTIONS)
    objects: int = Field(ge=0, le=2000)
    hidden: int = Field(ge=1, le=1024)
    own_width: int = Field(ge=0, le=512)


class Sight(NamedTuple):
    """What the looks so far have left behind."""

    last: Tensor
    """(B, 2, K + 2): each hand's last look."""
    since: Tensor
    """(B, 2, 3): how recent that was, whether it failed, and how much the hand has moved since."""
    traces: Tensor
    """(B, 2, K + 2): the highest scores of either hand, under each of `FADES`."""

    def after(self, motion: Tensor, objects: Tensor, looked: Tensor) -> "Sight":
        """Take in one step: `motion` (B, 2, F), `objects` (B, 2, K + 2), zero without a look, and `looked` (B, 2)."""
        skipped = 1 - looked.abs()
        recency, failed, moved = self.since.unbind(-1)
        moved = skipped * (moved + 0.1 * (1 - moved) * motion[..., 0].exp().clamp(max=4))
        since = torch.stack([skipped * recency * RECENCY + 1 - skipped, skipped * failed + F.relu(-looked), moved], -1)
        traces = torch.maximum(self.traces * objects.new_tensor(FADES)[:, None], objects.amax(1, keepdim=True))
        return Sight(skipped[..., None] * self.last + objects, since, traces)


class Heads(NamedTuple):
    """Logits, each (B, T, ...)."""

    intention: Tensor
    active: Tensor
    done: Tensor
    log_seconds: Tensor
    next_object: Tensor
    """Over the K objects and "none"."""
    maturity: Tensor
    """No logit: it rises from 0 towards 1 while an episode seems to be under way."""

    def calibrated(self, calibration: Tensor) -> "Heads":
        """Platt scaling. A network is too sure early in an episode and too unsure late, so maturity sharpens."""
        sharpness, ripening, scale, shift = calibration.unbind()
        intention = self.intention * (sharpness + ripening * (self.maturity - 0.5)).exp()[..., None]
        return self._replace(intention=intention, active=self.active * scale + shift)


class Core(nn.Module):
    def __init__(self, shape: Shape, features: int) -> None:
        super().__init__()
        self.hidden, self.scores = shape.hidden, shape.objects + 2
        self._parts = [LAYERS * self.hidden] * 2 + [2 * self.scores, 6, 2 * self.scores, 1]
        self.state_size = sum(self._parts)
        self._outputs = [shape.intentions, 1, 1, 1, shape.objects + 1]
        self.hand = nn.Linear(PLAIN + 2 * self.scores + 3, self.hidden)
        self.detail = nn.Linear(features - PLAIN, self.hidden, bias=False)
        nn.init.zeros_(self.detail.weight)  # stays so while it is only given simulated motion
        self.fusion = nn.Linear(self.hidden + 2 * self.scores, self.hidden)
        self.lstm = nn.LSTM(self.hidden, self.hidden, LAYERS, batch_first=True)
        self.heads = nn.Linear(2 * self.hidden, sum(self._outputs))
        self.dropout = nn.Dropout()
        self.register_buffer("calibration", torch.tensor(UNCALIBRATED))
        for name, bias in self.lstm.named_parameters():
            if name.startswith("bias_ih"):
                bias.data[self.hidden : 2 * self.hidden] = 1  # begin by remembering

    def unpack(self, state: Tensor) -> tuple[Tensor, Tensor, Sight]:
        """Split (B, S) into the LSTM's h and c, each (B, layers, hidden), and the sight. The maturity is last."""
        h, c, *sight = (part.reshape(state.shape[0], 2, -1) for part in state.split(self._parts, 1)[:-1])
        return h, c, Sight(*sight)

    def forward(
        self, motion: Tensor, present: Tensor, objects: Tensor, looked: Tensor, state: Tensor
    ) -> tuple[Heads, Tensor]:
        """Run (B, T, 2, ...) inputs from `state`, and return the state after them too."""
        h, c, sight = self.unpack(state)
        objects = objects.sqrt() * F.relu(looked)[..., None]  # the root keeps a faint match visible
        sights = []
        for step in zip(motion.detach().unbind(1), objects.unbind(1), looked.unbind(1), strict=True):
            sight = sight.after(*step)
            sights.append(sight)
        last, since, traces = (torch.stack(parts, 1) for parts in zip(*sights, strict=True))
        hands = self.hand(torch.cat([motion[..., :PLAIN], 3 * objects, 3 * last * since[..., :1], since], -1))
        hands = F.relu(hands + self.detail(self.dropout(motion[..., PLAIN:]))) * present[..., None]
        fused = self.fusion(torch.cat([hands.sum(2), 3 * traces.flatten(2)], -1))
        outputs, (h, c) = self.lstm(fused, (h.transpose(0, 1).contiguous(), c.transpose(0, 1).contiguous()))
        logits = self.heads(self.dropout(torch.cat([2 * outputs, F.relu(fused) / 2], -1)))
        intention, active, done, seconds, needed = logits.split(self._outputs, -1)
        maturity = [state[:, -1:]]
        for under_way in ((active > 0) & (done < 0)).float().unbind(1):
            maturity.append(under_way * (maturity[-1] + MATURING * (1 - maturity[-1])))
        heads = Heads(intention, active[..., 0], done[..., 0], seconds[..., 0], needed, torch.cat(maturity[:-1], 1))
        state = torch.cat([part.flatten(1) for part in (h.transpose(0, 1), c.transpose(0, 1), *sight, maturity[-1])], 1)
        return heads.calibrated(self.get_buffer("calibration")), state


class Policy(nn.Module):
    """For each hand, the logit of how much a look would now change the estimate."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.own = nn.Linear(2 * (PLAIN + 6), 64)
        self.context = nn.Linear(LAYERS * shape.hidden, 64)
        self.layers = nn.Sequential(nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, motion: Tensor, h: Tensor, sight: Sight) -> Tensor:
        """`motion` is this step's, (B, 2, F); `h` and `sight` are the last step's. Returns (B, 2)."""
        last = torch.cat([sight.last[..., :-2].square().sum(-1, keepdim=True), sight.last[..., -2:]], -1)
        hands = torch.cat([motion[..., :PLAIN], 2 * sight.since, last], -1)
        both = torch.cat([hands, hands.flip(1)], -1)
        scores: Tensor = self.layers(self.own(both) + self.context(h.flatten(1))[:, None])[..., 0]
        return scores


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.motion = MotionNetwork(shape.own_width)
        self.core = Core(shape, self.motion.size)
        self.policy = Policy(shape)

    def encode(self, signal: Tensor, present: Tensor) -> Tensor:
        """Turn (B, 2, 3, samples) into (B, T, 2, F), which is zero where `present` (B, T, 2) is."""
        used = present.amax(1).bool()
        encoded = self.motion(signal[used])
        features = encoded.new_zeros(*used.shape, *encoded.shape[1:])
        features[used] = encoded
        return features.permute(0, 3, 1, 2) * present[..., None]


class CoreGraph(nn.Module):
    """The `core` graph of a model folder."""

    OUTPUTS = ("probabilities", "active", "done", "seconds_to_go", "next_object", "next_state")

    def __init__(self, core: Core, cameras: bool) -> None:
        super().__init__()
        self.core, self.cameras = core, cameras

    def forward(
        self, motion: Tensor, present: Tensor, objects: Tensor, looked: Tensor, state: Tensor
    ) -> tuple[Tensor, ...]:
        if not self.cameras:
            objects, looked = torch.zeros(1, 2, self.core.scores), torch.zeros(1, 2)
        heads, state = self.core(motion[:, None], present[:, None], objects[:, None], looked[:, None], state)
        intention, active, done, log_seconds, needed, _ = (head[:, 0] for head in heads)
        seconds = (log_seconds.exp() - 1).clamp(min=0)[:, None].expand_as(intention)
        return intention.softmax(-1), active.sigmoid(), done.sigmoid(), seconds, needed.softmax(-1)[:, :-1], state
