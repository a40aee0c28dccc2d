"""An accelerometer's CSV file, as phone apps, watches and vendors' tools export it."""

import statistics
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, pairwise
from operator import itemgetter
from pathlib import Path

from wrist_intention.errors import UserError
from wrist_intention.recordings import columns
from wrist_intention.recordings.columns import Triple
from wrist_intention.recordings.hands import hand_of
from wrist_intention.recordings.sources import Reading, Unreadable, Vector, listed, note
from wrist_intention.recordings.tables import (
    DELIMITERS,
    MAX_LINE,
    check_text,
    decimal_mark,
    is_number,
    plain_number,
    split_rows,
)
from wrist_intention.recordings.times import count_format, time_format
from wrist_intention.recordings.units import ACCELERATIONS, RATE, Units, plain
from wrist_intention.streaming.samples import SECOND_NS

HEAD_LINES = 400
ORIGIN_NS = 10**18
"""The first sample's stamp. A file's own times may be zero or negative, which a ROS stamp may not."""
MAX_SPAN_NS = 10**18
MAX_RUN = 10_000


class Sheet:
    """A `Source`. Its layout is worked out from its first lines, and its rows are read as they are needed."""

    def __init__(self, path: Path, given: str, units: Units) -> None:
        self.files = [path]
        self.problems: list[str] = []
        self.cameras: list[str] = []
        self.others: list[str] = []
        self.span: tuple[int, int] | None = None
        lines = list(islice(self._lines(), HEAD_LINES))
        check_text(path, "".join(lines[:50]))
        try:
            self._study(lines, given, units)
        except UserError as error:
            raise type(error)(f"{path}: {error}") from error

    def readings(self, names: Collection[str]) -> Iterator[Reading]:
        samples = self._samples(names)
        return _spread(samples, self._tick) if self._tick else samples

    def _lines(self) -> Iterator[str]:
        with self.files[0].open(encoding="utf-8-sig", errors="replace") as file:
            yield from iter(partial(file.readline, MAX_LINE), "")

    def _study(self, lines: list[str], given: str, units: Units) -> None:
        self._delimiter, self._skipped = _find_data(lines)
        table = list(split_rows(lines, self._delimiter))
        rows = [row for row in table[self._skipped :] if any(row)]
        self._titles = titles = _find_titles(table[: self._skipped], len(rows[0]))
        self._mark = decimal_mark(cell for row in rows[:20] for cell in row)
        if given:
            time, triples = columns.given_columns(given, titles, units.acceleration)
        elif any(titles):
            triples = columns.find_accelerometers(titles, rows, self._mark, units.acceleration)
            time = columns.find_time(titles, rows)
        else:
            raise UserError(
                "It has no header: give the numbers of its columns of time,x,y,z and the unit, "
                "as in --columns 1,2,3,4 --units g."
            )
        self._device, devices = columns.find_devices(titles, rows) if len(triples) == 1 else (None, [])
        self._sensors = dict.fromkeys(devices, triples[0]) or {triple.name: triple for triple in triples}
        for triple in triples:
            self._check_numbers(triple, rows[:40])
        self.imus = list(self._sensors)
        self._study_time(time, rows, units, "".join(lines[: self._skipped]))

    def _check_numbers(self, triple: Triple, rows: list[list[str]]) -> None:
        """A few bad rows are left out, but an unknown way to write some numbers would leave a biased rest."""
        cells = [row[place].strip() for row in rows for place in triple.places if place < len(row)]
        odd = [cell for cell in cells if not is_number(cell) and any(map(str.isdigit, cell))]
        if len(odd) > 3:
            raise UserError(f"Some of its accelerations are not plain numbers ({listed(odd, 2)}): format them so.")

    def _study_time(self, time: int | None, rows: list[list[str]], units: Units, preamble: str) -> None:
        self._time, self._tick = None if units.rate_hz else time, 0
        if self._time is None:
            rates = {units.rate_hz} if units.rate_hz else {float(rate) for rate in RATE.findall(preamble)} - {0.0}
            if len(rates) != 1 or len(self.imus) > 1 + (self._device is None):
                raise UserError("It has no column of times: name one with --columns, or give a rate: --units 50Hz.")
            self._format = count_format(rates.pop())
            return
        if self._device is not None:
            rows = [row for row in rows if "".join(row[self._device : self._device + 1]).strip() == self.imus[0]]
        title = self._titles[self._time] or f"Column {self._time + 1}"
        cells = [row[self._time] for row in rows if self._time < len(row) and row[self._time].strip()] or [""]
        self._format = time_format(title, cells, units.time or columns.time_unit(title), self._mark)
        steps = [b[1] - a[1] for a, b in pairwise(islice(self._samples(self.imus[:1]), min(len(cells), 120)))]
        if sum(step < 0 for step in steps) * 4 > len(steps):
            raise UserError("Its rows are not in the order of time: sort them, oldest first.")
        if steps.count(0) * 3 > len(steps):
            ticks = [step for step in steps if step > 0] or [SECOND_NS]
            if len(set(cells)) == 1 or min(ticks) > 2 * SECOND_NS:
                raise UserError("Its times are too coarse, as after a spreadsheet rounded them: give --units 50Hz.")
            self._tick = round(statistics.median(ticks))

    def _samples(self, names: Collection[str]) -> Iterator[Reading]:
        sensors = [(name, triple) for name, triple in self._sensors.items() if name in names]
        time, device, (parse, period) = self._time, self._device, self._format
        shift = previous = None
        count, spoilt, first_spoilt = 0, 0, 0
        rows = split_rows(islice(self._lines(), self._skipped, None), self._delimiter)
        for line, row in enumerate(rows, self._skipped + 1):
            try:
                own = sensors if device is None else self._own(sensors, row[device].strip(), line)
                if not own:
                    continue
                stamp = parse(str(count) if time is None else row[time])
                values = [(name, value) for name, triple in own if (value := self._acceleration(row, triple))]
                if shift is None or previous is None:
                    shift, previous = ORIGIN_NS - stamp, stamp
                if abs(stamp + shift - ORIGIN_NS) >= MAX_SPAN_NS:
                    raise ValueError(stamp)
            except (ValueError, ArithmeticError, IndexError):
                if any(map(is_number, row)):
                    count, spoilt, first_spoilt = count + 1, spoilt + 1, first_spoilt or line
                continue
            if previous - stamp > SECOND_NS:
                shift += self._step_back(previous - stamp, period, line)
            previous, count = stamp, count + 1
            for name, value in values:
                yield name, stamp + shift, stamp + shift, value
        if spoilt:
            note(self.problems, f"{spoilt} unreadable rows are left out, the first on line {first_spoilt}: mend them.")

    def _own(self, sensors: list[tuple[str, Triple]], device: str, line: int) -> list[tuple[str, Triple]]:
        if line > HEAD_LINES and hand_of(device) and device not in self._sensors:
            note(self.problems, "The other hand's rows start too late to be found: sort the file by time.")
        return [sensor for sensor in sensors if sensor[0] == device]

    def _step_back(self, back: int, period: int, line: int) -> int:
        """Return what to add to later times: a period if the column wrapped round."""
        if 0.9 * period < back <= period:
            return period
        if not any(problem.startswith("Time goes back") for problem in self.problems):
            self.problems.append(f"Time goes back by {back / SECOND_NS:.1f} s on line {line}: sort or split the file.")
        return 0

    def _acceleration(self, row: Sequence[str], triple: Triple) -> Vector | None:
        """Return None for a row that belongs to another sensor of the same log."""
        i, j, k = triple.places
        if not (row[i].strip() or row[j].strip() or row[k].strip()):
            return None
        x, y, z = self._number(row[i]), self._number(row[j]), self._number(row[k])
        if triple.gravity:
            i, j, k = triple.gravity
            x, y, z = x + self._number(row[i]), y + self._number(row[j]), z + self._number(row[k])
        return x * triple.scale, y * triple.scale, z * triple.scale

    def _number(self, cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            return float(plain_number(cell, self._mark))


def _find_data(lines: Sequence[str]) -> tuple[str, int]:
    """Return the delimiter, and how many lines come before the rows of numbers."""
    last = [line for line in lines if line.strip()][-12:]
    scores = {d: sum(map(_is_data, split_rows(last, d))) for d in DELIMITERS if any(d in line for line in last)}
    delimiter = max(scores, key=lambda d: scores[d], default=",")
    if not scores.get(delimiter):
        raise Unreadable("It has no rows of numbers: give a bag, or a CSV file of time,x,y,z.")
    first = None
    for index, row in enumerate(split_rows(lines, delimiter)):
        if _is_data(row):
            first = index if first is None else first
            if index - first > 10:
                break
        elif first is not None and index - first < 3 and columns.find_triples(row):
            first = None  # those numbers were part of a preamble
    return delimiter, first or 0


def _is_data(row: Sequence[str]) -> bool:
    return len(list(islice(filter(is_number, row), 3))) == 3


def _find_titles(above: list[list[str]], width: int) -> list[str]:
    """Return the columns' titles, joined with the units that some tools put on a line of their own."""
    above = [[cell.strip().lstrip("#%/ ") for cell in row] for row in above if sum(map(bool, row)) >= 3]
    if not above:
        return [""] * width
    index = next((i for i in reversed(range(len(above))) if columns.find_triples(above[i])), len(above) - 1)
    titles = above[index] + [""] * (width - len(above[index]))
    for row in above[index + 1 :]:
        units = [cell.strip("[]") for cell in row]
        if any(plain(unit) in ACCELERATIONS for unit in units):
            titles = [f"{t} [{unit}]" if unit else t for t, unit in zip(titles, units + [""] * width, strict=False)]
    return titles


def _spread(samples: Iterable[Reading], tick: int) -> Iterator[Reading]:
    """Space out the rows that share a time, over one tick of the clock that stamped them."""
    for stamp, group in groupby(samples, key=itemgetter(1)):
        rows = list(islice(group, MAX_RUN))
        spaced = []
        for name in dict.fromkeys(row[0] for row in rows):
            values = [row[3] for row in rows if row[0] == name]
            times = (stamp + tick * index // len(values) for index in range(len(values)))
            spaced += [(name, time, time, value) for time, value in zip(times, values, strict=True)]
        yield from sorted(spaced, key=itemgetter(1))
