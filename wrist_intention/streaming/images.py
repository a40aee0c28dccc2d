"""Turn sensor_msgs' Image and CompressedImage into one kind of picture."""

import struct
from typing import Any

import cv2
import numpy as np

from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import Picture

MAX_PIXELS = 8192 * 4320

_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerRGGB2BGR,
    "bayer_bggr": cv2.COLOR_BayerBGGR2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2BGR,
    "bayer_grbg": cv2.COLOR_BayerGRBG2BGR,
}
_COLOURS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{name: (1, conversion) for name, conversion in _BAYER.items()},
}
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *colour) for name, colour in _COLOURS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
    "8uc1": (1, *_COLOURS["mono"]),
    "8uc3": (1, *_COLOURS["bgr"]),
    "8uc4": (1, *_COLOURS["bgra"]),
}
"""Bytes a channel, channels, and the conversion to BGR."""
_DEPTH = ("16uc1", "16sc1", "32fc1", "64fc1", "compresseddepth")
_REDUCED = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def decode(message: Any, side: int = 0) -> Picture:
    """Return the picture of an Image or a CompressedImage, of rclpy or of rosbags.

    A JPEG is reduced while it is decoded, but not below `side` pixels on its shorter side; 0 keeps it whole.
    """
    compressed = hasattr(message, "format")
    encoding = (message.format if compressed else message.encoding).strip().lower()
    if any(word in encoding for word in _DEPTH):
        raise _depth()
    try:
        picture = _decompress(bytes(message.data), encoding, side) if compressed else _unpack(message, encoding)
    except (cv2.error, struct.error) as error:
        raise _corrupt() from error
    return np.ascontiguousarray(picture, np.uint8)


def _unpack(message: Any, encoding: str) -> np.ndarray:
    if encoding not in _ENCODINGS:
        raise UserError(f"The image encoding {encoding[:40]!r} is not supported: publish bgr8, rgb8, mono8 or JPEG.")
    size, channels, conversion = _ENCODINGS[encoding]
    height, width = int(message.height), int(message.width)
    _check_size(height, width)
    data = np.frombuffer(message.data, np.uint8)
    used = width * channels * size
    step = max(int(message.step), used)
    rows = height * 3 // 2 if encoding.startswith("nv") else height
    if len(data) < rows * step:
        raise _corrupt()
    pixels = data[: rows * step].reshape(rows, step)[:, :used].reshape(rows, width, channels, size)
    high_bytes = pixels[..., 0 if message.is_bigendian else -1]
    return high_bytes if conversion is None else cv2.cvtColor(high_bytes, conversion)


def _decompress(data: bytes, encoding: str, side: int) -> np.ndarray:
    flags = cv2.IMREAD_COLOR
    if data.startswith(b"\x89PNG"):
        width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
        if (bits, colour_type) == (16, 0) and not encoding.startswith(("mono16", "bayer")):
            raise _depth()
    elif data.startswith(b"\xff\xd8"):
        height, width = _jpeg_size(data)
        flags = next((flag for by, flag in _REDUCED.items() if 0 < side * by <= min(height, width)), flags)
    else:
        raise UserError("The frame is neither JPEG nor PNG: set the camera's driver to one of them.")
    _check_size(height, width)
    mosaic = None if "compressed bgr" in encoding else _BAYER.get(encoding[: len("bayer_rggb")])
    flags = flags if mosaic is None else cv2.IMREAD_GRAYSCALE
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if picture is None:
        raise _corrupt()
    if mosaic is not None:
        return cv2.cvtColor(picture, mosaic)
    return picture[..., ::-1] if "compressed rgb" in encoding else picture


def _jpeg_size(data: bytes) -> tuple[int, int]:
    """Read the height and width of a JPEG that has its end; a decoder would fill a missing end with grey."""
    at = 2
    while True:
        lead, marker, length, _, height, width = struct.unpack_from(">BBHBHH", data, at)
        if lead != 0xFF:
            raise _corrupt()
        if marker in _JPEG_FRAME_MARKERS:
            if data.rfind(b"\xff\xd9", at) < 0:
                raise _corrupt()
            return height, width
        at += 1 if marker == 0xFF else 2 + length


def _check_size(height: int, width: int) -> None:
    if height * width == 0:
        raise _corrupt()
    if height * width > MAX_PIXELS:
        raise UserError(f"A frame of {width}×{height} has more pixels than 8192×4320: lower the camera's resolution.")


def _depth() -> UserError:
    return UserError("The frame is a depth image: use the camera's colour or grey topic.")


def _corrupt() -> UserError:
    return UserError("The frame is corrupt or cut short: check the camera's cable and driver.")
