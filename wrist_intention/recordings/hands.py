"""Tell which of a recording's sensors is on which wrist."""

import re
from collections.abc import Mapping, Sequence

from wrist_intention.errors import UserError
from wrist_intention.recordings.sources import listed
from wrist_intention.streaming.samples import HANDS, Hand

NONE = "none"
_WORDS: dict[Hand, set[str]] = {"right": {"right", "r", "rh", "rw"}, "left": {"left", "l", "lh", "lw"}}


def words(name: str) -> list[str]:
    """Split /wrist/right/imu, right_wrist or RightWrist into words in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def hand_of(name: str) -> Hand | None:
    hands = [hand for hand in HANDS if _WORDS[hand] & set(words(name))]
    return hands[0] if len(hands) == 1 else None


def assign(kind: str, names: Sequence[str], given: Mapping[Hand, str], lone: Hand = "right") -> dict[Hand, str]:
    """Choose each hand's "imu" or "camera": the one given, the one that names the hand, or the only one there is."""
    chosen = {hand: _find(kind, names, name) for hand, name in given.items() if name and name != NONE}
    if len(set(chosen.values())) < len(chosen):
        raise UserError(f"--topic gives both hands the same {kind}: give each its own.")
    free = _distinct([name for name in names if name not in chosen.values()])
    for hand in HANDS:
        if not given[hand] and (named := _likeliest([name for name in free if hand_of(name) == hand])):
            if len(named) > 1:
                raise _ambiguous(kind, named, hand)
            chosen[hand] = named[0]
    if not chosen and not any(given.values()) and (free := _likeliest(free)):
        if len(free) > 1:
            raise _ambiguous(kind, free, lone)
        chosen[lone] = free[0]
    return {hand: chosen[hand] for hand in HANDS if hand in chosen}


def _find(kind: str, names: Sequence[str], wanted: str) -> str:
    for name in names:
        if name.strip("/") == wanted.strip("/"):
            return name
    raise UserError(f"There is no {kind} named {wanted}: give --topic one of those it has ({listed(names) or NONE}).")


def _distinct(names: Sequence[str]) -> list[str]:
    """Leave out depth and debug images, and a device's second topic: raw beside compressed, data beside data_raw."""
    return [
        name
        for name in names
        if not {"depth", "debug"} & set(words(name))
        and f"{name}/compressed" not in names
        and f"{name}_raw" not in names
    ]


def _likeliest(names: list[str]) -> list[str]:
    return [name for name in names if "wrist" in words(name)] or names


def _ambiguous(kind: str, names: Sequence[str], hand: Hand) -> UserError:
    return UserError(
        f"It is not clear which {kind} is on which wrist ({listed(names)}): "
        f"say so with --topic {hand}_{kind}=NAME, where NAME may be {NONE}."
    )
