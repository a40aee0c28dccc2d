"""Time and peak memory of the offline commands, on small and large simulated inputs.

    scripts/ros-env python benchmarks/scale.py [CASE...]

The cases are minute, ten_hours, ten_hours_of_csv, heavy_sensors and many_intentions. They take half an hour, and need
12 GB of temporary space. CPU is that of all of a command's processes, and memory that of its largest.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from wrist_intention.recordings.ros1 import typestore
from wrist_intention.recordings.writing import write_bag
from wrist_intention.simulation.scenes import ROUTINES, START_NS, Scene, write_labels
from wrist_intention.streaming.messages import IMAGE, IMU, restamp, write_imu
from wrist_intention.streaming.samples import HANDS, SECOND_NS

UPDATES = "--set updates=40"
MINUTE = [*ROUTINES, *ROUTINES][:6]


def write_csv(folder: Path, seconds: float, intentions: int = 0) -> None:
    """Laps of one scene at 50 Hz. With `intentions`, the episodes are given that many names in turn."""
    scene = Scene(list(ROUTINES), 0)
    times = np.arange(0, scene.duration, 1 / 50)
    begins = np.arange(max(round(seconds / scene.duration), 1)) * len(times) / 50
    rows = [",".join(f"{value:.3f}" for value in scene.acceleration("right", now)) for now in times]
    with (folder / "wrist.csv").open("w") as samples:
        samples.write("time,x,y,z\n")
        for begin in begins:
            samples.writelines(f"{begin + now:.4f},{row}\n" for now, row in zip(times.tolist(), rows, strict=True))
    episodes = [(begin + start, begin + end, name) for begin in begins for start, end, name, _ in scene.episodes]
    if intentions:
        episodes = [(*episode[:2], f"routine {number % intentions}") for number, episode in enumerate(episodes)]
    write_labels(folder / "labels.csv", {"wrist.csv": episodes})


def write_laps(folder: Path, seconds: float) -> None:
    """Two IMUs at 50 Hz and two cameras at 6 fps, in laps of a minute, which is longer than views are remembered."""
    scene = Scene(MINUTE, 0)
    lap = [event for event in scene.events() if event.stamp < START_NS + 60 * SECOND_NS]
    begins = range(0, round(seconds), 60)
    write_bag(folder / "bag", (e._replace(stamp=e.stamp + begin * SECOND_NS) for begin in begins for e in lap))
    episodes = [(begin + start, begin + end, name) for begin in begins for start, end, name, _ in scene.episodes]
    write_labels(folder / "labels.csv", {"bag": episodes})


def write_heavy_bag(folder: Path) -> None:
    """A minute of two IMUs at 1 kHz, and of one camera's raw 1080p at 30 fps."""
    scene, store = Scene(MINUTE, 0), typestore()
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](0, 0), "right_wrist")
    with Writer(folder / "bag", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        imus = {hand: writer.add_connection(f"/wrist/{hand}/imu", IMU, typestore=store) for hand in HANDS}
        camera = writer.add_connection("/wrist/right/image", IMAGE, typestore=store)
        for tick in range(60_000):
            stamp = START_NS + tick * SECOND_NS // 1000
            for hand, imu in imus.items():
                writer.write(imu, stamp, write_imu(stamp, scene.acceleration(hand, tick / 1000), hand))
            if tick * 30 % 1000 < 30:
                small = cv2.imdecode(np.frombuffer(scene.jpeg("right", tick / 1000), np.uint8), cv2.IMREAD_COLOR)
                image = store.types[IMAGE](header, 1080, 1920, "bgr8", 0, 5760, cv2.resize(small, (1920, 1080)).ravel())
                writer.write(camera, stamp, restamp(bytes(store.serialize_cdr(image, IMAGE)), stamp))
    write_labels(folder / "labels.csv", {"bag": scene.episodes})


def verbs(recording: str, model: str = "") -> list[str]:
    return [
        f"check {recording}",
        f"predict {recording} {model}",
        f"evaluate labels.csv {model}",
        f"train labels.csv --output trained {UPDATES}",
    ]


def minute(folder: Path) -> list[str]:
    write_laps(folder, 60)
    return verbs("bag")


def ten_hours(folder: Path) -> list[str]:
    write_laps(folder, 36_000)
    return verbs("bag")


def ten_hours_of_csv(folder: Path) -> list[str]:
    write_csv(folder, 36_000)
    return verbs("wrist.csv")


def heavy_sensors(folder: Path) -> list[str]:
    write_heavy_bag(folder)
    return verbs("bag")


def many_intentions(folder: Path) -> list[str]:
    """200 routines over 100 objects, and two hours labelled with them."""
    from wrist_intention.learning.vocabulary import load_vocabulary

    write_csv(folder, 7200, intentions=200)
    pairs = np.random.default_rng(0).permutation(list(combinations(load_vocabulary().objects[:100], 2)))[:200]
    routines = (f"routine {number}: [take: {a}, take: {b}]\n" for number, (a, b) in enumerate(pairs))
    (folder / "routines.yaml").write_text("".join(routines))
    return [f"teach routines.yaml --output taught {UPDATES}", *verbs("wrist.csv", "--model taught")[1:]]


def cost(folder: Path, *arguments: str) -> str:
    began, quiet = time.monotonic(), subprocess.DEVNULL
    process = subprocess.Popen(["wrist-intention", *arguments], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, int(arguments[0] == "check")):  # check misses the cameras
        return "failed"
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - began
    return f"{cpu:.1f} s of CPU in {wall:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    cases = {case.__name__: case for case in (minute, ten_hours, ten_hours_of_csv, heavy_sensors, many_intentions)}
    for name in sys.argv[1:] or cases:
        # A command's peak memory starts at its parent's, so the inputs are made in another process.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:
            for verb in maker.submit(cases[name], Path(folder)).result():
                print(f"{name}: {verb.split()[0]}: {cost(Path(folder), *verb.split())}", flush=True)
