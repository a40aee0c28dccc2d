"""Plays a recording in place of the sensors, never far ahead of the estimates."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image, Imu

from wrist_intention.errors import UserError
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import OK, WARN, BaseNode
from wrist_intention.nodes.pacing import Pacer
from wrist_intention.nodes.running import run_node
from wrist_intention.recordings.recording import Recording, Topics
from wrist_intention.streaming.calibration import Calibration
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMU
from wrist_intention.streaming.samples import HANDS, Hand

OPTIONS = {
    "right_imu": "The recording's topic of the right IMU. Empty: found by name and type.",
    "left_imu": "The recording's topic of the left IMU.",
    "right_camera": "The recording's topic of the right camera.",
    "left_camera": "The recording's topic of the left camera.",
    "columns": "A CSV file's columns, as TIME,X,Y,Z. Empty: found from the header.",
    "units": "The recording's units, where it does not say.",
}
PREVIEW = 10_000
"""Messages in which the cameras' types are looked for, so that their publishers are there from the start."""
SUBSCRIBERS_S = 1.0
"""How long topics without a subscriber are waited for, once the others have one."""
PATIENCE_S = 5.0


class PlayerNode(BaseNode):
    interrupted_status = 143  # 0 says that the recording has ended, which ends the graph

    def __init__(self) -> None:
        super().__init__("player")
        bag = self.parameter("bag", "", "The recording: a ROS 2 or ROS 1 bag, or a CSV file.")
        rate = self.parameter("rate", 1.0, "Seconds of the recording to play in a second.", limits=(0.01, 1e6))
        self._loop = self.parameter("loop", False, "Start again at the end.")
        self._hands = self.parameter("hands", list(map(str, HANDS)), "The hands to play.", choices=HANDS)
        paced = self.parameter("paced", True, "Wait for the graph, so that its estimates are those of `predict`.")
        path = self.parameter("calibration", "", "A calibration to apply. Empty: the one in the bag's folder, if any.")
        options = Topics(**{name: self.parameter(name, "", text) for name, text in OPTIONS.items()})
        if not bag:
            raise UserError("There is nothing to play: set the parameter bag.")
        calibration = Calibration.load(Path(path).expanduser()) if path else None
        self._recording = Recording(Path(bag).expanduser(), options, calibration)
        if not set(self._hands) & set(self._recording.hands):
            raise UserError(f"{bag} has only the {self._recording.hands[0]} hand: name it in `hands`.")

        self._sensors: dict[tuple[Hand, str], Publisher] = {}
        self._advertise()
        self.follow_pause()
        self._told = 0
        self._wake = self.alarm(lambda: self._wake.set(next(self._script, 0.0)))
        self._pacer = Pacer(self, rate, paced, self._wake)
        self._script = self._play()
        self._wake.set(0)

    def _advertise(self) -> None:
        sensors = [hand for hand in (*self._recording.hands, *self._recording.cameras) if hand in self._hands]
        for event, kind, _ in islice(self._recording.messages(), PREVIEW):
            if event.hand in self._hands:
                self._publisher(event.hand, kind)
            if len(self._sensors) >= len(sensors):
                return

    def _publisher(self, hand: Hand, kind: str) -> Publisher:
        if (hand, kind) not in self._sensors:
            compressed = kind == COMPRESSED_IMAGE
            message, topic, depth = (
                (Imu, topics.imu(hand), topics.IMU_DEPTH)
                if kind == IMU
                else (CompressedImage if compressed else Image, topics.image(hand, compressed), topics.IMAGE_DEPTH)
            )
            self._sensors[hand, kind] = self.create_publisher(message, topic, QoSProfile(depth=depth))
        return self._sensors[hand, kind]

    def _play(self) -> Iterator[float]:
        """The node's whole life. It yields the seconds after which it wants to go on."""
        self._tell_problems()
        yield from self._await_subscribers()
        while not self.finished:
            for event, kind, data in self._recording.messages():
                if event.hand in self._hands:
                    yield from self._pacer.reach(event)
                    if kind == IMU or not self.paused:
                        self._publisher(event.hand, kind).publish(data)
                        self._pacer.sent(event)
            yield from self._pacer.settle(finished=True)
            self._tell_problems()
            self.finished |= not self._loop

    def _await_subscribers(self) -> Iterator[float]:
        yield self.discovered_at - time.monotonic()
        yield from self._pacer.settle()
        while not any(publisher.get_subscription_count() for publisher in self._sensors.values()):
            yield 0.05
        deadline = time.monotonic() + SUBSCRIBERS_S
        while time.monotonic() < deadline and not all(p.get_subscription_count() for p in self._sensors.values()):
            yield 0.02

    def _tell_problems(self) -> None:
        for problem in self._recording.problems[self._told :]:
            self.get_logger().warning(problem)
        self._told = len(self._recording.problems)

    def diagnose(self) -> None:
        if self._pacer.held_up() > PATIENCE_S:
            message = "waiting for motion_features, trigger_policy, object_features and anticipation to answer"
            self.report("playback", WARN, message)
        else:
            self.report("playback", OK, "playing", played_s=f"{self._pacer.position:.1f}")


def _repair_promptly() -> None:
    """Have Fast DDS ask its readers what they miss every 20 ms instead of every 3 s, unless the user configures it.

    Its shared memory holds 512 messages or 512 KiB. A burst overruns that whenever a reader is kept off the
    processor, and the graph would go on without the lost messages long before they were sent again.
    """
    variables = {2: "FASTRTPS_DEFAULT_PROFILES_FILE", 3: "FASTDDS_DEFAULT_PROFILES_FILE"}
    if not any(variable in os.environ for variable in variables.values()):
        version = 3 if os.environ.get("ROS_DISTRO", "") >= "kilted" else 2
        os.environ[variables[version]] = str(Path(__file__).parents[1] / "assets" / f"player_fastdds{version}.xml")


def main() -> None:
    _repair_promptly()
    run_node(PlayerNode)
