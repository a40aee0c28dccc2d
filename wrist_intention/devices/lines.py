"""Readings as lines of text, the way Arduino and ESP32 sketches print them."""

import math
import re
from collections.abc import Mapping

from wrist_intention.devices.witmotion import Reading
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import GRAVITY

MAX_LINE = 512
ACCELERATION_UNITS = {"m/s^2": 1.0, "m/s2": 1.0, "m/s²": 1.0, "g": GRAVITY, "mg": GRAVITY / 1000}
RATE_UNITS = {"rad/s": 1.0, "deg/s": math.pi / 180}
ACCELERATION, RATE = ("ax", "ay", "az"), ("gx", "gy", "gz")
NUMBER = re.compile(r"(?<![\w.^+-])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\d.-])", re.ASCII)
"""Not the digits of a label or a unit, as in `imu1` or `m/s^2`."""


def unit_factor(text: str, known: Mapping[str, float]) -> float:
    """Return what one of `text` is in SI units. `g/16384` is a raw count, 16384 of which make 1 g."""
    match = re.fullmatch(r"(.*?)(?:/([1-9]\d{0,8}(?:\.\d+)?))?", text.strip().lower(), re.DOTALL)
    if not match or match[1] not in known:
        raise UserError(f"Unknown units {text!r}: use {', '.join(known)}, or UNIT/N for N raw counts to a unit.")
    return known[match[1]] / float(match[2] or 1)


class TextLines:
    """Takes the numbers of each line, whatever labels and separators stand between them.

    A line counts only if it has a number for every column, and the words of the last such line.
    That leaves out a first, partial line, and keeps a gyroscope's own lines from passing for acceleration.
    """

    def __init__(self, columns: str, units: str, gyro_units: str, prefix: str = "", packets: bool = False) -> None:
        """With `packets`, each piece of data is a line, until a piece shows that the sender ends its lines."""
        self.complaint = ""
        self._columns = re.findall(r"[^,;\s]+", columns.lower())
        counts = [self._columns.count(name) for name in ACCELERATION + RATE]
        if counts not in ([1, 1, 1, 0, 0, 0], [1] * 6):
            raise UserError(
                f"The columns {columns!r} must name ax, ay and az once each, and all or none of gx, gy and gz. "
                "Any other name skips a number, as in time,ax,ay,az."
            )
        factors = dict.fromkeys(ACCELERATION, unit_factor(units, ACCELERATION_UNITS))
        factors |= dict.fromkeys(RATE, unit_factor(gyro_units, RATE_UNITS))
        self._picks = [(self._columns.index(name), factors[name]) for name in factors if name in self._columns]
        self._prefix = prefix
        self._packets = packets
        self._rest = b""
        self._words: list[str] | None = None

    def feed(self, data: bytes) -> list[Reading]:
        *lines, rest = re.split(rb"[\r\n]", self._rest + data)
        self._packets = self._packets and not lines
        if self._packets:
            lines, rest = [rest.rstrip(b"\0")], b""
        self._rest = rest[: MAX_LINE + 1]
        texts = (line.decode(errors="replace").strip() for line in lines if len(line) <= MAX_LINE)
        return [reading for text in texts if text and (reading := self._read(text))]

    def _read(self, line: str) -> Reading | None:
        if "\ufffd" in line or not line.expandtabs().isprintable():
            return None
        if not line.startswith(self._prefix):
            self.complaint = (
                self.complaint or f"sends {line[:80]!r}: set `prefix` to how the acceleration's lines begin"
            )
            return None
        line = line.removeprefix(self._prefix).replace("\N{MINUS SIGN}", "-")
        numbers = NUMBER.findall(line)
        if len(numbers) != len(self._columns):
            if numbers or not self.complaint:
                self.complaint = (
                    f"sends {len(numbers)} numbers a line, as in {line[:80]!r}, but `columns` is "
                    f"{','.join(self._columns)}: name every number there, as in time,ax,ay,az,gx,gy,gz"
                )
            return None
        before, self._words = self._words, re.findall(r"[^\W\d]+", NUMBER.sub(" ", line))
        if before != self._words:
            if before is not None:
                self.complaint = f"sends lines of several kinds, as {line[:80]!r}: set `prefix` to choose one"
            return None
        v = [float(numbers[column]) * factor for column, factor in self._picks]
        if not all(map(math.isfinite, v)):
            return None
        self.complaint = ""
        return Reading((v[0], v[1], v[2]), (v[3], v[4], v[5]) if v[3:] else None)
