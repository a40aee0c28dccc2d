"""What every kind of file offers, before anything is known about hands."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import Picture

Vector = tuple[float, float, float]
Reading = tuple[str, int, int, "Vector | partial[Picture]"]
"""The sensor's name, its own stamp, the time of arrival, and the acceleration in m/s² or what decodes the frame."""


class Unreadable(UserError):
    """The file is missing, empty or of no known format, so no option would help."""


@dataclass(frozen=True)
class Topics:
    """What the user says about a recording that does not speak for itself. Empty means: find out."""

    right_imu: str = ""
    left_imu: str = ""
    right_camera: str = ""
    left_camera: str = ""
    """A topic, or "none"."""
    columns: str = ""
    """Of a CSV file, by name or by number from 1: time,x,y,z, and three more for the left hand."""
    units: str = ""
    """Of acceleration, of a CSV file's time, or both: "g", "ms", "mg,us", or a rate such as "50Hz"."""


class Source(Protocol):
    files: list[Path]
    imus: list[str]
    cameras: list[str]
    others: list[str]
    """The topics that are neither, each with its type."""
    problems: list[str]
    """Reading adds to them."""
    span: tuple[int, int] | None
    """The first and last arrival of any message; None for a file that has only its samples' own times."""

    def readings(self, names: Collection[str]) -> Iterator[Reading]:
        """Yield what these sensors sent, in the order of arrival."""


def note(problems: list[str], sentence: str) -> None:
    """Add a problem once, however often the file is read."""
    if sentence not in problems:
        problems.append(sentence)


def listed(names: Collection[str], most: int = 12) -> str:
    """Join names from a file for a one-line message."""
    shown = [printable(name) for name in list(names)[:most]]
    return ", ".join(shown) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable(text: str, most: int = 120) -> str:
    """Keep text from a file short, and from acting on a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:most])
