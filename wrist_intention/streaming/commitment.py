"""When a guess is safe to act on, and when it stops being so."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import STEP_S, Floats
from wrist_intention.streaming.spec import CommitmentSpec
from wrist_intention.streaming.steps import Commitment, Ending, State

ACTIVE = 0.5
WORTH_NAMING = 0.15
"""A weaker guess is not worth a robot's preparing, so the state stays idle."""
DONE = 0.85
"""A commitment that is still believed is completed at this probability that its episode is over."""
LIKELY_DONE = 0.4
"""One that is no longer believed is completed, not withdrawn, at this; and no new one begins."""
STILL_STEPS = int(10 / STEP_S)
"""Nothing is under way for a wearer who has not moved for this long."""
BARRED_STEPS = 5
"""An intention that was completed or withdrawn is not committed to again until it has not been believed for
this long, so that a robot is not started and stopped by turns."""
QUIET_STEPS = 2
"""Idle steps in a row that close an episode."""


class Belief(NamedTuple):
    """The network's output at one step."""

    probabilities: Floats
    """Over the intentions, given that one is under way."""
    active: float
    """The probability that one of the intentions is under way, or has only just been reached."""
    done: float
    """The probability that an intention has just been reached."""
    stirred: bool


class Verdict(NamedTuple):
    state: State
    best: int
    confidence: float
    probabilities: Floats
    commitment: Commitment | None


class Committer:
    """The state machine. Every commitment that it begins is ended exactly once, with a reason."""

    def __init__(
        self,
        intentions: Sequence[str],
        spec: CommitmentSpec,
        required: Mapping[str, float] | None = None,
        first_id: int = 1,
    ) -> None:
        """`required` raises the confidence that the named intentions need; it never lowers it."""
        self._intentions = tuple(intentions)
        self._withdraw_at = spec.withdraw_at
        self._commit_at = dict.fromkeys(intentions, spec.commit_at)
        for name, confidence in (required or {}).items():
            if name not in self._commit_at:
                raise UserError(f"The model has no intention {name!r}: choose from {', '.join(intentions)}.")
            if not 0 <= confidence <= 1:
                raise UserError(f"The confidence {confidence} for {name!r} is no probability: give one from 0 to 1.")
            self._commit_at[name] = max(confidence, spec.commit_at)
        self._next_id = first_id
        self._rejected = np.zeros(len(intentions), bool)
        self._barred = np.zeros(len(intentions), int)
        self._completed: int | None = None
        self._still = STILL_STEPS
        self._quiet = 0
        self.commitment: Commitment | None = None

    def step(self, belief: Belief) -> Verdict:
        self._still = 0 if belief.stirred else self._still + 1
        active = belief.active if self._still < STILL_STEPS else 0.0
        self._quiet = self._quiet + 1 if active < ACTIVE else 0
        if self._quiet >= QUIET_STEPS:
            self._rejected[:] = False
        believed = active * belief.probabilities >= self._withdraw_at
        self._barred = np.where(believed & (self._barred > 0), BARRED_STEPS, np.maximum(self._barred - 1, 0))
        if self._completed is not None and not believed[self._completed]:
            self._completed = None

        # A rejected intention's share goes to "none of these", not to the runner-up.
        offered = np.where(self._rejected, np.float32(0), belief.probabilities + np.float32(1e-12))
        best = int(offered.argmax())
        confidence = min(active * float(offered[best]), 1.0)
        under_way = active * offered.sum() >= ACTIVE and belief.done < LIKELY_DONE and best != self._completed
        commitment = self.commitment
        if commitment:
            commitment = self._review(commitment, best, confidence, belief.done)
        elif under_way and not self._barred[best] and confidence > self._commit_at[self._intentions[best]]:
            commitment = self.commitment = Commitment(self._next_id, self._intentions[best])
            self._next_id += 1
        uncommitted = State.ANTICIPATING if under_way and confidence >= WORTH_NAMING else State.IDLE
        state = State.COMMITTED if self.commitment else uncommitted
        return Verdict(state, best, confidence, offered / max(offered.sum(), np.float32(1e-30)), commitment)

    def end(self, ending: Ending) -> Commitment | None:
        """End the commitment, if there is one, and return it with its ending."""
        commitment, self.commitment = self.commitment, None
        return commitment._replace(ending=ending) if commitment else None

    def reject(self) -> Commitment | None:
        """End the commitment, and do not offer its intention again in this episode."""
        if self.commitment:
            self._rejected[self._intentions.index(self.commitment.intention)] = True
            self._quiet = 0
        return self.end(Ending.REJECTED)

    def _review(self, commitment: Commitment, best: int, confidence: float, done: float) -> Commitment | None:
        held = self._intentions.index(commitment.intention)
        believed = best == held and confidence >= self._withdraw_at
        completed = best == held and done >= (DONE if believed else LIKELY_DONE)
        if believed and not completed:
            return commitment
        self._barred[held], self._completed = BARRED_STEPS, held if completed else None
        return self.end(Ending.COMPLETED if completed else Ending.WITHDRAWN)
