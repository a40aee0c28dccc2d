"""`camera`: a USB camera, a video file or a stream. It is closed while the wearer has paused."""

from array import array

from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

from wrist_intention.devices.camera import CameraDriver, CameraSettings
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import OK
from wrist_intention.nodes.driving import DriverNode
from wrist_intention.nodes.privacy import Privacy
from wrist_intention.nodes.running import run_node
from wrist_intention.streaming.samples import SECOND_NS, Picture

DEPTH = 2
"""Older frames are not sent again to a subscriber that missed them."""


class CameraNode(DriverNode):
    driver: CameraDriver

    def __init__(self) -> None:
        super().__init__("camera")
        settings = self.settings(CameraSettings)
        self.driver = CameraDriver(settings, self._publish)
        if settings.raw:
            from cv_bridge import CvBridge

            self._bridge = CvBridge()
        kind, topic = Image if settings.raw else CompressedImage, topics.image(self.hand, not settings.raw)
        self._publisher = self.create_publisher(kind, topic, QoSProfile(depth=DEPTH))
        self._privacy = Privacy(self, self._obey)
        self._waiting = self.every(0.1, self._obey)
        self._obey()
        self.driver.start()

    def _obey(self) -> None:
        self.driver.paused = not self._privacy.allows
        if not self.driver.paused:
            self._waiting.cancel()

    def _publish(self, stamp: int, frame: bytes | Picture) -> None:
        if isinstance(frame, bytes):
            message = CompressedImage(format="bgr8; jpeg compressed bgr8", data=array("B", frame))
        else:
            message = self._bridge.cv2_to_imgmsg(frame, "bgr8")
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, SECOND_NS)
        message.header.frame_id = f"{self.hand}_wrist_camera"
        self._publisher.publish(message)

    def diagnose(self) -> None:
        if self.paused:
            self.report(f"{self.hand} camera", OK, "paused")
        else:
            self.report_driver(passes_jpeg_through=self.driver.converter.passes_through)


def main() -> None:
    run_node(CameraNode)
