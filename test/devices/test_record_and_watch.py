import resource
import signal
import subprocess
import time
from itertools import count

import pytest
from rosbags.highlevel import AnyReader
from support.simulated import jpeg, picture

from wrist_intention.recordings.labels import read_labels
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.calibration import Calibration, Mounting
from wrist_intention.streaming.samples import SECOND_NS, Frame, Sample

Estimate = pytest.importorskip("wrist_intention.msg", reason="needs ROS 2").IntentionEstimate

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from sensor_msgs.msg import CompressedImage, Imu  # noqa: E402
from std_msgs.msg import Bool, String  # noqa: E402

from wrist_intention.nodes import topics  # noqa: E402


class Drivers:
    """Somebody else's drivers. `x` and `shade` mark the samples and the pictures."""

    def __init__(self, domain, imu="wrist/right/imu"):
        self.x, self.shade, self.samples = 0.0, 50, 0
        self._node = domain.node
        self._imu = domain.node.create_publisher(Imu, imu, qos_profile_sensor_data)
        self.cameras = [domain.node.create_publisher(CompressedImage, "wrist/right/image/compressed", 10)]
        self.pause = domain.node.create_publisher(Bool, topics.PAUSED, topics.LATCHED)
        self.pause.publish(Bool(data=False))
        domain.node.create_timer(0.02, self._sample)
        domain.node.create_timer(0.1, self._picture)

    def _sample(self):
        self.samples += 1
        message = Imu()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.linear_acceleration.x, message.linear_acceleration.z = self.x, 9.8 + self.samples % 7 / 100
        self._imu.publish(message)

    def _picture(self):
        message = CompressedImage(format="jpeg", data=jpeg(picture(self.shade)))
        message.header.stamp = self._node.get_clock().now().to_msg()
        for camera in self.cameras:
            camera.publish(message)


def press(domain, process, key, answer):
    before = process.output.count(answer)
    process.popen.stdin.write(key.encode())
    process.popen.stdin.flush()
    domain.wait_for(lambda: process.output.count(answer) > before, answer)


@pytest.mark.parametrize("end", ["Ctrl-C", "kill", "full disk"])
def test_a_finished_episode_outlives_any_end(domain, tmp_path, end):
    drivers = Drivers(domain, imu="vendor/data")
    arguments = (tmp_path, "tea", "wash", "--wearer", "ann", "--topic", "right_imu=vendor/data")
    process = domain.start_cli("record", *arguments, stdin=subprocess.PIPE)
    domain.wait_for(lambda: "Recording into" in process.output)
    press(domain, process, " ", "Started tea")
    drivers.x = 2.0
    domain.spin(0.8)
    marked, drivers.x = time.time_ns(), 0.0
    domain.spin(0.1)
    press(domain, process, " ", "Saved tea")
    if end == "kill":
        process.stop(signal.SIGKILL)
    else:
        press(domain, process, "\x1b[D ", "Started wash")
        if end == "Ctrl-C":
            assert process.stop() == 0
        else:
            size = next(tmp_path.glob("*/*.mcap")).stat().st_size
            resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (size + 5000,) * 2)
            assert domain.wait_for(lambda: process.status) == 2
            assert "free some space" in process.output
        assert "unfinished episode of wash" in process.output
    assert "Traceback" not in process.output

    (labelled,) = read_labels(tmp_path / "labels.csv")
    recording = Recording(labelled.path)
    (episode,) = labelled.spans(recording.duration)
    times = [(e.stamp - recording.start) / SECOND_NS for e in recording.events(False) if e.acceleration[0] == 2]
    assert (episode.intention, labelled.wearer, recording.hands) == ("tea", "ann", ("right",))
    assert episode.start - 0.2 < times[0] < times[-1] < episode.end + 0.2
    assert times[-1] > (marked - recording.start) / SECOND_NS - 0.3
    assert bool(recording.problems) == (end != "Ctrl-C")


def test_a_study_keeps_estimates_named_topics_and_the_calibration_but_no_picture_while_paused(domain, tmp_path):
    node, drivers = domain.node, Drivers(domain)
    drivers.cameras.append(node.create_publisher(CompressedImage, "room/compressed", 10))
    pause, notes = drivers.pause, node.create_publisher(String, "notes", topics.LATCHED)
    notes.publish(String(data="said long ago"))
    estimates = node.create_publisher(Estimate, "intention", 10)
    node.create_timer(0.1, lambda: estimates.publish(Estimate(model_hash="abc123")))
    Calibration(right=Mounting(bias=(-1, 0, 0))).save(tmp_path / "mine.yaml")
    pause.publish(Bool(data=True))
    keep = ("--keep", "notes", "--keep", "room/compressed", "--keep", "absent")
    process = domain.start_cli("record", tmp_path, "--study", *keep, "--calibration", tmp_path / "mine.yaml")
    domain.wait_for(lambda: "right camera: paused: not stored" in process.output)
    drivers.shade = 200
    domain.spin(0.3)
    pause.publish(Bool(data=False))
    bag = next(tmp_path.glob("*/*.mcap"))
    domain.wait_for(lambda: bag.read_bytes().count(jpeg(picture(200))) > 4)
    assert process.stop() == 0

    assert "warning: /absent: nobody publishes" in process.output
    assert jpeg(picture(50)) not in bag.read_bytes()
    assert "model_hash: abc123" in (bag.parent / "metadata.yaml").read_text()
    assert not (tmp_path / "labels.csv").exists()
    with AnyReader([bag.parent]) as reader:
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert (last["/notes"].data, last["/intention"].model_hash) == ("said long ago", "abc123")
    events = {type(event): event for event in Recording(bag.parent).events()}
    assert events[Sample].acceleration[0] == 1
    assert events[Frame].decode(0)[-1, -1, 0] == 200


def test_messages_that_never_arrive_are_counted(domain, tmp_path):
    Drivers(domain)
    room = domain.node.create_publisher(CompressedImage, "room", 1)
    process = domain.start_cli("record", tmp_path, "--study", "--keep", "room")
    numbers = count()

    def publish(mark):
        room.publish(CompressedImage(format=f"{next(numbers)} {mark}"))

    def is_stored(mark):
        publish(mark)
        return any(mark.encode() in bag.read_bytes() for bag in tmp_path.glob("*/*.mcap"))

    domain.wait_for(lambda: is_stored("before the stall"))
    process.popen.send_signal(signal.SIGSTOP)
    for _ in range(2000):
        publish("")
    process.popen.send_signal(signal.SIGCONT)
    domain.wait_for(lambda: is_stored("after the stall"))
    assert process.stop() == 0

    with AnyReader([next(tmp_path.iterdir())]) as reader:
        messages = reader.messages([c for c in reader.connections if c.topic == "/room"])
        stored = [int(reader.deserialize(data, c.msgtype).format.split()[0]) for c, _, data in messages]
    (warning,) = [line for line in process.output.splitlines() if line.startswith("warning: DDS")]
    assert f"{stored[-1] - stored[0] + 1 - len(stored)} of /room" in warning


def test_watch_follows_the_state_and_says_when_it_stops(domain):
    estimates = domain.node.create_publisher(Estimate, "/ann/intention", 10)
    health = domain.node.create_publisher(DiagnosticArray, "/diagnostics", 10)
    labels = {"labels": ["[red]tea\x1b[2J", "wash"], "probabilities": [0.75, 0.25], "intention": "wash"}
    parts = [DiagnosticStatus(name=f"{who}/imu_left: left imu", message=f"{who} at 50 Hz") for who in ("ann", "bob")]

    def publish():
        estimates.publish(Estimate(state=Estimate.COMMITTED, looked=["left"], objects=["", "kettle"], **labels))
        health.publish(DiagnosticArray(status=parts))

    timer = domain.node.create_timer(0.2, publish)
    domain.env |= {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "120"}
    process = domain.start_cli("watch", "--namespace", "ann")
    wanted = ("COMMITTED", "75%", "[red]tea?[2J", "kettle", "ann at 50 Hz")
    domain.wait_for(lambda: all(text in process.output for text in wanted))
    timer.cancel()
    seen = len(process.output)
    domain.wait_for(lambda: "No estimates on /ann/intention" in process.output[seen:])
    assert process.stop() == 0
    assert "bob" not in process.output
