from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.cli.live import NamespaceOption, require_ros, ros_arguments
from wrist_intention.cli.options import TopicOption, parse_topics
from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.nodes.recorder import RecorderNode
    from wrist_intention.recordings.recorder import Recorder
    from wrist_intention.recordings.recorder_labels import Session


def record(
    folder: Annotated[Path, typer.Argument(help="Gets a new bag each time, and more rows in its labels.csv.")],
    intentions: Annotated[
        list[str] | None, typer.Argument(help="What to prompt for. Default: those in the folder's labels.csv.")
    ] = None,
    wearer: Annotated[str, typer.Option(help="A name or code for the labels.", show_default=False)] = "",
    study: Annotated[
        bool, typer.Option("--study", help="No prompts or labels; keep the estimates, diagnostics and model's hash.")
    ] = False,
    keep: Annotated[list[str] | None, typer.Option(metavar="TOPIC", help="Another topic to store; repeat it.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    topic: TopicOption = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="To keep with the bag. Default: the running graph's.")
    ] = None,
    namespace: NamespaceOption = "",
) -> None:
    """Record the wrist topics into an MCAP bag, and label episodes with the space bar."""
    require_ros("record")
    from contextlib import closing, nullcontext

    from wrist_intention.nodes.prompter import Prompter
    from wrist_intention.nodes.recorder import STUDY_TOPICS, RecorderNode
    from wrist_intention.nodes.running import run_node
    from wrist_intention.nodes.screen import Screen, single_keys
    from wrist_intention.recordings.recorder import Recorder, reuse_freed_memory
    from wrist_intention.recordings.recorder_labels import LabelsFile, Session
    from wrist_intention.streaming.calibration import Calibration

    if study and intentions:
        raise UserError("A study has no prompts: leave out either --study or the intentions.")
    given, arguments = vars(parse_topics(topic)), ros_arguments(namespace)
    loaded = Calibration.load(calibration) if calibration else None
    reuse_freed_memory()
    with closing(Recorder(folder)) as recorder, Screen() as screen, nullcontext() if study else single_keys():
        session = None if study else Session(recorder, LabelsFile(folder), intentions or (), wearer)
        recorder.note("wearer", wearer)

        def make() -> RecorderNode:
            node = RecorderNode(recorder, given, [*(keep or ()), *(STUDY_TOPICS if study else ())], loaded)
            Prompter(node, recorder, session, screen)
            if seconds is not None:
                node.alarm(node.finish).set(seconds)
            return node

        node = run_node(make, arguments)
    _conclude(node, recorder, session)


def _conclude(node: "RecorderNode", recorder: "Recorder", session: "Session | None") -> None:
    import shlex

    if recorder.first is not None:
        print(f"Recorded {recorder.path}, {recorder.size / 1e6:.1f} MB.")
    if session and session.began is not None:
        print(f"The unfinished episode of {session.prompt} has no label.")
    if session and session.saved:
        labels = shlex.quote(str(session.labels.path))
        print(f"Episodes saved: {len(session.saved)}. Train with: wrist-intention train {labels} --output MODEL")
    for warning in node.warnings:
        print(f"warning: {warning}")
    if recorder.failure:
        raise UserError(recorder.failure)
    if not any(each.is_imu and each.tap and each.tap.count for each in node.sensors):
        raise UserError("No IMU was heard: start the sensors with `wrist-intention run`, or name them with --topic.")
