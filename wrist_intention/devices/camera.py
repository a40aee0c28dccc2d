"""The camera driver: fresh frames at a steady rate, as JPEG or as pictures."""

import math
import os
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import Field

from wrist_intention.devices.addresses import redact
from wrist_intention.devices.captures import Capture, Device, Stream, VideoFile
from wrist_intention.devices.driver import Driver
from wrist_intention.devices.mjpeg import MjpegStream
from wrist_intention.errors import UserError
from wrist_intention.streaming.images import decode
from wrist_intention.streaming.samples import Picture
from wrist_intention.streaming.spec import Section

STALE_S = 0.5
SETTLE_S = 0.3
"""Frames are dropped for this long after opening: they were buffered meanwhile, or are badly exposed."""
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class CameraSettings(Section):
    source: str = Field(default="", description="A camera such as /dev/video0, a video file, or a stream's URL.")
    width: int = Field(default=0, ge=0, le=4096, description="The most pixels across, before rotation; 0 is any.")
    height: int = Field(default=0, ge=0, le=4096, description="The most pixels down, before rotation; 0 is any.")
    rate: float = Field(default=6.0, ge=0.1, le=120, description="The most frames a second that are published.")
    rotation: Literal[0, 90, 180, 270] = Field(default=0, description="Degrees clockwise: 0, 90, 180 or 270.")
    raw: bool = Field(default=False, description="Publish bgr8 on `image` in place of JPEG on `image/compressed`.")
    quality: int = Field(default=85, ge=1, le=100, description="Of JPEG that is not the camera's own.")


class Freshness:
    """Tells when a live source has begun to hand out frames that waited in a buffer."""

    def __init__(self) -> None:
        self._arrival: float | None = None
        self._interval = math.inf
        self._delay = math.inf

    def stale(self, arrival: float, taken: float | None) -> bool:
        """`taken` is the frame's time on the source's clock. Without one, a stall is the only sign."""
        interval = math.inf if self._arrival is None else arrival - self._arrival
        stalled = interval > max(STALE_S, 3 * self._interval)
        self._arrival, self._interval = arrival, interval
        if taken is None:
            return stalled
        self._delay = min(self._delay + interval / 1000, arrival - taken)  # two clocks drift apart
        return arrival - taken > self._delay + STALE_S


class Converter:
    """Sizes, turns and encodes frames. JPEG that needs none of it is passed on as it is."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self.passes_through = False

    def __call__(self, frame: bytes | Picture) -> bytes | Picture | None:
        """Return None for a frame that holds no picture."""
        settings = self._settings
        is_jpeg = isinstance(frame, bytes) and frame.startswith(b"\xff\xd8")
        if is_jpeg and self.passes_through:
            return frame
        try:
            picture: Any = decode(SimpleNamespace(format="jpeg", data=frame)) if isinstance(frame, bytes) else frame
        except UserError:
            return None
        height, width = picture.shape[:2]
        scale = min((settings.width or width) / width, (settings.height or height) / height)
        if is_jpeg and scale >= 1 and not (settings.rotation or settings.raw):
            self.passes_through = True
            return frame
        if scale < 1:
            size = (max(round(width * scale), 1), max(round(height * scale), 1))
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        if settings.rotation:
            picture = cv2.rotate(picture, TURNS[settings.rotation])
        if settings.raw:
            return np.asarray(picture, np.uint8)
        return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, settings.quality])[1].tobytes()


class CameraDriver(Driver):
    """Calls `deliver(stamp, frame)` from its own thread. While `paused` is true, the source is closed."""

    def __init__(self, settings: CameraSettings, deliver: Callable[[int, bytes | Picture], None]) -> None:
        super().__init__()
        if not settings.source:
            raise UserError("The camera has no source: give a device such as /dev/video0, a video file or a URL.")
        self._settings = settings
        self._source = os.path.expandvars(settings.source)
        self._deliver = deliver
        self._began: float | None = None
        self.converter = Converter(settings)
        self.paused = False

    def _open(self) -> Capture | MjpegStream:
        source, settings = self._source, self._settings
        if source.lower().startswith(("http://", "https://")):
            return MjpegStream(source)
        if "://" in source:
            return Stream(source)
        path = Path(f"/dev/video{source}" if source.isdecimal() else source).expanduser()
        if path.is_relative_to("/dev") and not path.is_file():
            return Device(str(path), settings.width, settings.height, settings.rate)
        began = self._began or time.monotonic()
        video, self._began = VideoFile(path, began), began
        return video

    def _serve(self) -> None:
        if self.paused:
            self._stopping.wait(0.1)
            return
        try:
            with closing(self._open()) as source:
                self.connections += 1
                self.converter = Converter(self._settings)
                self._relay(source)
        except EOFError:
            self.problem = f"The video {self._source} has ended: start the camera again to replay it."
            self._stopping.wait()

    def _relay(self, source: Capture | MjpegStream) -> None:
        """Take every frame as it comes, so that none waits in a buffer, and pass on those that are due."""
        live, period = not isinstance(source, VideoFile), 1 / self._settings.rate
        freshness, due = Freshness(), time.monotonic() + SETTLE_S * live
        while not (self._stopping.is_set() or self.paused):
            taken = source.grab()
            stamp, now = time.time_ns(), time.monotonic()
            if live and freshness.stale(now, taken):
                self.problem = f"{redact(self._source)} lags: improve its signal, or lower its size or rate."
                return
            if now < due - period / 10:
                continue
            due = max(due + period, now + period / 2)
            frame = self.converter(source.retrieve())
            if frame is None:
                self.problem = f"{redact(self._source)} sends frames that are no JPEG: check its format and its cable."
            elif not self.paused:
                self._deliver(stamp, frame)
                self.delivered += 1
                self.problem = ""
