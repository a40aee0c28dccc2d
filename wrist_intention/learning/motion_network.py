"""The default recipe's motion encoder: 1D-CNNs, shared by both hands.

Every module here takes a signal (B, 3, WINDOW + HOP × (T - 1)) in m/s² and returns (B, features, T).
The convolutions have no padding, so a stream gives exactly what its T windows give one by one,
at a quarter of the cost.
"""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from wrist_intention.learning.vocabulary import ASSETS
from wrist_intention.streaming.samples import GRAVITY
from wrist_intention.streaming.spec import MotionSpec

RATE_HZ, WINDOW, HOP = 32, 64, 16
VERBS = ("rest", "walk", "run", "type", "write", "brush", "eat", "drink", "clap", "fold", "throw")
MOTION = MotionSpec(rate_hz=RATE_HZ, samples=WINDOW, verbs=VERBS)
LIVELINESS = 6
PLAIN = LIVELINESS + len(VERBS)
"""The leading features, which mean the same for simulated and for real motion."""


def liveliness(signal: Tensor) -> Tensor:
    """How much the wrist shakes and turns, lately and over the window, whatever its orientation."""
    blocks = signal.reshape(signal.shape[0], 3, -1, HOP)
    pose = blocks.mean(-1)
    shake = (blocks - pose[..., None]).square().mean(-1).sum(1).sqrt()
    jerk = (blocks[..., 1:] - blocks[..., :-1]).abs().mean(-1).sum(1)
    turn = (pose[..., 1:] - pose[..., :-1]).square().sum(1).sqrt()
    drift = (pose[..., 3:] - pose[..., :-3]).square().sum(1).sqrt()
    features = [shake[:, 3:], shake[:, 2:-1], jerk[:, 3:], turn[:, 2:], turn[:, 1:-1], drift]
    return torch.log(torch.stack(features, 1) + 0.2)


class MotionCnn(nn.Module):
    """Four convolutions, averaged over the window and over its last step."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.size = 2 * width
        layers: list[nn.Module] = []
        channels = (7, 3 * width // 8, 3 * width // 4, width, width)
        for inputs, outputs, kernel, stride in zip(channels, channels[1:], (2, 4, 4, 4), (1, 2, 2, 2), strict=False):
            layers += [nn.Conv1d(inputs, outputs, kernel, stride, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
        self.layers = nn.Sequential(*layers)

    def forward(self, signal: Tensor) -> Tensor:
        # Compressed differences keep writing visible beside running.
        change = signal[..., 1:] - signal[..., :-1]
        change = change.sign() * torch.log1p(3 * change.abs())
        level = signal[..., 1:] / GRAVITY
        norm = level.square().sum(1, keepdim=True).sqrt() - 1
        maps = self.layers(torch.cat([2 * level, change, 3 * norm], 1))
        return torch.cat([F.avg_pool1d(maps, 6, 2), F.avg_pool1d(maps[..., 4:], 2, 2)], 1)


class VerbNetwork(nn.Module):
    """The encoder that ships with the package, trained on WISDM by scripts/train_motion.py."""

    def __init__(self) -> None:
        super().__init__()
        self.cnn = MotionCnn()
        self.head = nn.Conv1d(self.cnn.size, len(VERBS), 1)

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        """Return the embedding and the verbs' logits."""
        embedding = self.cnn(signal)
        return embedding, self.head(embedding)


class MotionNetwork(nn.Module):
    """What the frozen verb network and simple statistics say, then what a CNN of the model's own adds."""

    def __init__(self, own_width: int) -> None:
        super().__init__()
        self.verbs = VerbNetwork().requires_grad_(False)
        self.verbs.load_state_dict(load_file(ASSETS / "verbs.safetensors"))
        self.own = MotionCnn(own_width) if own_width else None
        self.size = PLAIN + 3 + self.verbs.cnn.size + (self.own.size if self.own else 0)

    def train(self, mode: bool = True) -> "MotionNetwork":
        super().train(mode)
        self.verbs.eval()
        return self

    def forward(self, signal: Tensor) -> Tensor:
        embedding, logits = self.verbs(signal)
        pose = F.avg_pool1d(signal[..., WINDOW - HOP :], HOP) / GRAVITY
        features = [liveliness(signal), 2 * logits.softmax(1), pose, embedding]
        return torch.cat([*features, self.own(signal)] if self.own else features, 1)


class MotionGraph(nn.Module):
    """The `motion` graph of a model folder."""

    def __init__(self, network: MotionNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        features = self.network(samples.transpose(1, 2))[..., 0]
        return features, features[:, LIVELINESS:PLAIN] / 2
