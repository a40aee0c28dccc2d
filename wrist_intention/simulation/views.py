"""What a simulated wrist camera sees."""

from functools import cache

import cv2
import numpy as np

from wrist_intention.simulation.canvas import SIZE
from wrist_intention.simulation.drawings import DRAWINGS, draw
from wrist_intention.streaming.samples import Picture

WIDTH, HEIGHT = 320, 240


def view(thing: str | None, nearness: float = 1.0, sway: tuple[float, float] = (0, 0)) -> Picture:
    """Show a table by a wall, and a thing on it that fills the view as `nearness` goes to 1. `sway` is in pixels."""
    scene = cv2.warpAffine(_room(), np.array([[1, 0, sway[0] - 20], [0, 1, sway[1] - 20]], float), (WIDTH, HEIGHT))
    if thing is None:
        return scene.astype(np.uint8)
    small = _sprite(thing)
    middle = len(small) / 2
    placing: np.ndarray = cv2.getRotationMatrix2D(
        (middle, middle), DRAWINGS[thing][1] + sway[0] / 3, 0.5 + 0.5 * nearness
    )
    placing[:, 2] += (WIDTH / 2 - middle + sway[0] / 2, HEIGHT / 2 - middle + sway[1] / 2)
    sprite = cv2.warpAffine(small, placing, (WIDTH, HEIGHT))
    shadow = cv2.blur(sprite[..., 3], (11, 11), anchor=(10, 10))
    behind = scene * ((1 - 0.4 * shadow) * (1 - sprite[..., 3]))[..., None]
    return np.asarray(np.clip(behind + sprite[..., :3], 0, 255), np.uint8)


@cache
def _sprite(thing: str) -> np.ndarray:
    """The drawing at the size at which it just fits the view."""
    pixels = draw(thing)
    _, _, width, height = cv2.boundingRect((pixels[..., 3] > 0).astype(np.uint8))
    side = round(0.94 * SIZE * min(WIDTH / width, HEIGHT / height))
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


@cache
def _room() -> np.ndarray:
    height, width, wall = HEIGHT + 40, WIDTH + 40, 70
    grain = cv2.resize(np.random.default_rng(0).normal(0, 4, (90, 6)), (width, height), interpolation=cv2.INTER_CUBIC)
    room = np.add((150, 182, 208), grain[..., None])
    room[:wall] = (214, 220, 222)
    room[wall : wall + 2] *= 0.8
    return np.asarray(room * np.linspace(1.05, 0.88, width)[:, None], np.float32)
