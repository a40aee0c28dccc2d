"""Which nodes run, and with which parameters: for the launch file and `wrist-intention run` alike."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.nodes import session
from wrist_intention.nodes.parameter_file import Parameters, read_parameters

HANDS = ("right", "left")  # streaming.samples would bring numpy into the launching process
STAGES = ("object_features", "motion_features", "trigger_policy", "anticipation")
EXECUTABLES = {
    **{name: name for name in (*STAGES, "player")},
    **{f"{kind}_{hand}": kind for kind in ("imu", "camera") for hand in HANDS},
}
"""By the name of the node."""
RESPAWN_DELAY_S = 0.25


@dataclass(frozen=True)
class Options:
    """What the user asked for. Whatever is not at its default wins over `params_file`."""

    model: str = ""
    bag: str = ""
    rate: float = 1.0
    loop: bool = False
    sensors: bool = True
    hands: Sequence[str] = HANDS
    namespace: str = ""
    nodes: Sequence[str] = ()
    params_file: str = ""
    calibration: str = ""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The device of each sensor, such as `right_imu`."""
    topics: Mapping[str, str] = field(default_factory=dict)
    """The topic of each sensor: in the bag if there is one, and else of somebody else's driver."""
    columns: str = ""
    units: str = ""


class Process(NamedTuple):
    executable: str
    name: str
    namespace: str
    params_file: Path
    remappings: list[tuple[str, str]]


def split(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,]+", text) if word]


def full_namespace(text: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", text, re.ASCII):
        raise UserError(f"{text!r} is no namespace: use letters, digits and underscores, as in ann or /ward/ann.")
    return "/" + text.strip("/")


def ends_graph(name: str, status: int) -> bool:
    """Tell whether a node's exit ends the whole graph. After any other, the node is started again."""
    return status == session.FATAL or (name == "player" and status == 0)


def describe(options: Options, folder: Path) -> list[Process]:
    """List the processes to start, and write their parameters into the session's `folder`."""
    _check(options)
    namespace = full_namespace(options.namespace)
    filed = (
        read_parameters(Path(options.params_file).expanduser(), EXECUTABLES, namespace) if options.params_file else {}
    )
    parameters = {name: {**filed.get(name, {}), **_given(name, options)} for name in EXECUTABLES}
    names = _choose(options, parameters)
    if "player" in names:
        parameters["player"].setdefault("paced", "motion_features" in names)
        parameters["motion_features"]["reliability"] = "reliable"
    remappings = [] if "player" in names else [_remapping(*pair) for pair in options.topics.items()]
    processes = [Process(EXECUTABLES[name], name, namespace, folder / f"{name}.yaml", remappings) for name in names]
    for process in processes:
        content = {"/**": {"ros__parameters": {"use_sim_time": False, **parameters[process.name]}}}
        process.params_file.write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    return processes


def _check(options: Options) -> None:
    sensors = [f"{hand}_{kind}" for kind in ("imu", "camera") for hand in HANDS]
    for what, given, known in (
        ("hand", options.hands or [""], HANDS),
        ("node", options.nodes, [*EXECUTABLES, "imu", "camera"]),
        ("sensor", [*options.sources, *options.topics], sensors),
    ):
        if unknown := [name for name in given if name not in known]:
            raise UserError(f"There is no {what} {unknown[0]!r}: choose from {', '.join(known)}.")
    if options.bag and options.sources:
        raise UserError("A recording stands in for the sensors: give either the bag or the devices.")


def _given(name: str, options: Options) -> Parameters:
    hands = list(options.hands) if set(options.hands) != set(HANDS) else ""
    values: Parameters
    if name == "player":
        values = {key: getattr(options, key) for key in ("bag", "loop", "calibration", "columns", "units")}
        values |= {"hands": hands, **options.topics, **({"rate": options.rate} if options.rate != 1 else {})}
    elif name in STAGES:
        values = {"model": options.model, "hands": hands if name.endswith("_features") else ""}
        if name == "motion_features" and options.calibration and not options.bag:
            values["calibration"] = str(Path(options.calibration).expanduser().absolute())  # `record` reads it too
    else:
        kind, hand = name.split("_")
        values = {"hand": hand, "source": options.sources.get(f"{hand}_{kind}", "")}
    return {key: value for key, value in values.items() if value != "" and value is not False}


def _choose(options: Options, parameters: Mapping[str, Parameters]) -> list[str]:
    """The stages, and either the player or the drivers that have a source; of these, the ones in `nodes`."""
    if parameters["player"].get("bag"):
        sensors = ["player"]
    else:
        sensors = [
            name
            for name, values in parameters.items()
            if options.sensors and values.get("source", "") != "" and values.get("hand") in options.hands
        ]
    names = [name for name in (*STAGES, *sensors) if not options.nodes or {name, EXECUTABLES[name]} & {*options.nodes}]
    for wanted in options.nodes:
        if not any(wanted in (name, EXECUTABLES[name]) for name in names):
            raise UserError(
                f"The node {wanted} has nothing to read: give it {'a bag' if wanted == 'player' else 'a source'}."
            )
    return names


def _remapping(sensor: str, topic: str) -> tuple[str, str]:
    hand, kind = sensor.split("_")
    own = "imu" if kind == "imu" else "image/compressed" if "compressed" in topic else "image"
    return f"wrist/{hand}/{own}", topic
