"""`wrist-intention pretrain-objects`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli.learning_options import SetOption, gather


def pretrain_objects(
    pictures: Annotated[Path, typer.Argument(help="A folder of CLASS/INSTANCE/picture.jpg.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="For `train --recipe paper --set objects=FILE`.")],
    backbone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A network on huggingface.co. Repeat it to compare several; the first is saved. "
            "Default: microsoft/resnet-50.",
        ),
    ] = None,
    settings: SetOption = None,
) -> None:
    """Fine-tune the paper's object CNN, and print its accuracy and speed."""
    from wrist_intention.evaluation.tables import Figure, aligned
    from wrist_intention.learning.paper import object_training
    from wrist_intention.learning.paper.settings import RESNET_50, ObjectSettings
    from wrist_intention.learning.settings import parse_settings
    from wrist_intention.progress import say

    chosen = parse_settings(ObjectSettings, gather(settings))
    photos = object_training.find_photos(pictures)
    train, held_out = object_training.split_by_instance(photos, chosen.held_out, chosen.seed)
    say(f"Training on {len(train)} pictures, and testing on {len(held_out)} of other instances.")
    rows = [
        [name, Figure("Accuracy").show(accuracy), *map(Figure("Speed", " fps").show, speeds)]
        for name, accuracy, *speeds in object_training.pretrain_objects(
            train, held_out, backbone or [RESNET_50], output, chosen
        )
    ]
    print(aligned([["Backbone", "Accuracy", "One CPU thread", "GPU"], *rows]))
    say(f"Wrote {output}.")
