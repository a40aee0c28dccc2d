"""Fusion, the LSTM and the commitment: one estimate a step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wrist_intention.streaming.commitment import Belief, Committer
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, Hand
from wrist_intention.streaming.steps import Commitment, Ending, Estimate, Look, Memory, Motion, State, Step

SEEN_STEPS = 6
"""How long an object is reported after the look that showed it."""
LOST_STEPS = 4
"""After this many steps without data, what came before is forgotten."""
LIKELY_NEXT = 0.2


class Anticipator:
    """Holds the recurrent state.

    The `core` graph maps `motion` (1, 2, F), `present` (1, 2), `objects` (1, 2, D), `looked`
    (1, 2: 1 for a look, -1 for one that failed, else 0) and `state` (1, S), which starts at zero, to
    `probabilities` (1, N), `active` (1,), `done` (1,) and `next_state` (1, S). It may also give
    `seconds_to_go` (1, N) and `next_object` (1, objects).
    """

    memory: Memory

    def __init__(self, model: Model, required: Mapping[str, float] | None = None, first_id: int = 1) -> None:
        self._spec = model.spec
        self._core = model.graph("core")
        self._committer = Committer(model.spec.intentions, model.spec.commitment, required, first_id)
        self._names = model.spec.objects.names if model.spec.objects else ()
        self._features = model.spec.objects.features if model.spec.objects else 0
        self._blind: set[Hand] = set()
        self._forget(Step(0, 0, 0))
        self._latest = self._no_data(self.memory.step, None)

    def step(self, motion: Motion, looks: Sequence[Look] = ()) -> Estimate:
        """Advance by one step. `looks` has one entry for each hand that the policy named."""
        self._latest = self._advance(motion, looks)
        return self._latest

    def interrupt(self, ending: Ending = Ending.DATA_LOST) -> Estimate:
        """Give a `NO_DATA` estimate between steps, stamped as the last one. It ends any commitment."""
        self._latest = self._no_data(self._latest.step, self._committer.end(ending))
        return self._latest

    def reject(self) -> Estimate | None:
        """The wearer says no. Return the estimate that ends the commitment; None if there is none."""
        ended = self._committer.reject()
        if ended is None:
            return None
        self._latest = replace(self._no_data(self._latest.step, ended), state=State.IDLE, missing=self._latest.missing)
        return self._latest

    def _advance(self, motion: Motion, looks: Sequence[Look]) -> Estimate:
        step, ended = motion.step, None
        if step.epoch != self.memory.step.epoch or step.number - self.memory.step.number > LOST_STEPS:
            self._forget(step)
            ended = self._committer.end(Ending.DATA_LOST)
        if ended or not motion.present.any():
            return self._no_data(step, ended or self._committer.end(Ending.DATA_LOST), motion)
        outputs = self._run(motion, looks)
        if not all(np.isfinite(value).all() for value in outputs.values()):
            self._forget(step)
            return self._no_data(step, self._committer.end(Ending.DATA_LOST), motion)
        self.memory = Memory(step, outputs["next_state"])
        belief = Belief(
            outputs["probabilities"], float(outputs["active"]), float(outputs["done"]), bool(motion.stirred.any())
        )
        verdict = self._committer.step(belief)
        busy = verdict.state is not State.IDLE
        needed = outputs.get("next_object", np.zeros(0))
        return Estimate(
            step,
            verdict.state,
            self._spec.intentions[verdict.best],
            verdict.confidence,
            verdict.probabilities,
            verdict.commitment,
            seconds_to_go=float(
                outputs["seconds_to_go"][verdict.best] if busy and "seconds_to_go" in outputs else "nan"
            ),
            frames=sum(look.frames for look in looks),
            looked=tuple(look.hand for look in looks if look.features is not None),
            objects=tuple(name if step.number - number < SEEN_STEPS else "" for name, number in self._seen.values()),
            verbs=motion.verbs,
            next_object=self._names[needed.argmax()] if busy and needed.size and needed.max() > LIKELY_NEXT else "",
            missing=self._missing(motion),
        )

    def _run(self, motion: Motion, looks: Sequence[Look]) -> dict[str, np.ndarray]:
        objects = np.zeros((1, len(HANDS), self._features), np.float32)
        looked = np.zeros((1, len(HANDS)), np.float32)
        if not self.memory.values.any():  # a camera that the model never had is one that failed at the start
            looked[0] -= np.isin(HANDS, self._spec.hands) & ~np.isin(HANDS, self._spec.cameras)
        for look in looks:
            row = HANDS.index(look.hand)
            if look.features is None:
                looked[0, row] = -1
                self._blind.add(look.hand)
            else:
                looked[0, row], objects[0, row] = 1, look.features
                self._blind.discard(look.hand)
                self._seen[look.hand] = (look.name, motion.step.number)
        outputs = self._core(
            motion=motion.features[None],
            present=motion.present[None].astype(np.float32),
            objects=objects,
            looked=looked,
            state=self.memory.values[None],
        )
        return {name: value[0] for name, value in outputs.items()}

    def _forget(self, step: Step) -> None:
        self.memory = Memory(step, np.zeros(self._spec.state_size, np.float32))
        self._seen: dict[Hand, tuple[str, int]] = dict.fromkeys(HANDS, ("", 0))

    def _missing(self, motion: Motion | None) -> tuple[str, ...]:
        silent = [hand for hand in self._spec.hands if motion is None or not motion.present[HANDS.index(hand)]]
        return (*(f"{hand} imu" for hand in silent), *(f"{hand} camera" for hand in HANDS if hand in self._blind))

    def _no_data(self, step: Step, ended: Commitment | None, motion: Motion | None = None) -> Estimate:
        uniform = np.full(len(self._spec.intentions), 1 / len(self._spec.intentions), np.float32)
        return Estimate(step, State.NO_DATA, "", 0.0, uniform, ended, missing=self._missing(motion))
