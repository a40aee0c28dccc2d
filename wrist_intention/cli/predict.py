"""`wrist-intention predict`."""

from pathlib import Path
from typing import Annotated

import typer

from wrist_intention.cli.options import CalibrationOption, ColumnsOption, TopicOption, UnitsOption, opener


def predict(
    recordings: Annotated[list[str], typer.Argument(metavar="RECORDING...", help="Bags or CSV files.")],
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A model folder. Default: the shipped one.")] = None,
    provider: Annotated[str, typer.Option(help="ONNX Runtime's provider for the CNN.")] = "CPUExecutionProvider",
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    calibration: CalibrationOption = None,
) -> None:
    """Print an estimate for every half second of the recordings, as CSV."""
    from wrist_intention.evaluation.predictions import print_predictions
    from wrist_intention.streaming.model import Model

    loaded, open_recording = Model.load(model), opener(topic, columns, units, calibration)
    print_predictions({open_recording(Path(name)): name for name in recordings}, loaded, provider)
