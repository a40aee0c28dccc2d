"""`wrist-intention check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.cli.live import NamespaceOption, require_ros, ros_arguments
from wrist_intention.cli.options import ColumnsOption, TopicOption, UnitsOption, parse_topics
from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.checking.report import Report
    from wrist_intention.recordings.sources import Topics


def check(
    recording: Annotated[Path | None, typer.Argument(help="A bag or a CSV file. Default: the live graph.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A model folder. Default: the shipped one.")] = None,
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    namespace: NamespaceOption = "",
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="Live: how long to listen.")] = 3.0,
) -> None:
    """Say whether the sensors, live or recorded, are fit for use, and how to mend them.

    Exit status: 0 usable, 1 read but not usable as it is, 2 not readable.
    """
    from wrist_intention.checking.report import NOT_READABLE, Report
    from wrist_intention.checking.verdict import check_recording

    report = Report()
    try:
        topics = parse_topics(topic, columns, units)
        if recording:
            check_recording(report, recording, topics, model)
        else:
            _check_live(report, topics, model, namespace, seconds)
    except (UserError, OSError) as error:
        report.add(str(error), NOT_READABLE)
    if report.status == NOT_READABLE and not as_json:
        raise UserError(report.problems[-1])
    print(report.as_json() if as_json else report.as_text())
    raise typer.Exit(report.status)


def _check_live(report: "Report", topics: "Topics", model: Path | None, namespace: str, seconds: float) -> None:
    require_ros("`check` without a recording")
    from wrist_intention.checking.report import NOT_USABLE
    from wrist_intention.checking.verdict import judge
    from wrist_intention.nodes.checker import Checker
    from wrist_intention.nodes.running import run_node

    node = run_node(lambda: Checker(seconds), ros_arguments(namespace))
    for problem in node.problems:
        report.add(problem)
    if node.survey.imus or node.survey.cameras:
        judge(report, node.survey, [], topics, model, strict=True)
    else:
        report.add("No IMU or camera is publishing: start the drivers, with this shell's ROS_DOMAIN_ID.", NOT_USABLE)
