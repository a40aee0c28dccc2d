"""Find the objects of a lab's intentions in its recordings, which say only when each intention happened."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from wrist_intention.learning.object_head import OBJECT_PRIOR, SCALE, SCENE_PRIOR, ObjectHead, head_for
from wrist_intention.learning.recorded import Take
from wrist_intention.learning.vocabulary import load_vocabulary
from wrist_intention.progress import say

SUPPORT = 0.15
"""A word is one of an intention's objects if it shows in this share more of its episodes than of rests."""
MAX_FRAMES = 40_000
RIDGE = 0.01
ROUNDS = 3


class Sightings(NamedTuple):
    """The distinct frames of every episode, and of rests cut to a like length."""

    embeddings: Tensor
    """(frames, D)."""
    spans: Tensor
    """(frames,): which episode or rest each is from."""
    kinds: Tensor
    """(spans,): its intention, counted from 1; 0 for a rest."""

    def shown(self, scores: Tensor) -> Tensor:
        """(1 + intentions, words): the mean over rests, and over each intention's episodes, of a word's peak."""
        peaks = scores.new_zeros(len(self.kinds), scores.shape[1])
        peaks.scatter_reduce_(0, self.spans[:, None].expand_as(scores), scores, "amax")
        sums = peaks.new_zeros(int(self.kinds.max()) + 1, scores.shape[1]).index_add_(0, self.kinds, peaks)
        return sums / self.kinds.bincount()[:, None].clamp(min=1)


def discover_objects(takes: Sequence[Take]) -> ObjectHead | None:
    """Return a head for the objects that go with the intentions; None if there are none, or no frames."""
    sightings = _gather(takes)
    if sightings is None:
        return None
    if not (words := _choose_words(sightings)):
        say("The cameras show no object that goes with an intention, so the model will rest on motion alone.")
        return None
    head = head_for(words)
    _adapt(head, sightings)
    return head


def _gather(takes: Sequence[Take]) -> Sightings | None:
    names = sorted({episode.intention for take in takes for episode in take.episodes})
    usual = int(np.median([span.stop - span.start for take in takes for span in take.spans()]))
    found = []
    for take in takes:
        idle = np.ones(len(take.features.times), bool)
        parts: list[tuple[int, slice | np.ndarray]] = []
        for episode, span in zip(take.episodes, take.spans(), strict=True):
            parts.append((names.index(episode.intention) + 1, span))
            idle[max(span.start - 1, 0) : span.stop + 1] = False
        parts += [(0, steps) for steps in np.split(np.flatnonzero(idle), range(usual, idle.sum(), usual))]
        for kind, steps in parts:
            frames = np.setdiff1d(take.features.frames[steps], -1)
            found += [(kind, take.features.embeddings[frames])] if len(frames) else []
    if not any(kind for kind, _ in found):
        return None
    # Episodes first, so that a limit on size drops rests.
    found = sorted((found[i] for i in np.random.default_rng(0).permutation(len(found))), key=lambda item: item[0] == 0)
    sizes = np.array([len(frames) for _, frames in found])
    episodes = sum(kind > 0 for kind, _ in found)
    count = episodes + int(np.searchsorted(np.cumsum(sizes[episodes:]), MAX_FRAMES))
    kinds, embeddings = zip(*found[:count], strict=True)
    spans = np.repeat(np.arange(count), sizes[:count])
    return Sightings(torch.from_numpy(np.concatenate(embeddings)).float(), torch.from_numpy(spans), torch.tensor(kinds))


def _choose_words(sightings: Sightings) -> list[str]:
    """Take the best-supported words in rounds. A chosen word gets its prior, and so absorbs its near misses."""
    vocabulary = load_vocabulary()
    scenes = len(vocabulary.scenes)
    logits = SCALE * sightings.embeddings @ torch.from_numpy(vocabulary.embeddings).T
    logits[:, :scenes] += SCENE_PRIOR
    chosen = torch.zeros(logits.shape[1], dtype=torch.bool)
    luck = 0.35 / sightings.kinds.bincount()[1:, None].clamp(min=1)  # one odd episode proves little
    while True:
        shown = sightings.shown((logits + chosen * OBJECT_PRIOR).softmax(1))
        support = (shown[1:] - 2 * shown[0] - luck) * ~chosen
        support[:, :scenes] = 0
        best, words = support.max(1)
        if best.max() < SUPPORT:
            return [vocabulary.objects[index - scenes] for index in chosen.nonzero()[:, 0].tolist()]
        chosen[words[best >= max(0.85 * float(best.max()), SUPPORT)]] = True


def _adapt(head: ObjectHead, sightings: Sightings) -> None:
    """Learn the head's correction by expectation-maximisation.

    Knowing the intention, a frame most likely shows one of that intention's objects, or nothing. Those
    sharpened scores become the targets of a logistic regression that is held close to the words.
    """
    embeddings, kinds = sightings.embeddings, sightings.kinds[sightings.spans]
    by_words, mean = head.by_words(embeddings), embeddings.mean(0)
    weights = torch.zeros_like(head.correction, requires_grad=True)
    for _ in range(ROUNDS):
        scores = head.corrected(by_words, embeddings).softmax(1)
        shown = sightings.shown(scores)
        prior = (2 * shown).clamp(max=1).pow(3) + 0.01
        prior[:, -2], prior[:, -1] = 0.35, 0.3
        prior[0, -2], prior[0, -1] = 1, 0.6
        targets = F.normalize(scores * prior[kinds], p=1)
        optimiser = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

        def loss(optimiser: torch.optim.LBFGS = optimiser, targets: Tensor = targets) -> Tensor:
            optimiser.zero_grad()
            logits = by_words + (embeddings - mean) @ weights[:-1] * 10 + weights[-1]
            total = (F.cross_entropy(logits, targets, reduction="sum") + 100 * RIDGE * weights.square().sum()) / len(
                logits
            )
            total.backward()
            return total

        optimiser.step(loss)
        slopes = 10 * weights.detach()[:-1]
        head.correction.copy_(torch.vstack([slopes, weights.detach()[-1] - mean @ slopes]))
