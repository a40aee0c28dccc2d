"""One graph in a namespace, fed by other people's drivers: its services, its inputs and its faults."""

import math
import os
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Bool
from support.domain import Domain
from support.driver import Driver, Robot, jpeg, picture, raw, resting, shaking
from wrist_intention.msg import IntentionEstimate as Estimate

from wrist_intention.nodes import topics
from wrist_intention.nodes.base import ERROR, WARN
from wrist_intention.nodes.discovery import port_locks
from wrist_intention.nodes.graph import STAGES

PARAMETERS = """
/**: {ros__parameters: {use_sim_time: true}}
anticipation: {ros__parameters: {timeout: 2, required_confidence: {blue: 1}}}
"""


@pytest.fixture(scope="module")
def graph(colours, tmp_path_factory):
    """Nobody publishes /clock, so every test also shows that no timer follows `use_sim_time`."""
    path = tmp_path_factory.mktemp("graph") / "params.yaml"
    path.write_text(PARAMETERS)
    with Domain() as domain:
        run = domain.start_cli("run", "--model", colours, "--namespace", "ann", "--params-file", path)
        robot = Robot(domain, "/ann")
        domain.wait_for(lambda: run.output.count("Started with") == len(STAGES), "the graph")
        yield run, robot
        assert "Traceback" not in run.output


@pytest.fixture
def run(graph):
    return graph[0]


@pytest.fixture
def robot(graph):
    """The robot, with a graph that has forgotten the test before."""
    graph[1].domain.spin(0.2)
    graph[1].call("reset")
    graph[1].domain.spin(0.05)
    return graph[1]


@pytest.fixture
def driver(robot):
    with Driver(robot.domain, "/ann") as driver:
        yield driver


def test_a_silent_topic_is_named_with_its_likely_candidates(robot, run):
    with Driver(robot.domain, imu="/xsens/imu", image="/usb_cam/image"):
        assert robot.diagnosis("motion_features: right imu", "/xsens/imu").level == WARN
        assert "/ann/wrist/right/image" in robot.diagnosis("object_features: right camera", "/usb_cam/image").message
    assert "nobody publishes /ann/wrist/right/imu" in run.output
    assert {estimate.state for estimate in robot.hear_next(2)} == {Estimate.NO_DATA}


def test_an_estimate_explains_itself_and_a_commitment_ends_with_the_data(robot, driver):
    estimate = robot.hear_commitment(looked=["right"])
    assert estimate.labels == ["blue", "green", "red"]
    assert sum(estimate.probabilities) == pytest.approx(1)
    assert (estimate.objects, estimate.verbs, estimate.frames) == (["red", ""], ["shake", ""], 1)
    assert estimate.missing == ["left imu"]
    assert estimate.header.stamp.sec == pytest.approx(time.time(), abs=60)
    driver.hands = ()
    assert robot.ending(estimate) == Estimate.DATA_LOST
    late = Robot(robot.domain, "/ann")
    assert {(later.state, later.commitment_id) for later in late.hear_next(2)} == {(Estimate.NO_DATA, 0)}
    assert not late.commitments


def test_a_rejected_intention_is_not_offered_again_until_a_reset(robot, driver):
    first = robot.hear_commitment()
    assert robot.call("reject").message == "Rejected: red"
    assert robot.ending(first) == Estimate.REJECTED
    assert Estimate.COMMITTED not in {estimate.state for estimate in robot.hear_next(3)}
    assert not robot.call("reject").success
    robot.call("reset")
    second = robot.hear_commitment()
    assert second.commitment_id > first.commitment_id
    assert second.epoch > first.epoch
    robot.call("reset")
    assert robot.ending(second) == Estimate.WITHDRAWN


def test_an_intention_may_need_more_confidence(robot, driver, run):
    assert "required_confidence.blue=1.0" in run.output
    driver.show(jpeg(picture("blue")))
    robot.hear(intention="blue", state=Estimate.ANTICIPATING)
    later = robot.hear_next(2)
    assert Estimate.COMMITTED not in {estimate.state for estimate in later}


def test_a_pause_is_private_and_survives_restarts(robot, driver, run):
    domain = robot.domain
    pictures = domain.listen(CompressedImage, "/ann/" + topics.DEBUG_IMAGE)
    domain.wait_for(lambda: pictures, "a debug image")
    first = robot.hear_commitment()
    robot.call("pause")
    try:
        assert robot.ending(first) == Estimate.PAUSED
        robot.diagnosis("object_features: right camera", "paused")
        pictures.clear()
        count = run.output.count("Started with")
        for name in ("anticipation", "object_features"):
            os.kill(run.node_pid(name), signal.SIGKILL)
        domain.wait_for(lambda: run.output.count("Started with") == count + 2, "the restart")
        latched = domain.listen(Bool, "/ann/" + topics.PAUSED, topics.LATCHED)
        assert {(e.state, e.paused, e.frames) for e in robot.hear_next(3)} == {(Estimate.NO_DATA, True, 0)}
        assert domain.wait_for(lambda: latched)[-1].data
        assert not pictures
    finally:
        robot.call("resume")
    assert not robot.hear_commitment().paused

    def shows_red():
        pixels = cv2.imdecode(np.frombuffer(pictures[-1].data, np.uint8), cv2.IMREAD_COLOR)
        return pixels[120, 480].argmax() == 2 and pixels[120, 480, 2] > 150

    domain.wait_for(lambda: pictures and shows_red(), "the right camera in the debug image")


@pytest.mark.parametrize(
    ("hertz", "reliable", "frame"),
    [
        (10, False, jpeg(picture("green"), "jpg")),
        (1000, True, raw(picture("green", 640, 480))),
        (100, False, raw(picture("green", 640, 480))),
        (100, True, raw(cv2.cvtColor(picture("green"), cv2.COLOR_BGR2YUV_UYVY), "yuv422", padding=16)),
    ],
    ids=["best-effort jpg at 10 Hz", "reliable VGA at 1 kHz", "best-effort VGA", "padded uyvy"],
)
def test_other_drivers_work(robot, hertz, reliable, frame):
    with Driver(robot.domain, "/ann", hertz=hertz, reliable=reliable) as driver:
        driver.show(frame)
        robot.hear_commitment("green", frames=1)
        robot.diagnosis("motion_features: right imu", "receiving", lambda v: 0.5 < float(v["rate_hz"]) / hertz < 1.5)
        robot.diagnosis("object_features: right camera", "", lambda v: float(v["rate_hz"]) > 0)


def test_unusable_frames_are_named_and_commit_to_nothing(robot):
    with Driver(robot.domain, "/ann") as driver:
        blank = jpeg(np.zeros((48, 64, 3), np.uint8))
        driver.show(blank)
        robot.diagnosis("object_features: right camera", "blank")
        robot.call("reset")  # a usable frame from before may still have been looked at
        robot.hear(commitment_id=0)
        start = len(robot.estimates)
        for frame, words in (
            (blank, "blank"),
            (CompressedImage(format="jpeg", data=b"\xff\xd8 not a picture"), "corrupt"),
            (raw(np.arange(48 * 64, dtype=np.uint16).reshape(48, 64), "16UC1"), "depth"),
        ):
            driver.show(frame)
            robot.diagnosis("object_features: right camera", words)
        robot.hear(missing=["left imu", "right camera"])
        assert Estimate.COMMITTED not in {estimate.state for estimate in robot.estimates[start:]}


@pytest.mark.parametrize(
    ("motion", "words"),
    [
        (lambda t: tuple(value / 9.8 for value in shaking(t)), "in g"),
        (lambda t: (1.0, 2.0, 9.5), "frozen"),
        (lambda t: (math.nan, math.inf, 400.0), "no valid samples"),
    ],
    ids=["g", "frozen", "not finite"],
)
def test_unusable_samples_are_named_and_poison_nothing(robot, driver, motion, words):
    driver.motion = motion
    assert robot.diagnosis("motion_features: right imu", words).level == ERROR
    robot.hear(state=Estimate.NO_DATA)
    driver.motion = shaking
    assert np.isfinite(robot.hear_commitment().probabilities).all()


def test_one_hand_goes_on_when_the_other_stops_and_a_still_one_costs_no_frame(robot):
    with Driver(robot.domain, "/ann", hands=("right", "left")) as driver:
        robot.hear_commitment(missing=[], frames=2)
        driver.hands = ("left",)
        robot.hear_commitment(missing=["right imu"], looked=["left"])
        driver.motion = resting
        robot.hear(state=Estimate.IDLE, frames=0)


def test_a_seek_starts_a_new_epoch_and_a_small_step_back_does_not(robot, driver):
    first = robot.hear_commitment()
    driver.imu_stamp = driver.image_stamp = lambda now: now - 300_000_000
    assert {estimate.epoch for estimate in robot.hear_next(2)} == {first.epoch}
    driver.imu_stamp = driver.image_stamp = lambda now: now - 3600 * 10**9
    assert robot.ending(first) == Estimate.DATA_LOST
    assert robot.hear_commitment().epoch > first.epoch


def test_clocks_that_are_zero_or_years_apart_are_corrected(robot, driver):
    driver.image_stamp = lambda now: now - 20 * 365 * 86_400 * 10**9
    driver.show(jpeg(picture("green")))
    robot.diagnosis("object_features: right camera", "years behind")
    robot.hear_commitment("green", frames=1)
    driver.imu_stamp = lambda now: 0
    robot.hear_next(1)
    robot.call("reset")
    driver.show(jpeg(picture("red")))
    robot.diagnosis("motion_features: right imu", "arrival time")
    robot.hear_commitment("red", frames=1)


def test_a_hung_object_node_costs_looks_but_no_step(robot, driver, run):
    robot.hear_commitment()
    os.kill(pid := run.node_pid("object_features"), signal.SIGSTOP)
    try:
        robot.hear(missing=["left imu", "right camera"])
        later = robot.hear_next(3)
        robot.diagnosis("trigger_policy: looks", "too slow")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert [estimate.step - later[0].step for estimate in later] == [0, 1, 2]
    robot.hear_commitment(frames=1)


def test_steps_that_waited_in_a_stalled_node_are_not_acted_on(robot, driver, run):
    first = robot.hear_commitment()
    os.kill(pid := run.node_pid("trigger_policy"), signal.SIGSTOP)
    try:
        assert robot.ending(first) == Estimate.DATA_LOST
        driver.hands = ()
        robot.hear_next(6)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert {estimate.state for estimate in robot.hear_next(3)} == {Estimate.NO_DATA}


@pytest.mark.parametrize("name", ["motion_features", "anticipation"])
def test_a_killed_node_ends_the_commitment_and_is_started_again(robot, driver, run, name):
    first = robot.hear_commitment()
    ports = port_locks(run.node_pid(name))
    os.kill(run.node_pid(name), signal.SIGKILL)
    for port in ports:  # as a peer does that finds them dead
        Path(port).unlink(missing_ok=True)
    driver.motion = resting
    assert robot.ending(first) == Estimate.DATA_LOST
    driver.motion = shaking
    second = robot.hear_commitment()
    assert second.commitment_id > first.commitment_id
    assert (second.epoch > first.epoch) == (name == "motion_features")
    assert not ports & port_locks(run.node_pid(name))


def test_no_node_has_loaded_torch_or_kept_the_priority_of_its_start(run):
    threads = [int(task.name) for name in STAGES for task in Path(f"/proc/{run.node_pid(name)}/task").iterdir()]
    assert {os.sched_getscheduler(thread) for thread in threads} == {os.sched_getscheduler(0)}
    assert all(os.sched_getaffinity(thread) == os.sched_getaffinity(0) for thread in threads)
    assert not [name for name in STAGES if "torch" in Path(f"/proc/{run.node_pid(name)}/maps").read_text()]
