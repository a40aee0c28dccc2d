"""The Python API, for programs without ROS. docs/python-api.md shows its use."""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import TypeVar

from wrist_intention.errors import UserError
from wrist_intention.parallel import cores, map_ahead
from wrist_intention.recordings.recording import Recording, Topics
from wrist_intention.streaming.calibration import Calibration
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.pipeline import Pipeline
from wrist_intention.streaming.samples import Frame, Sample
from wrist_intention.streaming.steps import Commitment, Ending, Estimate, State

__all__ = [
    "Calibration",
    "Commitment",
    "Ending",
    "Estimate",
    "Frame",
    "Model",
    "Pipeline",
    "Recording",
    "Sample",
    "State",
    "Topics",
    "UserError",
    "digest_all",
    "predict_all",
]

R = TypeVar("R")
MAX_PIPELINES = 8
"""Each holds a backbone; further cores go to the backbones' own threads."""


def predict_all(recordings: Sequence[Recording], model: Model, provider: str = CPU) -> Iterator[list[Estimate]]:
    """Yield each recording's estimates, in order, working on every core."""
    return digest_all(lambda _, estimates: list(estimates), recordings, model, provider)


def digest_all(
    digest: Callable[[Recording, Iterator[Estimate]], R],
    recordings: Sequence[Recording],
    model: Model,
    provider: str = CPU,
) -> Iterator[R]:
    """Yield what `digest` makes of each recording's estimates, which it gets as they are computed."""
    for recording in recordings:
        if not set(recording.hands) & set(model.spec.hands):
            raise UserError(
                f"{recording.path} has only the {recording.hands[0]} wrist, and the model only the "
                f"{model.spec.hands[0]}: train on that wrist, or assign the sensor with --topic."
            )
    workers = max(min(cores(), len(recordings), MAX_PIPELINES) if model.spec.cameras else 1, 1)
    own, abandoned = threading.local(), threading.Event()

    def work(recording: Recording) -> R:
        if not hasattr(own, "pipeline"):
            own.pipeline = Pipeline(model, threads=cores() // workers, provider=provider)
        estimates = own.pipeline.run(recording.events(cameras=bool(model.spec.cameras)))
        return digest(recording, takewhile(lambda _: not abandoned.is_set(), estimates))

    try:
        yield from map_ahead(work, recordings, workers) if workers > 1 else map(work, recordings)
    finally:
        abandoned.set()
