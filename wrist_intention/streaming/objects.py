"""The object encoder."""

import numpy as np

from wrist_intention.streaming.backbone import cached_backbone, embed, prepare_frame
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, Floats, Hand
from wrist_intention.streaming.steps import Look

RECOGNISED = 0.5


class ObjectEncoder:
    """Keeps recent `frames` undecoded, and runs the CNN only on those that a look asks for.

    The model's `objects` graph, where it has one, maps `embedding` (1, D) to `features` (1, F).
    Without it, the embedding is the features.
    """

    def __init__(self, model: Model, threads: int = 1, provider: str = CPU) -> None:
        self.frames = FrameBuffer()
        self._spec = model.spec.objects
        self._head = model.graph("objects") if "objects" in model.spec.files else None
        self._embedded: dict[Hand, dict[int, Floats]] = {hand: {} for hand in HANDS}
        if "backbone" in model.spec.files:
            self._backbone = model.graph("backbone", threads, provider)
        elif self._spec:
            self._backbone = cached_backbone(self._spec.backbone, threads, provider)

    def clear(self) -> None:
        """Forget every frame and what was computed from it."""
        self.frames.clear()
        self._embedded = {hand: {} for hand in HANDS}

    def look(self, hand: Hand, stamp: int) -> Look:
        """Say what one hand's camera shows at the step `stamp`."""
        if self._spec is None:
            return Look(hand)
        known, embeddings = self._embedded[hand], {}
        for frame in self.frames.select(hand, stamp, self._spec.frames_per_look):
            if frame.stamp in known:
                embeddings[frame.stamp] = known[frame.stamp]
            elif (picture := prepare_frame(frame, self._spec.backbone)) is not None:
                embeddings[frame.stamp] = embed(self._backbone, picture)
        self._embedded[hand] = embeddings
        if not embeddings:
            return Look(hand)
        features = np.mean(list(embeddings.values()), axis=0)
        if self._head:
            features = self._head(embedding=features[None])["features"][0]
        scores = features[: len(self._spec.names)]
        name = self._spec.names[scores.argmax()] if scores.size and scores.max() > RECOGNISED else ""
        return Look(hand, features, len(embeddings.keys() - known.keys()), name)
