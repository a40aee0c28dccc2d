"""Frames' embeddings for training: computed once, then kept in the user's cache."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load, save

from wrist_intention.learning.backbones import load_backbone
from wrist_intention.recordings.recording import Recording
from wrist_intention.storage import feature_file, write_atomically
from wrist_intention.streaming.backbone import backbone_key, cached_backbone, embed
from wrist_intention.streaming.samples import Floats, Picture
from wrist_intention.streaming.spec import BackboneSpec

FrameKey = tuple[int, int]
"""A frame's stamp, and a checksum of its prepared picture."""


class Embedder:
    """A backbone, on the GPU where there is one. It may be called from several threads."""

    def __init__(self, spec: BackboneSpec) -> None:
        self.spec = spec
        self.key = backbone_key(spec)

    @cached_property
    def network(self) -> Callable[[Picture], Floats]:
        """Loaded at first use, which a full cache spares."""
        if torch.cuda.is_available():
            module = load_backbone(self.spec).eval().requires_grad_(False).cuda()
            return lambda picture: module(torch.from_numpy(picture[None]).cuda())[0].cpu().numpy()
        graph = cached_backbone(self.spec)
        return lambda picture: embed(graph, picture)


class EmbeddingCache:
    """One recording's embeddings by one backbone. It holds no pictures."""

    def __init__(self, recording: Recording, backbone: str, wearer: str) -> None:
        self._path = feature_file(recording.fingerprint, wearer, backbone)
        self.known: dict[FrameKey, NDArray[np.float16]] = {}
        if self._path.exists():
            stored = load(self._path.read_bytes())
            self.known = dict(zip(map(tuple, stored["keys"].tolist()), stored["embeddings"], strict=True))
        self._saved = len(self.known)

    def save(self) -> None:
        if len(self.known) > self._saved:
            keys, embeddings = zip(*self.known.items(), strict=True)
            write_atomically(self._path, save({"keys": np.array(keys, np.int64), "embeddings": np.stack(embeddings)}))
            self._saved = len(keys)
