"""f_o at every step of a recording: the mean feature of the last six frames, as the object encoder has it."""

import copy
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from wrist_intention.learning.backbones import load_backbone
from wrist_intention.learning.embeddings import EmbeddingCache, FrameKey
from wrist_intention.learning.export import to_onnx
from wrist_intention.learning.features import read_windows
from wrist_intention.learning.paper.cnn import feature_count, load_cnn, resolve
from wrist_intention.learning.paper.encoders import digest, load_objects
from wrist_intention.learning.paper.settings import FRAMES_PER_LOOK, MOTION, PaperSettings
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.learning.vocabulary import load_vocabulary
from wrist_intention.parallel import cores, map_ahead
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.backbone import backbone_key, cached_backbone, embed, prepare_frame
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.graphs import Graph
from wrist_intention.streaming.samples import HANDS, Floats, Frame, Hand, Picture
from wrist_intention.streaming.spec import ObjectSpec, Role
from wrist_intention.streaming.steps import Window

BATCH = 64
WORD_SHARPNESS = 100.0


class WordScores(nn.Module):
    """An image-text embedding (..., D) as a softmax over everyday objects, then over scenes without any."""

    def __init__(self) -> None:
        super().__init__()
        vocabulary = load_vocabulary()
        self.names = vocabulary.objects
        self.words = nn.Buffer(torch.from_numpy(vocabulary.embed(vocabulary.objects + vocabulary.scenes)))

    def forward(self, embedding: Tensor) -> Tensor:
        return (WORD_SHARPNESS * nn.functional.normalize(embedding, dim=-1) @ self.words.T).softmax(-1)


class Backbone:
    """What gives f_o: a published network, a fine-tuned one, or an image-text model's word scores."""

    def __init__(self, settings: PaperSettings) -> None:
        tuned = load_objects(settings.objects) if settings.objects else None
        self._tuned = tuned[0] if tuned else None
        self.head = WordScores() if settings.words else None
        self.spec = tuned[1].backbone if tuned else SIGLIP if self.head else resolve(settings.backbone, settings.side)
        self.key = backbone_key(self.spec) + digest(settings.objects)

    @cached_property
    def features(self) -> int:
        return len(self.head.words) if self.head else feature_count(self._tuned or load_cnn(self.spec), self.spec)

    @cached_property
    def files(self) -> dict[Role, bytes]:
        """The graphs that the model folder must hold."""
        if self.head:
            return {"objects": to_onnx(self.head, {"embedding": self.head.words[:1]}, ["features"])}
        example = torch.zeros(1, self.spec.height, self.spec.width, 3, dtype=torch.uint8)
        return {"backbone": to_onnx(self._tuned, {"pictures": example}, ["embedding"])} if self._tuned else {}

    @cached_property
    def embed(self) -> Callable[[Sequence[Picture]], Sequence[Floats]]:
        """Loaded at first use, which a full cache spares."""
        if torch.cuda.is_available():
            module = copy.deepcopy(self._tuned or load_backbone(self.spec)).eval().requires_grad_(False).cuda()
            return lambda pictures: list(module(torch.from_numpy(np.stack(pictures)).cuda()).cpu().numpy())
        graph = Graph(self.files["backbone"]) if self._tuned else cached_backbone(self.spec)
        return lambda pictures: list(map_ahead(lambda picture: embed(graph, picture), pictures, cores()))

    def describe(self) -> ObjectSpec:
        names = self.head.names if self.head else ()
        return ObjectSpec(backbone=self.spec, features=self.features, names=names, frames_per_look=FRAMES_PER_LOOK)


def read_looks(
    recording: Recording, wearer: str, backbone: Backbone | None, wanted: Callable[[int], bool]
) -> tuple[list[Window], dict[tuple[int, Hand], Tensor]]:
    """Return every window, and f_o by step and hand wherever the step's stamp is `wanted` and a look succeeds."""
    if backbone is None or not recording.cameras:
        return list(read_windows(recording, MOTION)), {}
    windows: list[Window] = []
    stamps: dict[tuple[int, Hand], list[int]] = {}

    def new_frames() -> Iterator[Frame]:
        buffer = FrameBuffer()
        for step, window in enumerate(read_windows(recording, MOTION, buffer)):
            windows.append(window)
            for hand, present in zip(HANDS, window.present, strict=True):
                if present and wanted(window.step.stamp):
                    frames = buffer.select(hand, window.step.stamp, FRAMES_PER_LOOK)
                    stamps[step, hand] = [frame.stamp for frame in frames]
                    yield from (frame for frame in frames if frame.stamp not in stamps.get((step - 1, hand), ()))

    embeddings = _embed_all(new_frames(), backbone, EmbeddingCache(recording, backbone.key, wearer))
    looks = {}
    for (step, hand), used in stamps.items():
        if found := [embeddings[hand, stamp] for stamp in used if (hand, stamp) in embeddings]:
            mean = torch.from_numpy(np.mean(found, axis=0, dtype=np.float32))
            looks[step, hand] = backbone.head(mean) if backbone.head else mean
    return windows, looks


def _embed_all(
    frames: Iterator[Frame], backbone: Backbone, cache: EmbeddingCache
) -> dict[tuple[Hand, int], np.ndarray]:
    prepared = map_ahead(lambda frame: (frame, prepare_frame(frame, backbone.spec)), frames, cores())
    usable = ((frame.hand, (frame.stamp, zlib.crc32(p.data)), p) for frame, p in prepared if p is not None)
    keys: list[tuple[Hand, FrameKey]] = []
    try:
        while batch := list(islice(usable, BATCH)):
            keys += [(hand, key) for hand, key, _ in batch]
            if new := {key: picture for _, key, picture in batch if key not in cache.known}:
                for key, embedding in zip(new, backbone.embed(list(new.values())), strict=True):
                    cache.known[key] = embedding.astype(np.float16)
    finally:
        cache.save()
    return {(hand, key[0]): cache.known[key] for hand, key in keys}
