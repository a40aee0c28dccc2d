"""Find the objects of a lab's intentions in its recordings, which say only when each intention happened."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from wrist_intention.learning.object_head import OBJECT_PRIOR, SCALE, SCENE_PRIOR, ObjectHead, head_for
from wrist_intention.learning.recorded import Take
from wrist_intention.learning.vocabulary import load_vocabulary
from wrist_intention.progress import say

SUPPORT, CONFIRMED = 0.1, 0.25
"""A word is tried if it shows in the first share more of an intention's episodes than of rests. It is kept if it
shows in the second share more once the head has been adapted."""
MAX_FRAMES = 40_000
RIDGE = 1.0
ROUNDS = 6
NEAR = 128
"""The frames of a long episode are compared in runs of this many."""
SAME_THING, SAME_SPREAD = 0.5, 0.07
"""The cosine at which two frames are as likely to show the same thing as not, and how softly."""
USUAL_FRAMES = 3
"""An intention's usual object is expected in this many frames of each episode."""
MAX_BOOST = 30.0
"""The most by which that raises its odds, so that an object that was left out is not imagined."""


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
    words = _choose_words(sightings)
    while words:
        head = head_for(words)
        _adapt(head, sightings)
        shown = sightings.shown(head(sightings.embeddings))[:, : len(words)]
        confirmed = (shown[1:] - shown[0]).amax(0) > CONFIRMED
        if confirmed.all():
            return head
        words = list(compress(words, confirmed))
    say("The cameras show no object that goes with an intention, so the model will rest on motion alone.")
    return None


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

    What each frame most likely shows, given its episode, becomes the target of a logistic regression that
    is held close to the words.
    """
    embeddings = sightings.embeddings
    by_words, mean = head.by_words(embeddings), embeddings.mean(0)
    centred, weights = embeddings - mean, torch.zeros_like(head.correction, requires_grad=True)
    sizes = [
        len(part) for span in sightings.spans.split(sightings.spans.bincount().tolist()) for part in span.split(NEAR)
    ]
    neighbours = [
        F.normalize(torch.sigmoid((frames @ frames.T - SAME_THING) / SAME_SPREAD), p=1)
        for frames in F.normalize(centred).split(sizes)
    ]
    for _ in range(ROUNDS):
        log_scores = head.corrected(by_words, embeddings).log_softmax(1)
        # A blurred or distant view is read together with the clear views of the same thing in its episode.
        shared = torch.cat([near @ part for near, part in zip(neighbours, log_scores.split(sizes), strict=True)])
        targets = _given_the_intention(shared.softmax(1), sightings.shown(log_scores.exp()), sightings)
        optimiser = torch.optim.LBFGS([weights], max_iter=25, line_search_fn="strong_wolfe")

        def loss(optimiser: torch.optim.LBFGS = optimiser, targets: Tensor = targets) -> Tensor:
            optimiser.zero_grad()
            logits = by_words + centred @ weights[:-1] * 10 + weights[-1]
            total = F.cross_entropy(logits, targets) + RIDGE * weights.square().sum() / len(logits)
            total.backward()
            return total

        optimiser.step(loss)
        slopes = 10 * weights.detach()[:-1]
        head.correction.copy_(torch.vstack([slopes, weights.detach()[-1] - mean @ slopes]))


def _given_the_intention(scores: Tensor, shown: Tensor, sightings: Sightings) -> Tensor:
    """A frame most likely shows nothing or one of its intention's objects, and the usual ones show in some frames."""
    prior = (2 * shown).clamp(max=1).pow(3) + 0.01
    prior[:, -2], prior[:, -1] = 0.2, 0.3
    prior[0, -2], prior[0, -1] = 1, 0.6
    wanted = USUAL_FRAMES * ((shown - shown[0] - 0.3) / 0.3).clamp(0, 1)
    wanted[:, -2:] = 0
    prior, wanted = prior[sightings.kinds], wanted[sightings.kinds]
    boost = torch.ones_like(prior)
    for _ in range(8):
        targets = F.normalize(scores * (prior * boost)[sightings.spans], p=1)
        found = torch.zeros_like(prior).index_add_(0, sightings.spans, targets)
        boost = (boost * wanted / (found + 1e-4)).clamp(1, MAX_BOOST)
    return targets
