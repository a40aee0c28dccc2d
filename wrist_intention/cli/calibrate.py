from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wrist_intention.cli.live import NamespaceOption, parse_sources, require_ros, ros_arguments
from wrist_intention.cli.options import ColumnsOption, TopicOption, UnitsOption, parse_topics
from wrist_intention.errors import UserError

if TYPE_CHECKING:
    from wrist_intention.devices.poses import Array
    from wrist_intention.devices.sensors import Sensors
    from wrist_intention.recordings.sources import Topics
    from wrist_intention.streaming.samples import Hand


def calibrate(
    recording: Annotated[Path | None, typer.Argument(help="A bag or CSV file of the poses. Default: live.")] = None,
    output: Annotated[Path, typer.Option(help="A hand that is not calibrated now keeps its entry.")] = Path(
        "calibration.yaml"
    ),
    imu: Annotated[
        list[str] | None,
        typer.Option(metavar="[HAND=]SOURCE", help="Read this sensor itself, without ROS. Default: the IMU topics."),
    ] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A parameter of `imu`, such as units=g.")
    ] = None,
    hand: Annotated[str, typer.Option(metavar="right|left", help="Only this wrist.", show_default=False)] = "",
    hold: Annotated[float, typer.Option(min=0.5, max=10, help="Seconds for which each pose is held.")] = 2.0,
    at: Annotated[
        str, typer.Option(metavar="S,S,S,S", help="When a recording holds each pose.", show_default=False)
    ] = "",
    topic: TopicOption = None,
    columns: ColumnsOption = "",
    units: UnitsOption = "",
    namespace: NamespaceOption = "",
) -> None:
    """Find each IMU's mounting and bias from four seated poses: palm down, thumb up, hand down, hand up."""
    from wrist_intention.devices.poses import fit_mounting
    from wrist_intention.streaming.calibration import Calibration
    from wrist_intention.streaming.samples import HANDS

    wanted = [each for each in HANDS if each == hand]
    if hand and not wanted:
        raise UserError(f"--hand is {hand!r}: give right or left.")
    if ((imu or setting) and recording) or (setting and not imu) or ((at or columns or units) and not recording):
        raise UserError("--at, --columns and --units go with a recording, and --set with --imu: give only one kind.")
    if not output.parent.is_dir():
        raise UserError(f"The folder {output.parent} does not exist: give another --output.")
    try:
        before = Calibration.load(output) if output.exists() else Calibration()
    except UserError as error:
        raise UserError(f"{output} exists and is no calibration: remove it, or give another --output.") from error
    topics = parse_topics(topic, columns, units)
    if recording:
        readings = _from_recording(recording, topics, wanted, at, hold)
    elif imu:
        readings = _from_wearer(*_drivers(imu, setting or [], wanted), hold)
    else:
        require_ros("calibrate without a recording or --imu")
        from wrist_intention.nodes.listening import topic_sensors

        readings = _from_wearer(topic_sensors(ros_arguments(namespace), vars(topics)), wanted, hold)
    found = {str(each): fit_mounting(each, poses) for each, poses in readings.items()}
    before.model_copy(update=found).save(output)
    for each in HANDS:
        if each in found:
            print(f"{each}: {found[each].describe()}")
        elif getattr(before, each):
            print(f"{each}: kept from before; calibrate it again if it was strapped on anew")
    print(f"Wrote {output}. Give it to `run` with --calibration.")


def _from_recording(
    path: Path, topics: "Topics", wanted: "list[Hand]", at: str, hold: float
) -> "dict[Hand, list[Array]]":
    from wrist_intention.devices.poses import POSES
    from wrist_intention.devices.posing import find_poses
    from wrist_intention.recordings.recording import Recording
    from wrist_intention.streaming.calibration import Calibration
    from wrist_intention.streaming.samples import Sample

    times = at.split(",") if at else []
    if times and not (len(times) == len(POSES) and all(t.strip().replace(".", "", 1).isdecimal() for t in times)):
        raise UserError(f"--at is {at!r}: give the seconds of the {len(POSES)} poses, as in 2,7.5,12,18.")
    recording = Recording(path, topics, Calibration())  # the raw readings, even if the bag has a calibration
    if wanted and wanted[0] not in recording.hands:
        raise UserError(f"{path} has no {wanted[0]} IMU: name it with --topic {wanted[0]}_imu=NAME.")
    samples = (event for event in recording.events(cameras=False) if isinstance(event, Sample))
    return find_poses(samples, wanted or recording.hands, recording.start, list(map(float, times)), hold)


def _drivers(
    imu: list[str], setting: list[str], wanted: "list[Hand]"
) -> "tuple[AbstractContextManager[Sensors], list[Hand]]":
    from wrist_intention.devices.driver import checked
    from wrist_intention.devices.imu import ImuSettings
    from wrist_intention.devices.sensors import driver_sensors

    values = dict(each.partition("=")[::2] for each in setting)
    sources = parse_sources("--imu", imu)
    if wanted and wanted[0] not in sources:
        raise UserError(f"No sensor is given for that wrist: add --imu {wanted[0]}=SOURCE.")
    hands = wanted or list(sources)
    return driver_sensors({hand: checked(ImuSettings, values | {"source": sources[hand]}) for hand in hands}), hands


def _from_wearer(
    opened: "AbstractContextManager[Sensors]", wanted: "list[Hand]", hold: float
) -> "dict[Hand, list[Array]]":
    from wrist_intention.devices.posing import guide
    from wrist_intention.devices.sensors import await_hands, listen

    def ask(question: str) -> None:
        try:
            input(f"\n{question}\nPress Enter, take the pose and hold it. ")
        except EOFError as error:
            raise UserError("Nobody is there to press Enter: use a terminal, or give a recording.") from error
        print("Measuring...", flush=True)

    with opened as sensors:
        hands = await_hands(sensors, wanted, print)
        print(f"Calibrating the {' and the '.join(hands)} wrist. Sit down; nothing needs to be held up.")
        return guide(hands, lambda: listen(sensors, hands), ask, hold)
