"""Write recorded episodes down as routines, so that they can be rehearsed with other timing and motion."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch

from wrist_intention.learning.clips import NOTHING, Clip, Example
from wrist_intention.learning.motion_network import LIVELINESS, PLAIN, VERBS, MotionNetwork
from wrist_intention.learning.rehearsal import GAITS, HANDLE
from wrist_intention.learning.routines import Action, Group
from wrist_intention.learning.streams import unlabelled
from wrist_intention.streaming.samples import Floats

SHORTEST = 2
"""Steps. Anything briefer is a misreading."""
LONGEST = 7
"""A longer stretch is several actions with the same object."""
STILL = -0.7
"""The first liveliness feature of a hand that only holds something."""


def transcribe(examples: Sequence[Example], objects: Sequence[str], motion: MotionNetwork) -> dict[int, Group]:
    """For each intention, a choice among the ways in which it was seen to be done."""
    ways: dict[int, list[Group]] = {}
    for example in examples:
        with torch.no_grad():
            signal = torch.from_numpy(unlabelled(example.body).signal)
            features = motion.eval()(signal)[:, :PLAIN].permute(2, 0, 1).numpy()
        if actions := _actions(example.body, features, objects):
            ways.setdefault(example.intention, []).append(Group("in_order", tuple(actions)))
    return {intention: Group("one_of", tuple(found)) for intention, found in ways.items()}


def _actions(body: Clip, features: Floats, objects: Sequence[str]) -> list[Action]:
    """`features` are (T, 2, PLAIN). A stretch with one object in one hand is an action, and so is a walk."""
    verbs = features[..., LIVELINESS:] / 2
    found = []
    for hand in range(2):
        for held, start, end in _runs(body.held[:, hand]):
            if NOTHING < held < len(objects):
                for steps in np.array_split(np.arange(start, end), 1 + (end - start - 1) // LONGEST):
                    found.append((steps[0], Action(_verb(features[steps, hand]), objects[held])))
    walking = verbs[..., [VERBS.index(gait) for gait in GAITS]].sum(-1).max(1) > 0.5
    found += [(start, Action(GAITS[0])) for on, start, _ in _runs(walking & (body.held == NOTHING).all(1)) if on]
    actions = [action for _, action in sorted(found)]
    return actions if any(action.object for action in actions) else []


def _verb(features: Floats) -> str:
    if np.median(features[:, 0]) < STILL:
        return VERBS[0]
    return "take" if len(features) <= 5 else HANDLE


def _runs(values: np.ndarray) -> list[tuple[int, int, int]]:
    runs, start = [], 0
    for value, same in groupby(values.tolist()):
        end = start + len(list(same))
        runs += [(value, start, end)] if end - start >= SHORTEST else []
        start = end
    return runs
