"""Find the time and the acceleration among a CSV file's columns, by their names, units and first values."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.recordings.hands import hand_of, words
from wrist_intention.recordings.sources import Vector, listed, printable
from wrist_intention.recordings.tables import is_number, plain_number
from wrist_intention.recordings.times import is_time
from wrist_intention.recordings.units import ACCELERATIONS, TIMES, gravity_fault, median_norm, plain
from wrist_intention.streaming.samples import GRAVITY, HANDS

Rows = Sequence[Sequence[str]]
Places = tuple[int, int, int]

MAX_DEVICES = 16

_BRACKETED = re.compile(r"[(\[](.*)[)\]]")
_TRAILING = re.compile(r"(?: in |[ _/])(m/s\S*|m_s\^?2|[a-z]+2?)$")
_ACCELERATION = re.compile(r"acc|acel|accél|beschleunigung|versnelling|加速度|ускорение|g ?force|\b(a|g ?f|xl)\b")
_OTHER = re.compile(r"angular|gyr|mag(?!nitude)|bias|offset|covariance|variance|accuracy|std")
_NEUTRAL = {"axis", "value", "values", "raw", "data", "wrist", "hand", "imu", "sensor", "right", "left", "r", "l"}
_TIME = re.compile(r"time|stamp|epoc|elapsed|date|zeit|temps|tiempo|tempo\b|tijd|时间|時間|время|\b(t|ts|utc)\b")
_DEVICE = re.compile(r"(device|sensor|imu)( (name|id|type))?|hand|side|wrist|address|mac|设备名称")


class Triple(NamedTuple):
    """Three columns that differ only in x, y and z."""

    name: str
    places: Places
    unit: str
    scale: float = 1.0
    """To m/s²."""
    gravity: Places | None = None
    """The columns to add, where gravity is kept apart."""


def split_unit(title: str) -> tuple[str, str]:
    """Split "Acc X (m/s^2)" or "acc_x_g" into a name and a unit."""
    title = title[:200]
    if match := _BRACKETED.search(title):
        unit = plain(match[1])
        if unit not in ("x", "y", "z"):
            return title[: match.start()] + title[match.end() :], unit
    match = _TRAILING.search(title.lower())
    if match and (unit := plain(match[1].replace("_", "/"))) in ACCELERATIONS.keys() | TIMES.keys():
        return title[: match.start()], unit
    return title, ""


def find_triples(titles: Sequence[str]) -> list[Triple]:
    names = [split_unit(title)[0].strip() for title in titles]
    places = {name.lower(): place for place, name in reversed(list(enumerate(names)))}
    triples = []
    for place, name in enumerate(names):
        for match in re.finditer("[xX]", name):
            before, after = name[: match.start()], name[match.end() :]
            x, y, z = (places.get(f"{before}{axis}{after}".lower()) for axis in "xyz")
            if x == place and y is not None and z is not None:
                stem = " ".join(re.findall(r"[^\W_]+", f"{before} {after}"))
                triples.append(Triple(stem, (x, y, z), split_unit(titles[place])[1]))
    return triples


def find_accelerometers(titles: Sequence[str], rows: Rows, mark: str, scale: float | None) -> list[Triple]:
    """Return the triples that are accelerations; of those with and without gravity, the former."""
    triples = find_triples(titles)
    gravities = [triple for triple in triples if "grav" in triple.name.lower() and not _is_named_acceleration(triple)]
    found = []
    for triple in triples:
        if triple not in gravities and _is_acceleration(triple):
            stated = ACCELERATIONS.get(triple.unit, GRAVITY if re.match(r"g ?f", triple.name.lower()) else None)
            triple = triple._replace(scale=scale or stated or 1.0)
            own = [gravity for gravity in gravities if hand_of(gravity.name) == hand_of(triple.name)]
            found.append(_with_gravity(triple, own[0], rows, mark, bool(scale or stated)) if own else triple)
    if not found:
        raise _no_acceleration(titles, triples)
    best: list[Triple] = []
    for hand in (*HANDS, None):
        rivals = whole = [triple for triple in found if hand_of(triple.name) == hand]
        if len(rivals) > 1:
            whole = [t for t in rivals if t.gravity or not gravity_fault(_norm(rows, t.places, mark, t.scale), t.name)]
        best += [triple for triple in whole if not triple.gravity] or whole or rivals
    return [triple._replace(name="acceleration") if triple.name in ("", "a", "axis") else triple for triple in best]


def find_time(titles: Sequence[str], rows: Rows) -> int | None:
    """Of the columns that are named as times, return the one with the finest steps."""
    ranks = {}
    for place, title in enumerate(titles):
        name, unit = split_unit(title)
        if _TIME.search(" ".join(words(name))) or time_unit(title):
            cells = {row[place] for row in rows[:50] if place < len(row) and is_time(row[place])}
            relative = bool({"delta", "dt", "interval", "diff", "zone"} & set(words(name)))
            if cells and not relative:
                ranks[place] = (len(cells), "header" in words(name), unit in TIMES, -place)
    return max(ranks, key=lambda place: ranks[place], default=None)


def time_unit(title: str) -> int | None:
    name, unit = split_unit(title)
    named = [word for word in words(name) if word in TIMES and word not in ("min", "s")]
    return TIMES.get(unit) or (TIMES[named[0]] if named else None)


def find_devices(titles: Sequence[str], rows: Rows) -> tuple[int | None, list[str]]:
    """Return the column that tells apart the rows of several sensors in one file, and the accelerometers in it."""
    for place, title in enumerate(titles):
        if _DEVICE.fullmatch(" ".join(words(title))):
            names = dict.fromkeys(row[place].strip() for row in rows if place < len(row) and row[place].strip())
            if 0 < len(names) <= MAX_DEVICES:
                return place, [name for name in names if "acc" in name.lower()] or list(names)
    return None, []


def given_columns(columns: str, titles: Sequence[str], scale: float | None) -> tuple[int | None, list[Triple]]:
    """Read the `--columns` option."""
    names = [name.strip() for name in columns.split(",")]
    if len(names) not in (3, 4, 6, 7):
        raise UserError("--columns takes time,x,y,z by name or by number from 1, then the left hand's x,y,z if any.")
    places = [_place(name, titles) for name in names]
    time = places.pop(0) if len(places) % 3 else None
    triples = []
    for hand, (x, y, z) in zip(HANDS, zip(*[iter(places)] * 3, strict=True), strict=False):
        unit = split_unit(titles[x])[1]
        name = hand if len(places) == 6 else "acceleration"
        triples.append(Triple(name, (x, y, z), unit, scale or ACCELERATIONS.get(unit, 1.0)))
    return time, triples


def _place(name: str, titles: Sequence[str]) -> int:
    for place, title in enumerate(titles):
        if name.lower() in (title.lower(), split_unit(title)[0].strip().lower()) and name:
            return place
    if name.isdecimal() and 1 <= int(name) <= len(titles):
        return int(name) - 1
    known = f", or one of {listed(titles)}" if any(titles) else ""
    raise UserError(f"There is no column {name!r}: give --columns a number from 1 to {len(titles)}{known}.")


def _is_named_acceleration(triple: Triple) -> bool:
    return bool(re.search(r"(incl|with|excl)\w* gravity", " ".join(words(triple.name))))


def _is_acceleration(triple: Triple) -> bool:
    name = " ".join(words(triple.name))
    if _OTHER.search(name) or (triple.unit and triple.unit not in ACCELERATIONS and not _ACCELERATION.search(name)):
        return False
    return triple.unit in ACCELERATIONS or bool(_ACCELERATION.search(name)) or set(name.split()) <= _NEUTRAL


def _with_gravity(triple: Triple, gravity: Triple, rows: Rows, mark: str, stated: bool) -> Triple:
    """Gravity's own columns show the unit, being 1 or 9.8 long, and whether the acceleration already has it."""
    if not stated and 0.98 < (_norm(rows, gravity.places, mark) or 0) < 1.02:
        triple = triple._replace(scale=GRAVITY)
    pairs = [(_vector(row, triple.places, mark), _vector(row, gravity.places, mark)) for row in rows]
    without = median_norm((a[0] - g[0], a[1] - g[1], a[2] - g[2]) for a, g in pairs if a and g)
    apart = without is not None and without > (_norm(rows, triple.places, mark) or 0)
    name = re.sub("(?i)free|user", "", triple.name).strip()
    return triple._replace(name=f"{name} plus gravity", gravity=gravity.places) if apart else triple


def _vector(row: Sequence[str], places: Places, mark: str) -> Vector | None:
    if not all(place < len(row) and is_number(row[place]) for place in places):
        return None
    x, y, z = (float(plain_number(row[place], mark)) for place in places)
    return x, y, z


def _norm(rows: Rows, places: Places, mark: str, scale: float = 1.0) -> float | None:
    norm = median_norm(vector for row in rows if (vector := _vector(row, places, mark)))
    return None if norm is None else norm * scale


def _no_acceleration(titles: Sequence[str], triples: Sequence[Triple]) -> UserError:
    if units := [triple.unit for triple in triples if triple.unit and triple.unit not in ACCELERATIONS]:
        return UserError(
            f"Its x, y and z are in {printable(units[0])}, which is not acceleration: export that instead."
        )
    return UserError(
        f"None of its columns ({listed(titles)}) is named as acceleration: "
        "give the names or numbers of time,x,y,z, as in --columns 1,2,3,4."
    )
