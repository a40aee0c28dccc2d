"""Pre-training of the motion CNN on labelled clips, and its cross-validation."""

import copy
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor, nn

from wrist_intention.errors import UserError
from wrist_intention.evaluation.folds import wearer_folds
from wrist_intention.learning.features import read_windows
from wrist_intention.learning.paper.descent import Trainer, accuracy
from wrist_intention.learning.paper.encoders import MotionCard, save_encoder
from wrist_intention.learning.paper.networks import MotionCNN
from wrist_intention.learning.paper.settings import MOTION, Architecture, MotionSettings
from wrist_intention.learning.processors import device
from wrist_intention.progress import track
from wrist_intention.recordings.labels import Labelled
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Hand
from wrist_intention.streaming.spec import Source

ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)
AS_MEASURED = MOTION.model_copy(update={"mirror_left": False})
HALF_WINDOW_S = MOTION.samples / MOTION.rate_hz / 2


class Examples(NamedTuple):
    """Windows of one wrist, as it measured them."""

    samples: Tensor
    """(n, 150, 3) in m/s²."""
    motions: np.ndarray
    wearers: np.ndarray
    sources: tuple[Source, ...]

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.samples[chosen], self.motions[chosen], self.wearers[chosen], self.sources)

    def numbered(self, classes: tuple[str, ...]) -> Tensor:
        """A motion that is not among the classes is -1, which no guess matches."""
        numbers = {name: number for number, name in enumerate(classes)}
        return torch.tensor([numbers.get(motion, -1) for motion in self.motions])

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(np.unique(self.motions).tolist())


class Compared(NamedTuple):
    """An architecture's accuracy over the windows of wearers that it had not seen."""

    architecture: Architecture
    right: float
    left: float | None
    left_flipped: float | None


def flip(samples: Tensor) -> Tensor:
    """Negate x of (..., 3), so that a left wrist reads like a right one."""
    return samples * torch.tensor([-1.0, 1.0, 1.0])


def read_examples(data: Mapping[Labelled, Recording], hand: Hand) -> Examples:
    """Cut a window every second, each at least half inside its clip. A lone sensor of unknown hand is `hand`."""
    found = []
    for labelled, recording in track(data.items(), "Reading motion", len(data)):
        if recording.hands == ("left",) and hand == "right":
            raise UserError(f"{labelled.name} has only the left wrist: list it in the labels that --left names.")
        row = HANDS.index(hand if hand in recording.hands else recording.hands[0])
        windows = [window for window in read_windows(recording, AS_MEASURED) if window.present[row]]
        times = np.array([(window.step.stamp - recording.start) / SECOND_NS for window in windows])
        for start, end, motion, _ in labelled.spans(recording.duration):
            first, half, stop = np.searchsorted(times, (start, start + HALF_WINDOW_S - 0.01, end), "right")
            chosen = windows[max(first, min(half, stop - 1)) : stop : 2]
            found += [(window.samples[row], motion, labelled.wearer) for window in chosen]
    if len({motion for _, motion, _ in found}) < 2:
        raise UserError("The labels hold clips of fewer than two motions: name each clip's in the `intention` column.")
    samples, motions, wearers = map(np.array, zip(*found, strict=True))
    sources = tuple(Source(name=labelled.path.name, fingerprint=r.fingerprint) for labelled, r in data.items())
    return Examples(torch.from_numpy(samples), motions, wearers, sources)


def pretrain_motion(examples: Examples, public: Examples | None, output: Path, settings: MotionSettings) -> None:
    """Train on the `public` activity set, where there is one, then on the `examples`."""
    trainer = _trainer(settings, examples, public)
    cnn = _fit(trainer, examples, settings, _fit(trainer, public, settings) if public else None)
    save_encoder(
        output,
        cnn,
        MotionCard(classes=examples.classes, architecture=settings.architecture, trained_on=examples.sources),
    )
    trainer.finish()


def cross_validate(
    examples: Examples, left: Examples | None, public: Examples | None, settings: MotionSettings
) -> Compared:
    """The folds are by wearer. Each network is trained on right wrists only, as in the paper."""
    folds = wearer_folds(examples.wearers.tolist(), settings.folds)
    if left and "" in left.wearers:
        raise UserError("Cross-validation is by wearer: fill in the `wearer` column of the --left labels too.")
    tests = [examples, left, left._replace(samples=flip(left.samples))] if left else [examples]
    trainer = _trainer(settings, examples, public, "folds")
    start = _fit(trainer, public, settings) if public else None
    right, total = np.zeros((2, len(tests)))
    for fold in folds:
        known = examples.where(~np.isin(examples.wearers, list(fold)))
        classifier = _classifier(_fit(trainer, known, settings, start))
        for index, test in enumerate(tests):
            unseen = test.where(~np.isin(test.wearers, known.wearers))
            if count := len(unseen.samples):
                right[index] += count * accuracy(classifier, unseen.samples, unseen.numbered(known.classes))
                total[index] += count
    trainer.finish()
    shares = (right / total).tolist()
    return Compared(settings.architecture, shares[0], *(shares[1:] or (None, None)))


def _trainer(settings: MotionSettings, examples: Examples, public: Examples | None, purpose: str = "") -> Trainer:
    arrays = (array for part in (examples, public) if part for array in (part.samples.numpy(), *part[1:3]))
    return Trainer(settings.seed, settings, purpose, [hashlib.sha256(array.tobytes()).digest() for array in arrays])


def _fit(trainer: Trainer, examples: Examples, settings: MotionSettings, start: MotionCNN | None = None) -> MotionCNN:
    """Train a new network, or fine-tune a copy of `start` under a new classifier."""
    cnn = copy.deepcopy(start) if start else MotionCNN(settings.architecture)
    cnn.classifier = nn.Linear(cnn.classifier.in_features, len(examples.classes))
    classifier = _classifier(cnn).to(device())
    samples, motions = examples.samples.to(device()), examples.numbered(examples.classes).to(device())

    def loss() -> Tensor:
        chosen = torch.randint(len(samples), (settings.batch,), device=samples.device)
        return nn.functional.cross_entropy(classifier(samples[chosen]), motions[chosen])

    rate = settings.fine_tune_rate if start else settings.rate
    trainer.sgd(f"Training the {settings.architecture} motion CNN", cnn, settings, rate, loss)
    return cnn


def _classifier(cnn: MotionCNN) -> nn.Module:
    return nn.Sequential(cnn, cnn.classifier)
