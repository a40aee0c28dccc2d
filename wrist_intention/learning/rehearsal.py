"""Act routines out in simulation, with widely varied timing."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from wrist_intention.learning.clips import NOTHING, Clip, Example, Material, join
from wrist_intention.learning.confusions import Confusions
from wrist_intention.learning.motion_network import HOP, VERBS
from wrist_intention.learning.object_head import ObjectHead
from wrist_intention.learning.routines import Action, Group, perform
from wrist_intention.learning.synthetic_motion import activity, handling, log_uniform, resting, rotation
from wrist_intention.streaming.samples import Floats

EPISODES = 1000
HANDLE = "handle"
SAME_MOTION = {
    "rest": ("hold", "sit", "stand", "wait", "read", "watch", "look at", "listen"),
    "walk": ("carry", "go", "go to", "walk to", "walk around", "climb"),
    "run": ("jog",),
    "type": ("type on",),
    "write": ("write in", "write on", "write with", "draw", "sign"),
    "brush": ("brush with", "scrub"),
    "drink": ("drink from", "sip"),
    "eat": ("eat with", "eat from"),
    "throw": ("catch", "dribble"),
}
MOTIONS = {verb: verb for verb in VERBS} | {word: verb for verb, words in SAME_MOTION.items() for word in words}
GAITS = ("walk", "run")
REACHES = ("take", "pick up", "get", "grab", "fetch")
"""Taking something is brief, and a single hand does it."""


def motion_of(verb: str) -> str:
    """One of `VERBS`, or `HANDLE` for a verb that motion does not tell apart."""
    return MOTIONS.get(verb, HANDLE)


class Actor:
    """A simulated wearer, whose wrists go on from one clip to the next."""

    def __init__(self, objects: Sequence[str], rng: Generator) -> None:
        self._slots = {name: index for index, name in enumerate(objects)}
        self._rng = rng
        self._poses = [rotation(rng, 15) @ activity(rng.choice(VERBS), 128, rng).mean(0) for _ in range(2)]
        self._held = [NOTHING, NOTHING]
        self._keeps = rng.random() < 0.4
        """Whether an object stays in view between the steps."""

    def rest(self, low: float, high: float, holding: bool = False) -> Clip:
        """Stay still for that many steps."""
        if not (holding and self._keeps):
            self._held = [NOTHING, NOTHING]
        return self._clip(["rest", "rest"], int(self._rng.uniform(low, high + 1)))

    def act(self, action: Action, slot: int | None = None) -> Clip:
        rng, motion = self._rng, motion_of(action.verb)
        slot = self._slots.get(action.object, NOTHING) if slot is None else slot
        steps = round(log_uniform(rng, 2.6, 6.5) if action.verb in REACHES else log_uniform(rng, 3, 10))
        hand = self._held.index(slot) if slot != NOTHING and slot in self._held else rng.integers(2)
        if slot != NOTHING:
            self._held[hand] = slot
        if motion not in ("rest", HANDLE) and rng.random() < (0.08 if motion in GAITS else 0.5):
            motion = HANDLE  # many people do not move as those in WISDM did
        motions = [motion, motion]
        if motion_of(action.verb) not in GAITS and rng.random() > (0.12 if action.verb in REACHES else 0.4):
            motions[1 - hand] = "rest"
        clip = self._clip(motions, steps)
        clip.held[: rng.integers(2) + (rng.random() < 0.15), hand] = NOTHING  # the reach comes first
        return clip

    def potter(self, other: int) -> Clip:
        """Do something that is no routine."""
        chance = self._rng.random()
        if chance < 0.3:
            return self.act(Action("take"), other)
        if chance < 0.6:
            return self.act(Action(HANDLE))
        verb = "walk" if chance < 0.75 else self._rng.choice(VERBS)
        return self._clip([verb, verb], round(log_uniform(self._rng, 4, 24)))

    def _clip(self, motions: Sequence[str], steps: int) -> Clip:
        signals = [self._move(hand, motion, steps * HOP) for hand, motion in enumerate(motions)]
        motion = np.stack([signal.reshape(steps, HOP, 3) for signal in signals], 1)
        return Clip(
            motion, np.ones((steps, 2), bool), np.zeros((steps, 2, 0), np.float32), np.tile(self._held, (steps, 1))
        )

    def _move(self, hand: int, motion: str, samples: int) -> Floats:
        if samples == 0:
            return np.zeros((0, 3), np.float32)
        if motion in ("rest", HANDLE):
            signal = (resting if motion == "rest" else handling)(self._poses[hand], samples, self._rng)
        else:
            signal = activity(motion, samples, self._rng)
        self._poses[hand] = signal[-4:].mean(0)
        return signal


def rehearse(routines: Mapping[int, Group], head: ObjectHead, seed: int, episodes: int = EPISODES) -> Material:
    """Simulate episodes of each intention, by its number. Their looks are drawn afresh whenever they are spliced."""
    rng, examples, rests = np.random.default_rng(seed), [], []
    objects, confusions, each = head.names, Confusions(head, seed), episodes // min(max(len(routines), 8), 60)
    for intention, routine in routines.items():
        for _ in range(each):
            actor = Actor(objects, rng)
            before, parts = actor.rest(2, 5), []
            for action in perform(routine, rng):
                parts += [actor.rest(0, 2, holding=True), actor.act(action)]
            clips = before, join(parts[1:]), join([actor.rest(0, 4, holding=True), actor.rest(4, 6)])
            before, body, after = (confusions.observe(clip, rng) for clip in clips)
            examples.append(Example(before, body, after, intention))
    for _ in range(episodes // 4):
        actor = Actor(objects, rng)
        parts = [clip for _ in range(3) for clip in (actor.rest(1, 8), actor.potter(confusions.other))]
        rests.append(confusions.observe(join(parts), rng))
    return Material(examples, rests, real=False)
