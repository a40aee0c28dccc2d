"""Starting, failing to start, and stopping."""

import json
import os
import signal
from importlib.util import find_spec

import numpy as np
import pytest
from ament_index_python import get_package_prefix
from rclpy.serialization import deserialize_message, serialize_message
from support.colours import save_colour_model
from support.driver import Driver, Robot, jpeg, picture, resting
from wrist_intention.msg import IntentionEstimate as Estimate

from wrist_intention.nodes.base import ERROR
from wrist_intention.nodes.convert import estimate_to_message
from wrist_intention.nodes.estimates import intent_fields
from wrist_intention.nodes.graph import STAGES
from wrist_intention.streaming import steps
from wrist_intention.streaming.calibration import Calibration, Mounting


def ended(domain, process):
    domain.wait_for(lambda: process.status is not None and not process.family(), "every process to end")
    assert "Traceback" not in process.output
    return process.status


def errors(process):
    return [line for line in process.output.splitlines() if "error: " in line]


@pytest.fixture
def launch(domain):
    pytest.importorskip("launch_ros", reason="launch_ros has no wheel: this test runs in a ROS 2 installation")
    return lambda *arguments: domain.start("ros2", "launch", "wrist_intention", "pipeline.launch.py", *arguments)


def test_a_bad_model_ends_the_graph_with_one_line(domain, tmp_path):
    (tmp_path / "numpy.py").write_text("print('code from the working directory ran')")
    run = domain.start(
        f"{get_package_prefix('wrist_intention')}/bin/wrist-intention", "run", "--model", ".", cwd=tmp_path
    )
    assert ended(domain, run) == 2
    assert len(run.own_lines) == 1
    assert "holds no model.json" in run.output


@pytest.mark.parametrize(
    ("node", "parameters", "words"),
    [
        ("trigger_policy", {"look_deadline": "soon"}, "look_deadline is 'soon': give a number"),
        ("motion_features", {"hands": "[both]"}, "choose from right, left"),
        ("anticipation", {"required_confidence.purple": 0.9}, "no intention 'purple'"),
        ("object_features", {"provider": "Abacus"}, "has no Abacus"),
    ],
)
def test_a_bad_parameter_is_fatal(domain, colours, node, parameters, words):
    process = domain.start_node(node, model=colours, **parameters)
    assert ended(domain, process) == 2
    assert words in errors(process)[0]


def test_the_installed_program_reports_a_missing_bag(domain):
    prefix = get_package_prefix("wrist_intention")
    process = domain.start(f"{prefix}/lib/wrist_intention/player", "--ros-args", "-p", "bag:=/absent")
    assert ended(domain, process) == 2
    assert process.output.startswith("error: player: /absent does not exist")


@pytest.mark.parametrize(
    ("moment", "number"), [("starting", signal.SIGTERM), ("running", signal.SIGINT), ("running", signal.SIGKILL)]
)
def test_a_signal_leaves_no_traceback_and_no_orphan(domain, colours, bag, moment, number):
    robot, run = Robot(domain), domain.start_cli("run", "--model", colours, "--bag", bag, "--rate", 4, "--loop")
    if moment == "starting":
        domain.wait_for(lambda: run.node_pid("player"), "the nodes")
        domain.spin(0.2)
    else:
        robot.hear(state=Estimate.COMMITTED)
    (os.killpg if number == signal.SIGINT else os.kill)(run.popen.pid, number)  # a terminal signals the whole group
    assert ended(domain, run) == (-number if number == signal.SIGKILL else 0)
    if moment == "running":
        domain.wait_for(lambda: robot.estimates[-1].state == Estimate.NO_DATA, "a last word")
        assert robot.ending(robot.commitments[-1])


def test_nodes_with_different_models_refuse_each_other_and_start_in_any_order(domain, colours, tmp_path):
    robot, other = Robot(domain), save_colour_model(tmp_path, commit_at=0.7)
    with Driver(domain):
        stranger = domain.start_node("anticipation", model=other.folder)
        robot.hear(state=Estimate.NO_DATA)
        domain.start_cli("run", "--model", colours, "--nodes", "trigger_policy,motion_features")
        status = robot.diagnosis("anticipation: model", "give every node the same model")
        assert status.level == ERROR
        assert other.hash in status.message
        assert {estimate.state for estimate in robot.estimates} == {Estimate.NO_DATA}
        assert stranger.stop() == 0

        domain.start_node("anticipation", model=colours)
        stranger = domain.start_node("object_features", model=other.folder)
        robot.diagnosis("object_features: model", "give every node the same model")
        robot.hear(state=Estimate.ANTICIPATING, missing=["left imu", "right camera"])
        assert not robot.commitments


def test_two_wearers_do_not_disturb_each_other(domain, colours, tmp_path):
    """Bob's sensors have other topics, and his IMU reads too little without its calibration."""
    Calibration(right=Mounting(scale=2)).save(tmp_path / "bob.yaml")
    ann, bob = Robot(domain, "/ann"), Robot(domain, "/ward/bob")
    domain.start_cli("run", "--model", colours, "--namespace", "ann", "--hands", "right")
    remapped = ("--topic", "right_imu=/xsens", "--topic", "right_camera=/usb", "--calibration", tmp_path / "bob.yaml")
    domain.start_cli("run", "--model", colours, "--namespace", "/ward/bob", *remapped)
    with Driver(domain, "/ann") as hers, Driver(domain, imu="/xsens", image="/usb") as his:
        his.motion = lambda seconds, motion=his.motion: tuple(0.4 * value for value in motion(seconds))
        his.show(jpeg(picture("green")))
        ann.hear_commitment("red")
        bob.hear_commitment("green")
        ann.call("pause")
        hers.motion = resting
        ann.hear(paused=True)
        bob.hear_commitment("green", frames=1, paused=False)
    assert {estimate.commitment_intention for estimate in ann.commitments} == {"red"}
    assert {estimate.commitment_intention for estimate in bob.commitments} == {"green"}


def test_numpy_scalars_become_a_message_and_that_an_intent():
    step = steps.Step(np.int64(3), np.int32(4), np.int64(2_500_000_000))
    commitment = steps.Commitment(np.uint64(7), 'say "hi"')
    estimate = steps.Estimate(
        step, steps.State.COMMITTED, 'say "hi"', np.float32(0.5), np.ones(1), commitment, np.float32(2), np.int64(1)
    )
    message = estimate_to_message(estimate, ['say "hi"'], "hash", paused=False)
    message = deserialize_message(serialize_message(message), Estimate)
    assert (message.header.stamp.sec, message.header.stamp.nanosec, message.step, message.frames) == (2, 5e8, 4, 1)
    data = json.loads(intent_fields(message, "ann")["data"])
    assert data == {"object": 'say "hi"', "other_data": {"commitment_id": 7}}


def test_intents_are_published_where_ros4hri_is_installed_and_refused_elsewhere(domain, colours):
    anticipation = domain.start_node("anticipation", model=colours, intents="true", person="ann")
    if not find_spec("hri_actions_msgs"):
        assert ended(domain, anticipation) == 2
        assert "needs hri_actions_msgs" in errors(anticipation)[0]
        return
    from hri_actions_msgs.msg import Intent

    intents = domain.listen(Intent, "/intents")
    domain.start_cli("run", "--model", colours, "--nodes", ",".join(STAGES[:3]))
    with Driver(domain):
        intent = domain.wait_for(lambda: intents, "an intent")[0]
    assert (intent.intent, intent.source, intent.modality) == (Intent.START_ACTIVITY, "ann", Intent.MODALITY_MOTION)
    assert json.loads(intent.data)["object"] == "red"


def test_the_launch_file_restarts_a_node_and_ends_with_the_bag(domain, launch, colours, bag):
    robot, process = Robot(domain, "/ann"), launch(f"model:={colours}", f"bag:={bag}", "rate:=4", "namespace:=ann")
    first = robot.hear(state=Estimate.IDLE)
    os.kill(process.node_pid("motion_features"), signal.SIGKILL)
    assert ended(domain, process) == 0
    assert robot.estimates[-1].epoch > first.epoch


def test_the_launch_file_ends_on_a_bad_model(domain, launch, tmp_path):
    process = launch(f"model:={tmp_path}")
    ended(domain, process)
    assert len(errors(process)) == 1
    assert process.output.count("process started") == len(STAGES)
