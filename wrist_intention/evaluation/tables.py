"""Results as a table, as JSON and as CSV."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from wrist_intention.evaluation.metrics import PERCENTS
from wrist_intention.evaluation.predictions import as_text
from wrist_intention.evaluation.results import Interval, Result


class Figure(NamedTuple):
    title: str
    unit: str = "%"

    def show(self, value: float | None, interval: Interval | None = None) -> str:
        if value is None:
            return "–"
        scale = 100 if self.unit == "%" else 1
        spread = f" ({interval[0] * scale:.1f}–{interval[1] * scale:.1f})" if interval else ""
        return f"{value * scale:.1f}{self.unit}{spread}"


FIGURES = {
    **{f"accuracy_{percent}": Figure(f"Accuracy at {percent}%") for percent in PERCENTS},
    "triggered_share": Figure("Triggered steps in episodes"),
    "frames_share_in_episodes": Figure("Frames in episodes"),
    "frames_share_overall": Figure("Frames overall"),
    "commit_precision": Figure("Commit precision"),
    "commit_recall": Figure("Commit recall"),
    "median_lead_s": Figure("Median lead", " s"),
    "false_commits_per_hour": Figure("False commitments", "/h"),
    "stale_share": Figure("Stale committed steps"),
    "ending_accuracy": Figure("End reasons right"),
    "completed_precision": Figure("“Completed” right"),
    "withdrawn_precision": Figure("“Withdrawn” right"),
    "calibration_error": Figure("Calibration error"),
    "seconds_to_go_error_s": Figure("Error of seconds to go", " s"),
}
COLUMNS = (
    *("model", "recording", "line", "wearer", "start", "end", "intention"),
    *(f"guess_{percent}" for percent in PERCENTS),
    *("committed_at", "lead_s", "ending", "ends_committed_to", "steps", "triggered_steps", "frames"),
)


def escaped(text: str) -> str:
    """Show control characters as escapes, so that a terminal does not obey them."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)


def summary(results: Sequence[Result]) -> list[list[str]]:
    """One row for each figure: its title, then each model's value."""
    return [
        [figure.title, *(figure.show(result.figures[name], result.intervals.get(name)) for result in results)]
        for name, figure in FIGURES.items()
    ]


def as_table(results: Sequence[Result]) -> str:
    return f"{aligned([['', *(result.name for result in results)], *summary(results)])}\n\n{results[0].basis}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay cells out in columns, the first to the left and the others to the right."""
    cells = [[escaped(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("   ".join([title.ljust(first), *map(str.rjust, row, widths)]) for title, *row in cells)


def as_json(results: Sequence[Result]) -> str:
    models = [
        {
            "model": result.name,
            "episodes": len(result.outcomes),
            "figures": result.figures,
            "intervals": result.intervals,
            "wearers": {group: tally.figures() for group, tally in result.groups.items()},
            "warnings": list(result.warnings()),
        }
        for result in results
    ]
    return json.dumps({"models": models}, indent=1)


def as_csv(results: Sequence[Result]) -> str:
    """One row for each model and episode."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for result in results:
        for trial, outcome in result.outcomes:
            episode, commit = outcome.episode, outcome.commit
            row = (
                *(result.name, trial.labelled.name, episode.line, trial.labelled.wearer),
                *(episode.start + trial.offset, episode.end + trial.offset, episode.intention, *outcome.guesses),
                *(commit and commit.time + trial.offset, outcome.lead, commit and commit.ending),
                *(outcome.ends_committed_to, outcome.steps, outcome.looks, outcome.frames),
            )
            writer.writerow(map(_cell, row))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(escaped(value))
    return round(value, 3) if isinstance(value, float) else value
