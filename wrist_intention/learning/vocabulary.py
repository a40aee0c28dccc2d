"""The words that pictures are scored against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from safetensors.numpy import load_file

from wrist_intention.learning.siglip import embed_texts
from wrist_intention.streaming.samples import Floats

ASSETS = Path(__file__).resolve().parents[1] / "assets"
PROMPT = "a photo of a {}."


@dataclass(frozen=True)
class Vocabulary:
    scenes: tuple[str, ...]
    objects: tuple[str, ...]
    embeddings: Floats
    """One unit row a word: the scenes, then the objects."""

    def embed(self, names: Sequence[str]) -> Floats:
        """Embed any names. The text network runs only for those that are not in the vocabulary."""
        known = dict(zip(self.scenes + self.objects, self.embeddings, strict=True))
        if new := [name for name in names if name not in known]:
            known.update(zip(new, embed_words(new), strict=True))
        return np.array([known[name] for name in names], np.float32).reshape(-1, self.embeddings.shape[1])


def embed_words(words: Sequence[str]) -> Floats:
    return embed_texts([PROMPT.format(word) for word in words])


@cache
def read_words() -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the scenes and the objects."""
    words = yaml.safe_load((ASSETS / "vocabulary.yaml").read_bytes())
    return tuple(words["scenes"]), tuple(words["objects"])


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary(*read_words(), load_file(ASSETS / "vocabulary.safetensors")["embeddings"].astype(np.float32))
