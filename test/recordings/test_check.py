import json

import numpy as np
import pytest
from typer.testing import CliRunner

from wrist_intention.cli.main import build_app
from wrist_intention.streaming.messages import write_imu


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WRIST_INTENTION_CACHE", str(tmp_path / "cache"))


def check(*arguments):
    result = CliRunner().invoke(build_app(), ["check", *map(str, arguments), "--json"], catch_exceptions=False)
    report = json.loads(result.stdout)
    return result.exit_code, report, " ".join(report["problems"])


def test_a_good_recording_has_no_problems(bags):
    path = bags.write(bags.imu() + bags.imu("/wrist/left/imu", hertz=200) + bags.camera())
    status, report, problems = check(path)
    assert (status, problems) == (0, "")
    assert [(imu["source"], imu["samples"], imu["rate_hz"]) for imu in report["imu"]] == [
        ("/wrist/left/imu", 800, 200),
        ("/wrist/right/imu", 200, 50),
    ]
    assert report["imu"][0]["median_norm"] == pytest.approx(np.sqrt(0.5 + 0.25 + 9.8**2), abs=0.01)
    assert [(c["frames"], c["decoded"], c["width"]) for c in report["cameras"]] == [(20, 20, 8)]
    assert report["model"]["missing"] == ["left camera"]
    text = CliRunner().invoke(build_app(), ["check", str(path)]).stdout
    assert "200.0 Hz" in text
    assert text.endswith("Usable.\n")


def changed(messages, vector):
    return [(*message[:3], vector(index, message[3])) for index, message in enumerate(messages)]


FAULTS = {
    "short": (lambda b: b.imu(seconds=0.2), 1, "too short for a step"),
    "in g": (lambda b: b.imu(scale=0.102), 1, "in g"),
    "no gravity": (lambda b: b.imu(scale=0.04), 1, "gravity is removed"),
    "slow": (lambda b: b.imu(hertz=1), 1, "only 1.0 Hz"),
    "too fast": (lambda b: b.imu(seconds=0.1, hertz=8000), 1, "above the limit"),
    "frozen": (lambda b: changed(b.imu(), lambda *_: (0, 0, 9.8)), 1, "frozen"),
    "all NaN": (lambda b: changed(b.imu(), lambda *_: (np.nan, 0, 0)), 1, "no finite acceleration"),
    "some NaN": (lambda b: changed(b.imu(), lambda i, v: v if i % 50 else (np.inf, 0, 0)), 0, "4 samples that are NaN"),
    "zero stamps": (lambda b: b.imu(stamp=lambda _: 0), 0, "stamps are zero"),
    "old stamps": (lambda b: b.imu(stamp=lambda ns: ns - 32 * 10**16), 0, "10 years"),
    "two clocks": (lambda b: b.imu() + b.camera(stamp=lambda ns: ns + 2 * 10**9), 0, "2.0 s ahead"),
    "black": (lambda b: b.imu() + b.camera(picture=np.zeros((6, 8, 3), np.uint8)), 1, "black or blank in 20 of 20"),
    "no picture": (lambda b: b.imu() + b.camera(picture=np.zeros((0, 8, 3), np.uint8)), 1, "no picture in 20 of 20"),
    "no IMU": (lambda b: b.camera(), 1, "no sensor_msgs/Imu topic"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_with_its_status(bags, fault):
    make, expected, said = FAULTS[fault]
    status, _, problems = check(bags.write(make(bags)))
    assert said in problems
    assert status == expected


def test_a_gap_is_named_and_does_not_lower_the_rate(bags):
    imu = bags.imu(seconds=8)
    status, report, problems = check(bags.write(imu[:100] + imu[249:]))
    assert (status, report["imu"][0]["rate_hz"]) == (0, 50)
    assert "a gap of 3.0 s" in problems


def test_every_sensor_is_listed_though_its_hand_is_unknown(bags):
    path = bags.write(bags.imu("/a") + bags.imu("/b") + bags.imu("/c", scale=0.01))
    status, report, problems = check(path)
    assert (status, [imu["hand"] for imu in report["imu"]]) == (1, [None] * 3)
    assert "--topic" in problems
    status, report, _ = check(path, "--topic", "right_imu=/b", "--topic", "left_imu=/a")
    assert (status, [imu["hand"] for imu in report["imu"]]) == (0, ["left", "right", None])


@pytest.mark.parametrize(
    ("content", "expected"), [(None, 2), (b"", 2), (bytes(range(256)), 2), (b"some words", 2), (b"0,1,2,3\n", 1)]
)
def test_the_object_is_printed_whatever_the_outcome(tmp_path, content, expected):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    status, report, problems = check(tmp_path / "file")
    assert (status, report["imu"], report["cameras"]) == (expected, [], [])
    assert str(tmp_path / "file") in problems


def test_the_live_graph_is_checked(domain, bags, store):
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Image, Imu

    right = domain.node.create_publisher(Imu, "/wrist/right/imu", qos_profile_sensor_data)
    left = domain.node.create_publisher(Imu, "/wrist/left/imu", 10)
    camera = domain.node.create_publisher(Image, "/wrist/right/image", 10)
    domain.node.create_publisher(Image, "/wrist/left/image", 10)
    picture = bags.camera()[0][3]

    def publish():
        now = domain.node.get_clock().now().nanoseconds
        right.publish(write_imu(now, (np.sin(now), 0, 9.8), ""))
        left.publish(write_imu(now, (np.sin(now) / 10, 0, 1), ""))
        camera.publish(bytes(store.serialize_cdr(bags.message(now, picture), "sensor_msgs/msg/Image")))

    domain.node.create_timer(0.02, publish)
    process = domain.start_cli("check", "--json", "--seconds", "2")
    domain.wait_for(lambda: process.status is not None, "check to end")
    report = json.loads(process.output[process.output.index("{") :])
    norms = {imu["hand"]: round(imu["median_norm"]) for imu in report["imu"]}
    decoded = {camera["hand"]: camera["decoded"] > 0 for camera in report["cameras"]}
    assert (process.status, norms, decoded) == (1, {"right": 10, "left": 1}, {"right": True, "left": False})
    assert any("/wrist/left/image has a publisher, but nothing arrives" in problem for problem in report["problems"])
