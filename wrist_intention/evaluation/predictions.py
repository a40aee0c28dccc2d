"""Estimates as the CSV that `predict` prints."""

import csv
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from typing import IO

from wrist_intention.api import Estimate, Model, Recording, digest_all
from wrist_intention.progress import say, track
from wrist_intention.streaming.samples import SECOND_NS, STEP_S

HEADER = (
    "recording,time,intention,confidence,state,frames,commitment,ending,seconds_to_go,"
    "right_object,left_object,right_motion,left_motion,next_object,missing"
)


def as_text(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def print_predictions(names: Mapping[Recording, str], model: Model, provider: str) -> None:
    """Print a row a step. Several recordings are worked on at once, and their rows wait on disk."""
    alone = len(names) == 1

    def write(recording: Recording, estimates: Iterator[Estimate]) -> tuple[IO[str], int]:
        file: IO[str] = sys.stdout if alone else tempfile.SpooledTemporaryFile(2**20, "w+")  # noqa: SIM115
        if alone and not sys.stdout.isatty():
            estimates = track(estimates, "Predicting", int(recording.duration / STEP_S))
        writer, steps = csv.writer(file, lineterminator="\n"), 0
        for estimate in estimates:
            writer.writerow([as_text(names[recording]), *_cells(estimate, recording.start)])
            steps += 1
        return file, steps

    print(HEADER)
    results = digest_all(write, list(names), model, provider)
    if not alone and not sys.stdout.isatty():
        results = track(results, "Predicting", len(names))
    for (file, steps), (recording, name) in zip(results, names.items(), strict=True):
        if not alone:
            with file:
                file.seek(0)
                shutil.copyfileobj(file, sys.stdout)
        if model.spec.cameras and not set(model.spec.cameras) & set(recording.cameras):
            say(f"{name}: The model uses cameras and this recording has none, so it rests on motion alone.")
        for problem in recording.problems + ([] if steps else [f"It is shorter than one step of {STEP_S} s."]):
            say(f"{name}: {problem}")


def _cells(estimate: Estimate, start: int) -> list[object]:
    commitment = estimate.commitment
    return [
        round((estimate.step.stamp - start) / SECOND_NS, 9),
        as_text(estimate.intention),
        f"{estimate.confidence:.4f}",
        estimate.state.value,
        estimate.frames,
        commitment.id if commitment else "",
        commitment.ending.value if commitment and commitment.ending else "",
        f"{estimate.seconds_to_go:.1f}" if math.isfinite(estimate.seconds_to_go) else "",
        *map(as_text, (*estimate.objects, *estimate.verbs, estimate.next_object)),
        "; ".join(estimate.missing),
    ]
