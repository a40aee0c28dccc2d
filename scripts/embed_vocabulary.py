"""Rebuild assets/vocabulary.safetensors from assets/vocabulary.yaml."""

import numpy as np
from safetensors.numpy import save

from wrist_intention.learning.vocabulary import ASSETS, embed_words, read_words
from wrist_intention.storage import write_atomically

if __name__ == "__main__":
    scenes, objects = read_words()
    embeddings = embed_words(scenes + objects).astype(np.float16)
    write_atomically(ASSETS / "vocabulary.safetensors", save({"embeddings": embeddings}))
