import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulated import standard_frame, text_line, wearable, witmotion, words

from wrist_intention.devices.imu import Decoder, ImuSettings
from wrist_intention.devices.lines import MAX_LINE, TextLines
from wrist_intention.devices.witmotion import StandardFrames, WearableFrames
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import GRAVITY

vectors = st.tuples(*[st.floats(-30, 30)] * 3)
cuts = st.lists(st.integers(0, 600), max_size=20)
ENCODINGS = {"witmotion": witmotion, "witmotion_ble": wearable, "text": text_line}


def feed(parser, data, at=()):
    edges = [0, *sorted(at), len(data) + 600]
    return [reading for a, b in pairwise(edges) for reading in parser.feed(data[a:b])]


def lines(columns="ax,ay,az", units="m/s^2", gyro_units="rad/s", **options):
    return TextLines(columns, units, gyro_units, **options)


def test_a_frame_worked_out_by_hand():
    data = bytes.fromhex("5551 0008 00f8 0010 0000 b6 5552 0040 0000 00c0 0000 a7")
    (reading,) = StandardFrames().feed(data)
    assert reading.acceleration == pytest.approx((GRAVITY, -GRAVITY, 2 * GRAVITY))
    assert reading.angular_velocity == pytest.approx((math.radians(1000), 0, -math.radians(1000)))


@pytest.mark.parametrize("protocol", ENCODINGS)
@given(values=st.lists(vectors, min_size=5, max_size=15), at=cuts)
def test_the_protocol_is_found_and_read_however_the_bytes_are_cut(protocol, values, at):
    decoder = Decoder(ImuSettings())
    readings = feed(decoder, b"".join(map(ENCODINGS[protocol], values)), at)
    assert decoder.protocol == protocol
    expected = values[1:] if protocol == "text" else values  # a first line may be partial
    assert [reading.acceleration for reading in readings] == [pytest.approx(each, abs=0.003) for each in expected]


@pytest.mark.parametrize("protocol", ENCODINGS)
@given(noise=st.binary(max_size=200), at=cuts)
def test_reading_resumes_after_any_noise(protocol, noise, at):
    data = noise + ENCODINGS[protocol]((1, 2, 9)) * 10
    readings = feed(Decoder(ImuSettings(protocol=protocol)), data, at)
    assert [reading.acceleration for reading in readings[-7:]] == [pytest.approx((1, 2, 9), abs=0.003)] * 7


@given(position=st.integers(0, 98), flip=st.integers(1, 255))
def test_a_changed_byte_never_changes_an_acceleration(position, flip):
    data = bytearray(witmotion((1, 2, 9)) * 4)
    data[position] ^= flip
    readings = StandardFrames().feed(bytes(data))
    assert len(readings) >= 3
    assert all(reading.acceleration == pytest.approx((1, 2, 9), abs=0.003) for reading in readings)


@given(position=st.integers(0, 79))
def test_a_lost_byte_never_changes_a_wearable_s_acceleration(position):
    data = wearable((1, 2, 9)) * 6
    readings = WearableFrames().feed(data[:position] + data[position + 1 :])
    assert len(readings) >= 4
    assert all(reading.acceleration == pytest.approx((1, 2, 9), abs=0.003) for reading in readings)


def test_a_wearable_s_frames_are_not_held_back_and_its_register_replies_are_skipped():
    parser = WearableFrames()
    assert len(parser.feed(wearable((0, 0, 9)) + b"\x55\x71" + bytes(18))) == 1
    assert len(parser.feed(wearable((0, 0, 9)))) == 1


def test_a_sensor_without_angular_rates_is_not_held_back():
    parser, frame = StandardFrames(), standard_frame(0x51, words((0, 0, 9), 16 * GRAVITY))
    assert len(parser.feed(frame * 2)) == 2
    assert [reading.angular_velocity for reading in parser.feed(frame)] == [None]


def test_a_sensor_without_acceleration_is_named():
    decoder = Decoder(ImuSettings())
    assert decoder.feed(standard_frame(0x53, b"") * 20) == []
    assert "no acceleration" in decoder.complaint


@pytest.mark.parametrize(
    "line",
    [
        b"0.5,-1,9.75\n",
        b"0.5\t-1.00\t9.75\r\n",
        b" +.5 ; -1. ; 975e-2 ;\r",
        b"ax:0.5,ay:-1,az:9.75\n",
        b"imu1 X=0.5 Y=-1 Z=9.75\n",
        b"Acceleration X: 0.5, Y: -1, Z: 9.75 m/s^2\r\n\r\n",
        b'{"x": 0.5, "y": -1, "z": 9.75}\n',
    ],
)
def test_lines_as_sketches_print_them(line):
    assert [reading.acceleration for reading in lines().feed(b"MPU6050 found!\n" + line * 3)] == [(0.5, -1, 9.75)] * 2


def test_columns_and_units():
    parser = lines("millis, gx,gy,gz, ax,ay,az", "g/16384", "deg/s")
    (reading,) = parser.feed(b"10,180,0,0,0,-8192,16384\n" * 2)
    assert reading.acceleration == pytest.approx((0, -GRAVITY / 2, GRAVITY))
    assert reading.angular_velocity == pytest.approx((math.pi, 0, 0))


@pytest.mark.parametrize(
    "line",
    [b"1,2,3,4,5,6\n", b"0,5;1,0;9,8\n", b"1,nan,3\n", b"1,2,1e999\n", b"1,2,3.4.5\n", b"1,2,3" + b" " * MAX_LINE],
)
def test_a_line_that_does_not_fit_is_never_guessed_at(line):
    assert lines().feed((line + b"\n") * 3) == []


def test_lines_of_two_kinds_need_a_prefix():
    data = b"Accel: 0,0,9.8\nGyro: 1,2,3\n" * 4
    parser = lines()
    assert parser.feed(data) == []
    assert "prefix" in parser.complaint
    assert {reading.acceleration for reading in lines(prefix="Accel").feed(data)} == {(0, 0, 9.8)}


def test_a_packet_is_a_line_unless_the_sender_ends_its_lines():
    assert len(feed(lines(packets=True), b"0,0,9.8" * 3, [7, 14])) == 2
    assert [r.acceleration for r in feed(lines(packets=True), b"0,0,9.8\n" * 3, [13, 21])] == [(0, 0, 9.8)] * 2


@pytest.mark.parametrize(
    "options", [{"columns": "x,y,z"}, {"columns": "ax,ay,az,gx"}, {"units": "g/0"}, {"units": "N"}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(UserError):
        lines(**options)
