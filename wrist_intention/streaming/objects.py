"""The object encoder."""

from dataclasses import replace

import numpy as np

from wrist_intention.streaming.backbone import cached_backbone, embed, prepare_frame
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, Floats, Hand
from wrist_intention.streaming.steps import Look, Step
from wrist_intention.streaming.views import View, ViewMemory

RECOGNISED = 0.5


class ObjectEncoder:
    """Keeps recent `frames` undecoded, and runs the CNN only when a look asks for a view that is new.

    The model's `objects` graph, where it has one, maps `embedding` (1, D) to `features` (1, F).
    Without it, the embedding is the features.
    """

    def __init__(self, model: Model, threads: int = 1, provider: str = CPU) -> None:
        self.frames = FrameBuffer()
        self._spec = model.spec.objects
        self._head = model.graph("objects") if "objects" in model.spec.files else None
        self.clear()
        if model.outside_backbone:
            self._backbone = cached_backbone(model.outside_backbone, threads, provider)
        elif self._spec:
            self._backbone = model.graph("backbone", threads, provider)

    def clear(self) -> None:
        """Forget every frame and what was computed from it."""
        self.frames.clear()
        self._embedded: dict[Hand, dict[int, Floats]] = {hand: {} for hand in HANDS}
        spec = self._spec
        self._views = {hand: ViewMemory(spec.memory_s, len(spec.names)) for hand in HANDS} if spec else {}

    def look(self, hand: Hand, step: Step) -> Look:
        """Say what one hand's camera shows at a step."""
        if self._spec is None:
            return Look(hand)
        known, pictures = self._embedded[hand], {}
        frames = self.frames.select(hand, step.stamp, self._spec.frames_per_look)
        for frame in frames:
            if frame.stamp not in known and (picture := prepare_frame(frame, self._spec.backbone)) is not None:
                pictures[frame.stamp] = picture
        view = View.of(pictures[max(pictures)]) if pictures and self._spec.memory_s and self._spec.names else None
        if view and (recalled := self._views[hand].recall(step, view)) is not None:
            return self._named(Look(hand, recalled))
        embeddings = {frame.stamp: known[frame.stamp] for frame in frames if frame.stamp in known}
        embeddings |= {key: embed(self._backbone, picture) for key, picture in pictures.items()}
        self._embedded[hand] = embeddings
        if not embeddings:
            return Look(hand)
        features = np.mean(list(embeddings.values()), axis=0)
        if self._head:
            features = self._head(embedding=features[None])["features"][0]
        if view:
            self._views[hand].keep(step, view, features)
        return self._named(Look(hand, features, len(pictures)))

    def _named(self, look: Look) -> Look:
        assert self._spec and look.features is not None
        scores = look.features[: len(self._spec.names)]
        return replace(look, name=self._spec.names[scores.argmax()]) if scores.max(initial=0) > RECOGNISED else look
