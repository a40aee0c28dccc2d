"""The report: one HTML page that needs no other file, no network and no script."""

import base64
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from wrist_intention.errors import UserError
from wrist_intention.evaluation import charts
from wrist_intention.evaluation.metrics import Outcome
from wrist_intention.evaluation.results import Result
from wrist_intention.evaluation.tables import FIGURES, escaped, summary
from wrist_intention.evaluation.trials import Trial
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Frame, Hand

EPISODES = 6
FRAMES = 24
"""At most this many of an episode's looks are shown."""
THUMBNAIL_HEIGHT = 90
MATRIX_SIDE = 40
"""With more intentions than this, only the commonest confusions are listed."""
CONFUSIONS = 10
WEARER_FIGURES = ("accuracy_50", "accuracy_100", "commit_precision", "commit_recall", "false_commits_per_hour")


class Look(NamedTuple):
    stamp: int
    hand: Hand


def render(title: str, results: Sequence[Result], lines: Sequence[int] = (), frames: bool = True) -> str:
    """`lines` chooses the episodes to show, by their lines in the labels file."""
    environment = Environment(
        loader=PackageLoader("wrist_intention.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["escaped"] = escaped
    return environment.get_template("report.html").render(
        title=title,
        results=results,
        summary=summary(results),
        accuracy=charts.accuracy_over_time(results) if results[0].outcomes else None,
        calibration=charts.calibration(results),
        wearer_figures={name: FIGURES[name] for name in WEARER_FIGURES},
        sections=[_section(result, lines, frames) for result in results],
    )


def _section(result: Result, lines: Sequence[int], frames: bool) -> dict[str, object]:
    pairs = Counter((outcome.episode.intention, outcome.guesses[-1]) for _, outcome in result.outcomes)
    truths = Counter(outcome.episode.intention for _, outcome in result.outcomes)
    names = sorted(truths) + sorted({guess for _, guess in pairs} - truths.keys())
    return {
        "result": result,
        "pairs": pairs,
        "truths": truths,
        "names": names if len(names) <= MATRIX_SIDE else [],
        "confusions": [(*pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]][:CONFUSIONS],
        "episodes": list(_episodes(_choose(result, lines), frames)),
    }


def _choose(result: Result, lines: Sequence[int]) -> list[tuple[Trial, Outcome]]:
    """Without a choice, take failures and successes in turn, each of another intention."""
    if lines:
        return [(trial, outcome) for trial, outcome in result.outcomes if outcome.episode.line in lines]
    wrong: dict[str, tuple[Trial, Outcome]] = {}
    right: dict[str, tuple[Trial, Outcome]] = {}
    for trial, outcome in result.outcomes:
        meant = outcome.episode.intention
        (right if outcome.guesses[-1] == meant else wrong).setdefault(meant, (trial, outcome))
    return [chosen for pair in zip_longest(wrong.values(), right.values()) for chosen in pair if chosen][:EPISODES]


def _episodes(chosen: Sequence[tuple[Trial, Outcome]], frames: bool) -> Iterator[dict[str, object]]:
    looks = [_looks(trial, outcome) if frames else {} for trial, outcome in chosen]
    wanted: dict[Recording, set[Look]] = defaultdict(set)
    for (trial, _), found in zip(chosen, looks, strict=True):
        wanted[trial.recording].update(list(found)[:FRAMES])
    pictures = {recording: _thumbnails(recording, found) for recording, found in wanted.items() if found}
    for (trial, outcome), found in zip(chosen, looks, strict=True):
        shown = [
            (pictures[trial.recording][look], (look.stamp - trial.recording.start) / SECOND_NS, look.hand, name)
            for look, name in found.items()
            if look in pictures[trial.recording]
        ]
        chart = charts.timeline(trial, outcome)
        yield {"trial": trial, "outcome": outcome, "chart": chart, "frames": shown, "more": len(found) - len(shown)}


def _looks(trial: Trial, outcome: Outcome) -> dict[Look, str]:
    """Give the episode's looks, with the object that the model saw in each."""
    return {
        Look(estimate.step.stamp, hand): estimate.objects[HANDS.index(hand)]
        for estimate in trial.estimates[trial.run.between(outcome.episode.start, outcome.episode.end)]
        for hand in estimate.looked
    }


def _thumbnails(recording: Recording, looks: set[Look]) -> dict[Look, bytes]:
    """Find the newest frame of each look again, by the object encoder's own rule."""
    buffer, found = FrameBuffer(), {}
    events = heapq.merge(recording.events(), sorted(looks), key=lambda event: event.stamp)
    waiting = len(looks)
    for event in events:
        if isinstance(event, Frame):
            buffer.add(event)
        elif isinstance(event, Look):
            for frame in buffer.select(event.hand, event.stamp):
                with suppress(UserError):
                    found[event] = _thumbnail(frame)
            if not (waiting := waiting - 1):
                break
    return found


def _thumbnail(frame: Frame) -> bytes:
    picture = frame.decode(THUMBNAIL_HEIGHT)
    width = max(round(picture.shape[1] * THUMBNAIL_HEIGHT / picture.shape[0]), 1)
    return cv2.imencode(".jpg", cv2.resize(picture, (width, THUMBNAIL_HEIGHT), interpolation=cv2.INTER_AREA))[
        1
    ].tobytes()
