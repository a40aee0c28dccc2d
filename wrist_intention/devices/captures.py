"""Pictures through OpenCV: from a V4L2 camera, a network stream or a video file."""

import os
import time
from pathlib import Path

import cv2
import numpy as np

from wrist_intention.devices.addresses import redact
from wrist_intention.devices.driver import cannot_open
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import Picture

MJPG = cv2.VideoWriter.fourcc(*"MJPG")
TIMEOUT_MS = 5000


class Capture:
    """`grab` waits for the next frame and returns its time on the source's clock; `retrieve` gives that frame."""

    def __init__(self, source: str, backend: int, cure: str, options: tuple[int, ...] = ()) -> None:
        # Both libraries would print a URL with its password.
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)
        self._fault = UserError(f"{redact(source)} gives no picture: {cure}.")
        self._capture = cv2.VideoCapture(source, backend, list(options))
        if not self._capture.isOpened():
            raise self._fault

    def grab(self) -> float | None:
        if not self._capture.grab():
            raise self._fault
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or None

    def retrieve(self) -> bytes | Picture:
        done, frame = self._capture.retrieve()
        if not done:
            raise self._fault
        return np.asarray(frame, np.uint8) if frame.ndim == 3 else frame.tobytes()

    def close(self) -> None:
        self._capture.release()


class Stream(Capture):
    def __init__(self, url: str) -> None:
        timeouts = (cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, TIMEOUT_MS)
        super().__init__(url, cv2.CAP_FFMPEG, "check the camera's power, its address and the login", timeouts)


class Device(Capture):
    """Asks for JPEG, so that two cameras fit one USB bus, and leaves it undecoded."""

    def __init__(self, path: str, width: int, height: int, rate: float) -> None:
        try:
            os.close(os.open(path, os.O_RDWR | os.O_NONBLOCK))
        except OSError as error:
            raise cannot_open(path, error, "video", ("v4l/by-id/*-index0", "video*")) from error
        cure = "plug it in again, stop other programs that use it, lower `width` and `height`, or use another USB bus"
        super().__init__(path, cv2.CAP_V4L2, cure)
        self._capture.set(cv2.CAP_PROP_FOURCC, MJPG)
        if width or height:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width or height * 4 // 3)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height or width * 3 // 4)
        if rate > self._capture.get(cv2.CAP_PROP_FPS):
            self._capture.set(cv2.CAP_PROP_FPS, rate)
        if self._capture.get(cv2.CAP_PROP_FOURCC) == MJPG:
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)


class VideoFile(Capture):
    """Plays in real time, as if it had begun at `began` on the monotonic clock. Frames that are over are skipped."""

    LATE_S = 0.1

    def __init__(self, path: Path, began: float) -> None:
        if not path.is_file():
            raise UserError(f"{path} does not exist: give a camera such as /dev/video0, a video file or a URL.")
        super().__init__(str(path.resolve()), cv2.CAP_FFMPEG, "give a video file, such as an MP4")
        self._began = began

    def grab(self) -> float | None:
        """Raise EOFError at the end of the file."""
        while self._capture.grab():
            early = self._began + self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - time.monotonic()
            if early > -self.LATE_S:
                time.sleep(max(early, 0))
                return None
        raise EOFError
