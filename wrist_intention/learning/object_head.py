"""From a picture's embedding to a look: scores of the model's K objects, of any other object, and of nothing."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from wrist_intention.learning.vocabulary import load_vocabulary
from wrist_intention.streaming.samples import Floats

SCALE = 117.0
"""SigLIP's own inverse temperature."""
OBJECT_PRIOR, SCENE_PRIOR = 4.0, 2.5
"""Log odds against each of the vocabulary's hundreds of other objects."""
SYNONYM = 0.65
LOOK_ALIKE = 0.62
PHOTO_SLOPE, PHOTO_MATCH = 10.0, 0.8
"""Logits for each unit by which a frame's cosine to an object's photographs exceeds that."""


class ObjectHead(nn.Module):
    """A softmax over words and photographs (`rows`), summed by `groups`, with a learnt linear correction."""

    rows: Tensor
    priors: Tensor
    groups: Tensor

    def __init__(self, names: Sequence[str], rows: Tensor, priors: Tensor, groups: Tensor, correction: Tensor) -> None:
        super().__init__()
        self.names = tuple(names)
        self.register_buffer("rows", rows)
        self.register_buffer("priors", priors)
        self.register_buffer("groups", groups)
        self.correction = nn.Parameter(correction, requires_grad=False)
        """(D + 1, K + 2)."""

    def pooled(self, logits: Tensor) -> Tensor:
        """Sum the softmax of (B, rows) into (B, K + 2)."""
        return (logits + self.priors).softmax(-1) @ F.one_hot(self.groups, len(self.names) + 2).float()

    def by_words(self, embedding: Tensor) -> Tensor:
        """The log scores before the correction."""
        return (self.pooled(SCALE * embedding @ self.rows.float().T) + 1e-6).log()

    def corrected(self, log_scores: Tensor, embedding: Tensor) -> Tensor:
        return log_scores + embedding @ self.correction[:-1] + self.correction[-1]

    def forward(self, embedding: Tensor) -> Tensor:
        return self.corrected(self.by_words(embedding), embedding).softmax(-1)

    def score(self, embeddings: NDArray[np.floating]) -> Floats:
        return np.asarray(self(torch.from_numpy(embeddings).float()), np.float32)

    def look_alikes(self) -> list[tuple[str, str]]:
        own = self.rows[: len(self.names)].float().numpy()
        pairs = np.argwhere(np.triu(likeness(own, own), 1) > LOOK_ALIKE)
        return [(self.names[first], self.names[second]) for first, second in pairs]


def directions(rows: Floats) -> Floats:
    """What sets each word apart from the average word, as a unit vector."""
    centred = rows - load_vocabulary().embeddings.mean(0)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True), np.float32)


def likeness(first: Floats, second: Floats) -> Floats:
    return directions(first) @ directions(second).T


def _row_for(photos: Floats, words: Floats) -> Floats:
    """A word made for photographs: the blend of words that describes them, and a little of their own look.

    Their own embedding alone would match any picture with the same background.
    """
    blend = torch.from_numpy(SCALE / 2 * photos @ words.T).softmax(1).mean(0).numpy() @ words
    centre, look = load_vocabulary().embeddings.mean(0), photos.mean(0)
    reach = np.linalg.norm(words - centre, axis=1).mean()
    row = centre + reach * directions(blend[None])[0] + PHOTO_SLOPE / SCALE * look / np.linalg.norm(look)
    return np.asarray(row, np.float32)


def head_for(names: Sequence[str], photos: Mapping[str, Floats] | None = None) -> ObjectHead:
    """Score these objects against the rest of the vocabulary. A synonym in it counts for the object."""
    vocabulary, count = load_vocabulary(), len(names)
    own = vocabulary.embed(names)
    scenes, objects = np.split(vocabulary.embeddings, [len(vocabulary.scenes)])
    alike = np.pad(likeness(objects, own), ((0, 0), (0, 1)), constant_values=SYNONYM)
    distinct = alike.max(1) < 0.99
    rows = [own, objects[distinct], scenes[likeness(scenes, own).max(1, initial=0) < 0.99]]
    groups = [np.arange(count), alike.argmax(1)[distinct], np.full(len(rows[2]), count + 1)]
    priors = [
        np.full(count, OBJECT_PRIOR),
        np.where(groups[1] < count, OBJECT_PRIOR / 2, 0),
        np.full(len(rows[2]), SCENE_PRIOR),
    ]
    for name, embeddings in (photos or {}).items():
        rows.append(_row_for(embeddings, objects)[None])
        groups.append(np.array([names.index(name)]))
        priors.append(np.array([OBJECT_PRIOR - PHOTO_SLOPE * PHOTO_MATCH]))
    return ObjectHead(
        names,
        torch.from_numpy(np.concatenate(rows)).half(),
        torch.from_numpy(np.concatenate(priors)).float(),
        torch.from_numpy(np.concatenate(groups)),
        torch.zeros(own.shape[1] + 1, count + 2),
    )
