import pytest

from wrist_intention.streaming.clocks import Clocks

MS = 10**6
NOW, THEN = 1_800_000_000_000 * MS, 1_500_000_000_123 * MS


def run(clocks, camera=lambda stamp: stamp, sensor_ms=lambda ms: ms, arrival_ms=lambda ms: ms, every_ms=20):
    """Return by how much each frame's corrected stamp is off. Frames are 60 ms late; the IMU is heard `every_ms`."""
    errors = []
    for ms in range(0, 10_000, 20):
        stamp, arrival = THEN + sensor_ms(ms) * MS, NOW + round(arrival_ms(ms) * MS)
        if every_ms == 20:
            assert clocks.correct("imu", stamp, arrival) == stamp
        elif ms % every_ms == 0:
            clocks.refer(stamp, arrival)
        if ms % 160 == 0:
            errors.append(clocks.correct("camera", camera(stamp - 60 * MS), arrival + 1) - (stamp - 60 * MS))
    return errors


@pytest.mark.parametrize("every_ms", [20, 500])
@pytest.mark.parametrize(
    "playback",
    [
        {},
        {"arrival_ms": lambda ms: ms / 20},
        {"arrival_ms": lambda ms: ms * 10},
        {"arrival_ms": lambda ms: ms + 60_000 * (ms > 5100)},
        {"sensor_ms": lambda ms: ms % 3000},
        {"sensor_ms": lambda ms: ms + 600_000 * (ms > 5100)},
    ],
    ids=["old", "fast", "slow", "paused", "looped", "sought"],
)
def test_stamps_that_agree_are_left_alone(playback, every_ms):
    clocks = Clocks()
    assert set(run(clocks, every_ms=every_ms, **playback)) == {0}
    assert clocks.faults == {}


@pytest.mark.parametrize("every_ms", [20, 500])
@pytest.mark.parametrize(
    ("camera", "from_frame", "said"),
    [
        (lambda stamp: 0, 0, "are zero"),
        (lambda stamp: 77, 0, "do not advance"),
        (lambda stamp: stamp + 1000 * MS, 13, "s ahead"),
        (lambda stamp: stamp - 1000 * MS, 13, "s behind"),
        (lambda stamp: stamp + NOW - THEN, 0, "9 years ahead"),
    ],
)
def test_a_clock_that_is_off_is_set_by_arrival(camera, from_frame, said, every_ms):
    clocks = Clocks()
    errors = run(clocks, camera, every_ms=every_ms)
    assert max(map(abs, errors[from_frame:])) < 70 * MS
    assert said in clocks.faults["camera"]


def test_a_clock_that_is_put_right_is_trusted_again():
    clocks = Clocks()
    errors = run(clocks, lambda stamp: stamp - (10**18 if stamp < THEN + 5000 * MS else 0))
    assert errors[-25:] == [0] * 25
    assert clocks.faults == {}


def test_a_camera_that_repeats_its_last_frame_is_not_made_fresh():
    errors = run(Clocks(), lambda stamp: min(stamp, THEN + 2010 * MS))
    assert errors[-1] < -7000 * MS
    assert errors[20:] == sorted(errors[20:], reverse=True)
