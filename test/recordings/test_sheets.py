"""Each file holds the same two seconds at 50 Hz, laid out as one tool's export is."""

import math
import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pytest

from wrist_intention.errors import UserError
from wrist_intention.recordings.recording import Recording, Topics
from wrist_intention.streaming.samples import GRAVITY

TIMES = np.arange(100) / 50
VECTORS = np.array([(math.sin(index), -0.5, 9.75) for index in range(100)]).round(3)


def fields(index):
    seconds, vector = TIMES[index], VECTORS[index]
    clock = datetime(2024, 12, 31, 23, 59, 59) + timedelta(milliseconds=20 * index)
    free = vector - (0, 0, GRAVITY)
    numbers = {"a": vector, "g": vector / GRAVITY, "mg": vector / GRAVITY * 1000, "f": free, "fg": free / GRAVITY}
    return {
        **{name: ",".join(f"{value:.7f}" for value in values) for name, values in numbers.items()},
        **dict(zip("xyz", vector, strict=True)),
        **{"i": index, "s": seconds, "ms": 20 * index, "unix": f"{1_700_000_000 + seconds:.2f}"},
        **{"unix_ms": 1_700_000_000_000 + 20 * index, "ns": 17 * 10**17 + index * 20_000_000},
        **{"c": clock, "milli": clock.microsecond // 1000, "fine": (2**32 - 10**6 + 20_000 * index) % 2**32},
        "ticks": 5000 + 200 * index,
    }


def save(tmp_path, head, row, change=lambda text: text, encoding="utf-8"):
    path = tmp_path / "export.csv"
    lines = [head] * bool(head) + [row.format(**fields(index)) for index in range(100)]
    path.write_bytes(change("\n".join(lines) + "\n").encode(encoding))
    return path


def assert_the_same(recording, hand="right"):
    events = [event for event in recording.events() if event.hand == hand]
    assert [event.stamp - recording.start for event in events] == list(range(0, 2 * 10**9, 20_000_000))
    assert np.allclose([event.acceleration for event in events], VECTORS, atol=1e-4)
    assert (recording.problems, recording.duration) == ([], 1.98)


EXPORTS = {
    "plain": ("time,x,y,z", "{s},{a}"),
    "arduino": ("millis,ax,ay,az,gx,gy,gz", "{ms},{a},1,2,3"),
    "milliseconds unsaid": ("t,x,y,z", "{ms},{a}"),
    "phyphox": ('"Time (s)","X (m/s^2)","Y (m/s^2)","Z (m/s^2)"', "{s:.9E},{a}"),
    "phyphox with a total": (
        "Time (s),Acceleration x (m/s^2),Acceleration y (m/s^2),Acceleration z (m/s^2),Absolute acceleration (m/s^2)",
        "{s},{a},9.8",
    ),
    "sensor logger": ("time,seconds_elapsed,z,y,x", "{ns},{s},{z},{y},{x}"),
    "sensor logger watch": (
        "time,rotationRateX,rotationRateY,rotationRateZ,gravityX,gravityY,gravityZ,"
        "accelerationX,accelerationY,accelerationZ",
        "{ns},1,2,3,0,0,1,{fg}",
    ),
    "sensorlog": (
        "loggingTime(txt),accelerometerTimestamp_sinceReboot(s),accelerometerAccelerationX(G),"
        "accelerometerAccelerationY(G),accelerometerAccelerationZ(G),motionUserAccelerationX(G),"
        "motionUserAccelerationY(G),motionUserAccelerationZ(G),motionGravityX(G),motionGravityY(G),motionGravityZ(G)",
        "{c:%Y-%m-%dT%H:%M:%S.%f}+01:00,{s},{g},{fg},0,0,1",
    ),
    "physics toolbox": (
        "# sensor:multi\ntime,gFx,gFy,gFz,ax,ay,az,wx,wy,wz,",
        "{c:%H:%M:%S}:{milli:03},{g},{f},1,2,3,",
    ),
    "androsensor": (
        "ACCELEROMETER X (m/s²),ACCELEROMETER Y (m/s²),ACCELEROMETER Z (m/s²),"
        "GRAVITY X (m/s²),GRAVITY Y (m/s²),GRAVITY Z (m/s²),Time since start in ms ",
        "{a},0,0,9.80665,{ms}",
    ),
    "metawear": (
        "epoch (ms),time (01:00),elapsed (s),x-axis (g),y-axis (g),z-axis (g)",
        "{unix_ms},{c:%Y-%m-%dT%H.%M.%S}.{milli:03},{s},{g}",
    ),
    "polar": ("Phone timestamp,sensor timestamp [ns],X [mg],Y [mg],Z [mg]", "{c:%Y-%m-%dT%H:%M:%S},{ns},{mg}"),
    "shimmer": (
        '"sep=,"\nS_Timestamp_Unix_CAL,S_Accel_LN_X_CAL,S_Accel_LN_Y_CAL,S_Accel_LN_Z_CAL,\nms,m/(s^2),m/(s^2),m/(s^2),',
        "{unix_ms},{a},",
    ),
    "x-io": (
        "Time (s),Gyroscope X (deg/s),Gyroscope Y (deg/s),Gyroscope Z (deg/s),"
        "Accelerometer X (g),Accelerometer Y (g),Accelerometer Z (g)",
        "{s},1,2,3,{g}",
    ),
    "xsens dot": (
        "sep=,\nRate:,60Hz\n© X\n\nPacketCounter,SampleTimeFine,Acc_X,Acc_Y,Acc_Z,FreeAcc_X,FreeAcc_Y,FreeAcc_Z",
        "{i}, {fine}, {a}, {f}",
    ),
    "xsens mtw": ("// Firmware: 4.3\nPacketCounter,SampleTimeFine,Acc_X,Acc_Y,Acc_Z", "{i},{ticks},{a}"),
    "witmotion": (
        "Chiptime,ax(g),ay(g),az(g)",
        " {c.year}-{c.month}-{c.day} {c.hour}:{c.minute}:{c.second}.{milli},{g}",
    ),
    "rate in the preamble": (
        "--- Created at 50 Hz ---\nSerial: 1\nAccelerometer X,Accelerometer Y,Accelerometer Z",
        "{a}",
    ),
    "rostopic": (
        "%time,field.linear_acceleration.x,field.linear_acceleration.y,field.linear_acceleration.z,"
        "field.angular_velocity.x,field.angular_velocity.y,field.angular_velocity.z",
        "{ns},{a},1,2,3",
    ),
    "pandas": (",timestamp,acc_x_g,acc_y_g,acc_z_g", "{i},{unix},{g}"),
    "american clock": ("Date,Time,X,Y,Z", "{c:%m/%d/%Y},{c:%I:%M:%S.%f %p},{a}"),
    "day first": ("Timestamp,X,Y,Z", "{c:%d.%m.%Y %H:%M:%S.%f},{a}"),
    "other sensors between": ("time,ax,ay,az,wx,wy,wz", "{s},{a},,,\n{s},,,,1,2,3"),
    "a row a sensor": ("time,sensor,x,y,z", "{s},ACC,{a}\n{s},GYRO,1,2,3"),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_exports(tmp_path, tool):
    assert_the_same(Recording(save(tmp_path, *EXPORTS[tool])))


SAVINGS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "doubled returns": lambda text: text.replace("\n", "\r\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: ('"' + text.replace(",", '","').replace("\n", '"\n"')[:-1]).replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "title and empty rows": lambda text: "Ann, 3 May\n,,,\n" + text + ",,,\n\n",
    "true minus": lambda text: text.replace("-", "−"),
}


@pytest.mark.parametrize("way", SAVINGS)
def test_ways_of_saving(tmp_path, way):
    assert_the_same(Recording(save(tmp_path, "Time,X,Y,Z", "{s},{a}", SAVINGS[way])))


def test_a_header_that_is_not_utf8(tmp_path):
    assert_the_same(
        Recording(save(tmp_path, "t (s),x (m/s²),y (m/s²),z (m/s²),T(°C)", "{s},{a},20", encoding="cp1252"))
    )


@pytest.mark.parametrize(
    "layout",
    [
        ("time,left_x,left_y,left_z,right_x,right_y,right_z", "{s},{a},{a}"),
        ("time,Device name,AccX(g),AccY(g),AccZ(g)", "{s},left,{g}\n{s},right,{g}"),
    ],
)
def test_two_hands_in_one_file(tmp_path, layout):
    recording = Recording(save(tmp_path, *layout))
    assert_the_same(recording, "left")
    assert_the_same(recording, "right")


def test_rows_that_share_a_second_are_spread_over_it(tmp_path):
    assert_the_same(Recording(save(tmp_path, "time,x,y,z", "{c:%Y-%m-%d %H:%M:%S},{a}")))


@pytest.mark.parametrize(
    ("head", "row", "said", "cure"),
    [
        ("", "{c:%Y-%m-%d %H:%M:%S.%f},{g},1,2,3", "no header.*--columns", Topics(columns="1,2,3,4", units="g")),
        ("when,p,q,r", "{s},{a}", "when, p, q, r.*--columns", Topics(columns="when,p,q,r")),
        ("time,x,y,z", "{s},{g}", "in g.*--units g", Topics(units="g")),
        ("time,x,y,z", "{s},{mg}", "--units mg", Topics(units="mg")),
        ("x,y,z", "{a}", "no column of times", Topics(units="50Hz")),
        ("time,x,y,z", "{i},{a}", "rises by 1", Topics(units="50 Hz")),
        ("time,x,y,z", "1.7E+12,{a}", "too coarse", Topics(units="50Hz")),
        ("time,device,x,y,z", "{s},A,{a}\n{s},B,1,2,9", "which imu.*A, B", Topics(right_imu="A")),
    ],
)
def test_what_is_unsaid_is_asked_for(tmp_path, head, row, said, cure):
    path = save(tmp_path, head, row)
    with pytest.raises(UserError, match=said):
        Recording(path)
    assert_the_same(Recording(path, cure))


@pytest.mark.parametrize(
    ("head", "row", "said"),
    [
        ("Time (s),X (rad/s),Y (rad/s),Z (rad/s)", "{s},{a}", "rad/s, which is not acceleration"),
        ("time,FreeAcc_X,FreeAcc_Y,FreeAcc_Z", "{s},{f}", "so gravity is removed"),
        ("time,x,y,z", "-{s},{a}", "not in the order of time"),
        ("time (us),x,y,z", "{ms},{a}", "50000 Hz is above the limit"),
        ("time,x,y,z,n", "{s},({x}),{y},{z},1", "not plain numbers"),
        ("time,x,y,z", "", "no rows of numbers"),
    ],
)
def test_refusals_name_the_cause(tmp_path, head, row, said):
    with pytest.raises(UserError, match=said):
        Recording(save(tmp_path, head, row))


def test_utf16_is_named(tmp_path):
    with pytest.raises(UserError, match="UTF-16"):
        Recording(save(tmp_path, "time,x,y,z", "{s},{a}", encoding="utf-16"))


def test_bad_rows_are_left_out_and_counted(tmp_path):
    path = save(tmp_path, "time,x,y,z", "{s},{a}", lambda text: text.replace("\n0.2,", "\n1e999999,") + "2.0,0.1")
    recording = Recording(path)
    assert len(list(recording.events())) == 99
    assert recording.problems == ["2 unreadable rows are left out, the first on line 12: mend them."]


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        path = tmp_path / f"{rows}.csv"
        path.write_text("time,x,y,z\n" + "".join(f"{row / 200},{row % 3},0,9.8\n" for row in range(rows)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in Recording(path).events()) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12_000) - peak(2000) < 10_000 * 20  # bytes; a sample that is kept takes over 200
