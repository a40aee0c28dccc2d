"""The IMU topics as `calibrate` reads them: polled, with no executor."""

import contextlib
from collections.abc import Iterator, Mapping

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from wrist_intention.nodes.inputs import find_publishers, sensor_inputs
from wrist_intention.streaming.messages import read_imu
from wrist_intention.streaming.samples import HANDS, Hand, Sample


class TopicSensors:
    """Samples are stamped with their arrival, since a driver's stamps may be anything."""

    def __init__(self, node: Node, given: Mapping[str, str]) -> None:
        self._node = node
        inputs = {each.label: each for each in sensor_inputs(node, given)}
        self._inputs = {hand: inputs[f"{hand} imu"] for hand in HANDS if f"{hand} imu" in inputs}

    def take(self) -> list[Sample]:
        find_publishers(self._node, list(self._inputs.values()))
        inputs = self._inputs.items()
        return [Sample(hand, arrival, read_imu(data)[1]) for hand, each in inputs for arrival, data in each.take()]

    def problem(self, hand: Hand) -> str:
        found = self._inputs[hand].health().text if hand in self._inputs else "it was left out"
        return f"The {hand} IMU gives no samples ({found}): start `wrist-intention run`, or name it with --imu."


@contextlib.contextmanager
def topic_sensors(arguments: list[str], given: Mapping[str, str]) -> Iterator[TopicSensors]:
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield TopicSensors(Node("calibrate", start_parameter_services=False), given)
    finally:
        rclpy.try_shutdown()
