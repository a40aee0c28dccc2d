"""A sensor's bias and mounting, from gravity in four poses that a seated person can rest in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wrist_intention.errors import UserError
from wrist_intention.streaming.calibration import Mounting, Vector
from wrist_intention.streaming.samples import GRAVITY, SECOND_NS, Hand, Sample

Array = NDArray[np.float64]


class Pose(NamedTuple):
    name: str
    instruction: str
    up: Vector
    """Where a right wrist's sensor reads gravity, in the models' frame."""
    weight: float
    """How exactly people hold it."""


POSES = (
    Pose("palm down", "Rest the forearm level on a table or armrest, palm down.", (0, 0, 1), 1),
    Pose("thumb up", "Leave the forearm there, and turn the hand on its edge, thumb up.", (0, -1, 0), 0.5),
    Pose("hand down", "Let the arm hang down beside the chair.", (1, 0, 0), 1),
    Pose("hand up", "Rest the elbow on the table or armrest, and the hand against the cheek.", (-1, 0, 0), 0.05),
)

HOLD_S = 2.0
BINS = 4
DRIFT = 0.4
"""How far, in m/s², the mean of a quarter of a hold may lie from that of all of it. A tremor averages out."""
SHAKE = 2.5
ALIKE_DEGREES = 40
MISFIT_DEGREES = 25
MAX_BIAS = 2.5


class Hold(NamedTuple):
    """A stretch of stillness."""

    end: int
    gravity: Array


def degrees_between(a: Array, b: Array) -> float:
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b)))


class Stillness:
    """Finds holds in one sensor's samples."""

    def __init__(self, hold_s: float = HOLD_S) -> None:
        self._bin_ns = int(hold_s * SECOND_NS / BINS)
        self._bins: list[list[Vector]] = []
        self._index = 0

    def add(self, sample: Sample) -> Hold | None:
        """Return the hold that ended just before this sample, if one did."""
        index, hold = sample.stamp // self._bin_ns, None
        if index != self._index or not self._bins:
            hold = self._judge(sample.stamp) if len(self._bins) == BINS else None
            self._bins = [*self._bins[1 - BINS :], []] if index == self._index + 1 else [[]]
            self._index = index
        self._bins[-1].append(sample.acceleration)
        return hold

    def _judge(self, end: int) -> Hold | None:
        values = np.concatenate(self._bins)
        if not (abs(values) < 1e6).all():
            return None
        mean = values.mean(0)
        drift = max(float(np.linalg.norm(np.mean(part, 0) - mean)) for part in self._bins)
        return Hold(end, mean) if drift < DRIFT and np.linalg.norm(values.std(0)) < SHAKE else None


def holds(samples: Iterable[Sample], hold_s: float = HOLD_S) -> Iterator[tuple[Hand, Hold]]:
    finders = {"right": Stillness(hold_s), "left": Stillness(hold_s)}
    return ((sample.hand, hold) for sample in samples if (hold := finders[sample.hand].add(sample)))


def objection(hand: Hand, gravity: Array, earlier: Sequence[Array]) -> str:
    """Say why `gravity` cannot be the pose that follows the `earlier` ones, or nothing if it can."""
    norm = float(np.linalg.norm(gravity))
    if abs(norm - GRAVITY) > MAX_BIAS:
        return f"The {hand} sensor reads {norm:.1f} at rest where gravity is 9.8 m/s²: check its units."
    for pose, other in zip(POSES, earlier, strict=False):
        if (angle := degrees_between(gravity, other)) < ALIKE_DEGREES:
            return (
                f"The {hand} wrist's pose '{POSES[len(earlier)].name}' is only {angle:.0f}° from '{pose.name}': "
                "move the arm further, and see that the strap is tight."
            )
    return ""


def fit_errors(readings: Array) -> tuple[Array, float]:
    """Return the bias and scale that give every pose the length of gravity, however exactly it was held."""
    errors = np.zeros(4)
    prior = np.diag(0.01 / np.array([1, 1, 1, 0.05]))  # a hold's noise over the errors of a cheap sensor
    for _ in range(10):
        centred = readings - errors[:3]
        norms, scale = np.linalg.norm(centred, axis=1, keepdims=True), 1 + errors[3]
        jacobian = np.vstack([np.hstack([-scale * centred / norms, norms]), prior])
        misses = np.concatenate([GRAVITY - scale * norms[:, 0], -prior @ errors])
        errors += np.linalg.lstsq(jacobian, misses, rcond=None)[0]
    return errors[:3], float(1 + errors[3])


def fit_rotation(directions: Array, hand: Hand) -> tuple[Array, float]:
    """Return the rotation that best turns the directions into the poses' (Kabsch), and its worst miss in degrees."""
    targets = np.array([pose.up for pose in POSES]) * (1 if hand == "right" else -1, 1, 1)
    weights = np.array([pose.weight for pose in POSES])
    u, _, vt = np.linalg.svd((targets * weights[:, None]).T @ directions)
    rotation = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    misses = np.array([degrees_between(rotation @ a, b) for a, b in zip(directions, targets, strict=True)])
    return rotation, float((misses * np.maximum(np.sqrt(weights), 0.4)).max())


def fit_mounting(hand: Hand, readings: Sequence[Array]) -> Mounting:
    """`readings` are the mean accelerations in the order of `POSES`."""
    for count, gravity in enumerate(readings):
        if reason := objection(hand, gravity, readings[:count]):
            raise UserError(reason)
    bias, scale = fit_errors(np.array(readings))
    if np.linalg.norm(bias) > MAX_BIAS or abs(scale - 1) > 0.2:
        raise UserError(
            f"The {hand} sensor errs by more than a sound one does: check its range setting, or replace it."
        )
    centred = np.array(readings) - bias
    directions = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    rotation, miss = fit_rotation(directions, hand)
    if miss > MISFIT_DEGREES:
        other: Hand = "left" if hand == "right" else "right"
        if fit_rotation(directions, other)[1] <= MISFIT_DEGREES:
            raise UserError(
                f"The {hand} sensor moves like one on the {other} wrist: swap the sensors. "
                "If it is on the correct wrist, two of its columns are exchanged, or poses were."
            )
        order = ", ".join(pose.name for pose in POSES)
        raise UserError(f"The {hand} wrist's poses do not fit together: hold them again, in the order {order}.")
    return Mounting(rotation=rotation.round(4).tolist(), bias=bias.round(3).tolist(), scale=round(scale, 4))
