"""The report's charts, each an SVG document."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wrist_intention.evaluation.metrics import LINGER_S, Outcome
from wrist_intention.evaluation.results import Result
from wrist_intention.evaluation.tables import escaped
from wrist_intention.evaluation.trials import Trial
from wrist_intention.streaming.samples import HANDS, STEP_S
from wrist_intention.streaming.steps import State

STYLE = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "wrist_intention",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
RIVALS = 3
LABEL_LETTERS = 36

P = ParamSpec("P")


def _svg(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> bytes:
        file = io.BytesIO()
        with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            draw(*args, **kwargs).savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()

    return drawn


def _axes(width: float, height: float, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure((width, height))
    axes = figure.add_subplot(xlabel=x, ylabel=y, ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="0.92")
    return figure, axes


def _label(name: str) -> str:
    """The space keeps a name that begins with an underscore in the legend."""
    return " " + escaped(name if len(name) <= LABEL_LETTERS else f"…{name[-LABEL_LETTERS:]}")


@_svg
def accuracy_over_time(results: Sequence[Result]) -> Figure:
    figure, axes = _axes(5, 3.4, "Share of the episode seen", "Accuracy")
    percents = range(0, 101, 5)
    for result in results:
        right = [
            [trial.run.latest(outcome.episode, percent).intention == outcome.episode.intention for percent in percents]
            for trial, outcome in result.outcomes
        ]
        axes.plot(percents, np.mean(right, axis=0), label=_label(result.name))
    axes.xaxis.set_major_formatter(PercentFormatter())
    axes.legend()
    return figure


@_svg
def calibration(results: Sequence[Result]) -> Figure:
    figure, axes = _axes(5, 3.4, "Confidence (a dot's area is its share of the steps)", "Share right")
    axes.plot([0, 1], [0, 1], ":", color="0.5")
    for result in results:
        steps, confidence, right = result.tally.bins[result.tally.bins[:, 0] > 0].T
        (line,) = axes.plot(confidence / steps, right / steps, label=_label(result.name))
        axes.scatter(
            confidence / steps, right / steps, 400 * steps / steps.sum(), color=line.get_color(), clip_on=False
        )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return figure


@_svg
def timeline(trial: Trial, outcome: Outcome) -> Figure:
    """The true intention's probability and its closest rivals', the commitments and the looks."""
    figure, axes = _axes(10, 2.7, "Seconds in the recording", "Probability")
    episode, names = outcome.episode, trial.model.spec.intentions
    steps = trial.run.between(episode.start - 1, episode.end + LINGER_S)
    estimates, times = trial.estimates[steps], np.array([row.time for row in trial.run.rows[steps]]) + trial.offset
    probabilities = np.array([estimate.probabilities for estimate in estimates]).reshape(-1, len(names))
    axes.axvspan(episode.start + trial.offset, episode.end + trial.offset, color="0.95", label=" the episode")
    if episode.intention in names:
        axes.plot(times, probabilities[:, names.index(episode.intention)], lw=2.5, label=_label(episode.intention))
    for index in [i for i in np.argsort(-probabilities.sum(0)) if names[i] != episode.intention][:RIVALS]:
        axes.plot(times, probabilities[:, index], lw=1, label=_label(names[index]))
    axes.plot(times, [estimate.confidence for estimate in estimates], "k:", label=" confidence in the best guess")
    for right, colour, label in ((True, "tab:green", " committed, rightly"), (False, "tab:red", " committed, wrongly")):
        held = [e.state is State.COMMITTED and (e.intention == episode.intention) == right for e in estimates]
        if any(held):
            axes.hlines([1.07] * sum(held), times[held], times[held] + STEP_S, colour, lw=5, label=label)
    for hand, marker, height in zip(HANDS, "><", (-0.06, -0.13), strict=True):
        if any(looked := [hand in estimate.looked for estimate in estimates]):
            axes.plot(times[looked], [height] * sum(looked), f"k{marker}", ms=5, label=f" look, {hand} hand")
    axes.set(ylim=(-0.18, 1.12), yticks=[0, 0.5, 1])
    figure.legend(loc="outside right upper", fontsize=9)
    return figure
