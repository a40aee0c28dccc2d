"""What the author of a routines file should know about it."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from wrist_intention.learning.object_head import ObjectHead
from wrist_intention.learning.rehearsal import HANDLE, motion_of
from wrist_intention.learning.routines import Routines, actions_in, perform

DRAWS = 200
Way = tuple[tuple[str, str], ...]
"""One way of doing a routine, as the sensors would know it: each step's motion and object."""


def remarks_on(routines: Routines, head: ObjectHead) -> list[str]:
    verbs = {action.verb for routine in routines.intentions.values() for action in actions_in(routine)}
    remarks = []
    if handled := sorted(verb for verb in verbs if motion_of(verb) == HANDLE):
        remarks.append(f"Motion does not tell these verbs apart, so they count as handling: {', '.join(handled)}.")
    remarks += [f"The objects {a!r} and {b!r} may be mistaken for each other." for a, b in head.look_alikes()]
    same, beginnings = _clashes(routines)
    remarks += [
        f"Cannot tell {a!r} from {b!r}: they can have the same steps. Add one with another object or motion."
        for a, b in same
    ]
    remarks += [
        f"{a!r} is the beginning of {', '.join(map(repr, bs))}, so it commits late or never." for a, bs in beginnings
    ]
    return remarks


def _clashes(routines: Routines) -> tuple[list[tuple[str, str]], list[tuple[str, list[str]]]]:
    rng = np.random.default_rng(0)
    owners: dict[Way, set[str]] = defaultdict(set)
    for name, routine in routines.intentions.items():
        for _ in range(DRAWS):
            owners[tuple((motion_of(action.verb), action.object) for action in perform(routine, rng))].add(name)
    same = {pair for names in owners.values() for pair in combinations(sorted(names), 2)}
    begins: dict[str, set[str]] = defaultdict(set)
    for way, names in owners.items():
        for first in (name for length in range(1, len(way)) for name in owners.get(way[:length], ())):
            begins[first] |= names - {first}
    return sorted(same), [(name, sorted(begins[name])) for name in routines.intentions if begins[name]]
