"""Gradient descent that is seeded, and goes on where it was interrupted."""

import hashlib
import io
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from wrist_intention.errors import UserError
from wrist_intention.learning.paper.settings import Descent
from wrist_intention.learning.processors import device
from wrist_intention.progress import track
from wrist_intention.storage import cache_folder, write_atomically

SAVE_EVERY_S = 60.0
DECAY = 0.1


class Trainer:
    """Runs the stages of one training. Each leaves a checkpoint in the cache, until `finish`."""

    def __init__(self, seed: int, *identity: object) -> None:
        """`identity` is all that the result depends on: a training resumes only from its own checkpoints."""
        self._seed = seed
        self._key = hashlib.sha256(repr((seed, identity)).encode()).hexdigest()[:32]
        self._checkpoints: list[Path] = []
        torch.manual_seed(seed)

    def descend(
        self,
        title: str,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        iterations: int,
        loss: Callable[[], Tensor],
        rate: Callable[[int], float] | None = None,
    ) -> None:
        """Minimise `loss`, which draws its own batch from torch's generators."""
        stage = len(self._checkpoints)
        path = cache_folder("checkpoints") / f"paper-{self._key}-{stage}.pt"
        self._checkpoints.append(path)
        first, saved = _restore(path, network, optimiser), time.monotonic()
        network.train()
        for iteration in track(range(first, iterations), title, iterations - first):
            torch.manual_seed(hash((self._seed, stage, iteration)) % 2**32)
            for group in optimiser.param_groups if rate else ():
                group["lr"] = rate and rate(iteration)
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()
            if iteration + 1 == iterations or time.monotonic() - saved > SAVE_EVERY_S:
                _save(path, iteration + 1, network, optimiser)
                saved = time.monotonic()
        network.eval()
        torch.manual_seed(self._seed + stage + 1)  # what follows must not depend on where this stage resumed

    def sgd(self, title: str, network: nn.Module, settings: Descent, rate: float, loss: Callable[[], Tensor]) -> None:
        """The paper's solver for both CNNs."""
        optimiser = torch.optim.SGD(network.parameters(), rate, settings.momentum, weight_decay=settings.weight_decay)
        self.descend(title, network, optimiser, settings.iterations, loss, lambda i: step_rate(rate, settings, i))

    def finish(self) -> None:
        for path in self._checkpoints:
            path.unlink(missing_ok=True)


def step_rate(rate: float, settings: Descent, iteration: int) -> float:
    """rate · 0.1^⌊iteration / step size⌋."""
    return float(rate * DECAY ** (iteration // settings.step_size))


def _save(path: Path, done: int, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise UserError("The training diverged: lower its rate with --set rate=NUMBER.")
    file = io.BytesIO()
    torch.save((done, network.state_dict(), optimiser.state_dict()), file)
    write_atomically(path, file.getvalue())


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    done, weights, moments = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    return int(done)


@torch.no_grad()
def accuracy(classifier: nn.Module, inputs: Tensor, classes: Tensor) -> float:
    guesses = torch.cat([classifier(batch.to(device())).argmax(1).cpu() for batch in inputs.split(64)])
    return float((guesses == classes).double().mean())
