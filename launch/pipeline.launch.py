"""The whole graph. `ros2 launch wrist_intention pipeline.launch.py --show-args` lists the arguments."""

import atexit
import shutil
import tempfile
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchDescription
from wrist_intention.errors import UserError
from wrist_intention.nodes import graph, session

ARGUMENTS = {
    "model": ("", "The model's folder. Empty: the default model."),
    "bag": ("", "A recording to play in place of the sensors. The launch ends with it."),
    "rate": ("1.0", "How fast to play the recording."),
    "loop": ("false", "Play the recording again and again."),
    "sensors": ("true", "Start the drivers of the sensors that have a source."),
    "hands": ("right,left", "The hands to read."),
    "namespace": ("", "The wearer's namespace."),
    "nodes": ("", "Start only these nodes, as A,B. Empty: all."),
    "params_file": ("", "Parameters, as in config/params.yaml."),
    "calibration": ("", "The file that `wrist-intention calibrate` wrote."),
    "right_imu": ("", "The right IMU: a serial port, ble://ADDRESS or udp://HOST:PORT."),
    "left_imu": ("", "The left IMU."),
    "right_camera": ("", "The right camera: a device, a video file or a stream's URL."),
    "left_camera": ("", "The left camera."),
    "topics": ("", "The topics of other drivers, or in the bag, as right_imu=/a,right_camera=/b."),
}
TRUTH = {"true": True, "1": True, "false": False, "0": False}


def read_options(given: dict[str, str]) -> graph.Options:
    try:
        rate, loop, sensors = float(given["rate"]), TRUTH[given["loop"].lower()], TRUTH[given["sensors"].lower()]
    except (ValueError, KeyError) as error:
        raise UserError("Give a number for rate, and true or false for loop and sensors.") from error
    return graph.Options(
        **{name: given[name] for name in ("model", "bag", "namespace", "params_file", "calibration")},
        rate=rate,
        loop=loop,
        sensors=sensors,
        hands=graph.split(given["hands"]),
        nodes=graph.split(given["nodes"]),
        sources={name: given[name] for name in ARGUMENTS if name.endswith(("_imu", "_camera")) and given[name]},
        topics=dict(pair.partition("=")[::2] for pair in graph.split(given["topics"])),
    )


def node(process: graph.Process, folder: str) -> Node:
    def on_exit(event, context):
        if graph.ends_graph(process.name, event.returncode) and not context.is_shutdown:
            return Shutdown(reason=f"{process.name} {'could not start' if event.returncode else 'has finished'}")
        return None

    return Node(
        package="wrist_intention",
        executable=process.executable,
        name=process.name,
        namespace=process.namespace.lstrip("/") or None,
        parameters=[process.params_file],
        remappings=process.remappings,
        additional_env={session.VARIABLE: folder},
        output="screen",
        respawn=True,
        respawn_delay=graph.RESPAWN_DELAY_S,
        on_exit=on_exit,
        sigterm_timeout="1",
        sigkill_timeout="0.5",
    )


def nodes(context) -> list[Node]:
    options = read_options({name: context.launch_configurations[name] for name in ARGUMENTS})
    folder = tempfile.mkdtemp(prefix="wrist-intention-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return [node(process, folder) for process in graph.describe(options, Path(folder))]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
