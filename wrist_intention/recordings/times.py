"""The time column of a sensor's CSV file."""

import re
import statistics
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.recordings.sources import printable
from wrist_intention.recordings.tables import decimal_mark, is_number, plain_number
from wrist_intention.streaming.samples import SECOND_NS

DAY_NS = 86_400 * SECOND_NS

_CLOCK = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[T_ ]+|[\w/., -]{1,30}?[T_ ])??"
    r"(?:(?P<hour>\d\d?)[:.])?(?P<minute>\d\d?)(?(hour)[:.]|:)(?P<second>\d\d?)"
    r"(?:(?P<mark>[.,:])(?P<fraction>\d+))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)


class TimeFormat(NamedTuple):
    parse: Callable[[str], int]
    """Gives nanoseconds; raises ValueError or ArithmeticError."""
    period: int
    """After this many nanoseconds the column starts again from zero."""


def is_time(cell: str) -> bool:
    return is_number(cell) or bool(_CLOCK.fullmatch(cell.strip()))


def time_format(name: str, cells: Sequence[str], unit: int | None, mark: str) -> TimeFormat:
    """Work out how a column gives time from its first cells. `unit` is in nanoseconds, if it was stated."""
    if sum(map(is_number, cells[:20])) * 2 < len(cells[:20]):
        return _clock_format(cells)
    mark = decimal_mark(cells, mark)
    if unit is None:
        numbers = [float(plain_number(cell, mark)) for cell in cells if is_number(cell)]
        unit = _infer_unit(name, numbers)
    return TimeFormat(partial(_parse_number, mark, unit), 2**32 * unit)


def count_format(rate_hz: float) -> TimeFormat:
    """For rows without times, which are counted."""
    return TimeFormat(partial(_parse_count, rate_hz), 0)


def _parse_count(rate_hz: float, cell: str) -> int:
    return round(int(cell) * SECOND_NS / rate_hz)


def _parse_number(mark: str, unit: int, cell: str) -> int:
    return round(Decimal(plain_number(cell, mark)) * unit)


def _infer_unit(name: str, numbers: Sequence[float]) -> int:
    """Units are a thousand apart, so only one gives a date in this era, or a rate that a wrist sensor has."""
    for unit in (SECOND_NS, 10**6, 10**3):
        if 1.2e18 < numbers[0] * unit < 2.2e18 and unit != 10**6 * ("fine" in name.lower()):
            steps = [abs(after - before) * unit for before, after in pairwise(numbers) if after != before]
            if not steps or statistics.median(steps) <= 2 * SECOND_NS:
                return unit
    steps = [abs(after - before) for before, after in pairwise(numbers) if after != before]
    step = statistics.median(steps) if steps else 0
    if name.lower() == "sampletimefine":  # Xsens: microseconds from a DOT, 10 kHz ticks from an MTi or MTw
        return 10**3 if step > 2000 else 10**5
    if step < 0.999:
        return SECOND_NS
    if step < 1.5:
        raise UserError(
            f"{printable(name)} rises by 1 a row, which could be seconds, milliseconds or a count: "
            "give --units s, --units ms, or the rate, as in --units 50Hz."
        )
    return 10**6 if step < 400 else 10**3 if step < 400_000 else 1


def _clock_format(cells: Sequence[str]) -> TimeFormat:
    """Only a date that starts with its year is read, as 01/02 is ambiguous; without one, midnight is unwrapped."""
    found = [match for cell in cells if (match := _CLOCK.fullmatch(cell.strip()))]
    if not found:
        raise UserError(f"{printable(cells[0])!r} is not a time: give seconds, or 2024-01-31 12:00:00.250.")
    disorder = [sum(b < a for a, b in pairwise(_nanoseconds(match, way) for match in found)) for way in (False, True)]
    unpadded = disorder[1] < disorder[0]  # WitMotion writes 23.030 s as 23.30
    return TimeFormat(partial(_parse_clock, unpadded), DAY_NS if found[0]["hour"] else DAY_NS // 24)


def _parse_clock(unpadded: bool, cell: str) -> int:
    if match := _CLOCK.fullmatch(cell.strip()):
        return _nanoseconds(match, unpadded)
    raise ValueError(cell)


def _nanoseconds(match: re.Match[str], unpadded: bool) -> int:
    hour, fraction = int(match["hour"] or 0), match["fraction"] or ""
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    minutes = hour * 60 + int(match["minute"])
    if match["zone"]:
        minutes -= int(match["zone"]) * 60 + int(match["zone"][0] + (match["zone_minutes"] or "0"))
    if unpadded or match["mark"] == ":":
        fraction = fraction.zfill(3)
    days = _day(match["date"]) if match["date"] else 0
    return days * DAY_NS + (minutes * 60 + int(match["second"])) * SECOND_NS + int(fraction[:9].ljust(9, "0"))


@lru_cache(maxsize=4)
def _day(text: str) -> int:
    return date(*map(int, re.split(r"\D", text))).toordinal()
