"""What a camera has lately shown, so that the CNN is not run on the same view twice."""

from typing import NamedTuple

import cv2
import numpy as np

from wrist_intention.streaming.samples import SECOND_NS, Floats, Picture
from wrist_intention.streaming.steps import Step

SIZE = (36, 28)
CELLS = (4, 3)
DIRECTIONS = np.stack([np.cos(np.arange(4) * np.pi / 4), np.sin(np.arange(4) * np.pi / 4)]).astype(np.float32)
SAME_EDGES = 0.28
"""The distance between two views' edges, in the mean over the cells."""
SHAKE = np.ones((7, 7), np.uint8)
"""How far a colour may have moved: a twelfth of the picture's width either way."""
PATCH = (5, 5)
NEW_COLOUR = 0.2
"""The mean over a patch of how far its log colours lie outside those that were near before."""
SURE, ABSENT = 0.8, 0.1
"""An answer is clear if one object scores above the first, or all of them together below the second."""


class View(NamedTuple):
    """A picture, reduced to what the exposure and a shaking wrist hardly change."""

    edges: Floats
    """The strength of the edges in four directions, in each of a few cells."""
    colours: Floats
    """A thumbnail of logarithms, with the hue counting double."""

    @classmethod
    def of(cls, picture: Picture) -> "View":
        grey = cv2.cvtColor(_shrink(picture, (48, 36)), cv2.COLOR_BGR2GRAY)
        grey /= grey.mean() + 1e-3
        slopes = np.stack([cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)], -1)
        colours = _shrink(picture, SIZE) + 16
        colours = np.log(colours / colours.mean())
        return cls(np.sqrt(_shrink(np.abs(slopes @ DIRECTIONS), CELLS)), 2 * colours - colours.mean(2, keepdims=True))

    def distance(self, other: "View") -> float:
        return float(np.linalg.norm(self.edges - other.edges)) / (CELLS[0] * CELLS[1]) ** 0.5

    def adds_to(self, other: "View") -> bool:
        """Tell whether something shows here that is not in the other view, such as a small object."""
        beyond = np.maximum(
            self.colours - cv2.dilate(other.colours, SHAKE), cv2.erode(other.colours, SHAKE) - self.colours
        )
        return bool(cv2.blur(np.maximum(beyond.max(2), 0), PATCH).max() > NEW_COLOUR)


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
        alike = (answer for answer in self._answers if view.distance(answer.view) < SAME_EDGES)
        for answer in sorted(alike, key=lambda answer: view.distance(answer.view)):
            if not view.adds_to(answer.view):
                own = answer.scores[: self._objects]
                return answer.scores if own.max() > SURE or own.sum() < ABSENT else None
        return None

    def keep(self, step: Step, view: View, scores: Floats) -> None:
        self._answers.append(Answer(step, view, scores))


def _shrink(picture: np.ndarray, size: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.float32)
