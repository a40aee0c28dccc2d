"""The paper's networks behind the signatures that the streaming stages call."""

import torch
from torch import Tensor, nn

from wrist_intention.learning.export import to_onnx
from wrist_intention.learning.paper.networks import MOTION_FEATURES, Anticipation, MotionCNN, Policy
from wrist_intention.learning.paper.settings import MOTION, PaperSettings
from wrist_intention.streaming.samples import HANDS
from wrist_intention.streaming.spec import Role


class MotionGraph(nn.Module):
    def __init__(self, cnn: MotionCNN) -> None:
        super().__init__()
        self.cnn = cnn

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        f_m = self.cnn(samples)
        return f_m, self.cnn.classifier(f_m).softmax(-1)


class CoreGraph(nn.Module):
    """A network that has only seen cut clips takes an episode to be under way, and never over."""

    def __init__(self, network: Anticipation, settings: PaperSettings) -> None:
        super().__init__()
        self.network, self.uncut, self.blind = network, settings.uncut, settings.variant == "mo"

    def forward(self, motion: Tensor, objects: Tensor, looked: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        state = self.network.step(motion, torch.zeros(1, len(HANDS), 1) if self.blind else objects, looked > 0, state)
        logits = self.network.classifier(self.network.h(state))
        if not self.uncut:
            return logits.softmax(-1), torch.ones(1), torch.zeros(1), state
        shares = logits.softmax(-1)[:, :-1].reshape(1, 2, -1)
        probabilities = logits[:, :-1].softmax(-1).reshape(1, 2, -1).sum(1)
        return probabilities, shares.sum((1, 2)), shares[:, 1].sum(1), state


class PolicyGraph(nn.Module):
    """Without a policy, the cameras are always on."""

    def __init__(self, network: Anticipation, policy: Policy | None) -> None:
        super().__init__()
        self.network, self.policy = network, policy

    def forward(self, motion: Tensor, state: Tensor) -> Tensor:
        if self.policy is None:
            return torch.ones(1, len(HANDS))
        scores: Tensor = self.policy(self.network.h(state), motion)[:, 1:].exp().expand(1, len(HANDS))
        return scores


def export(cnn: MotionCNN, network: Anticipation, policy: Policy | None, settings: PaperSettings) -> dict[Role, bytes]:
    hands = len(HANDS)
    inputs = {
        "motion": torch.zeros(1, hands, MOTION_FEATURES),
        "objects": torch.zeros(1, hands, network.objects),
        "looked": torch.zeros(1, hands),
        "state": torch.zeros(1, sum(network.state_sizes)),
    }
    graphs: dict[Role, bytes] = {
        "motion": to_onnx(MotionGraph(cnn), {"samples": torch.zeros(hands, MOTION.samples, 3)}, ["features", "verbs"]),
        "core": to_onnx(CoreGraph(network, settings), inputs, ["probabilities", "active", "done", "next_state"]),
    }
    if settings.variant != "mo":
        graphs["policy"] = to_onnx(
            PolicyGraph(network, policy), {k: inputs[k] for k in ("motion", "state")}, ["scores"]
        )
    return graphs
