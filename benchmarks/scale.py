"""Time and peak memory of the offline commands, on a short and on a long simulated recording.

scripts/ros-env python benchmarks/scale.py [--hours 10] [--hz 50]

The long one is a CSV file of one wrist, so this measures everything but the CNN, whose cost is a look's.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from wrist_intention.simulation.scenes import ROUTINES, Scene


def write_recording(folder: Path, seconds: float, hz: float) -> None:
    scene = Scene(list(ROUTINES), 0)
    times = np.arange(0, scene.duration, 1 / hz)
    lap, laps = len(times) / hz, max(round(seconds / scene.duration), 1)
    rows = [",".join(f"{value:.3f}" for value in scene.acceleration("right", now)) for now in times]
    with (folder / "wrist.csv").open("w") as samples, (folder / "labels.csv").open("w") as labels:
        samples.write("time,x,y,z\n")
        labels.write("recording,start,end,intention\n")
        for begin in np.arange(laps) * lap:
            samples.writelines(f"{begin + now:.4f},{row}\n" for now, row in zip(times.tolist(), rows, strict=True))
            labels.writelines(
                f"wrist.csv,{begin + e.start:.2f},{begin + e.end:.2f},{e.intention}\n" for e in scene.episodes
            )


def cost(folder: Path, *arguments: str) -> str:
    began, quiet = time.monotonic(), subprocess.DEVNULL
    process = subprocess.Popen(["wrist-intention", *arguments], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, int(arguments[0] == "check")):  # check misses the cameras
        return "failed"
    return f"{time.monotonic() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main(hours: float, hz: float) -> None:
    print("| Recording | `check` | `predict` | `evaluate` | `train`, 40 updates |\n|---|---|---|---|---|")
    for seconds in (60, hours * 3600):
        with tempfile.TemporaryDirectory() as name:
            write_recording(Path(name), seconds, hz)
            verbs = ["check wrist.csv", "predict wrist.csv", "evaluate labels.csv"]
            costs = [
                cost(Path(name), *verb.split()) for verb in [*verbs, "train labels.csv --output m --set updates=40"]
            ]
        print(f"| {seconds / 60:g} min at {hz:g} Hz | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--hz", type=float, default=50)
    main(**vars(parser.parse_args()))
