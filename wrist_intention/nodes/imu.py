"""`imu`: a WitMotion sensor or lines of text, published by REP-145 as the sensor reads, without calibration."""

from rclpy.qos import QoSProfile
from sensor_msgs.msg import Imu

from wrist_intention.devices.imu import ImuDriver, ImuSettings
from wrist_intention.devices.witmotion import Reading
from wrist_intention.nodes import topics
from wrist_intention.nodes.driving import DriverNode
from wrist_intention.nodes.running import run_node
from wrist_intention.streaming.samples import SECOND_NS

ABSENT = -1.0
DEPTH = 256
"""Enough for a burst, and too little to send long stretches again after a break in the network."""


class ImuNode(DriverNode):
    driver: ImuDriver

    def __init__(self) -> None:
        super().__init__("imu")
        self.driver = ImuDriver(self.settings(ImuSettings), self._publish)
        self._message = Imu()  # making one costs more than publishing it
        self._message.header.frame_id = f"{self.hand}_wrist_imu"
        self._message.orientation_covariance[0] = ABSENT
        self._publisher = self.create_publisher(Imu, topics.imu(self.hand), QoSProfile(depth=DEPTH))
        self.driver.start()

    def _publish(self, stamp: int, reading: Reading) -> None:
        message = self._message
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, SECOND_NS)
        linear, angular = message.linear_acceleration, message.angular_velocity
        linear.x, linear.y, linear.z = reading.acceleration
        angular.x, angular.y, angular.z = reading.angular_velocity or (0.0, 0.0, 0.0)
        message.angular_velocity_covariance[0] = 0.0 if reading.angular_velocity else ABSENT
        self._publisher.publish(message)

    def diagnose(self) -> None:
        self.report_driver(self.driver.warning, protocol=self.driver.decoder.protocol)


def main() -> None:
    run_node(ImuNode)
