"""An HTTP camera's MJPEG stream, read without decoding it."""

import base64
import http.client
import re
from urllib.parse import unquote, urlsplit

from wrist_intention.devices.addresses import redact
from wrist_intention.errors import UserError

TIMEOUT_S = 3
MAX_JPEG = 2**24
MAX_HEADER_LINES = 100


def _request(url: str) -> http.client.HTTPConnection:
    parts, headers = urlsplit(url), {}
    if not parts.hostname:
        raise http.client.InvalidURL
    if parts.username:
        secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(secret.encode()).decode()}"
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(parts.hostname, parts.port or kind.default_port, timeout=TIMEOUT_S)
    connection.request("GET", parts._replace(scheme="", netloc="", fragment="").geturl(), None, headers)
    return connection


class MjpegStream:
    """The parts of a `multipart/x-mixed-replace` reply. No proxy is used and no redirect is followed."""

    def __init__(self, url: str) -> None:
        self._name = redact(url)
        self._jpeg = b""
        try:
            self._connection = _request(url)
            self._reply = self._connection.getresponse()
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__  # the text may quote the URL
            raise UserError(f"Cannot reach {self._name} ({reason}): check its power and its address.") from None
        status, content = self._reply.status, self._reply.headers.get_content_type()
        if status != 200 or not content.startswith("multipart/"):
            self.close()
            if status in (401, 403):
                raise UserError(f"{self._name} refuses the login: write it as http://USER:PASSWORD@HOST/PATH.")
            raise UserError(
                f"{self._name} is no MJPEG stream (status {status}, {content!r}): "
                "give the stream's own URL, which for an ESP32 camera is http://HOST:81/stream."
            )

    def grab(self) -> float | None:
        """Wait for the next part, and return its time on the camera's clock if it states one."""
        try:
            headers = self._read_headers()
            if not 0 <= (length := int(headers.get(b"content-length", 0))) <= MAX_JPEG:
                raise ValueError
            self._jpeg = self._reply.read(length) if length else self._read_to_end_of_image()
            if len(self._jpeg) < length:
                raise EOFError
        except (OSError, EOFError, ValueError, http.client.HTTPException):
            raise UserError(f"The stream of {self._name} broke off: check the camera's power and signal.") from None
        taken = headers.get(b"x-timestamp", b"").strip()  # seconds, from ESP32 cameras and mjpg-streamer
        return float(taken) if re.fullmatch(rb"\d{1,10}\.\d{6}", taken) else None

    def retrieve(self) -> bytes:
        return self._jpeg

    def close(self) -> None:
        self._reply.close()
        self._connection.close()

    def _read_headers(self) -> dict[bytes, bytes]:
        """Pass the boundary, and return the headers of the part behind it."""
        headers: dict[bytes, bytes] = {}
        for _ in range(MAX_HEADER_LINES):
            name, colon, value = self._reply.readline(1024).strip().lower().partition(b":")
            if colon:
                headers[name] = value
            elif headers and not name:
                return headers
        raise EOFError

    def _read_to_end_of_image(self) -> bytes:
        jpeg = bytearray()
        while not jpeg.endswith((b"\xff\xd9\r\n", b"\xff\xd9\n")):
            if not (line := self._reply.readline(MAX_JPEG)) or len(jpeg) > MAX_JPEG:
                raise EOFError
            jpeg += line
        return bytes(jpeg.rstrip(b"\r\n"))
