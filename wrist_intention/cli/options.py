"""The options that every command which reads recordings shares."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.recordings.recording import Recording
    from wrist_intention.recordings.sources import Topics

SENSORS = ("right_imu", "left_imu", "right_camera", "left_camera")

TopicOption = Annotated[
    list[str] | None,
    typer.Option(
        "--topic",
        metavar="SENSOR=NAME",
        help=f"The topic of {', '.join(SENSORS)}, or none; repeat it for each. Default: found by name and type.",
    ),
]
ColumnsOption = Annotated[
    str,
    typer.Option(
        "--columns",
        metavar="TIME,X,Y,Z",
        help="A CSV file's columns, by name or by number from 1. Default: found from the header.",
        show_default=False,
    ),
]
UnitsOption = Annotated[
    str,
    typer.Option(
        "--units",
        metavar="UNIT,...",
        help="Of acceleration (m/s2, g, mg) and of a CSV file's time (s, ms, us, ns, or a rate such as 50Hz), "
        "where the file does not say.",
        show_default=False,
    ),
]
CalibrationOption = Annotated[
    Path | None,
    typer.Option(
        "--calibration",
        metavar="FILE",
        help="What `calibrate` wrote. Default: the one that `record` left in the bag's folder, if any.",
    ),
]


def parse_topics(topic: list[str] | None, columns: str = "", units: str = "") -> "Topics":
    from wrist_intention.recordings.sources import Topics

    names = {}
    for setting in topic or ():
        sensor, _, name = setting.partition("=")
        if sensor not in SENSORS or not name:
            raise UserError(f"--topic {setting} is not SENSOR=NAME, where SENSOR is one of {', '.join(SENSORS)}.")
        names[sensor] = name
    return Topics(**names, columns=columns, units=units)


def opener(
    topic: list[str] | None, columns: str = "", units: str = "", calibration: Path | None = None
) -> Callable[[Path], "Recording"]:
    """Return the function that opens a recording as these options ask."""
    from functools import partial

    from wrist_intention.recordings.recording import Recording
    from wrist_intention.streaming.calibration import Calibration

    loaded = Calibration.load(calibration) if calibration else None
    return partial(Recording, topics=parse_topics(topic, columns, units), calibration=loaded)
