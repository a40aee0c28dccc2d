"""A lab's day with simulated devices: a serial IMU and a video in, check, record, train, run, and a robot reacts."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.simulated import SerialImu, write_video

from wrist_intention.recordings.labels import read_labels
from wrist_intention.recordings.recording import Recording
from wrist_intention.recordings.writing import Jpeg, write_bag
from wrist_intention.simulation.scenes import CAMERA_HZ, START_NS, Scene, write_labels
from wrist_intention.streaming.calibration import Calibration, Mounting
from wrist_intention.streaming.samples import SECOND_NS, Sample

ROBOT = Path(__file__).parents[1] / "examples" / "robot.py"
ROUND_S, ROUNDS = 11, 24
ACTS = {"point and click": (2.0, 4.4), "clean teeth": (7.5, 9.9)}
"""When, in each round, the right hand handles a mouse and a toothbrush. No shipped model knows these names."""
BITS = 11
TINY = "--precision 0.5 --budget 0.15 --set held_out=0.33 --set updates=100 --set hidden=32 --set learning_rate=0.01"


class Wearer:
    """Goes through the same round again and again, in step with the video. The IMU is strapped on upside down."""

    MOUNTING = Mounting(rotation=((1, 0, 0), (0, -1, 0), (0, 0, -1)))

    def __init__(self):
        self._scene = Scene(["use the computer", "brush teeth"], rest_s=8)
        mouse, toothbrush = self._scene.episodes
        # Each half of a round is cut from the scene: the mouse begins its episode, and the toothbrush ends its own.
        self._shifts = mouse.start - ACTS["point and click"][0], toothbrush.end - ACTS["clean teeth"][1]
        self.began = 0.0

    def _in_scene(self, seconds):
        return seconds % ROUND_S + self._shifts[seconds % ROUND_S > ROUND_S / 2]

    def reading(self, now):
        return self.MOUNTING.apply(self._scene.acceleration("right", self._in_scene(now - self.began)))

    def earlier_sessions(self, folder, count):
        """Two episodes cannot show that a model is right, so it would never commit. Others were recorded before."""
        names = [f"earlier_{number}" for number in range(count)]
        for name in names:
            samples = [
                Sample(
                    "right",
                    START_NS + tick * SECOND_NS // 50,
                    self._scene.acceleration("right", self._in_scene(tick / 50)),
                )
                for tick in range(ROUND_S * 50 + 100)
            ]
            frames = [
                Jpeg("right", s.stamp, self._scene.jpeg("right", self._in_scene((s.stamp - START_NS) / SECOND_NS)))
                for s in samples[::8]
            ]
            write_bag(folder / name, sorted(samples + frames, key=lambda event: event.stamp))
        write_labels(folder / "labels.csv", dict.fromkeys(names, tuple((*span, name) for name, span in ACTS.items())))

    def film(self, path):
        """Each frame has its number in its top left corner, by which the IMU finds the video's time."""
        times = [self._in_scene(tick / CAMERA_HZ) for tick in range(ROUND_S * CAMERA_HZ)]
        views = [cv2.imdecode(np.frombuffer(self._scene.jpeg("right", t), np.uint8), cv2.IMREAD_COLOR) for t in times]
        frames = [view.copy() for view in views * ROUNDS]
        for number, frame in enumerate(frames):
            frame[:4, : 4 * BITS] = np.repeat(255 * (number >> np.arange(BITS) & 1), 4)[:, None]
        write_video(path, frames, CAMERA_HZ)

    def follow(self, message):
        corner = cv2.imdecode(np.asarray(message.data), cv2.IMREAD_GRAYSCALE)[1, 1 : 4 * BITS : 4]
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        began = stamp - int((corner > 127) @ 2 ** np.arange(BITS)) / CAMERA_HZ
        if not 0 <= began - self.began < 1:
            self.began = began

    def next_time(self, seconds):
        return time.time() + (self.began + seconds - time.time()) % ROUND_S


def finish(domain, *arguments):
    process = domain.start_cli(*arguments)
    domain.wait_for(lambda: process.status is not None, arguments[0], seconds=240)
    return process


def record(domain, wearer, folder):
    recorder = domain.start_cli("record", folder, *ACTS, "--wearer", "ann", stdin=subprocess.PIPE, bufsize=0)
    domain.wait_for(lambda: all(text in recorder.output for text in ("Recording into", "kept with the bag")))
    for name, (start, end) in ACTS.items():
        due = wearer.next_time(start)
        for moment in (due, due + end - start):
            domain.spin(moment - time.time())
            recorder.popen.stdin.write(b" ")
        domain.wait_for(lambda name=name: f"Saved {name}" in recorder.output)
    domain.spin(1.5)
    recorder.popen.stdin.write(b"q")
    domain.wait_for(lambda: recorder.status == 0)


@pytest.mark.timeout(600)
def test_from_plugged_in_sensors_to_a_reacting_robot(domain, tmp_path):
    from sensor_msgs.msg import CompressedImage

    wearer, data, model = Wearer(), tmp_path / "data", tmp_path / "model"
    wearer.earlier_sessions(data, 2)
    wearer.film(tmp_path / "wrist.avi")
    Calibration(right=Wearer.MOUNTING).save(tmp_path / "calibration.yaml")
    domain.node.create_subscription(CompressedImage, "wrist/right/image/compressed", wearer.follow, 1)
    devices = ("--imu", tmp_path / "imu", "--camera", tmp_path / "wrist.avi", "--hands", "right")
    devices += ("--calibration", tmp_path / "calibration.yaml")
    with SerialImu(tmp_path / "imu", signal=wearer.reading):
        graph = domain.start_cli("run", *devices)
        domain.wait_for(lambda: wearer.began and "IDLE" in graph.output, "the first estimate", seconds=240)
        report = json.loads(finish(domain, "check", "--json", "--seconds", 1).output)
        assert [imu["median_norm"] for imu in report["imu"]] == [pytest.approx(9.8, abs=2)]
        assert [camera["decoded"] > 0 for camera in report["cameras"]] == [True]

        record(domain, wearer, data)
        assert graph.stop() == 0
        *_, labelled = read_labels(data / "labels.csv")
        assert [episode.intention for episode in labelled.episodes] == list(ACTS)
        assert np.median([sample.acceleration[2] for sample in Recording(labelled.path).events(False)]) > 5

        training = finish(domain, "train", data / "labels.csv", "--output", model, *TINY.split())
        assert training.status == 0, training.output

        robot = domain.start(sys.executable, ROBOT)
        domain.start_cli("run", *devices, "--model", model)

        def helps():
            """The intentions that the robot began to help with during their act, or just after it."""
            deeds = re.findall(r"\[([\d.]+)\] \[robot\]: starting to help with (.*)", robot.output)
            return {name for when, name in deeds if (float(when) - wearer.began - ACTS[name][0]) % ROUND_S < 4}

        domain.wait_for(lambda: helps() == set(ACTS), "the robot to help with each act", seconds=120)
        assert domain.call("intention/pause").success
        domain.wait_for(
            lambda: re.findall("starting|cancelling|carrying on", robot.output)[-1] != "starting", "the end"
        )
