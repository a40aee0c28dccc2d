"""`wrist-intention teach`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli import learning_options as learning


def teach(
    routines: Annotated[Path, typer.Argument(help="YAML: each intention with its steps.")],
    output: learning.OutputOption,
    budget: learning.BudgetOption = None,
    precision: learning.PrecisionOption = None,
    seed: learning.SeedOption = None,
    assignments: learning.SetOption = None,
) -> None:
    """Make a model from written routines, with no recordings."""
    settings = learning.gather(assignments, budget=budget, precision=precision, seed=seed)

    from wrist_intention.learning.teaching import teach_model

    learning.announce(teach_model(routines, output, settings), "simulated episodes, which flatter")
