"""The motion encoder."""

from wrist_intention.streaming.model import Model
from wrist_intention.streaming.steps import Motion, Window

RECOGNISED = 0.5


class MotionEncoder:
    """Runs one network over both hands' windows.

    The graph maps `samples` (2, n, 3) to `features` (2, F) and `verbs` (2, V), probabilities of
    the manifest's `motion.verbs`.
    """

    def __init__(self, model: Model) -> None:
        self._graph = model.graph("motion")
        self._verbs = model.spec.motion.verbs

    def encode(self, window: Window) -> Motion:
        outputs = self._graph(samples=window.samples)
        verbs = tuple(
            self._verbs[scores.argmax()] if present and self._verbs and scores.max() > RECOGNISED else ""
            for scores, present in zip(outputs["verbs"], window.present, strict=True)
        )
        features = outputs["features"] * window.present[:, None]
        return Motion(window.step, features, window.present, window.stirred, verbs)
