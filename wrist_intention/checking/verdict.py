"""The whole check, of a file or of what a listener heard."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from wrist_intention.checking.findings import describe
from wrist_intention.checking.needs import check_model
from wrist_intention.checking.report import NOT_READABLE, NOT_USABLE, Report
from wrist_intention.checking.survey import Survey
from wrist_intention.errors import UserError
from wrist_intention.progress import track
from wrist_intention.recordings.recording import choose_sensors, open_source, own_calibration
from wrist_intention.recordings.sources import Reading, Source, Topics, Unreadable
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import SECOND_NS, Hand


def check_recording(report: Report, path: Path, topics: Topics, model: Path | None) -> None:
    try:
        source = open_source(path, topics)
    except UserError as error:
        report.add(str(error), NOT_READABLE if isinstance(error, Unreadable) else NOT_USABLE)
        return
    survey = Survey(source.imus, source.cameras)
    survey.take(_with_progress(source))
    for problem in source.problems:
        report.add(problem)
    try:
        own_calibration(source)
    except UserError as error:
        report.add(str(error), NOT_USABLE)
    judge(report, survey, source.others, topics, model, strict=model is not None)


def judge(report: Report, survey: Survey, others: list[str], topics: Topics, model: Path | None, strict: bool) -> None:
    """Describe the sensors, tell their hands, and hold them against the model."""
    report.other_topics = others
    imus: dict[Hand, str] = {}
    cameras: dict[Hand, str] = {}
    try:
        imus, cameras = choose_sensors(list(survey.imus), list(survey.cameras), others, topics)
    except UserError as error:
        report.add(str(error), NOT_USABLE)
    describe(report, survey, imus, cameras)
    if imus:
        example = next((survey.cameras[name].example for name in cameras.values()), None)
        try:
            check_model(report, Model.load(model), imus, cameras, example, strict)
        except UserError as error:
            report.add(str(error), NOT_USABLE)


def _with_progress(source: Source) -> Iterator[Reading]:
    readings = source.readings(source.imus + source.cameras)
    seconds = (source.span[1] - source.span[0]) // SECOND_NS + 1 if source.span else 0
    if not seconds:
        yield from readings
        return
    for _, second in track(groupby(readings, lambda reading: reading[2] // SECOND_NS), "Checking", seconds):
        yield from second
