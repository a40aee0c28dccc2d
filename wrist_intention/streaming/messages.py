"""The few fields that are needed of serialised sensor messages, at a fraction of the cost of deserialising them.

ROS 2 sends CDR: four bytes that give the byte order, then the fields, each aligned to its own size.
"""

import struct
from typing import NamedTuple

from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import SECOND_NS, Picture

IMU = "sensor_msgs/msg/Imu"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"

BEFORE_ACCELERATION = 8 * (4 + 9 + 3 + 9)
"""The bytes of an Imu's orientation and angular velocity, with their covariances."""

_ORDERS = "><"
_HEADERS = [struct.Struct(f"{order}4xiII") for order in _ORDERS]
_VECTORS = [struct.Struct(f"{order}3d") for order in _ORDERS]
_LITTLE_ENDIAN = b"\0\1\0\0"
_ABSENT = struct.pack("<d64x", -1)
_NO_ROTATION = struct.pack("<4d", 0, 0, 0, 1) + _ABSENT + bytes(24) + _ABSENT


class _Raw(NamedTuple):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


class _Compressed(NamedTuple):
    format: str
    data: memoryview


class _Cursor:
    """Reads the fields that follow a message's header."""

    def __init__(self, cdr: bytes) -> None:
        self._cdr, self._order, self._at = memoryview(cdr), _ORDERS[cdr[1] & 1], 12
        self.sequence()

    def number(self, code: str = "I") -> int:
        size = struct.calcsize(self._order + code)
        self._at += -self._at % size + size
        return int(struct.unpack_from(self._order + code, self._cdr, self._at - size)[0])

    def sequence(self) -> memoryview:
        length = self.number()
        self._at += length
        return self._cdr[self._at - length : self._at]

    def text(self) -> str:
        return str(self.sequence()[:-1], errors="replace")


def read_stamp(cdr: bytes) -> int:
    """Return the stamp of any message that begins with a header."""
    try:
        seconds, nanoseconds, _ = _HEADERS[cdr[1] & 1].unpack_from(cdr)
    except (struct.error, IndexError) as error:
        raise malformed() from error
    return int(seconds * SECOND_NS + nanoseconds)


def read_imu(cdr: bytes) -> tuple[int, tuple[float, float, float]]:
    """Return an Imu's stamp and linear acceleration."""
    try:
        order = cdr[1] & 1
        seconds, nanoseconds, length = _HEADERS[order].unpack_from(cdr)
        fields = 4 + ((12 + length + 7) & ~7)
        return seconds * SECOND_NS + nanoseconds, _VECTORS[order].unpack_from(cdr, fields + BEFORE_ACCELERATION)
    except (struct.error, IndexError) as error:
        raise malformed() from error


def decode_cdr(cdr: bytes, compressed: bool, side: int) -> Picture:
    """Return the picture of a serialised CompressedImage or Image, as `images.decode` does."""
    from wrist_intention.streaming.images import decode  # OpenCV would cost a node that reads only IMUs 19 MB

    try:
        at = _Cursor(cdr)
        if compressed:
            return decode(_Compressed(at.text(), at.sequence()), side)
        return decode(_Raw(at.number(), at.number(), at.text(), at.number("B"), at.number(), at.sequence()), side)
    except (struct.error, IndexError) as error:
        raise malformed() from error


def write_imu(stamp: int, acceleration: tuple[float, float, float], frame_id: str) -> bytes:
    """Serialise an Imu whose orientation and angular velocity are marked absent (REP-145)."""
    name = frame_id.encode() + b"\0"
    header = struct.pack("<iII", *divmod(stamp, SECOND_NS), len(name)) + name
    return _LITTLE_ENDIAN + header + bytes(-len(header) % 8) + _NO_ROTATION + struct.pack("<3d72x", *acceleration)


def restamp(cdr: bytes, stamp: int) -> bytes:
    """Return the message with this stamp in its header."""
    if read_stamp(cdr) == stamp:
        return cdr
    return b"".join((cdr[:4], struct.pack(f"{_ORDERS[cdr[1] & 1]}iI", *divmod(stamp, SECOND_NS)), cdr[12:]))


def malformed() -> UserError:
    return UserError("The message is shorter than its type requires: check the driver that sent it.")
