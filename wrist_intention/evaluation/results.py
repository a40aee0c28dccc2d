"""A model's results on labelled recordings, and how sure one can be of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrist_intention.evaluation.metrics import Figures, Outcome, Tally
from wrist_intention.evaluation.trials import Trial
from wrist_intention.recordings.sources import listed

RESAMPLES = 1000
FEW_GROUPS = 5
NAMED = 5

Interval = tuple[float, float]


@dataclass(frozen=True)
class Result:
    name: str
    trials: Sequence[Trial]

    @cached_property
    def groups(self) -> dict[str, Tally]:
        """A tally for each wearer. A recording without a wearer stands for itself."""
        tallies = defaultdict(list)
        for trial in self.trials:
            tallies[trial.labelled.wearer or trial.labelled.name].append(Tally.of(trial.run))
        return {group: Tally.total(parts) for group, parts in tallies.items()}

    @cached_property
    def tally(self) -> Tally:
        return Tally.total(list(self.groups.values()))

    @cached_property
    def figures(self) -> Figures:
        return self.tally.figures()

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        return bootstrap(list(self.groups.values()))

    @cached_property
    def outcomes(self) -> list[tuple[Trial, Outcome]]:
        return [(trial, outcome) for trial in self.trials for outcome in trial.run.outcomes()]

    @property
    def basis(self) -> str:
        """What the figures rest on."""
        unit = "wearers" if all(trial.labelled.wearer for trial in self.trials) else "recordings or wearers"
        minutes = self.tally.ratios["false_commits_per_hour"][1] * 60
        spread = f"In brackets: 95% intervals over {len(self.groups)} {unit}"
        if len(self.groups) < FEW_GROUPS:
            spread += ", too narrow with so few"
        if not self.intervals:
            spread = "Intervals need two wearers or more"
        return f"Episodes: {len(self.outcomes)}, in {minutes:.1f} minutes. {spread}."

    def warnings(self) -> Iterator[str]:
        models = {trial.model.hash: trial.model for trial in self.trials}
        sources = {(name, source.fingerprint) for name, model in models.items() for source in model.spec.trained_on}
        if seen := dict.fromkeys(
            t.labelled.name for t in self.trials if (t.model.hash, t.recording.fingerprint) in sources
        ):
            yield f"{self.name} was trained on {listed(seen, NAMED)}: its figures are too good."
        meant = [(outcome.episode.intention, trial.model.spec.intentions) for trial, outcome in self.outcomes]
        if unknown := sorted({intention for intention, known in meant if intention not in known}):
            yield f"{self.name} was not taught {listed(unknown, NAMED)}: those episodes count as wrong."
        if empty := dict.fromkeys(trial.labelled.name for trial in self.trials if trial.lacks_data):
            yield f"{self.name} had no usable motion in most of {listed(empty, NAMED)}: see `wrist-intention check`."


def bootstrap(groups: Sequence[Tally]) -> dict[str, Interval]:
    """Give each figure's 95% interval, by resampling whole groups: one wearer's episodes are not independent."""
    if len(groups) < 2:
        return {}
    generator = np.random.default_rng(0)
    values = defaultdict(list)
    for _ in range(RESAMPLES):
        drawn = [groups[index] for index in generator.integers(len(groups), size=len(groups))]
        for name, value in Tally.total(drawn).figures().items():
            if value is not None:
                values[name].append(value)
    bounds = {name: np.percentile(found, [2.5, 97.5]).round(4).tolist() for name, found in values.items()}
    return {name: (low, high) for name, (low, high) in bounds.items()}
