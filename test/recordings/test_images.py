import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrist_intention.errors import UserError
from wrist_intention.streaming.images import decode
from wrist_intention.streaming.messages import IMAGE, IMU, decode_cdr, read_imu, read_stamp, restamp, write_imu

HEIGHT, WIDTH = 48, 64
BGR = np.stack(np.broadcast_arrays(np.arange(WIDTH) + 20, 2 * np.arange(HEIGHT)[:, None] + 60, 200), -1).astype("u1")
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)


def mosaic(pattern):
    pixels = np.empty((HEIGHT, WIDTH), np.uint8)
    for index, colour in enumerate(pattern):
        cells = np.s_[index // 2 :: 2, index % 2 :: 2]
        pixels[cells] = BGR[..., "bgr".index(colour)][cells]
    return pixels


def semi_planar(order):
    planes = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420)
    return np.vstack([planes[:HEIGHT], planes[HEIGHT:].reshape(2, -1)[::order].T.reshape(-1, WIDTH)])


def raw(encoding, pixels, padding=0):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    layout = {"step": rows.shape[1], "is_bigendian": pixels.dtype.byteorder == ">", "data": rows.tobytes()}
    return SimpleNamespace(height=HEIGHT, width=WIDTH, encoding=encoding, **layout)


def compressed(format, pixels, suffix=".jpg"):
    return SimpleNamespace(format=format, data=cv2.imencode(suffix, np.ascontiguousarray(pixels))[1])


def distance(picture, expected):
    assert (picture.shape, picture.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    return np.abs(picture.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", BGR),
        ("8UC3", BGR),
        ("rgb8", BGR[..., ::-1]),
        ("bgra8", cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA)),
        ("rgba8", cv2.cvtColor(BGR, cv2.COLOR_BGR2RGBA)),
        ("rgb16", BGR[..., ::-1].astype("<u2") << 8),
        ("bgr16", (BGR.astype("u2") << 8).astype(">u2")),
        ("mono8", GREY),
        ("mono16", GREY.astype("<u2") << 8),
        *((name, cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_UYVY)) for name in ("yuv422", "uyvy")),
        *((name, cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_YUY2)) for name in ("yuv422_yuy2", "yuyv")),
        ("nv12", semi_planar(1)),
        ("nv21", semi_planar(-1)),
        *((f"bayer_{pattern}8", mosaic(pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_raw_encoding_gives_the_same_picture(encoding, pixels, padding):
    assert distance(decode(raw(encoding, pixels, padding)), GREY if "mono" in encoding else BGR) < 2


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (compressed("jpg", BGR), BGR),
        (compressed("", BGR, ".png"), BGR),
        (compressed("rgb8; jpeg compressed bgr8", BGR), BGR),
        (compressed("rgb8; jpeg compressed rgb8", BGR[..., ::-1]), BGR),
        (compressed("mono8; jpeg compressed ", GREY), GREY),
        (compressed("bayer_rggb8; png compressed ", mosaic("rggb"), ".png"), BGR),
    ],
)
def test_every_compressed_format_gives_the_same_picture(message, expected):
    assert distance(decode(message), expected) < 2


@pytest.mark.parametrize(("side", "height"), [(0, 480), (60, 60), (61, 120), (144, 240), (241, 480), (900, 480)])
def test_a_jpeg_is_reduced_but_not_below_the_side(side, height):
    assert decode(compressed("jpeg", cv2.resize(BGR, (640, 480))), side).shape == (height, height * 4 // 3, 3)


def test_what_is_no_picture_is_refused():
    depth, jpeg = GREY.astype("u2"), compressed("jpeg", BGR).data.tobytes()
    huge = jpeg.replace(struct.pack(">HH", HEIGHT, WIDTH), struct.pack(">HH", 30_000, 30_000), 1)
    for message, said in [
        (raw("16UC1", depth), "depth"),
        (raw("32FC1", depth.astype("f4")), "depth"),
        (compressed("png", depth, ".png"), "depth"),
        (compressed("16UC1; compressedDepth png", depth, ".png"), "depth"),
        (raw("h264", BGR), "'h264' is not supported"),
        (raw("bgr8", BGR[:10]), "cut short"),
        (SimpleNamespace(format="jpeg", data=jpeg[:-50]), "cut short"),
        (SimpleNamespace(format="jpeg", data=b""), "neither JPEG nor PNG"),
        (SimpleNamespace(format="jpeg", data=huge), "30000×30000"),
    ]:
        with pytest.raises(UserError, match=said):
            decode(message)


@pytest.mark.parametrize("little_endian", [True, False])
def test_serialised_messages_are_read_at_every_alignment(bags, store, little_endian):
    for length in range(9):
        imu, image = (bags.message(12_000_000_034, what, frame_id="f" * length) for what in ((1.5, -2, 9), BGR))
        cdr = bytes(store.serialize_cdr(imu, IMU, little_endian=little_endian))
        assert read_imu(cdr) == (12_000_000_034, (1.5, -2, 9))
        cdr = restamp(bytes(store.serialize_cdr(image, IMAGE, little_endian=little_endian)), 5)
        assert (read_stamp(cdr), distance(decode_cdr(cdr, False, 0), BGR)) == (5, 0)
        ours = store.deserialize_cdr(write_imu(7, (1, 2, 3), "f" * length), IMU)
        assert (ours.header.stamp.nanosec, ours.linear_acceleration.z, ours.orientation_covariance[0]) == (7, 3, -1)


@given(st.binary(max_size=60), st.booleans())
def test_any_few_bytes_are_refused_as_a_user_error(cdr, is_compressed):
    with pytest.raises(UserError):
        read_imu(cdr)
    with pytest.raises(UserError):
        decode_cdr(cdr, is_compressed, 0)
