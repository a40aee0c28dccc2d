"""New streams from old pieces: episodes, rests, and things that are no routine, in any order."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wrist_intention.learning import variations
from wrist_intention.learning.clips import NOTHING, Clip, Example, Material, join
from wrist_intention.learning.confusions import Confusions
from wrist_intention.learning.motion_network import HOP, VERBS
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.streams import Piece, Stream, annotate
from wrist_intention.learning.synthetic_motion import activity, log_uniform
from wrist_intention.streaming.samples import Floats

SHORT, LONG = 1.4, 8
"""A short and a long stream, in usual episodes."""
USED = 0.15
"""An object belongs to an intention if it is handled in at least this share of its episodes."""


class Knowledge(NamedTuple):
    """What is known of the objects, where there are cameras."""

    confusions: Confusions
    use: Floats
    """(intentions, K + 2), from `object_use`."""


class Splicer:
    def __init__(self, material: Material, knowledge: Knowledge | None, settings: Settings) -> None:
        self.real = material.real
        self._knowledge, self._settings = knowledge, settings
        groups = defaultdict(list)
        for example in material.examples:
            groups[example.intention].append(example)
        self._groups = list(groups.values())
        self._rests = material.rests
        lengths = np.array([rest.steps for rest in material.rests], float)
        self._rest_ends = np.cumsum(lengths)
        self._shuffle = material.shuffle
        bodies = [example.body.steps for example in material.examples]
        self._usual = float(np.median(bodies))
        room = (LONG if self._rests else LONG / 2) * self._usual
        self.steps = int(np.clip(max(room, 1.5 * float(np.quantile(bodies, 0.7)) + 8), 32, 600))
        """A stream's length: room for a few episodes, so that the earlier ones show the wearer's tempo."""
        self.short_steps = self.steps if self._rests else int(np.clip(SHORT * self._usual, 8, self.steps))
        """Clips that were recorded already cut show only how a stream begins, so most of theirs are short."""

    def draw(self, steps: int, rng: Generator) -> Stream:
        slow = rng.random() < self._settings.slow_share
        tempo = log_uniform(rng, 0.65, 2.6) if slow else log_uniform(rng, 0.85, 1.2)
        pieces: list[Piece] = []
        while sum(piece.clip.steps for piece in pieces) * tempo < steps:
            pieces += self._next(rng, first=not pieces)
        clip, source = variations.stretched(
            join([piece.clip for piece in pieces]), tempo, steps, rng.uniform(-0.2, 0.3)
        )
        return annotate(self._sensed(clip, rng), pieces, source, tempo, self._usual)

    def _example(self, rng: Generator) -> Example:
        group = self._groups[rng.integers(len(self._groups))]
        return group[rng.integers(len(group))]

    def _next(self, rng: Generator, first: bool) -> list[Piece]:
        """An episode, or something like one, with what comes before and after it."""
        example = self._example(rng)
        body = self._seen_otherwise(variations.rearranged(example.body, self._shuffle, rng), rng)
        chance = rng.random()
        if self._knowledge and chance < self._settings.unknown_share:
            pieces = self._unknown(example._replace(body=body), self._knowledge, rng)
        elif chance > 0.97 and body.steps > 3 and self._knowledge:  # given up half way
            pieces = [Piece(body.take(slice(rng.integers(2, body.steps * 2 // 3 + 1))), example.intention, False)]
        else:
            pieces = [Piece(body, example.intention)]
        if (
            rng.random() < (0.3 if first else 0.08)
            or (first and not self._rests)
            or (not self._rests and rng.random() < 0.8)
        ):
            return pieces
        before = example.before.take(slice(-rng.integers(1, 6), None))
        after = example.after.take(slice(rng.integers(2, 8)))
        return [Piece(self._rest(example, rng)), Piece(before), *pieces, Piece(after)]

    def _rest(self, like: Example, rng: Generator) -> Clip:
        steps, chance = round(log_uniform(rng, 3, 24)), rng.random()
        if self._knowledge and chance < self._settings.stray_share:
            return self._stray(self._knowledge, rng)
        if self._rests and chance < 0.88:
            rest = self._rests[np.searchsorted(self._rest_ends, rng.random() * self._rest_ends[-1])]
            start = rng.integers(max(rest.steps - steps, 0) + 1)
            return rest.take(slice(start, start + steps))
        clip = variations.pause(like.body, steps, rng, step=0)
        clip.held[:] = NOTHING
        if rng.random() < (0.7 if self._knowledge else 0.25):
            verb = VERBS[rng.integers(len(VERBS))]
            for hand in np.flatnonzero(clip.present[0]):
                clip.motion[:, hand] = activity(verb, steps * HOP, rng).reshape(steps, HOP, 3)
        return self._knowledge.confusions.observe(clip, rng) if self._knowledge else clip

    def _stray(self, knowledge: Knowledge, rng: Generator) -> Clip:
        """One object that is handled and put back: mostly one that no routine uses, at times a routine's."""
        example = self._example(rng)
        parts = variations.actions(example.body)
        clip = parts[rng.integers(len(parts))]
        if len(parts) == 1 or rng.random() > self._settings.stray_known_share:
            held = np.where(clip.held == NOTHING, NOTHING, knowledge.confusions.other)
            clip = knowledge.confusions.observe(clip._replace(held=held), rng)
        else:
            clip = clip.take(slice(6))
        return join([clip, example.after.take(slice(3))])

    def _unknown(self, example: Example, knowledge: Knowledge, rng: Generator) -> list[Piece]:
        """An episode in which one object is a different one, so that from there on it is none of the intentions."""
        body, other = example.body, knowledge.confusions.other
        objects = [index for index in np.unique(body.held) if NOTHING < index < other]
        if not objects:
            return [Piece(body, example.intention)]
        old, new = objects[rng.integers(len(objects))], rng.integers(other)
        handled = [new if index == old else index for index in objects]
        if rng.random() < 0.6 or (knowledge.use[:, handled] >= USED).all(1).any():
            new = other
        changed = body.held == old
        body = knowledge.confusions.observe(body._replace(held=np.where(changed, new, body.held)), rng, changed)
        turn = int(changed.any(1).argmax())
        return [Piece(body.take(slice(turn)), example.intention, False), Piece(body.take(slice(turn, None)))]

    def _seen_otherwise(self, body: Clip, rng: Generator) -> Clip:
        """The episode with other specimens of its objects."""
        if self._knowledge is None or (self.real and rng.random() > self._settings.specimen_share):
            return body
        return self._knowledge.confusions.observe(body, rng, body.held != NOTHING if self.real else None)

    def _sensed(self, clip: Clip, rng: Generator) -> Clip:
        """The stream through other sensors, some of which may be missing."""
        motion, present, scores = np.zeros_like(clip.motion), clip.present.copy(), clip.scores
        for hand in np.flatnonzero(present.any(0)):
            varied = variations.worn_otherwise(clip.motion[:, hand].reshape(-1, 3), rng)
            if rng.random() < self._settings.mirror_share:
                varied *= (-1, 1 if rng.random() < 0.3 else -1, 1)
            motion[:, hand] = varied.reshape(-1, HOP, 3)
        chance, hand = rng.random(), rng.integers(2)
        since = rng.integers(clip.steps) * (rng.random() < 0.3)
        if self._knowledge:
            scores = variations.misread(scores, rng)
            if chance < 0.07:
                scores[since:, hand if chance < 0.05 else slice(None)] = 0
        if chance > 0.96 and present.all():
            present[since:, hand] = False
        return Clip(motion, present, scores, clip.held)
