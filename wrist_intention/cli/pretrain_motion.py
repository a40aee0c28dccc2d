"""`wrist-intention pretrain-motion`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli.learning_options import SetOption, gather
from wrist_intention.cli.options import CalibrationOption, ColumnsOption, TopicOption, UnitsOption, opener
from wrist_intention.errors import UserError


def pretrain_motion(
    labels: Annotated[
        Path, typer.Argument(help="Clips of the right wrist: a labels file whose intentions are motions.")
    ],
    output: Annotated[Path, typer.Option(metavar="FILE", help="For `train --recipe paper --set motion=FILE`.")],
    public: Annotated[
        Path | None, typer.Option(metavar="LABELS", help="An activity set to train on first, before fine-tuning.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Cross-validate the four architectures by wearer.")
    ] = False,
    left: Annotated[
        Path | None, typer.Option(metavar="LABELS", help="Clips of the left wrist, to try with and without the flip.")
    ] = None,
    settings: SetOption = None,
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    calibration: CalibrationOption = None,
) -> None:
    """Pre-train the paper's motion CNN on labelled clips of motion."""
    from wrist_intention.evaluation.tables import Figure, aligned
    from wrist_intention.evaluation.trials import open_labelled
    from wrist_intention.learning.paper import motion_training
    from wrist_intention.learning.paper.encoders import MotionCard, check_place
    from wrist_intention.learning.paper.settings import MotionSettings
    from wrist_intention.learning.settings import parse_settings
    from wrist_intention.progress import say

    if left and not compare:
        raise UserError("The --left clips are only tested on: give --compare too.")
    chosen = parse_settings(MotionSettings, gather(settings))
    check_place(output, MotionCard)
    open_recording = opener(topic, columns, units, calibration)
    examples = motion_training.read_examples(open_labelled(labels, open_recording), "right")
    first = motion_training.read_examples(open_labelled(public), "right") if public else None
    if compare:
        others = motion_training.read_examples(open_labelled(left, open_recording), "left") if left else None
        rivals = [chosen.model_copy(update={"architecture": name}) for name in motion_training.ARCHITECTURES]
        compared = [motion_training.cross_validate(examples, others, first, rival) for rival in rivals]
        rows = [[name, *map(Figure("Accuracy").show, shares)] for name, *shares in compared]
        print(aligned([["Architecture", "Right wrist", "Left wrist", "Left, flipped"], *rows]))
    motion_training.pretrain_motion(examples, first, output, chosen)
    say(f"Wrote {output}: {len(examples.classes)} motions, from {len(examples.samples)} windows.")
