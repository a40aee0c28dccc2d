"""Labelled recordings as training material, with some of it held out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wrist_intention.learning.clips import NOTHING, Clip, Example, Integers, Material, object_use
from wrist_intention.learning.features import Features
from wrist_intention.learning.motion_network import HOP
from wrist_intention.learning.object_head import ObjectHead
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.streams import Piece
from wrist_intention.learning.thresholds import episodes_needed
from wrist_intention.learning.validation import Trial
from wrist_intention.recordings.labels import Episode
from wrist_intention.streaming.samples import Floats

CONTEXT_STEPS = 8
TRIAL_STEPS = 400
HELD = 0.5


class Take(NamedTuple):
    """Part of a recording: whole episodes, and the rests between them."""

    features: Features
    episodes: Sequence[Episode]
    group: str
    """Takes of one group are held out together."""

    def spans(self) -> list[slice]:
        """Each episode's steps."""
        times = self.features.times
        return [slice(*np.searchsorted(times, [episode.start, episode.end], "right")) for episode in self.episodes]


def cut(features: Features, episodes: Sequence[Episode], group: str) -> list[Take]:
    """Cut a long recording, outside its episodes, into takes of a few minutes."""
    whole = Take(features, episodes, group)
    free = np.ones(len(features.times) + 1, bool)
    for span in whole.spans():
        free[span.start + 1 : span.stop + CONTEXT_STEPS] = False
    free[[span.start for span in whole.spans()]] = True
    cuts = [0]
    for step in np.flatnonzero(free[: -TRIAL_STEPS // 4]):
        if step >= cuts[-1] + TRIAL_STEPS:
            cuts.append(step)
    within = defaultdict(list)
    for episode, span in zip(episodes, whole.spans(), strict=True):
        if span.stop > span.start:
            within[cuts[np.searchsorted(cuts, span.start, "right") - 1]].append(episode)
    return [Take(features.between(a, b), within[a], group) for a, b in pairwise([*cuts, len(features.times)]) if b > a]


def hold_out(takes: Sequence[Take], settings: Settings) -> tuple[list[Take], list[Take]]:
    """Split into training and held-out takes: by wearer or recording if that works, else by take.

    None is held out if there would be too few episodes to support the precision.
    """
    totals = Counter(episode.intention for take in takes for episode in take.episodes)
    wanted = settings.held_out * totals.total()
    for keys in ([take.group for take in takes], [str(index) for index in range(len(takes))]):
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for key, take in zip(keys, takes, strict=True):
            counts[key].update(episode.intention for episode in take.episodes)
        chosen, held = set(), Counter[str]()
        for key in np.random.default_rng(settings.seed).permutation(sorted(counts)):
            after = held + counts[key]
            if (
                held.total() < wanted
                and after.total() <= 1.7 * wanted
                and all(2 * after[i] <= totals[i] for i in after)
            ):
                chosen.add(key)
                held = after
        if held.total() >= 1.2 * episodes_needed(settings.precision):
            pairs = list(zip(keys, takes, strict=True))
            return [take for key, take in pairs if key not in chosen], [take for key, take in pairs if key in chosen]
    return list(takes), []


def clip_of(features: Features, head: ObjectHead | None) -> Clip:
    scores = np.zeros((*features.frames.shape, len(head.names) + 2 if head else 2), np.float32)
    if head and (seen := features.frames >= 0).any():
        used, places = np.unique(features.frames[seen], return_inverse=True)
        scores[seen] = head.score(features.embeddings[used])[places]
    return Clip(features.samples[:, :, -HOP:], features.present, scores, _held(scores))


def _held(scores: Floats) -> Integers:
    """An object counts as held where it leads for a step and its neighbours together."""
    padded = np.pad(scores, ((1, 1), (0, 0), (0, 0)), "edge")
    steady = (0.3 * padded[:-2] + 0.4 * padded[1:-1] + 0.3 * padded[2:])[..., :NOTHING]
    return np.where(steady.max(-1) > HELD, steady.argmax(-1), NOTHING)


def _with_hindsight(examples: Sequence[Example]) -> list[Example]:
    """Judge again what was held, knowing which objects each intention uses."""
    use = object_use(examples, max(example.intention for example in examples) + 1, examples[0].body.scores.shape[-1])
    prior = np.minimum(2 * use, 1) ** 3 + 0.005
    prior[:, -2:] = 0.05, 0.4
    judged = []
    for example in examples:
        scores = example.body.scores * prior[example.intention]
        held = _held(scores / np.maximum(scores.sum(-1, keepdims=True), 1e-9))
        judged.append(example._replace(body=example.body._replace(held=held)))
    return judged


def trials_of(takes: Sequence[Take], head: ObjectHead | None, intentions: Sequence[str]) -> list[Trial]:
    index, trials = {name: number for number, name in enumerate(intentions)}, []
    for take in takes:
        clip, pieces, done = clip_of(take.features, head), [], 0
        for episode, span in zip(take.episodes, take.spans(), strict=True):
            pieces += [Piece(clip.take(slice(done, span.start))), Piece(clip.take(span), index[episode.intention])]
            done = span.stop
        trials.append(Trial(clip, [*pieces, Piece(clip.take(slice(done, None)))], take.features.times, take.episodes))
    return trials


def material_of(trials: Sequence[Trial]) -> Material:
    examples, rests = [], []
    for trial in trials:
        rests += [piece.clip for piece in trial.pieces[::2] if piece.clip.steps > 1 and piece.clip.present.any(1).all()]
        for before, body, after in zip(trial.pieces[::2], trial.pieces[1::2], trial.pieces[2::2], strict=False):
            context = before.clip.take(slice(-CONTEXT_STEPS, None)), after.clip.take(slice(CONTEXT_STEPS))
            examples.append(Example(context[0], body.clip, context[1], body.intention))
    each = len(examples) / len({example.intention for example in examples})
    return Material(_with_hindsight(examples), rests, real=True, shuffle=min(0.4, 1.2 / each))
