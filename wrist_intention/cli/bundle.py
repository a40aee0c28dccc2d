"""`wrist-intention bundle`."""

from pathlib import Path
from typing import Annotated

import typer


def bundle(
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the copy.")],
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A model folder. Default: the shipped one.")] = None,
) -> None:
    """Copy a model with its backbone inside, for a robot that is never online."""
    from wrist_intention.streaming.backbone import prepare_backbone
    from wrist_intention.streaming.model import Model, check_output, save_model

    source = Model.load(model)
    check_output(output)
    files = {role: source.read(role) for role in source.spec.files}
    if source.outside_backbone:
        files["backbone"] = prepare_backbone(source.outside_backbone).read_bytes()
    save_model(output, source.spec, files)
    print(f"Wrote {output}. It needs no download.")
