"""Shaded shapes on a transparent square, in coordinates from 0 to 100."""

from collections.abc import Sequence

import cv2
import numpy as np

from wrist_intention.streaming.samples import Floats

SIZE = 400
_UNIT = SIZE / 100

Colour = tuple[int, int, int]
"""BGR."""
Point = tuple[float, float]


class Canvas:
    def __init__(self) -> None:
        self.pixels: Floats = np.zeros((SIZE, SIZE, 4), np.float32)
        """BGR from 0 to 255, already multiplied by the fourth channel, the opacity from 0 to 1."""

    def polygon(self, points: Sequence[Point], colour: Colour, relief: float = 0) -> None:
        mask = self._mask()
        cv2.fillPoly(mask, [_pixels(points)], (255,), cv2.LINE_AA)
        self._paint(mask, colour, relief)

    def box(self, corner: Point, size: Point, colour: Colour, radius: float = 0, relief: float = 0) -> None:
        """A rectangle with round corners."""
        (left, top), (right, bottom) = np.add(corner, radius), np.add(corner, size) - radius
        centres = [(right, bottom), (left, bottom), (left, top), (right, top)]
        outline = [p for n, at in enumerate(centres) for p in arc(at, (radius, radius), 90 * n, 90 * n + 90)]
        self.polygon(outline, colour, relief)

    def oval(self, centre: Point, radii: Point, colour: Colour, relief: float = 0) -> None:
        self.polygon(arc(centre, radii, 0, 360), colour, relief)

    def stroke(self, points: Sequence[Point], width: float, colour: Colour, relief: float = 0) -> None:
        mask = self._mask()
        cv2.polylines(mask, [_pixels(points)], False, (255,), max(round(width * _UNIT), 1), cv2.LINE_AA)
        self._paint(mask, colour, relief)

    def letter(self, at: Point, letter: str, colour: Colour) -> None:
        mask = self._mask()
        cv2.putText(mask, letter, tuple(_pixels([at])[0]), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255,), 1, cv2.LINE_AA)
        self._paint(mask, colour, 0)

    def _mask(self) -> np.ndarray:
        return np.zeros((SIZE, SIZE), np.uint8)

    def _paint(self, mask: np.ndarray, colour: Colour, relief: float) -> None:
        """`relief` rounds the shape's edges over that distance, under a light from the upper left."""
        left, top, width, height = cv2.boundingRect(mask)
        area = np.s_[top : top + height, left : left + width]
        cover = mask[area][..., None].astype(np.float32) / 255
        paint = np.full((height, width, 4), (*colour, 1), np.float32)
        if relief:
            padded = np.pad(cover[..., 0], 1)
            dome = cv2.GaussianBlur(padded, (0, 0), relief * _UNIT, borderType=cv2.BORDER_CONSTANT)
            light = (np.sum(np.gradient(dome), axis=0) * relief * _UNIT)[1:-1, 1:-1, None]
            shade = 0.55 + 0.5 * dome[1:-1, 1:-1, None] + 0.35 * light
            paint[..., :3] = np.clip(paint[..., :3] * shade + 260 * np.maximum(light, 0) ** 2, 0, 255)
        self.pixels[area] += cover * (paint - self.pixels[area])


def arc(centre: Point, radii: Point, start: float, end: float) -> list[Point]:
    """Points of an ellipse, by degrees clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 48))
    return list(zip(centre[0] + radii[0] * np.cos(angles), centre[1] + radii[1] * np.sin(angles), strict=True))


def _pixels(points: Sequence[Point]) -> np.ndarray:
    return np.round(np.array(points) * _UNIT).astype(np.int32)
