import signal

import pytest
from support.simulated import MjpegCamera, SerialImu, jpeg, picture, text_line, witmotion

from wrist_intention.streaming.samples import GRAVITY

pytest.importorskip("wrist_intention.msg", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, Image, Imu
from std_msgs.msg import Bool

from wrist_intention.nodes import topics


def test_the_imu_publishes_by_rep_145_and_reports_an_unplugged_port(domain, tmp_path):
    messages, diagnostics = domain.listen(Imu, "wrist/left/imu"), domain.listen(DiagnosticArray, "/diagnostics")
    node = domain.start_node("imu", hand="left", source=tmp_path / "imu")
    with SerialImu(tmp_path / "imu", lambda value: witmotion(value, (0, 0, 1.5))):
        domain.wait_for(lambda: len(messages) > 20)
    last, stamps = messages[-1], [(m.header.stamp.sec, m.header.stamp.nanosec) for m in messages]
    assert (last.linear_acceleration.z, last.angular_velocity.z) == pytest.approx((GRAVITY, 1.5), abs=0.01)
    assert (last.orientation_covariance[0], last.angular_velocity_covariance[0]) == (-1, 0)
    assert stamps == sorted(set(stamps))
    diagnostics.clear()
    domain.wait_for(lambda: diagnostics and "plug it in" in diagnostics[-1].status[0].message)
    with SerialImu(tmp_path / "imu", text_line):
        domain.wait_for(lambda: messages[-1].angular_velocity_covariance[0] == -1)
    assert node.stop(signal.SIGTERM) == 0
    assert "Traceback" not in node.output


def test_a_camera_is_closed_while_paused_even_if_it_starts_then(domain):
    pause = domain.node.create_publisher(Bool, topics.PAUSED, topics.LATCHED)
    pause.publish(Bool(data=True))
    frames, diagnostics = domain.listen(CompressedImage, "wrist/right/image/compressed"), []
    domain.node.create_subscription(DiagnosticArray, "/diagnostics", lambda m: diagnostics.extend(m.status), 10)
    with MjpegCamera() as camera:
        node = domain.start_node("camera", source=f"{camera.url}?key=s3cret")
        domain.wait_for(lambda: [status.message for status in diagnostics[-2:]] == ["paused"] * 2)
        assert camera.connections == 0
        pause.publish(Bool(data=False))
        assert bytes(domain.wait_for(lambda: frames)[0].data) == jpeg(picture(100))
        pause.publish(Bool(data=True))
        domain.wait_for(lambda: not camera.viewers and diagnostics[-1].message == "paused")
    assert "s3cret" not in node.output


def test_a_camera_without_a_graph_publishes_raw_images(domain):
    frames = domain.listen(Image, "wrist/right/image")
    with MjpegCamera() as camera:
        domain.start_node("camera", source=camera.url, raw=True, rotation=90, rate=10)
        frame = domain.wait_for(lambda: frames)[0]
    assert (frame.encoding, frame.height, frame.width, len(frame.data)) == ("bgr8", 64, 48, 64 * 48 * 3)


def test_a_bad_parameter_ends_a_driver_with_one_line(domain):
    node = domain.start_node("camera", source="/dev/video-absent", rotation=45)
    assert domain.wait_for(lambda: node.status) == 2
    assert node.own_lines == ["error: camera: The setting rotation is 45. Input should be 0, 90, 180 or 270."]
