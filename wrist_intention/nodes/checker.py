"""The node behind `wrist-intention check`: it listens to every IMU and camera for a few seconds."""

import time
from functools import partial
from operator import itemgetter

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, Image, Imu

from wrist_intention.checking.survey import CameraTally, ImuTally, Survey
from wrist_intention.errors import UserError
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import ERROR, BaseNode
from wrist_intention.nodes.feeds import Feed
from wrist_intention.nodes.privacy import Privacy
from wrist_intention.recordings.sources import Reading, note, printable
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMAGE, IMU, decode_cdr, read_imu, read_stamp
from wrist_intention.streaming.samples import HANDS

KINDS = {IMU: Imu, IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}
DISCOVERY_S = 5.0
"""How long to wait for a first message."""


class Checker(BaseNode):
    def __init__(self, seconds: float) -> None:
        super().__init__("check")
        self.survey = Survey()
        self.problems: list[str] = []
        self._seconds = seconds
        self._feeds: dict[str, tuple[str, Feed]] = {}
        self._prefix = self.get_namespace().rstrip("/") + "/"
        self._end, self._heard = time.monotonic() + max(seconds, DISCOVERY_S), False
        self._privacy = Privacy(self)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._hear_diagnostics, 10)
        self.every(0.2, self._discover)
        self.every(0.05, self._take)

    def close(self) -> None:
        for _, feed in self._feeds.values():
            if not feed.count and not self.paused:
                self.problems.append(f"{feed.advice()}.")
        if self.paused:
            self.problems.append("The graph is paused, so no frame was looked at: resume it to check the cameras.")
            self.survey.cameras.clear()
        standard = {self._prefix + topics.imu(hand) for hand in HANDS}
        if self.survey.imus and not standard & self.survey.imus.keys():
            self.problems.append(f"No IMU is on {min(standard)} or {max(standard)}: remap it, or give --namespace.")

    def _discover(self) -> None:
        published = {
            name: kinds[0]
            for name, kinds in self.get_topic_names_and_types()
            if kinds[0] in KINDS and name.startswith(self._prefix) and self.count_publishers(name)
        }
        for name, kind in published.items():
            if name in self._feeds or f"{name}/compressed" in published or name.endswith(topics.DEBUG_IMAGE):
                continue
            depth = topics.IMU_DEPTH if kind == IMU else topics.IMAGE_DEPTH
            self._feeds[name] = kind, Feed(self, KINDS[kind], name, depth)
            if kind == IMU:
                self.survey.imus[name] = ImuTally()
            else:
                self.survey.cameras[name] = CameraTally()
            self._end = max(self._end, time.monotonic() + self._seconds)

    def _take(self) -> None:
        readings: list[Reading] = []
        for name, (kind, feed) in self._feeds.items():
            for cdr, _, received in feed.take():
                try:
                    if kind == IMU:
                        stamp, acceleration = read_imu(cdr)
                        readings.append((name, stamp, received, acceleration))
                    elif self._privacy.allows:
                        readings.append((name, read_stamp(cdr), received, partial(decode_cdr, cdr, kind != IMAGE)))
                except UserError as error:
                    note(self.problems, f"{name}: {error}")
        self.survey.take(sorted(readings, key=itemgetter(2)))
        if readings and not self._heard and (self._privacy.allows or self.paused):
            self._end, self._heard = time.monotonic() + self._seconds, True
        self.finished |= time.monotonic() > self._end

    def _hear_diagnostics(self, array: DiagnosticArray) -> None:
        """Only a driver knows why its device is silent."""
        drivers = tuple(f"{self._prefix}{kind}".lstrip("/") for kind in ("imu", "camera"))
        for status in array.status:
            if status.level == ERROR and status.name.startswith(drivers):
                note(self.problems, printable(f"{status.name}: {status.message}", 400))
