"""The Python API, for programs without ROS. docs/python-api.md shows its use."""

from collections.abc import Iterator, Sequence

from wrist_intention.errors import UserError
from wrist_intention.offline import digest_all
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


def predict_all(recordings: Sequence[Recording], model: Model, provider: str = CPU) -> Iterator[list[Estimate]]:
    """Yield each recording's estimates, in order, working on every core."""
    return digest_all(lambda _, estimates: list(estimates), recordings, model, provider)
