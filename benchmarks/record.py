"""Does `record` keep up? Prints what was sent and stored, and the cost.

    scripts/ros-env python benchmarks/record.py [CASE...]

The cases are minute, ten_hours and heavy_sensors. Ten hours' messages are sent in ten minutes. heavy_sensors needs
12 GB of temporary space.
"""

import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import CompressedImage, Image, Imu
from std_msgs.msg import Bool

from wrist_intention.nodes import topics
from wrist_intention.recordings.writing import Jpeg, write_jpeg
from wrist_intention.simulation.scenes import Scene
from wrist_intention.streaming.messages import write_imu
from wrist_intention.streaming.samples import HANDS

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.domain import Domain


def send(publishers, seconds):
    """`publishers` maps each to its rate and a function that gives a message. Returns the counts by topic."""
    began, sent = time.monotonic(), dict.fromkeys(publishers, 0)
    while (elapsed := time.monotonic() - began) < seconds:
        for publisher, (rate, message) in publishers.items():
            while sent[publisher] < elapsed * rate:
                publisher.publish(message())
                sent[publisher] += 1
        time.sleep(0.002)
    return {publisher.topic_name: count for publisher, count in sent.items()}


def raw_1080p():
    image = Image(width=1920, height=1080, encoding="bgr8", step=5760)
    image.data.frombytes(os.urandom(image.step * image.height))
    return serialize_message(image)


def jpeg():
    return write_jpeg(Jpeg("right", 0, Scene(["write"]).jpeg("right", 6)))


class Case(NamedTuple):
    seconds: float
    speed: float = 1
    imu_hz: float = 50
    fps: float = 6
    raw: bool = False


CASES = {"minute": Case(60), "ten_hours": Case(36_000, speed=60), "heavy_sensors": Case(60, 1, 1000, 30, raw=True)}


def measure(case):
    frame = raw_1080p() if case.raw else jpeg()
    with tempfile.TemporaryDirectory() as folder, Domain() as domain:
        create = domain.node.create_publisher
        imu = (case.imu_hz * case.speed, lambda: write_imu(time.time_ns(), (0.0, 0.0, 9.8), "wrist"))
        publishers = {create(Imu, topics.imu(hand), topics.IMU_DEPTH): imu for hand in HANDS}
        kind, depth = (Image, 10) if case.raw else (CompressedImage, 100)
        for hand in HANDS[:1] if case.raw else HANDS:
            publishers[create(kind, topics.image(hand, not case.raw), depth)] = (case.fps * case.speed, lambda: frame)
        create(Bool, topics.PAUSED, topics.LATCHED).publish(Bool(data=False))
        process = domain.start_cli("record", folder, "--study")
        domain.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers))
        domain.spin(2)
        sent = send(publishers, case.seconds / case.speed)
        domain.spin(4)  # Fast DDS repairs a lost last message after 3 s
        process.popen.send_signal(signal.SIGINT)
        usage = os.wait4(process.popen.pid, 0)[2]
        with Reader(next(Path(folder).iterdir())) as reader:
            for topic, count in sent.items():
                print(f"{topic}: stored {reader.topics[topic].msgcount} of {count}")
        for line in process.output.splitlines():
            if line.startswith(("warning: DDS", "warning: disk")):
                print(line)
    print(f"CPU {usage.ru_utime + usage.ru_stime:.1f} s with the start, peak memory {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(f"{name}:", flush=True)
        measure(CASES[name])
