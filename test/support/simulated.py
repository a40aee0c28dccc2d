"""Simulated devices: an IMU behind a real pseudo-terminal, an MJPEG camera on the loopback interface, a video file."""

import contextlib
import http.server
import math
import os
import pty
import struct
import termios
import threading
import time
import tty

import cv2
import numpy as np

from wrist_intention.streaming.samples import GRAVITY


def words(vector, full_scale):
    return struct.pack("<3h", *(round(value / full_scale * 32768) for value in vector))


def standard_frame(kind, payload):
    frame = bytes([0x55, kind]) + payload.ljust(8, b"\0")
    return frame + bytes([sum(frame) % 256])


def witmotion(acceleration, rate=(0, 0, 0)):
    parts = {0x51: words(acceleration, 16 * GRAVITY), 0x52: words(rate, math.radians(2000)), 0x53: b""}
    return b"".join(standard_frame(*part) for part in parts.items())


def wearable(acceleration, rate=(0, 0, 0)):
    return b"\x55\x61" + words(acceleration, 16 * GRAVITY) + words(rate, math.radians(2000)) + bytes(6)


def text_line(acceleration):
    return b"%.3f,%.3f,%.3f\r\n" % tuple(acceleration)


def trembling(seconds):
    return 0.1 * math.sin(31 * seconds), 0.5, GRAVITY


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.02)
    return value


class SerialImu:
    """Sends `encode(signal(seconds))` in bursts. At any speed but `baud`, if given, the port reads garbage."""

    def __init__(self, path, encode=witmotion, signal=trembling, rate=50, baud=None):
        self.path, self.signal = path, signal
        self._encode, self._rate, self._baud = encode, rate, baud

    def __enter__(self):
        self._master, self._slave = pty.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._unplugged.set()
        self._thread.join()
        self.path.unlink()
        os.close(self._master)
        os.close(self._slave)

    def _send(self):
        began, sent = time.time(), 0
        while not self._unplugged.wait(0.05):
            due = int((time.time() - began) * self._rate)
            burst = b"".join(self._encode(self.signal(began + tick / self._rate)) for tick in range(sent, due))
            sent = due
            if self._baud and termios.tcgetattr(self._slave)[4] != getattr(termios, f"B{self._baud}"):
                burst = b"\xf8\x00\x80" * 20
            with contextlib.suppress(BlockingIOError):
                os.write(self._master, burst)


def picture(shade, width=64, height=48):
    """Grey, with a white top left corner."""
    image = np.full((height, width, 3), shade, np.uint8)
    image[: height // 4, : width // 4] = 255
    return image


def jpeg(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def write_video(path, pictures, fps):
    height, width = pictures[0].shape[:2]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, (width, height))
    for image in pictures:
        writer.write(image)
    writer.release()


class MjpegCamera(http.server.ThreadingHTTPServer):
    """Each part is the JPEG `frame(connection number)`; a frame that is None stalls the stream for a second."""

    def __init__(self, frame=lambda _: jpeg(picture(100)), lengths=True, login=None):
        super().__init__(("127.0.0.1", 0), _Streamer)
        self.frame, self.lengths, self.login = frame, lengths, login
        self.url = f"http://127.0.0.1:{self.server_port}/stream"
        self.connections = 0
        self.viewers = set()
        self.closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Streamer(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        if self.headers["Authorization"] != camera.login or not self.path.startswith("/stream"):
            self.send_error(401 if self.path.startswith("/stream") else 404)
            return
        camera.connections = number = camera.connections + 1
        camera.viewers.add(number)
        with contextlib.suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=part")
            self.end_headers()
            while not camera.closed.wait(0.04):
                if (data := camera.frame(number)) is None:
                    time.sleep(1)
                    continue
                length = b"Content-Length: %d\r\n" % len(data) if camera.lengths else b""
                self.wfile.write(b"--part\r\nContent-Type: image/jpeg\r\n" + length + b"\r\n" + data + b"\r\n")
        camera.viewers.discard(number)

    def log_message(self, *_):
        pass
