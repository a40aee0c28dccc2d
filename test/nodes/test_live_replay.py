"""With the project's player, the graph gives what `predict` gives."""

import contextlib
import os
import signal
from itertools import groupby, islice

import pytest
from support.driver import Robot, jpeg, picture, shaking
from wrist_intention.msg import IntentionEstimate

from wrist_intention.recordings.recording import Recording
from wrist_intention.recordings.writing import Jpeg, write_bag
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.pipeline import Pipeline
from wrist_intention.streaming.samples import HANDS, Sample

START = 1_700_000_000 * 10**9


def offline(path, model=None):
    return [
        (e.step.stamp, getattr(IntentionEstimate, e.state.name), e.intention, e.frames, e.probabilities.tolist())
        for e in Pipeline(Model.load(model)).run(Recording(path).events())
    ]


def steps(estimates):
    """The estimates that have data, as `offline` lists them."""
    return [
        (e.header.stamp.sec * 10**9 + e.header.stamp.nanosec, e.state, e.intention, e.frames, list(e.probabilities))
        for e in estimates
        if e.state != IntentionEstimate.NO_DATA
    ]


def play(domain, *arguments):
    robot, run = Robot(domain), domain.start_cli("run", *arguments)
    domain.wait_for(lambda: run.status is not None, "the end of the bag", 200)
    domain.spin(0.2)
    assert run.status == 0, run.output
    assert "Traceback" not in run.output
    assert not run.family()
    return robot, run


def awkward_events():
    """1 kHz and 10 Hz, a left hand that starts late and stops early, 30 fps, and gaps of 1 s and of a minute."""
    frames = [bytes(jpeg(picture(colour)).data) for colour in ("red", "green", "blue")]
    for tick in (*range(4000), *range(5000, 8000), *range(68_000, 72_000)):
        stamp = START + tick * 10**6
        yield Sample("right", stamp, shaking(tick / 1000))
        if tick % 100 == 37 and 700 < tick < 70_000:
            yield Sample("left", stamp, shaking(tick / 700))
        if tick % 33 == 0:
            yield Jpeg("right", stamp, frames[tick // 1700 % 3])


@pytest.mark.parametrize("rate", [1, 4])
def test_live_equals_offline_with_the_default_model(domain, bag, rate):
    expected = offline(bag)
    robot, run = play(domain, "--bag", bag, "--rate", rate)
    assert steps(robot.estimates) == expected
    assert "COMMITTED     brush teeth" in run.output
    assert robot.estimates[-1].state == IntentionEstimate.NO_DATA
    ids = [(message.commitment_id, bool(message.ending)) for message in robot.commitments]
    assert ids and ids == [(number, ended) for number in sorted(dict(ids)) for ended in (False, True)]


def test_every_lap_of_an_awkward_bag_equals_offline_at_full_speed(domain, colours, tmp_path):
    write_bag(tmp_path / "bag", awkward_events())
    expected = [step for step in offline(tmp_path / "bag", colours) if step[1] != IntentionEstimate.NO_DATA]
    robot = Robot(domain)
    run = domain.start_cli("run", "--model", colours, "--bag", tmp_path / "bag", "--rate", 1000, "--loop")
    domain.wait_for(lambda: len(steps(robot.estimates)) > 3 * len(expected), "three laps")
    first, second, third = (list(lap) for _, lap in islice(laps(robot), 3))
    assert steps(first) == expected
    # A lap that follows a commitment spends its first step on ending it.
    assert steps(second) == steps(third)
    assert [step[0] for step in steps(second)][-len(expected) + 1 :] == [step[0] for step in expected][1:]

    os.kill(run.node_pid("motion_features"), signal.SIGKILL)
    robot.hear(state=IntentionEstimate.NO_DATA)
    os.kill(pid := run.node_pid("player"), signal.SIGTERM)
    domain.wait_for(lambda: run.node_pid("player") not in (None, pid), "a new player")
    robot.hear_commitment("green")


def test_a_reader_that_is_often_held_up_gets_every_step_without_a_break(domain, colours, tmp_path):
    """Meanwhile the player sends more samples than Fast DDS's shared memory holds."""
    samples = (Sample(hand, START + tick * 10**6, shaking(tick / 1000)) for tick in range(15_000) for hand in HANDS)
    write_bag(tmp_path / "bag", samples)
    expected = offline(tmp_path / "bag", colours)
    robot = Robot(domain)
    run = domain.start_cli("run", "--model", colours, "--bag", tmp_path / "bag", "--rate", 1000)
    pid = domain.wait_for(lambda: run.node_pid("motion_features"), "the node")
    domain.wait_for(lambda: steps(robot.estimates), "a first estimate")
    with contextlib.suppress(ProcessLookupError):
        while run.status is None:
            for number, seconds in ((signal.SIGSTOP, 0.15), (signal.SIGCONT, 0.1)):
                os.kill(pid, number)
                domain.spin(seconds)
    domain.spin(0.2)
    runs = groupby(robot.estimates, lambda estimate: estimate.state != IntentionEstimate.NO_DATA)
    assert [steps(run) for has_data, run in runs if has_data] == [expected]


def laps(robot):
    lap, newest = 0, 0

    def number(estimate):
        nonlocal lap, newest
        lap += estimate.header.stamp.sec < newest
        newest = estimate.header.stamp.sec
        return lap

    return groupby((e for e in robot.estimates if e.state != IntentionEstimate.NO_DATA), number)
