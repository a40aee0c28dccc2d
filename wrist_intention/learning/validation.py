"""Calibration on held-out streams: of the confidence, of the frame budget, and of when to commit."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from wrist_intention.evaluation.metrics import Figures, Row, Run, score
from wrist_intention.learning.clips import NOTHING, Clip
from wrist_intention.learning.network import UNCALIBRATED, Heads, Network
from wrist_intention.learning.processors import device, threads_up_to
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.streams import Batch, Piece, annotate
from wrist_intention.learning.thresholds import Commitments, choose_threshold, episodes_needed
from wrist_intention.learning.triggers import Rollout, Trigger, roll_out, threshold_for
from wrist_intention.recordings.labels import Episode
from wrist_intention.streaming.commitment import Belief, Committer
from wrist_intention.streaming.samples import STEP_S
from wrist_intention.streaming.spec import CommitmentSpec

BUDGET_MARGIN = 0.95
UNITS_PER_THREAD = 2**14
"""Of an LSTM layer, over all the trials. A step with fewer gains nothing from another thread."""


class Trial(NamedTuple):
    """A stream as it was recorded or simulated, in consecutive pieces."""

    clip: Clip
    pieces: Sequence[Piece]
    times: NDArray[np.float64]
    episodes: Sequence[Episode]


class Calibration(NamedTuple):
    look_at: float
    commit_at: float
    figures: dict[str, float]
    notes: list[str]


class Validation:
    """Runs a network over trials as the stages would, all at once."""

    def __init__(self, network: Network, trials: Sequence[Trial], intentions: Sequence[str], kind: str) -> None:
        self._network, self._trials, self._intentions = network, trials, intentions
        self._trigger = Trigger(network, kind)
        self._threads = 1 + len(trials) * network.shape.hidden // UNITS_PER_THREAD
        longest = max(trial.clip.steps for trial in trials)
        streams = []
        for trial in trials:
            clip = trial.clip.take(np.minimum(np.arange(longest), trial.clip.steps - 1))
            clip.present[trial.clip.steps :] = False
            streams.append(annotate(clip, trial.pieces, np.arange(longest), 1.0))
        self._batch = Batch.of(streams).to(device())
        with torch.no_grad():
            self._motion = network.to(device()).eval().encode(self._batch.signal, self._batch.present)

    def look_at(self, budget: float) -> float:
        with threads_up_to(self._threads):
            return threshold_for(budget * BUDGET_MARGIN, self._trigger, self._batch, self._motion)

    def roll_out(self, look_at: float) -> Rollout:
        with threads_up_to(self._threads):
            return roll_out(self._trigger, self._batch, self._motion, look_at)

    def fit_confidence(self, look_at: float) -> None:
        """Fit the core's `calibration` to the trials."""
        calibration = self._network.core.get_buffer("calibration")
        neutral = calibration.new_tensor(UNCALIBRATED)
        calibration.copy_(neutral)
        real = self._batch.present.amax(-1) > 0
        heads = Heads(*(head[real] for head in self.roll_out(look_at).heads))
        truth = torch.where(self._batch.seconds >= 0, self._batch.intention, NOTHING)[real]
        undone = 1 - heads.done.sigmoid()  # no commitment begins once an intention seems reached
        fitted = neutral.clone().requires_grad_()
        optimiser = torch.optim.LBFGS([fitted], max_iter=30, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            scaled = heads.calibrated(fitted)
            total = F.cross_entropy(scaled.intention, truth, ignore_index=NOTHING)
            total += F.binary_cross_entropy_with_logits(scaled.active, self._batch.active[real], undone)
            total += 0.01 * (fitted - neutral).square().sum()
            total.backward()
            return total

        optimiser.step(loss)
        calibration.copy_(fitted.detach())

    def runs(self, rollout: Rollout, commit_at: float) -> list[tuple[Sequence[Episode], list[Row]]]:
        heads = rollout.heads
        outputs = (
            heads.intention.softmax(-1),
            heads.active.sigmoid(),
            heads.done.sigmoid(),
            self._batch.stirred.amax(-1),
        )
        extras = (rollout.looked > 0).sum(-1), heads.log_seconds.expm1().clamp(min=0)
        arrays = [tensor.cpu().numpy() for tensor in (*outputs, *extras)]
        runs = []
        for index, trial in enumerate(self._trials):
            committer, rows = Committer(self._intentions, CommitmentSpec(commit_at=commit_at)), []
            for time, *belief, frames, seconds in zip(trial.times, *(array[index] for array in arrays), strict=False):
                state, best, confidence, _, commitment = committer.step(Belief(*belief))
                ending = commitment.ending.value if commitment and commitment.ending else ""
                rows.append(Row(time, self._intentions[best], confidence, state.value, int(frames), seconds, ending))
            runs.append((trial.episodes, rows))
        return runs

    def tally(self, rollout: Rollout, commit_at: float) -> Commitments:
        runs = [Run(*run) for run in self.runs(rollout, commit_at)]
        right = sum(outcome.commit is not None for run in runs for outcome in run.outcomes())
        doubts = [1 - run.rows[run.between(0, c.time).stop - 1].confidence for run in runs for c in run.commits]
        return Commitments(len(doubts), len(doubts) - right, sum(doubts))


def calibrate(
    network: Network, trials: Sequence[Trial], intentions: Sequence[str], settings: Settings, held_out: bool
) -> Calibration:
    """Set the thresholds. Trials that were trained on serve for the budget only."""
    validation = Validation(network, trials, intentions, settings.trigger)
    cameras = any(trial.clip.scores.any() for trial in trials)
    look_at = validation.look_at(settings.budget) if cameras else 1e9
    # Without data to show more, ask a confidence well above the precision; more so of motion, which misleads more.
    cautious = round(1 - (1 - settings.precision) / (2.5 if cameras else 10), 6)
    if not held_out:
        note = (
            f"There are too few episodes to hold some out and show that {settings.precision:.0%} of the commitments "
            f"are right, so the model commits only above a confidence of {cautious:g}. "
            f"That takes about {int(episodes_needed(settings.precision) / max(settings.held_out, 0.05) * 1.3)} in all."
        )
        return Calibration(look_at, cautious, {}, [note])
    validation.fit_confidence(look_at)
    rollout = validation.roll_out(look_at)
    commit_at, notes = choose_threshold(partial(validation.tally, rollout), settings.precision, cautious)
    return Calibration(look_at, commit_at, _measured(score(validation.runs(rollout, commit_at))), notes)


def _measured(figures: Figures) -> dict[str, float]:
    return {name: value for name, value in figures.items() if value is not None}


def trial_of(pieces: Sequence[Piece], clip: Clip, intentions: Sequence[str]) -> Trial:
    """A trial of simulated pieces, which `clip` joins."""
    ends = np.cumsum([piece.clip.steps for piece in pieces]) * STEP_S
    episodes = [
        Episode(end - piece.clip.steps * STEP_S, end, intentions[piece.intention])
        for piece, end in zip(pieces, ends, strict=True)
        if piece.intention != NOTHING
    ]
    return Trial(clip, pieces, np.arange(1, clip.steps + 1) * STEP_S, episodes)
