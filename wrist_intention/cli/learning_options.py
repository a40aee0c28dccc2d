"""What `train` and `teach` share on the command line."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.streaming.model import Model

OutputOption = Annotated[Path, typer.Option("--output", metavar="DIR", help="The model folder to write.")]
BudgetOption = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="The share of frames to look at in episodes. Default: 0.09, or 0.054 for teach."
    ),
]
PrecisionOption = Annotated[
    float | None, typer.Option(metavar="SHARE", help="The share of commitments that must be right. Default: 0.95.")
]
SeedOption = Annotated[int | None, typer.Option(help="Default: 0.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any other setting of the recipe; repeatable.")
]
SHOWN = ("accuracy_50", "accuracy_100", "frames_share_in_episodes", "commit_precision", "commit_recall")


def gather(assignments: list[str] | None, **named: object) -> dict[str, object]:
    settings = {name: value for name, value in named.items() if value is not None}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment} has no value: write KEY=VALUE.")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings


def announce(model: "Model", measured_on: str) -> None:
    spec = model.spec
    print(f"Wrote {model.folder}: {len(spec.intentions)} intentions, committing above {spec.commitment.commit_at:g}.")
    if figures := [f"{name} {spec.validation[name]:.1%}" for name in SHOWN if name in spec.validation]:
        print(f"On {measured_on}: {', '.join(figures)}.")
