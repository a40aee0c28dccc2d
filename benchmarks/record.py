"""Does `record` keep up with two 1 kHz IMUs and a raw camera? Prints what was sent and stored, and the cost.

scripts/ros-env python benchmarks/record.py [--seconds 10] [--width 1920] [--height 1080] [--fps 30]
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import Image, Imu
from std_msgs.msg import Bool

from wrist_intention.nodes import topics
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("seconds", 10), ("width", 1920), ("height", 1080), ("fps", 30)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    image = Image(width=options.width, height=options.height, encoding="bgr8", step=3 * options.width)
    image.data.frombytes(os.urandom(image.step * image.height))
    frame = serialize_message(image)
    with tempfile.TemporaryDirectory() as folder, Domain() as domain:
        create = domain.node.create_publisher
        imu = (1000, lambda: write_imu(time.time_ns(), (0.0, 0.0, 9.8), "wrist"))
        publishers = {create(Imu, topics.imu(hand), 1000): imu for hand in HANDS}
        publishers[create(Image, topics.image("right", False), 10)] = (options.fps, lambda: frame)
        create(Bool, topics.PAUSED, topics.LATCHED).publish(Bool(data=False))
        process = domain.start_cli("record", folder, "--study")
        domain.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers))
        domain.spin(2)
        sent = send(publishers, options.seconds)
        domain.spin(4)  # Fast DDS repairs a lost last message after 3 s
        process.popen.send_signal(signal.SIGINT)
        usage = os.wait4(process.popen.pid, 0)[2]
        with Reader(next(Path(folder).iterdir())) as reader:
            for topic, count in sent.items():
                print(f"{topic}: stored {reader.topics[topic].msgcount} of {count}")
    print(f"CPU {usage.ru_utime + usage.ru_stime:.1f} s with the start, peak memory {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
