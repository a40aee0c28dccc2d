"""The paper's auxiliary data, made from the benchmark: labelled motion clips, and pictures of objects."""

import csv
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from wrist_intention.recordings.labels import COLUMNS, Labelled, read_labels
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Frame, Hand

PAUSE_S = 0.6
"""The mean pause between two steps, which is no part of either."""
IN_VIEW_S = (0.3, 1.5)
"""When, after a step's start, its object is surely in the picture."""
TWO_HANDED = ("type", "wash", "put on", "shoulder", "walk")
WISDM_HZ, WISDM_S = 20, 30


class Action(NamedTuple):
    start: float
    end: float
    verb: str
    thing: str
    hand: Hand


def write_auxiliary(split: Path, folder: Path) -> None:
    """Write `right.csv`, `left.csv` and `pictures/` from the split's `stitched-steps.csv`."""
    steps = defaultdict(list)
    with (split / "stitched-steps.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            steps[row["recording"]].append((float(row["start"]), row["verb"], row["object"]))
    clips: dict[Hand, list[tuple[object, ...]]] = {hand: [] for hand in HANDS}
    for labelled in read_labels(split / "stitched" / "labels.csv"):
        recording = Recording(labelled.path)
        actions = _actions(labelled, recording, steps[labelled.name])
        _write_pictures(recording, actions, folder / "pictures")
        for start, end, verb, _, actor in actions:
            for hand in HANDS:
                moves = verb != "hold" and (hand == actor or verb in TWO_HANDED)
                if moves or hand == "right":
                    clips[hand].append((labelled.path, start, end, verb if moves else "stationary", labelled.wearer))
    for hand, rows in clips.items():
        _write_table(folder / f"{hand}.csv", [COLUMNS, *rows])


def write_activities(wisdm: Path, folder: Path) -> None:
    """Write the first half minute of each WISDM recording, and `labels.csv`."""
    labels: list[tuple[object, ...]] = [COLUMNS]
    for key, clip in np.load(wisdm).items():
        wearer, activity, _ = key.split("/")
        name = f"{key.replace('/', '-')}.csv"
        rows = [(index / WISDM_HZ, *xyz) for index, xyz in enumerate(clip[: WISDM_S * WISDM_HZ].tolist())]
        _write_table(folder / name, [("time", "x", "y", "z"), *rows])
        labels.append((name, "", "", activity, wearer))
    _write_table(folder / "labels.csv", labels)


def _actions(labelled: Labelled, recording: Recording, steps: list[tuple[float, str, str]]) -> list[Action]:
    """The table does not say which hand takes a thing: it is the one that moves more."""
    samples = defaultdict(list)
    for event in recording.events(cameras=False):
        if not isinstance(event, Frame):
            samples[event.hand].append(((event.stamp - recording.start) / SECOND_NS, *event.acceleration))
    signals = {hand: np.array(samples[hand]) for hand in HANDS}
    actions = []
    for episode in labelled.episodes:
        own = [step for step in steps if episode.start <= step[0] < episode.end]
        ends = [start - PAUSE_S for start, _, _ in own[1:]] + [episode.end]
        for (start, verb, thing), end in zip(own, ends, strict=True):
            spread = {h: s[(start < s[:, 0]) & (s[:, 0] < end), 1:].std(0).sum() for h, s in signals.items()}
            left = verb == "take" and spread["left"] > spread["right"]
            actions.append(Action(start, end, verb, thing, "left" if left else "right"))
    return actions


def _write_pictures(recording: Recording, actions: list[Action], folder: Path) -> None:
    """The acting hand's frames show the step's object, and one frame of the other hand a free hand."""
    starts, shown_free = [action.start for action in actions], set()
    for event in recording.events():
        time = (event.stamp - recording.start) / SECOND_NS
        action = actions[bisect_right(starts, time) - 1]
        if isinstance(event, Frame) and IN_VIEW_S[0] <= time - action.start < IN_VIEW_S[1]:
            kind = action.thing if event.hand == action.hand and action.thing else "free hand"
            if kind == "free hand":
                if (action, event.hand) in shown_free:
                    continue
                shown_free.add((action, event.hand))
            path = folder / kind / recording.path.name / f"{event.hand}-{time:.2f}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), event.decode(0))


def _write_table(path: Path, rows: list[tuple[object, ...]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
