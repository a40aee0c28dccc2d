"""WitMotion's two binary protocols. Both scale 16-bit words to ±16 g and ±2000 °/s."""

import math
import struct
from typing import NamedTuple

from wrist_intention.streaming.calibration import Vector
from wrist_intention.streaming.samples import GRAVITY

ACCELERATION_STEP = 16 * GRAVITY / 32768
RATE_STEP = math.radians(2000) / 32768
START = 0x55


class Reading(NamedTuple):
    """In m/s² and rad/s, in the sensor's own frame."""

    acceleration: Vector
    angular_velocity: Vector | None = None


def _vector(data: bytes, offset: int, step: float) -> Vector:
    x, y, z = struct.unpack_from("<3h", data, offset)
    return x * step, y * step, z * step


class StandardFrames:
    """Frames of 11 bytes: 0x55, a type, four words and a sum. The angular rate follows its acceleration."""

    SIZE = 11
    ACCELERATION, ANGULAR_RATE = 0x51, 0x52

    def __init__(self) -> None:
        self.complaint = ""
        self._rest = b""
        self._waiting: Vector | None = None
        self._expects_rate = True
        self._since_acceleration = 0

    def feed(self, data: bytes) -> list[Reading]:
        data, at, readings = self._rest + data, 0, []
        while len(data) - at >= self.SIZE:
            frame = data[at : at + self.SIZE]
            if frame[0] == START and frame[1] >> 4 == 5 and sum(frame[:-1]) & 0xFF == frame[-1]:
                readings += self._take(frame)
                at += self.SIZE
            else:
                at += 1
        self._rest = data[at:]
        return readings

    def _take(self, frame: bytes) -> list[Reading]:
        is_rate = frame[1] == self.ANGULAR_RATE
        readings = []
        if self._waiting:
            readings.append(Reading(self._waiting, _vector(frame, 2, RATE_STEP) if is_rate else None))
        if self._waiting or is_rate:
            self._waiting, self._expects_rate = None, is_rate
        self._since_acceleration += 1
        if frame[1] == self.ACCELERATION:
            self._since_acceleration, acceleration = 0, _vector(frame, 2, ACCELERATION_STEP)
            if self._expects_rate:
                self._waiting = acceleration
            else:
                readings.append(Reading(acceleration))
        lacking = self._since_acceleration > 16  # more frames than there are types
        self.complaint = "sends no acceleration: enable that output in WitMotion's app" if lacking else ""
        return readings


class WearableFrames:
    """Frames of 20 bytes: 0x55 0x61, then acceleration, angular rate and angle.

    There is no sum, so a frame counts when the next one starts behind it, or when it ends
    the data and the one before it counted.
    """

    SIZE = 20
    DATA, REGISTERS = b"\x55\x61", b"\x55\x71"

    def __init__(self) -> None:
        self.complaint = ""
        self._rest = b""
        self._in_step = False

    def feed(self, data: bytes) -> list[Reading]:
        data, at, readings = self._rest + data, 0, []
        while len(data) - at >= self.SIZE + (0 if self._in_step else 2):
            head, after = data[at : at + 2], data[at + self.SIZE : at + self.SIZE + 2]
            self._in_step = head in (self.DATA, self.REGISTERS) and (
                self.DATA.startswith(after) or after == self.REGISTERS
            )
            if self._in_step and head == self.DATA:
                readings.append(Reading(_vector(data, at + 2, ACCELERATION_STEP), _vector(data, at + 8, RATE_STEP)))
            at += self.SIZE if self._in_step else 1
        self._rest = data[at:]
        return readings
