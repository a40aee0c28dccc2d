"""Run a model over labelled recordings: whole, or each episode cut out as the paper has them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from wrist_intention.errors import UserError
from wrist_intention.evaluation.folds import wearer_folds
from wrist_intention.evaluation.metrics import Row, Run
from wrist_intention.offline import Job, digest_all, run_jobs
from wrist_intention.progress import say, track
from wrist_intention.recordings.labels import Episode, Labelled, read_labels
from wrist_intention.recordings.recording import Event, Recording
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.pipeline import Pipeline
from wrist_intention.streaming.samples import SECOND_NS, STEP_S
from wrist_intention.streaming.steps import Estimate, State

Data = Mapping[Labelled, Recording]
Train = Callable[[list[Labelled], list[Recording], Path], Model]


@dataclass(frozen=True)
class Trial:
    """A model's estimates, from a fresh state, for a recording or for a clip of it."""

    model: Model
    labelled: Labelled
    recording: Recording
    episodes: Sequence[Episode]
    estimates: Sequence[Estimate]
    offset: float = 0.0
    """Where in the recording it begins. The times in `run` count from there."""

    @cached_property
    def run(self) -> Run:
        start = _stamp(self.recording, self.offset)
        episodes = [e._replace(start=e.start - self.offset, end=e.end - self.offset) for e in self.episodes]
        return Run(episodes, [Row.of(estimate, start) for estimate in self.estimates])

    @property
    def lacks_data(self) -> bool:
        return 2 * sum(estimate.state is State.NO_DATA for estimate in self.estimates) > len(self.estimates)


def open_labelled(labels: Path, open_recording: Callable[[Path], Recording] = Recording) -> Data:
    data = {labelled: open_recording(labelled.path) for labelled in read_labels(labels)}
    if not data:
        raise UserError(f"{labels} lists no recording: add a row for each, with no intention if all of it is idle.")
    return data


def run_trials(model: Model, data: Data, cut: bool = False) -> list[Trial]:
    spans = {labelled: _respelt(labelled.spans(recording.duration), model) for labelled, recording in data.items()}
    if cut:
        if not any(spans.values()):
            raise UserError("The labels hold no episode to cut out: leave out --cut.")
        return [trial for trials in track(_cut_trials(model, data, spans), "Evaluating", len(data)) for trial in trials]

    def gather(recording: Recording, estimates: Iterator[Estimate]) -> list[Estimate]:
        steps = track(estimates, "Evaluating", int(recording.duration / STEP_S)) if len(data) == 1 else estimates
        return sorted(steps, key=lambda estimate: estimate.step.stamp)

    predictions = digest_all(gather, list(data.values()), model)
    if len(data) > 1:
        predictions = track(predictions, "Evaluating", len(data))
    return [
        Trial(model, labelled, data[labelled], spans[labelled], estimates)
        for estimates, labelled in zip(predictions, data, strict=True)
    ]


def cross_validate(train: Train, data: Data, folds: int, cut: bool = False) -> list[Trial]:
    """Try each wearer's recordings on a model that was trained on the other folds."""
    trials = []
    for number, fold in enumerate(wearer_folds((labelled.wearer for labelled in data), folds), 1):
        say(f"Fold {number} of {folds}.")
        others = {labelled: recording for labelled, recording in data.items() if labelled.wearer not in fold}
        with tempfile.TemporaryDirectory() as folder:
            model = train(list(others), list(others.values()), Path(folder))
            trials += run_trials(model, {key: value for key, value in data.items() if key not in others}, cut)
    return trials


def clips(events: Iterable[Event], spans: Iterable[tuple[int, int]]) -> Iterator[Iterator[Event]]:
    """Split events in one pass. The spans of stamps are in order; use each clip up before taking the next."""
    source = iter(events)
    ahead = next(source, None)

    def clip(start: int, end: int) -> Iterator[Event]:
        nonlocal ahead
        while ahead is not None and ahead.stamp <= end:
            if ahead.stamp >= start:
                yield ahead
            ahead = next(source, None)

    return (clip(*span) for span in spans)


def _cut_trials(model: Model, data: Data, spans: Mapping[Labelled, Sequence[Episode]]) -> Iterator[list[Trial]]:
    jobs = []
    for labelled, recording in data.items():
        stamps = [(_stamp(recording, episode.start), _stamp(recording, episode.end)) for episode in spans[labelled]]
        jobs.append(Job(recording, partial(_play_clips, stamps)))
    for played, labelled in zip(run_jobs(lambda _, cut: list(cut), jobs, model), data, strict=True):
        yield [
            Trial(model, labelled, data[labelled], [episode], estimates, episode.start)
            for episode, estimates in zip(spans[labelled], played, strict=True)
        ]


def _play_clips(spans: list[tuple[int, int]], pipeline: Pipeline, events: Iterable[Event]) -> Iterator[list[Estimate]]:
    return (list(pipeline.run(clip)) for clip in clips(events, spans))


def _respelt(episodes: Sequence[Episode], model: Model) -> list[Episode]:
    """Capitals make no other intention."""
    known = {name.casefold(): name for name in model.spec.intentions}
    return [e._replace(intention=known.get(e.intention.casefold(), e.intention)) for e in episodes]


def _stamp(recording: Recording, seconds: float) -> int:
    return recording.start + round(seconds * SECOND_NS)
