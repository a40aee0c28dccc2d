from typing import Annotated

import typer

from wrist_intention.cli.live import NamespaceOption, parse_sources, require_ros
from wrist_intention.cli.options import CalibrationOption, ColumnsOption, TopicOption, UnitsOption


def _text(metavar: str, description: str) -> object:
    return typer.Option(metavar=metavar, help=description, show_default=False)


def run(
    model: Annotated[str, _text("DIR", "The model's folder. Default: the default model.")] = "",
    bag: Annotated[str, _text("PATH", "A recording to play in place of the sensors. The run ends with it.")] = "",
    rate: Annotated[float, typer.Option(metavar="R", help="How fast to play the recording.")] = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Play the recording again and again.")] = False,
    sensors: Annotated[bool, typer.Option(help="Start the drivers of the sensors that have a source.")] = True,
    imu: Annotated[list[str] | None, _text("[HAND=]SOURCE", "A serial port, ble://ADDRESS or udp://HOST:PORT.")] = None,
    camera: Annotated[list[str] | None, _text("[HAND=]SOURCE", "A device, a video file or a stream's URL.")] = None,
    calibration: CalibrationOption = None,
    topic: TopicOption = None,
    hands: Annotated[str, typer.Option(metavar="HAND,...", help="The hands to read.")] = "right,left",
    namespace: NamespaceOption = "",
    nodes: Annotated[str, _text("A,B", "Start only these nodes.")] = "",
    params_file: Annotated[str, _text("YAML", "Parameters, as in config/params.yaml.")] = "",
    columns: ColumnsOption = "",
    units: UnitsOption = "",
) -> None:
    """Run the live graph without ros2 launch, and print the estimates as they change."""
    from wrist_intention.nodes.graph import Options, split
    from wrist_intention.nodes.supervisor import supervise

    require_ros("`run`")
    options = Options(
        model=model,
        bag=bag,
        rate=rate,
        loop=loop,
        sensors=sensors,
        hands=split(hands),
        namespace=namespace,
        nodes=split(nodes),
        params_file=params_file,
        calibration=str(calibration or ""),
        sources={
            f"{hand}_{kind}": source
            for kind, values in (("imu", imu), ("camera", camera))
            for hand, source in parse_sources(f"--{kind}", values).items()
        },
        topics=dict(pair.partition("=")[::2] for pair in topic or ()),
        columns=columns,
        units=units,
    )
    raise typer.Exit(supervise(options))
