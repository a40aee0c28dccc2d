"""The labels file: which intention the wearer had, and when."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.recordings.sources import printable
from wrist_intention.recordings.tables import check_text, decimal_mark, plain_number

COLUMNS = ("recording", "start", "end", "intention", "wearer")
MAX_BYTES = 2**26
MAX_NAME = 200
SLACK_S = 0.5
"""An episode may end this long after its recording: the last key is pressed after the last sample."""

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Episode(NamedTuple):
    """In seconds from the recording's first message. Until `Labelled.spans`, an empty end is infinite."""

    start: float
    end: float
    intention: str
    line: int = 0


@dataclass(frozen=True)
class Labelled:
    """One recording and its episodes, in the order of time. The rest of it is idle."""

    path: Path
    name: str
    """As the labels file has it."""
    wearer: str
    episodes: tuple[Episode, ...]

    def spans(self, duration: float) -> list[Episode]:
        """Return the episodes within a recording of this many seconds."""
        for start, end, _, line in self.episodes:
            if start >= duration or duration + SLACK_S < end < math.inf:
                raise UserError(
                    f"Line {line} of the labels goes past the end of {self.name}, which lasts {duration:.2f} s: "
                    "give seconds from the recording's first message."
                )
        return [episode._replace(end=duration) if episode.end == math.inf else episode for episode in self.episodes]


def read_labels(path: Path) -> list[Labelled]:
    """Read a labels file. A row with a recording and nothing else says that all of it is idle."""
    path = Path(path)
    delimiter, rows = _read_rows(path)
    times = [row[column] for _, row in rows for column in ("start", "end")]
    mark = decimal_mark(times, "," if delimiter == ";" and not any("." in time for time in times) else ".")
    sure = mark == "," or any("." in time for time in times)
    found: dict[Path, tuple[str, dict[str, int], list[Episode]]] = {}
    spellings: dict[tuple[str, str], str] = {}
    for line, row in rows:
        try:
            recording = _locate(path.parent, row["recording"])
            _, wearers, episodes = found.setdefault(recording, (row["recording"], {}, []))
            wearer = spellings.setdefault(("wearer", _folded(row["wearer"])), row["wearer"])
            if wearer and wearers.setdefault(wearer, line) and len(wearers) > 1:
                raise UserError(f"its recording has another wearer on line {min(wearers.values())}: give it one.")
            if row["intention"] or row["start"] or row["end"]:
                episode = _episode(row, line, mark, sure)
                intention = spellings.setdefault(("intention", _folded(episode.intention)), episode.intention)
                episodes.append(episode._replace(intention=intention))
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from error
    return [
        Labelled(recording, name, next(iter(wearers), ""), _in_order(path, episodes))
        for recording, (name, wearers, episodes) in found.items()
    ]


def _folded(name: str) -> str:
    """Names that differ only in case, a full stop or the way that an accent is stored are one, spelt as the first."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _read_rows(path: Path) -> tuple[str, list[tuple[int, dict[str, str]]]]:
    if not path.is_file():
        raise UserError(f"{path} is not a file: give a labels file, a CSV of {','.join(COLUMNS)}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MiB: give the labels file, not a recording.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    check_text(path, text)
    for delimiter in ",;\t|":
        try:
            if (rows := _under_header(path, text, delimiter)) is not None:
                return delimiter, rows
        except csv.Error as error:
            raise UserError(f"{path} is not a CSV file ({error}): save it as CSV UTF-8.") from error
    raise UserError(f"{path} has no header that names recording and intention: start it with {','.join(COLUMNS)}.")


def _under_header(path: Path, text: str, delimiter: str) -> list[tuple[int, dict[str, str]]] | None:
    lines = _cells(text, delimiter)
    for _, cells in lines:
        titles = [re.sub(r"[ _]*(time)?[ _]*([(\[](s|secs?|seconds)[)\]]|_s)?$", "", cell.lower()) for cell in cells]
        if {"recording", "intention"} <= set(titles):
            break
    else:
        return None
    if twice := [column for column in COLUMNS if titles.count(column) > 1]:
        raise UserError(f"{path} has two columns named {twice[0]}: remove one.")
    if not {"start", "end"} <= set(titles) and set(titles) - {"", *COLUMNS[::3], "wearer"}:
        raise UserError(f"{path} lacks the column start or end: add both, in seconds. They may be empty.")
    rows = []
    for line, row in lines:
        if any(row) and row != cells and not (row[0].startswith(("#", "```")) and not any(row[1:])):
            if any(row[len(titles) :]):
                raise UserError(f"{path}, line {line}: it has more cells than the header: quote any {delimiter!r}.")
            rows.append((line, dict.fromkeys(COLUMNS, "") | dict(zip(titles, row, strict=False))))
    return rows


def _cells(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, [cell.strip().strip("\ufeff\u200b\x1a") for cell in row]
        line = reader.line_num + 1


def _locate(folder: Path, name: str) -> Path:
    if not name:
        raise UserError("it names no recording: fill it in on every row.")
    _check_name(name, 4096)
    return (folder / Path(name.replace("\\", "/")).expanduser()).resolve()


def _check_name(name: str, limit: int = MAX_NAME) -> None:
    if "\ufffd" in name:
        raise UserError(f"{printable(name)} is not UTF-8: save the file as CSV UTF-8.")
    if len(name) > limit or re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise UserError(f"{printable(name)} is too long, or holds a line break or control character: check its quotes.")


def _episode(row: dict[str, str], line: int, mark: str, sure: bool) -> Episode:
    intention = unicodedata.normalize("NFC", re.sub(r"[ \xa0]+", " ", row["intention"]))
    if not intention:
        raise UserError("it has times but no intention: name one, or remove the row, as unlabelled time is idle.")
    _check_name(intention)
    _check_name(row["wearer"])
    start = _seconds(row["start"], mark, sure) if row["start"] else 0.0
    end = _seconds(row["end"], mark, sure) if row["end"] else math.inf
    if end <= start:
        raise UserError(f"the episode is reversed or empty, from {start:g} to {end:g} s: it must end after it starts.")
    return Episode(start, end, intention, line)


def _seconds(cell: str, mark: str, sure: bool) -> float:
    if clock := _CLOCK.fullmatch(cell):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if not sure and _AMBIGUOUS.fullmatch(cell):
        raise UserError(f"the comma in {cell} could mark decimals or thousands: write it with a point, or without.")
    try:
        seconds = float(plain_number(cell.removesuffix("s"), mark))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise UserError(f"{printable(cell)!r} is not a time: give seconds from the recording's first message.")
    return seconds


def _in_order(path: Path, episodes: list[Episode]) -> tuple[Episode, ...]:
    episodes = sorted(episodes)
    for before, after in pairwise(episodes):
        if after.start < before.end:
            raise UserError(f"{path}, line {after.line}: the episode overlaps that of line {before.line}: mend one.")
    return tuple(episodes)
