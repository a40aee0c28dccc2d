"""`wrist-intention forget`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.errors import UserError


def forget(
    recordings: Annotated[list[Path] | None, typer.Argument(metavar="[RECORDING]...", show_default=False)] = None,
    wearer: Annotated[str | None, typer.Option(metavar="NAME", help="As the labels file named them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every recording's.")] = False,
) -> None:
    """Delete the features that training cached from recordings."""
    from wrist_intention.recordings.recording import fingerprint
    from wrist_intention.storage import forget_features

    if not (recordings or wearer or everything):
        raise UserError("Say whose features to delete: give recordings, --wearer NAME or --all.")
    deleted = sum(forget_features(fingerprint(path)) for path in recordings or ())
    if wearer or everything:
        deleted += forget_features(wearer=None if everything else wearer)
    print(f"Deleted {deleted} cached {'file' if deleted == 1 else 'files'}. Recordings and models are untouched.")
