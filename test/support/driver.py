"""Somebody else's sensor drivers, and what a robot hears, in one namespace."""

import math
import threading
import time
from array import array

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image, Imu
from wrist_intention.msg import IntentionEstimate

from wrist_intention.streaming.messages import restamp, write_imu

BGR = {"blue": (200, 20, 20), "green": (20, 200, 20), "red": (20, 20, 200)}


def picture(colour, width=64, height=48):
    """A colour with a black stripe, so that it does not pass for a covered lens."""
    pixels = np.full((height, width, 3), BGR[colour], np.uint8)
    pixels[: height // 8] = 0
    return pixels


def jpeg(pixels, kind="jpeg"):
    return CompressedImage(format=kind, data=array("B", cv2.imencode(".jpg", pixels)[1].tobytes()))


def raw(pixels, encoding="bgr8", padding=0):
    height, width = pixels.shape[:2]
    rows = np.pad(pixels.view(np.uint8).reshape(height, -1), ((0, 0), (0, padding)))
    return Image(height=height, width=width, encoding=encoding, step=rows.shape[1], data=array("B", rows.tobytes()))


def shaking(seconds):
    return 3 * math.sin(13 * seconds), 0.01 * math.sin(seconds), 9.8


def resting(seconds):
    return 0.01 * math.sin(13 * seconds), 0.0, 9.8


class Driver:
    """Publishes from a thread until its `with` block ends. Its attributes may be changed meanwhile."""

    def __init__(self, domain, namespace="", hands=("right",), hertz=50, reliable=True, imu="", image=""):
        self.motion = shaking
        self.hands = hands
        self.imu_stamp = self.image_stamp = lambda now: now
        self._node, self._hertz = domain.node, hertz
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._qos = QoSProfile(depth=10, reliability=policy)
        self._imu = imu or f"{namespace}/wrist/{{hand}}/imu"
        self._image = image or f"{namespace}/wrist/{{hand}}/image"
        self._publishers = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self.show(jpeg(picture("red")))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def show(self, message):
        """Set what the cameras send: an Image, a CompressedImage, or None."""
        self._frame = message and (type(message), serialize_message(message))

    def _publish(self, kind, topic, data):
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(kind, topic, self._qos)
        self._publishers[topic].publish(data)

    def _run(self):
        start, samples, frames = time.time_ns(), 0, 0
        while not self._stop.wait(0.02):
            now = time.time_ns()
            while (stamp := start + samples * 10**9 // self._hertz) <= now:
                samples += 1
                for hand in self.hands:
                    data = write_imu(self.imu_stamp(stamp), self.motion(samples / self._hertz), hand)
                    self._publish(Imu, self._imu.format(hand=hand), data)
            if (due := (now - start) // 10**8) > frames and (frame := self._frame):
                frames, (kind, data) = due, frame
                for hand in self.hands:
                    topic = self._image.format(hand=hand) + ("/compressed" if kind is CompressedImage else "")
                    self._publish(kind, topic, restamp(data, self.image_stamp(now)))


class Robot:
    """Keeps every estimate, commitment and diagnostic."""

    def __init__(self, domain, namespace=""):
        self.domain, self._namespace = domain, namespace
        self.estimates = domain.listen(IntentionEstimate, f"{namespace}/intention")
        self.commitments = domain.listen(IntentionEstimate, f"{namespace}/intention/committed")
        self._diagnostics = domain.listen(DiagnosticArray, "/diagnostics")

    def call(self, service):
        return self.domain.call(f"{self._namespace}/intention/{service}")

    def hear(self, **fields):
        """Wait for a new estimate with these fields, and return it."""
        start = len(self.estimates)

        def find():
            return next((m for m in self.estimates[start:] if all(getattr(m, k) == v for k, v in fields.items())), None)

        return self.domain.wait_for(find, f"an estimate with {fields}")

    def hear_commitment(self, intention="red", **fields):
        return self.hear(state=IntentionEstimate.COMMITTED, intention=intention, **fields)

    def hear_next(self, count):
        start = len(self.estimates)
        self.domain.wait_for(lambda: len(self.estimates) >= start + count, f"{count} estimates")
        return self.estimates[start : start + count]

    def ending(self, estimate):
        """Wait for the end of an estimate's commitment, and return the reason."""

        def find():
            return next(
                (m.ending for m in self.commitments if m.commitment_id == estimate.commitment_id and m.ending), 0
            )

        return self.domain.wait_for(find, "the commitment's end")

    def diagnosis(self, name, words, accept=lambda values: True):
        """Wait for a new diagnostic of this name with these words in it, and return it."""
        start, name = len(self._diagnostics), f"{self._namespace}/{name}".lstrip("/")

        def find():
            for status in (status for batch in self._diagnostics[start:] for status in batch.status):
                if status.name == name and words in status.message and accept({v.key: v.value for v in status.values}):
                    return status
            return None

        return self.domain.wait_for(find, f"{name} to say {words!r}")
