"""The policy that decides when a frame is worth the CNN."""

import numpy as np

from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, Hand
from wrist_intention.streaming.steps import Memory, Motion


class TriggerPolicy:
    """The graph maps `motion` (1, 2, F), `present` (1, 2) and `state` (1, S) to `scores` (1, 2)."""

    def __init__(self, model: Model) -> None:
        self._spec = model.spec
        self._graph = model.graph("policy") if model.spec.cameras else None
        self._blank = np.zeros(model.spec.state_size, np.float32)
        self._cameras = np.isin(HANDS, model.spec.cameras)
        self._previous: Motion | None = None

    def decide(self, motion: Motion, memory: Memory | None) -> tuple[Hand, ...]:
        """Name the hands whose cameras to use at this step, given the newest memory there is."""
        trigger = self._spec.trigger
        basis, self._previous = self._previous if trigger.ahead else motion, motion
        if self._graph is None or basis is None or basis.step.epoch != motion.step.epoch:
            return ()
        allowed = self._cameras & motion.present & (motion.stirred | (not trigger.needs_motion))
        if not allowed.any():
            return ()
        state = memory.values if memory and memory.step.epoch == motion.step.epoch else self._blank
        present = basis.present.astype(np.float32)
        scores = self._graph(motion=basis.features[None], present=present[None], state=state[None])["scores"][0]
        wanted = allowed & ((scores if trigger.per_hand else scores.max()) > trigger.threshold)
        if trigger.one_at_a_time and wanted.all():
            return (HANDS[scores.argmax()],)
        return tuple(hand for hand, want in zip(HANDS, wanted, strict=True) if want)
