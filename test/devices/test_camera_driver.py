import base64
import contextlib
import socket
import time

import cv2
import numpy as np
import pytest
from support.simulated import MjpegCamera, jpeg, picture, wait_until, write_video

from wrist_intention.devices.addresses import redact
from wrist_intention.devices.camera import CameraDriver, CameraSettings, Converter, Freshness


@contextlib.contextmanager
def driving(source, rate=30.0, **settings):
    frames = []
    driver = CameraDriver(CameraSettings(source=str(source), rate=rate, **settings), lambda *pair: frames.append(pair))
    driver.start()
    try:
        yield driver, frames
    finally:
        driver.stop()


def decoded(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


@pytest.mark.parametrize("lengths", [True, False])
def test_a_stream_s_jpeg_passes_through_at_the_rate_asked(lengths):
    with MjpegCamera(lengths=lengths) as camera, driving(camera.url, rate=8.0) as (_, frames):
        wait_until(lambda: len(frames) >= 6)
    assert {frame for _, frame in frames} == {jpeg(picture(100))}
    assert (frames[-1][0] - frames[0][0]) / (len(frames) - 1) > 0.1e9


def test_frames_that_waited_out_a_stall_are_not_published():
    script = iter([jpeg(picture(100))] * 12 + [None])

    def frame(connection):
        return next(script, jpeg(picture(0))) if connection == 1 else jpeg(picture(200))

    with MjpegCamera(frame) as camera, driving(camera.url) as (_, frames):
        wait_until(lambda: frames and frames[-1][1] == jpeg(picture(200)))
    assert jpeg(picture(0)) not in [frame for _, frame in frames]


def test_a_source_that_falls_behind_its_own_clock_is_stale_but_drift_is_not():
    drifting, lagging = Freshness(), Freshness()
    assert not any(drifting.stale(tick * 1.0001, 500 + tick) for tick in range(20_000))
    assert [lagging.stale(tick * 0.1, 500 + tick * 0.05) for tick in range(15)] == [False] * 11 + [True] * 4


def test_size_rotation_and_raw():
    turned = Converter(CameraSettings(width=32, rotation=90, raw=True))(jpeg(picture(100)))
    assert turned.shape == (32, 24, 3)
    assert turned[1, -2, 0] > 240 > turned[1, 1, 0]
    assert decoded(Converter(CameraSettings(width=640, height=24))(picture(100))).shape == (24, 32, 3)
    assert Converter(CameraSettings(width=640, height=480))(jpeg(picture(100))) == jpeg(picture(100))
    assert Converter(CameraSettings())(b"\xff\xd8 broken") is Converter(CameraSettings())(b"") is None


def test_a_video_plays_in_real_time_and_ends(tmp_path):
    write_video(tmp_path / "clip.avi", [picture(10 * tick) for tick in range(15)], 10)
    began = time.time_ns()
    with driving(tmp_path / "clip.avi") as (driver, frames):
        wait_until(lambda: "has ended" in driver.problem)
    ticks = [round(decoded(frame)[-1, -1, 0] / 10) for _, frame in frames]
    assert ticks == sorted(set(ticks)) != []
    assert all(stamp - began >= (tick - 0.1) * 1e8 for tick, (stamp, _) in zip(ticks, frames, strict=True))


def test_a_login_is_sent_and_never_shown(monkeypatch, capfd):
    monkeypatch.setenv("CAMERA_PASSWORD", "s3cret")
    with MjpegCamera(login="Basic " + base64.b64encode(b"ann:s3cret").decode()) as camera, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with driving(camera.url.replace("//", "//ann:${CAMERA_PASSWORD}@")) as (_, frames):
            wait_until(lambda: frames)
        host, nobody = f"127.0.0.1:{camera.server_port}", f"127.0.0.1:{closed.getsockname()[1]}"
        for url, cause in {
            f"http://bob:s3cret@{host}/stream": "refuses the login",
            f"http://{host}/index.html?token=s3cret": "no MJPEG stream",
            f"http://ann:s3cret@{nobody}/": "Cannot reach",
            "http://ann:s3cret@[unclosed/": "Cannot reach",
            f"rtsp://ann:s3cret@{nobody}/": "gives no picture",
        }.items():
            with driving(url) as (driver, _):
                assert cause in wait_until(lambda: driver.problem)
                assert "s3cret" not in driver.problem
    assert "s3cret" not in "".join(capfd.readouterr())


def test_redaction_copes_with_any_password():
    assert redact("rtsp://ann:a@b/c@host/path?key=e") == "rtsp://***@host/path?***"
    assert redact("http://host/?user=ann@lab&key=e") == redact("http://ann:why?@host/") == "http://***"
    assert redact("/dev/video0") == "/dev/video0"


@pytest.mark.parametrize(("source", "cure"), [("/dev/video-absent", "plug it in"), (__file__, "give a video file")])
def test_a_source_that_is_no_camera_names_the_cure(source, cure):
    with driving(source) as (driver, frames):
        assert cure in wait_until(lambda: driver.problem)
    assert not frames
