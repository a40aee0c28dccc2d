"""`wrist-intention train`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli import learning_options as learning
from wrist_intention.cli.options import CalibrationOption, ColumnsOption, TopicOption, UnitsOption, opener


def train(
    labels: Annotated[Path, typer.Argument(help="CSV with recording,start,end,intention,wearer.")],
    output: learning.OutputOption,
    recipe: Annotated[str, typer.Option(help="default or paper.")] = "default",
    start: Annotated[
        str | None, typer.Option("--from", metavar="DIR", help="Go on from this model; `default` is the shipped one.")
    ] = None,
    budget: learning.BudgetOption = None,
    precision: learning.PrecisionOption = None,
    seed: learning.SeedOption = None,
    assignments: learning.SetOption = None,
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    calibration: CalibrationOption = None,
) -> None:
    """Train a model on labelled recordings. Run it again to take up an interrupted training."""
    from wrist_intention.progress import say
    from wrist_intention.recordings.labels import read_labels
    from wrist_intention.streaming.model import Model

    settings = learning.gather(assignments, budget=budget, precision=precision, seed=seed)
    shipped = start == "default" and not Path(start).exists()
    first = Model.load(None if shipped else start) if start else None
    labelled, open_recording = read_labels(labels), opener(topic, columns, units, calibration)
    recordings = [open_recording(item.path) for item in labelled]

    from wrist_intention.learning.training import train_model

    model = train_model(labelled, recordings, output, recipe, settings, first)
    for note in model.spec.notes if recipe == "default" else ():
        say(note)
    learning.announce(model, "held-out episodes")
