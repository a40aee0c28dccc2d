"""The figures by which a model is judged. docs/evaluation.md defines each one."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wrist_intention.streaming.samples import FRAMES_PER_SECOND, SECOND_NS
from wrist_intention.streaming.steps import Ending, Estimate, State

if TYPE_CHECKING:
    from wrist_intention.recordings.labels import Episode

PERCENTS = (25, 50, 75, 100)
GRACE_S = 1.0
"""How far from an episode's labelled end a commitment, or its completion, is still on time."""
LINGER_S = 3.0
"""How long a commitment may outlast its episode before it is stale."""
BINS = 10

Figures = dict[str, float | None]


class Row(NamedTuple):
    """One step's estimate, at `time` in the labels' seconds."""

    time: float
    intention: str
    confidence: float
    state: str
    frames: int
    seconds_to_go: float = math.nan
    ending: str = ""
    """Why a commitment ended at this step, if one did."""
    looked: bool = False

    @classmethod
    def of(cls, estimate: Estimate, start: int) -> Row:
        """`start` is the stamp of the recording's first message."""
        ending = estimate.commitment.ending if estimate.commitment else None
        return cls(
            (estimate.step.stamp - start) / SECOND_NS,
            estimate.intention,
            estimate.confidence,
            estimate.state.value,
            estimate.frames,
            estimate.seconds_to_go,
            ending.value if ending else "",
            bool(estimate.looked),
        )


class Commit(NamedTuple):
    """A run of committed steps, and the step that ended it."""

    time: float
    intention: str
    until: float = math.inf
    ending: str = ""


class Outcome(NamedTuple):
    """How one episode went."""

    episode: Episode
    guesses: tuple[str, ...]
    """The best guess after each of `PERCENTS`."""
    commit: Commit | None
    """The first right commitment."""
    ends_committed_to: str
    frames: int
    steps: int
    looks: int

    @property
    def lead(self) -> float | None:
        return self.episode.end - self.commit.time if self.commit and self.commit.time <= self.episode.end else None


class Spans:
    """Intervals, which may overlap, and quick answers about them."""

    def __init__(self, spans: Iterable[tuple[float, float]] = ()) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._ends = list(accumulate((end for _, end in ordered), max))

    def latest_end(self, time: float) -> float:
        """Return the latest end of the intervals that have begun by `time`."""
        begun = bisect_right(self._starts, time)
        return self._ends[begun - 1] if begun else -math.inf


class Run:
    """A recording's labelled episodes, and a model's estimates for it."""

    def __init__(self, episodes: Sequence[Episode], rows: Sequence[Row]) -> None:
        self.episodes = episodes
        self.rows = sorted(rows, key=lambda row: row.time)
        self._times = [row.time for row in self.rows]
        self.commits = _commits(self.rows)
        spans = defaultdict(list)
        for episode in episodes:
            spans[episode.intention].append((episode.start, episode.end))
        self._spans = defaultdict(Spans, {name: Spans(found) for name, found in spans.items()})

    def between(self, start: float, end: float) -> slice:
        """Locate the steps after `start`, up to and including `end`."""
        return slice(bisect_right(self._times, start), bisect_right(self._times, end))

    def latest(self, episode: Episode, percent: float) -> Row:
        """Return the estimate that stands after that percentage of the episode."""
        seen = bisect_right(self._times, episode.start + (episode.end - episode.start) * percent / 100)
        return self.rows[seen - 1] if seen else Row(0.0, "", 0.0, State.NO_DATA, 0)

    def time_left(self, intention: str, time: float) -> float:
        """Return the seconds to the end of the intention's current episode; negative after it."""
        return self._spans[intention].latest_end(time) - time

    def outcomes(self) -> list[Outcome]:
        frames = [0, *accumulate(row.frames for row in self.rows)]
        looks = [0, *accumulate(int(row.looked or row.frames > 0) for row in self.rows)]
        commits = defaultdict(list)
        for commit in self.commits:
            commits[commit.intention].append(commit)
        found = []
        for episode in self.episodes:
            own, last = commits[episode.intention], self.latest(episode, 100)
            first = bisect_left(own, episode.start, key=lambda commit: commit.time)
            steps = self.between(episode.start, episode.end)
            found.append(
                Outcome(
                    episode,
                    tuple(self.latest(episode, percent).intention for percent in PERCENTS),
                    own[first] if first < len(own) and own[first].time <= episode.end + GRACE_S else None,
                    last.intention if last.state == State.COMMITTED else "",
                    frames[steps.stop] - frames[steps.start],
                    steps.stop - steps.start,
                    looks[steps.stop] - looks[steps.start],
                )
            )
        return found


def _commits(rows: Sequence[Row]) -> list[Commit]:
    commits: list[Commit] = []
    held = ""
    for row in rows:
        now = row.intention if row.state == State.COMMITTED else ""
        if now != held:
            if held:
                commits[-1] = commits[-1]._replace(until=row.time, ending=row.ending)
            if now:
                commits.append(Commit(row.time, now))
        held = now
    return commits


@dataclass(frozen=True)
class Tally:
    """What the figures are made of, in a form that adds up over recordings."""

    ratios: dict[str, tuple[float, float]]
    """Each figure's numerator and denominator."""
    samples: dict[str, np.ndarray]
    """The values of which a figure is the median."""
    bins: np.ndarray
    """(BINS, 3): steps, their summed confidence, and the right ones, by confidence."""

    @classmethod
    def of(cls, run: Run) -> Tally:
        outcomes = run.outcomes()
        samples = {
            "median_lead_s": [outcome.lead for outcome in outcomes if outcome.lead is not None],
            "seconds_to_go_error_s": _countdown_errors(run),
        }
        ratios = _episode_ratios(outcomes) | _stream_ratios(run, outcomes) | _ending_ratios(run)
        return cls(ratios, {name: np.array(values) for name, values in samples.items()}, _bins(run))

    @classmethod
    def total(cls, tallies: Sequence[Tally]) -> Tally:
        parts = tallies or [cls.of(Run([], []))]
        sums = np.sum([list(part.ratios.values()) for part in parts], axis=0).tolist()
        return cls(
            {name: (top, bottom) for name, (top, bottom) in zip(parts[0].ratios, sums, strict=True)},
            {name: np.concatenate([part.samples[name] for part in parts]) for name in parts[0].samples},
            np.sum([part.bins for part in parts], axis=0),
        )

    def figures(self) -> Figures:
        """A figure is None where there is nothing to measure it on."""
        steps, confidence, right = self.bins.T
        ratios = self.ratios | {"calibration_error": (np.abs(confidence - right).sum(), steps.sum())}
        shares = {name: round(float(top / bottom), 4) if bottom else None for name, (top, bottom) in ratios.items()}
        return shares | {name: round(float(np.median(v)), 4) if len(v) else None for name, v in self.samples.items()}


def _episode_ratios(outcomes: Sequence[Outcome]) -> dict[str, tuple[float, float]]:
    seconds = sum(outcome.episode.end - outcome.episode.start for outcome in outcomes)
    return {
        **{
            f"accuracy_{percent}": (sum(o.guesses[index] == o.episode.intention for o in outcomes), len(outcomes))
            for index, percent in enumerate(PERCENTS)
        },
        "triggered_share": (sum(outcome.looks for outcome in outcomes), sum(outcome.steps for outcome in outcomes)),
        "frames_share_in_episodes": (sum(outcome.frames for outcome in outcomes), FRAMES_PER_SECOND * seconds),
        "commit_recall": (sum(outcome.lead is not None for outcome in outcomes), len(outcomes)),
    }


def _stream_ratios(run: Run, outcomes: Sequence[Outcome]) -> dict[str, tuple[float, float]]:
    seconds = max([0.0, *(row.time for row in run.rows[-1:]), *(episode.end for episode in run.episodes)])
    right = sum(outcome.commit is not None for outcome in outcomes)
    excused = Spans((episode.start, episode.end + LINGER_S) for episode in run.episodes)
    stale = [row.time > excused.latest_end(row.time) for row in run.rows if row.state == State.COMMITTED]
    return {
        "frames_share_overall": (sum(row.frames for row in run.rows), FRAMES_PER_SECOND * seconds),
        "commit_precision": (right, len(run.commits)),
        "stale_share": (sum(stale), len(stale)),
        "false_commits_per_hour": (len(run.commits) - right, seconds / 3600),
    }


def _ending_ratios(run: Run) -> dict[str, tuple[float, float]]:
    """`completed` is right once the intention has been reached, `withdrawn` when it was not under way."""
    completed, withdrawn = [], []
    for commit in run.commits:
        left = run.time_left(commit.intention, commit.until) if commit.ending else -math.inf
        real = commit.until + left + GRACE_S >= commit.time
        if commit.ending == Ending.COMPLETED:
            completed.append(real and left <= GRACE_S)
        elif commit.ending == Ending.WITHDRAWN:
            withdrawn.append(not real)
    return {
        "ending_accuracy": (sum(completed + withdrawn), len(completed + withdrawn)),
        "completed_precision": (sum(completed), len(completed)),
        "withdrawn_precision": (sum(withdrawn), len(withdrawn)),
    }


def _countdown_errors(run: Run) -> list[float]:
    said = ((row.seconds_to_go, run.time_left(row.intention, row.time)) for row in run.rows)
    return [abs(guess - left) for guess, left in said if left >= 0 and math.isfinite(guess)]


def _bins(run: Run) -> np.ndarray:
    """Idle steps are left out: they are many and easy, and would flatter the calibration."""
    bins = np.zeros((BINS, 3))
    for row in run.rows:
        if row.state in (State.ANTICIPATING, State.COMMITTED):
            right = run.time_left(row.intention, row.time) >= -GRACE_S
            bins[min(int(row.confidence * BINS), BINS - 1)] += (1, row.confidence, right)
    return bins


def score(runs: Sequence[tuple[Sequence[Episode], Sequence[Row]]]) -> Figures:
    """Give every figure for recordings, each a pair of its episodes and its estimates."""
    return Tally.total([Tally.of(Run(episodes, rows)) for episodes, rows in runs]).figures()
