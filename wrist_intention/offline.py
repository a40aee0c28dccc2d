"""Run a model over recordings, on every core.

Several recordings go to a process each. One alone cannot be split, as each step needs the state of the last: its
CNN gets every core, and without frames a second process reads it.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from wrist_intention.errors import UserError
from wrist_intention.parallel import cores, map_ahead
from wrist_intention.recordings.recording import Event, Recording
from wrist_intention.recordings.sources import note
from wrist_intention.streaming.backbone import prepare_backbone
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.pipeline import Pipeline
from wrist_intention.streaming.steps import Estimate
from wrist_intention.streaming.windows import Windower
from wrist_intention.worker import Worker

R = TypeVar("R")
MAX_BACKBONES = 8
"""Each process holds one; further cores go to the backbones' own threads."""


class Job(NamedTuple):
    recording: Recording
    play: Callable[[Any, Iterable[Event]], Iterator[Any]]
    """Is given the pipeline and the recording's events. It must pickle, and so must what it yields."""


class _Problems(NamedTuple):
    """What a worker has found wrong with its copy of a recording."""

    sentences: list[str]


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
    if len(recordings) == 1 and cores() > 1 and not (model.spec.cameras and recordings[0].cameras):
        with closing(Worker(partial(Windower, model.spec.motion, model.spec.hands, epoch=1))) as reader:
            windows = _delegate(reader, Job(recordings[0], Windower.cut), cameras=False)
            yield digest(recordings[0], Pipeline(model, provider=provider).run_windows(windows))
    else:
        yield from run_jobs(digest, [Job(recording, Pipeline.run) for recording in recordings], model, provider)


def run_jobs(
    digest: Callable[[Recording, Iterator[Any]], R], jobs: Sequence[Job], model: Model, provider: str = CPU
) -> Iterator[R]:
    """Yield what `digest`, which runs in this process, makes of each job's results."""
    cameras = bool(model.spec.cameras)
    count = max(min(cores(), len(jobs), MAX_BACKBONES if cameras else cores()), 1)
    prepare = partial(Pipeline, model, threads=cores() // count, provider=provider)
    if count == 1:
        pipeline = prepare()
        yield from (digest(recording, play(pipeline, recording.events(cameras))) for recording, play in jobs)
        return
    if model.outside_backbone:
        prepare_backbone(model.outside_backbone)  # here, where Ctrl-C reaches its download
    idle: SimpleQueue[Worker[Pipeline]] = SimpleQueue()

    def work(job: Job) -> R:
        worker = idle.get()
        try:
            digested = digest(job.recording, results := _delegate(worker, job, cameras))
            deque(results, maxlen=0)
            return digested
        finally:
            idle.put(worker)

    with ExitStack() as workers:
        for _ in range(count):
            idle.put(workers.enter_context(closing(Worker(prepare))))
        yield from map_ahead(work, jobs, count)


def _delegate(worker: Worker[Any], job: Job, cameras: bool) -> Iterator[Any]:
    for result in worker.run(partial(_perform, job, cameras)):
        if isinstance(result, _Problems):
            for sentence in result.sentences:
                note(job.recording.problems, sentence)
        else:
            yield result


def _perform(job: Job, cameras: bool, prepared: object) -> Iterator[Any]:
    yield from job.play(prepared, job.recording.events(cameras))
    yield _Problems(job.recording.problems)
