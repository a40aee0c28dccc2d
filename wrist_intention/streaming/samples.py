"""What the sensors deliver. Stamps are integer nanoseconds of sensor time."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Hand = Literal["right", "left"]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Picture = NDArray[np.uint8]
"""(height, width, 3), BGR."""

HANDS: tuple[Hand, Hand] = ("right", "left")
"""The order of every per-hand array."""

GRAVITY = 9.80665
SECOND_NS = 1_000_000_000
STEP_S = 0.5
STEP_NS = int(STEP_S * SECOND_NS)
FRAMES_PER_SECOND = 12
"""Two cameras at 6 fps: the whole of which a frame budget is a share."""


class Sample(NamedTuple):
    """One accelerometer reading in m/s², gravity included."""

    hand: Hand
    stamp: int
    acceleration: tuple[float, float, float]


class Frame(NamedTuple):
    """One camera frame, not yet decoded.

    `decode(side)` gives the picture, reduced where that is cheaper but not below `side` pixels
    on its shorter side. It raises `UserError` for a frame that holds no usable picture.
    """

    hand: Hand
    stamp: int
    decode: Callable[[int], Picture]
