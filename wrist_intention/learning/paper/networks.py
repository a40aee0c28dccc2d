"""The motion CNN, the anticipation network and the policy."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from wrist_intention.learning.paper.equations import fusion, hold
from wrist_intention.learning.paper.settings import MOTION, Architecture
from wrist_intention.streaming.samples import GRAVITY, HANDS

MOTION_FEATURES = 512
CHANNELS = (16, 32, 64, 64)
LSTM_LAYERS = 2
POLICY_UNITS = (256, 128)
MOTION_LENGTH, OBJECT_LENGTH = 2.5, 6.0
"""Not in the paper: f_m and f_o are scaled to these lengths. As it comes, f_m is so long that the LSTM
learns each training clip by its motion before it attends to the objects."""


class MotionCNN(nn.Module):
    """Convolutions, then FC4, whose output is f_m.

    `3ch` takes the three axes as channels. `1ch` takes the window as a picture of 150 × 3.
    """

    def __init__(self, architecture: Architecture = "3ch-3layer", classes: int = 1) -> None:
        super().__init__()
        inputs, depth = map(int, architecture.removesuffix("layer").split("ch-"))
        self.inputs, width = inputs, 3 // inputs
        self.convolutions = nn.Sequential()
        for before, after in pairwise((inputs, *CHANNELS[:depth])):
            convolution = nn.Conv2d(before, after, (5, width), padding=(2, width // 2))
            self.convolutions.extend([convolution, nn.ReLU(), nn.MaxPool2d((2, 1))])
            nn.init.kaiming_normal_(convolution.weight)
        self.fc4 = nn.Linear(CHANNELS[depth - 1] * (MOTION.samples >> depth) * width, MOTION_FEATURES)
        self.classifier = nn.Linear(MOTION_FEATURES, classes)

    def forward(self, samples: Tensor) -> Tensor:
        """Map windows (B, 150, 3) in m/s² to f_m (B, 512)."""
        planes = samples[:, None] if self.inputs == 1 else samples.transpose(1, 2)[..., None]
        return self.fc4(self.convolutions(planes / GRAVITY).flatten(1)).relu()


class Anticipation(nn.Module):
    """Fusion, two LSTM layers and a classifier."""

    def __init__(self, motion: bool, objects: int, units: int, classes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.motion, self.objects, self.units = motion, objects, units
        self.fusion = nn.Linear(len(HANDS) * (MOTION_FEATURES + objects) + 1, units, bias=False)
        self.layers = nn.ModuleList(nn.LSTM(units, units, batch_first=True) for _ in range(LSTM_LAYERS))
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Sequential(self.dropout, nn.Linear(units, classes))
        self.state_sizes = [units] * 2 * LSTM_LAYERS + [len(HANDS) * objects]

    def forward(self, f_m: Tensor, f_o: Tensor, looked: Tensor) -> Tensor:
        """Map whole sequences of `f_m` (B, T, 2, F), `f_o` (B, T, 2, D) and `looked` (B, T, 2) to h (B, T, units)."""
        first, second = self.layers
        h: Tensor = second(self.dropout(first(self._g(f_m, hold(f_o, looked)))[0]))[0]
        return h

    def step(self, f_m: Tensor, f_o: Tensor, looked: Tensor, state: Tensor) -> Tensor:
        """Advance `state` (B, S), which is h, the LSTM's other memories and the held f_o, by one step of `forward`."""
        first, second = self.layers
        h, c, h_first, c_first, held = (part[None].contiguous() for part in state.split(self.state_sizes, dim=1))
        held = torch.where(looked[..., None], f_o, held.reshape(f_o.shape))
        below, (h_first, c_first) = first(self._g(f_m, held)[:, None], (h_first, c_first))
        _, (h, c) = second(self.dropout(below), (h, c))
        return torch.cat([h[0], c[0], h_first[0], c_first[0], held.flatten(1)], dim=1)

    def h(self, state: Tensor) -> Tensor:
        """Pick the top layer's output (B, units) from a state."""
        return state[:, : self.units]

    def _g(self, f_m: Tensor, f_o: Tensor) -> Tensor:
        f_m = (MOTION_LENGTH if self.motion else 0.0) * normalize(f_m, dim=-1)
        return fusion(self.fusion.weight, f_m, OBJECT_LENGTH * normalize(f_o, dim=-1))


class Policy(nn.Module):
    """π(a_t | h_t, f_m,t), where a_t says whether both cameras are used at the next step."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise((units + len(HANDS) * MOTION_FEATURES, *POLICY_UNITS)):
            self.layers.extend([nn.Linear(before, after), nn.ReLU()])
        self.layers.append(nn.Linear(POLICY_UNITS[-1], 2))

    def forward(self, h: Tensor, f_m: Tensor) -> Tensor:
        """Map `h` (..., units) and `f_m` (..., 2, F) to log π (..., 2)."""
        f_m = MOTION_LENGTH * normalize(f_m, dim=-1)
        log_pi: Tensor = self.layers(torch.cat([h, f_m.flatten(-2)], dim=-1)).log_softmax(-1)
        return log_pi
