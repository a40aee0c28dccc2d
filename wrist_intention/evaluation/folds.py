"""Cross-validation by wearer."""

from collections.abc import Iterable

from wrist_intention.errors import UserError


def wearer_folds(wearers: Iterable[str], count: int) -> list[set[str]]:
    """Deal the wearers into `count` folds, the same way whatever their order."""
    names = sorted(set(wearers))
    if "" in names:
        raise UserError("Cross-validation is by wearer: fill in the `wearer` column for every recording.")
    if not 2 <= count <= len(names):
        raise UserError(f"{count} folds cannot be made of {len(names)} wearers: give from 2 folds to one per wearer.")
    return [set(names[first::count]) for first in range(count)]
