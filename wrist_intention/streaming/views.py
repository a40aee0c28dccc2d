"""What a camera has lately shown, so that the CNN is not run on the same view twice."""

from typing import NamedTuple

import cv2
import numpy as np

from wrist_intention.streaming.samples import SECOND_NS, Floats, Picture
from wrist_intention.streaming.steps import Step

SIZE = (36, 28)
CELLS = (4, 3)
DIRECTIONS = np.stack([np.cos(np.arange(4) * np.pi / 4), np.sin(np.arange(4) * np.pi / 4)]).astype(np.float32)
PATCH = (5, 5)
SURE, ABSENT = 0.93, 0.1
"""An answer is clear if one object scores above the first, or all of them together below the second."""


class Tolerance(NamedTuple):
    """How far two views of the same may differ."""

    edges: float
    """Their edges' distance, in the mean over the cells."""
    shake: int
    """The thumbnail's pixels by which a colour may have moved."""
    colour: float
    """The mean over a patch of how far its colours lie outside those that were so near before."""


STRICT = Tolerance(0.28, 3, 0.2)
HANDLED, HANDLED_NS = Tolerance(0.35, 5, 0.4), 3 * SECOND_NS
"""For an object that was recognised this lately, which turns and shifts in the hand."""


class View(NamedTuple):
    """A picture, reduced to what the exposure and a shaking wrist hardly change."""

    edges: Floats
    """The strength of the edges in four directions, in each of a few cells."""
    colours: Floats
    """A thumbnail of logarithms, with the hue counting double."""

    @classmethod
    def of(cls, picture: Picture) -> "View":
        grey = cv2.cvtColor(_shrink(picture, (48, 36)), cv2.COLOR_BGR2GRAY)
        grey = grey / (grey.mean() + 1e-3)
        slopes = np.stack([cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)], -1)
        colours = _shrink(picture, SIZE) + 16
        colours = np.log(colours / colours.mean())
        return cls(np.sqrt(_shrink(np.abs(slopes @ DIRECTIONS), CELLS)), 2 * colours - colours.mean(2, keepdims=True))

    def distance(self, other: "View") -> float:
        return float(np.linalg.norm(self.edges - other.edges)) / (CELLS[0] * CELLS[1]) ** 0.5

    def repeats(self, other: "View", tolerance: Tolerance) -> bool:
        """Tell whether the views are alike as wholes, and no patch of this one, such as a small object, is new."""
        if self.distance(other) >= tolerance.edges:
            return False
        near = np.ones((2 * tolerance.shake + 1,) * 2, np.uint8)
        beyond = np.maximum(
            self.colours - cv2.dilate(other.colours, near), cv2.erode(other.colours, near) - self.colours
        )
        return bool(cv2.blur(np.maximum(beyond.max(2), 0), PATCH).max() < tolerance.colour)


class Answer(NamedTuple):
    step: Step
    view: View
    scores: Floats


class ViewMemory:
    """One camera's views that went through the CNN in the last `seconds`, with what it said of each.

    Only the CNN's own answers are kept, so that no chain of like views drifts away from what it saw.
    """

    def __init__(self, seconds: float, objects: int) -> None:
        """The first `objects` scores of an answer are those of the model's objects."""
        self._span, self._objects = round(seconds * SECOND_NS), objects
        self._answers: list[Answer] = []

    def recall(self, step: Step, view: View) -> Floats | None:
        """Return the scores of the likest view if this one shows the same and they were clear; else None."""
        self._answers = [
            kept
            for kept in self._answers
            if kept.step.epoch == step.epoch and 0 <= step.stamp - kept.step.stamp < self._span
        ]
        for answer in sorted(self._answers, key=lambda answer: view.distance(answer.view)):
            own = answer.scores[: self._objects]
            handled = own.max() > SURE and step.stamp - answer.step.stamp < HANDLED_NS
            if view.repeats(answer.view, HANDLED if handled else STRICT):
                return answer.scores if own.max() > SURE or own.sum() < ABSENT else None
        return None

    def keep(self, step: Step, view: View, scores: Floats) -> None:
        self._answers.append(Answer(step, view, scores))


def _shrink(picture: np.ndarray, size: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.float32)
