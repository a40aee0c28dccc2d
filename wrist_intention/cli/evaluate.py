"""`wrist-intention evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli.learning_options import gather
from wrist_intention.cli.options import CalibrationOption, ColumnsOption, TopicOption, UnitsOption, opener
from wrist_intention.errors import UserError


def evaluate(
    labels: Annotated[Path, typer.Argument(help="A CSV of recording,start,end,intention,wearer.")],
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A model folder; repeat it to compare several. Default: the shipped one."),
    ] = None,
    cut: Annotated[
        bool, typer.Option("--cut", help="Cut each episode out and start afresh on it, as the paper measures.")
    ] = False,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="Cross-validate by wearer: train N models, each without one fold.")
    ] = None,
    recipe: Annotated[str, typer.Option(help="With --folds: the recipe to train, default or paper.")] = "default",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="With --folds: a setting of the recipe.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write one row for each episode.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained page.")] = None,
    episode: Annotated[
        list[int] | None,
        typer.Option(metavar="LINE", help="Show the episode on this line of the labels in the report; repeatable."),
    ] = None,
    frames: Annotated[bool, typer.Option(help="Show the camera frames that were looked at in the report.")] = True,
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    calibration: CalibrationOption = None,
) -> None:
    """Measure accuracy, frames used and commitments on labelled recordings."""
    from wrist_intention.evaluation import outputs, tables
    from wrist_intention.evaluation.results import Result
    from wrist_intention.evaluation.trials import cross_validate, open_labelled, run_trials
    from wrist_intention.progress import say
    from wrist_intention.streaming.model import Model

    if folds is None and (settings or recipe != "default"):
        raise UserError("--recipe and --set say what --folds trains: give --folds N too, or leave them out.")
    if episode and not report:
        raise UserError("--episode chooses what the report shows: give --report FILE.html too.")
    data = open_labelled(labels, opener(topic, columns, units, calibration))
    outputs.check(data, csv, report, episode or ())
    models = {str(folder): Model.load(folder) for folder in model or ()}
    if not models and folds is None:
        models["default model"] = Model.load()

    results = []
    if folds is not None:
        from functools import partial

        from wrist_intention.learning.training import train_model

        train = partial(train_model, recipe=recipe, settings=gather(settings))
        results.append(Result(f"{recipe} recipe, {folds} folds", cross_validate(train, data, folds, cut)))
    results += [Result(name, run_trials(loaded, data, cut)) for name, loaded in models.items()]

    print(tables.as_json(results) if json else tables.as_table(results))
    problems = [f"{labelled.name}: {problem}" for labelled, recording in data.items() for problem in recording.problems]
    for warning in problems + [warning for result in results for warning in result.warnings()]:
        say(f"warning: {tables.escaped(warning)}")
    if csv:
        outputs.write_csv(csv, results)
    if report:
        outputs.write_report(report, f"{labels.name}{', cut clips' if cut else ''}", results, episode or (), frames)
