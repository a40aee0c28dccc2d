import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulated import SerialImu, text_line

from wrist_intention.devices.poses import degrees_between, fit_mounting
from wrist_intention.devices.posing import find_poses, guide
from wrist_intention.errors import UserError
from wrist_intention.recordings.recording import Recording
from wrist_intention.recordings.writing import write_bag
from wrist_intention.streaming.calibration import Calibration, Mounting
from wrist_intention.streaming.samples import GRAVITY, HANDS, SECOND_NS, Sample

RIGHT = np.array([(0, 0, 1), (0, -1, 0), (1, 0, 0), (-0.87, -0.4, -0.29)])
"""Palm down, thumb up, hand down, and a hand at the cheek, which is never quite upright."""
TRUE = {"right": GRAVITY * RIGHT, "left": GRAVITY * RIGHT * (-1, 1, 1)}
COMMAND = [sys.executable, "-m", "wrist_intention", "calibrate"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def turn(vector):
    return cv2.Rodrigues(np.array(vector, float))[0]


def sensed(true, rotation=(1.0, -2.0, 0.5), bias=(0.3, -0.5, 0.6), gain=1.02):
    return gain * np.asarray(true) @ turn(rotation).T + bias


def holding(hand, gravity, seconds, start=0.0, tremor=1.0, sway=0.0):
    for time in start + np.arange(0, seconds, 0.02):
        value = gravity + tremor * np.sin(2 * np.pi * 5 * time) + sway * np.sin(2 * np.pi * 0.4 * time)
        yield Sample(hand, int((1e9 + time) * SECOND_NS), tuple(value.tolist()))


def assert_mended(mounting, hand, tolerance=0.25):
    for true in (*TRUE[hand], (3, 4, -12)):
        assert mounting.apply(sensed(true)) == pytest.approx(true, abs=tolerance)


@given(
    hand=st.sampled_from(HANDS),
    rotation=st.tuples(*[st.floats(-3, 3)] * 3),
    bias=st.tuples(*[st.floats(-1, 1)] * 3),
    gain=st.floats(0.95, 1.05),
    slips=st.lists(st.tuples(*[st.floats(-0.12, 0.12)] * 3), min_size=4, max_size=4),
)
def test_any_mounting_and_bias_are_found_from_inexact_poses(hand, rotation, bias, gain, slips):
    held = [turn(slip) @ true for slip, true in zip(slips, TRUE[hand], strict=True)]
    mounting = fit_mounting(hand, list(sensed(held, rotation, bias, gain)))
    assert mounting.bias == pytest.approx(bias, abs=0.1)
    for true in GRAVITY * np.eye(3):
        assert degrees_between(np.array(mounting.apply(sensed(true, rotation, bias, gain))), true) < 14


@pytest.mark.parametrize(
    ("readings", "cause"),
    [
        (TRUE["right"][[0, 0, 2, 3]], "'thumb up' is only 0° from 'palm down'"),
        (TRUE["left"], "like one on the left wrist"),
        (TRUE["right"][[0, 2, 1, 3]], "do not fit together"),
        (RIGHT, "check its units"),
    ],
)
def test_poses_that_cannot_be_right_are_refused(readings, cause):
    with pytest.raises(UserError, match=cause):
        fit_mounting("right", list(readings))


def test_the_guide_bears_a_tremor_and_asks_again_for_a_pose_that_is_restless_or_alike():
    poses = sensed(TRUE["right"])
    tries = iter([(0, 3.0), (0, 0), (0, 0), (1, 0), (2, 0), (3, 0)])
    questions = []

    def listen():
        pose, sway = next(tries)
        return holding("right", poses[pose], 60, sway=sway)

    assert_mended(fit_mounting("right", guide(["right"], listen, questions.append)["right"]), "right")
    assert "did not come to rest" in questions[1]
    assert "only 0° from 'palm down'" in questions[3]
    with pytest.raises(UserError, match="did not come to rest"):
        guide(["right"], lambda: holding("right", poses[0], 60, sway=3), questions.append)


def posed(hand, order=range(4)):
    return [sample for n, pose in enumerate(order) for sample in holding(hand, sensed(TRUE[hand][pose]), 4, 4 * n)]


def test_a_recording_with_further_rests_needs_the_times():
    samples, start = posed("left", [2, 0, 1, 2, 3]), 10**18
    with pytest.raises(UserError, match=r"rest 4 times, but does at 2, 6, 10, 14, 18 s.*--at"):
        find_poses(samples, ["left"], start)
    assert_mended(fit_mounting("left", find_poses(samples, ["left"], start, [6, 10, 14, 18])["left"]), "left")
    with pytest.raises(UserError, match="not still for 2 s around 30 s"):
        find_poses(samples, ["left"], start, [30, 10, 14, 18])


def test_a_bag_is_calibrated_and_then_reads_in_the_models_frame(tmp_path):
    write_bag(tmp_path / "bag", sorted(posed("right") + posed("left"), key=lambda sample: sample.stamp))
    Calibration(right=Mounting(scale=2)).save(tmp_path / "bag" / "calibration.yaml")
    subprocess.run([*COMMAND, "bag"], cwd=tmp_path, check=True)
    recording = Recording(tmp_path / "bag", calibration=Calibration.load(tmp_path / "calibration.yaml"))
    for hand in HANDS:
        values = np.array([sample.acceleration for sample in recording.events() if sample.hand == hand])
        assert values.reshape(4, -1, 3).mean(1) == pytest.approx(TRUE[hand], abs=0.25)


def pose_when_asked(process, imu, hand):
    poses = iter(sensed(TRUE[hand]))
    for line in process.stdout:
        if line.startswith("Pose "):
            imu.signal = lambda _, pose=next(poses): pose  # noqa: B008
        if line.startswith(("Pose ", f"The {hand} wrist")):
            print(file=process.stdin, flush=True)
    assert process.wait() == 0


def test_a_wearer_is_led_through_the_poses_and_the_other_hand_is_kept(tmp_path):
    output = tmp_path / "mine.yaml"
    Calibration(right=Mounting(scale=1.5)).save(output)
    with SerialImu(tmp_path / "imu", lambda value: text_line(np.divide(value, GRAVITY))) as imu:
        options = ["--imu", f"left={imu.path}", "--set", "units=g", "--hold", "0.5", "--output", output]
        with subprocess.Popen([*COMMAND, *options], **PIPES) as process:
            pose_when_asked(process, imu, "left")
    assert_mended(Calibration.load(output).left, "left")
    assert Calibration.load(output).right.scale == 1.5


def test_another_driver_s_topic_is_calibrated(domain, tmp_path):
    with SerialImu(tmp_path / "imu") as imu:
        domain.start_node("imu", "wrist/right/imu:=vendor/data", source=imu.path)
        options = ["--topic", "right_imu=vendor/data", "--hand", "right", "--hold", "0.5"]
        with subprocess.Popen([*COMMAND, *options], cwd=tmp_path, env=domain.env, **PIPES) as process:
            pose_when_asked(process, imu, "right")
    assert_mended(Calibration.load(tmp_path / "calibration.yaml").right, "right")


def test_another_file_is_never_replaced(tmp_path):
    (tmp_path / "calibration.yaml").write_text("camera_matrix: []")
    result = subprocess.run([*COMMAND, "bag"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, (tmp_path / "calibration.yaml").read_text()) == (2, "camera_matrix: []")
    assert "is no calibration" in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        "",
        "middle: {}",
        "right: {bias: [0, 0, .nan]}",
        "right: {rotation: [[-1, 0, 0], [0, 1, 0], [0, 0, 1]]}",
        "[" * 600,
        "#" * 20_000,
    ],
)
def test_a_damaged_file_is_refused_in_one_line(tmp_path, content):
    (tmp_path / "file").write_text(content)
    with pytest.raises(UserError, match=r"^Cannot use the calibration [^\n]{1,400}$"):
        Calibration.load(tmp_path / "file")
