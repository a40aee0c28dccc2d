import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrist_intention.streaming.samples import GRAVITY, SECOND_NS, STEP_NS, Sample
from wrist_intention.streaming.spec import MotionSpec
from wrist_intention.streaming.windows import Windower, resample

SPEC = MotionSpec(rate_hz=32, samples=64)
START = 1_700_000_000 * SECOND_NS


def waving(seconds, hz=50, start=0.0, hands=("right", "left"), scale=1.0):
    return [
        Sample(hand, START + round(t * SECOND_NS), (scale * (1 + np.sin(3 * t)), 0.0, scale * GRAVITY))
        for t in start + np.arange(0, seconds + 1e-9, 1 / hz)
        for hand in hands
    ]


def cut(samples, spec=SPEC):
    windower = Windower(spec)
    return [window for sample in samples for window in windower.add(sample)] + windower.flush()


def test_resample_averages_between_edges_and_holds_the_ends():
    times, values = np.array([0.0, 1.0, 2.0]), np.array([[0.0], [2.0], [0.0]])
    assert resample(times, values, np.array([-1.0, 0, 0.5, 1.5, 3]))[:, 0] == pytest.approx([0, 0.5, 1.5, 1 / 6])


def test_vibration_above_the_rate_does_not_alias():
    times = np.arange(2000) / 1000
    assert np.abs(resample(times, np.sin(2 * np.pi * 97 * times)[:, None], np.arange(60) / 32)).max() < 0.05


@pytest.mark.parametrize("hz", [10, 32, 75, 1000])
def test_every_rate_gives_the_same_steps_and_signal(hz):
    windows = cut(waving(4, hz))
    assert [window.step.stamp - START for window in windows] == [STEP_NS * n for n in range(1, 9)]
    expected = 1 + np.sin(3 * (2 + (np.arange(64) + 0.5) / 32))
    assert windows[-1].samples[0, :, 0] == pytest.approx(expected, abs=0.02)
    assert windows[-1].samples[1, :, 0] == pytest.approx(-expected, abs=0.02)


def test_flat_calibration_reads_zero_on_a_table():
    window = cut(waving(1), SPEC.model_copy(update={"flat_zero": True}))[-1]
    assert window.samples[0, :, 2] == pytest.approx(0, abs=1e-5)


@given(st.integers(0, 199), st.floats(-50, 50))
def test_no_window_uses_a_later_sample(index, value):
    samples = waving(2)
    changed = [s._replace(acceleration=(value, 1.0, 9.0)) if i >= index else s for i, s in enumerate(samples)]
    for before, after in zip(cut(samples), cut(changed), strict=True):
        if before.step.stamp < samples[index].stamp:
            assert np.array_equal(before.samples, after.samples)


@given(st.lists(st.tuples(st.sampled_from(["right", "left"]), st.integers(-3000, 3000), st.floats()), max_size=120))
def test_any_samples_give_finite_windows_in_order(entries):
    stamps = START + np.cumsum([jump**3 // 9 for _, jump, _ in entries], dtype=np.int64)
    windows = cut([Sample(hand, int(at), (x, 1.0, 9.0)) for (hand, _, x), at in zip(entries, stamps, strict=True)])
    steps = [window.step[:2] for window in windows]
    assert steps == sorted(set(steps))
    assert all(np.abs(window.samples).max() < 160 for window in windows)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda s: s._replace(stamp=s.stamp + 1000, acceleration=(np.nan, 0.0, 0.0)),
        lambda s: s._replace(stamp=s.stamp + 10**6, acceleration=(np.inf, 0.0, 0.0)),
        lambda s: s._replace(stamp=s.stamp + 10**6, acceleration=(16 * GRAVITY, 0.0, 0.0)),
        lambda s: s._replace(acceleration=(5.0, 5.0, 5.0)),
        lambda s: s._replace(stamp=s.stamp - STEP_NS, acceleration=(5.0, 5.0, 5.0)),
        lambda s: s._replace(stamp=s.stamp + 10**15),
        lambda s: s._replace(stamp=0),
    ],
    ids=["nan", "infinite", "saturated", "duplicate", "step back", "far future", "zero"],
)
def test_a_bad_sample_changes_nothing(spoil):
    samples = waving(3)
    for clean, spoilt in zip(cut(samples), cut([*samples[:111], spoil(samples[110]), *samples[111:]]), strict=True):
        assert clean.step == spoilt.step
        assert np.array_equal(clean.samples, spoilt.samples)


@pytest.mark.parametrize("start", [0, 60], ids=["loop", "gap"])
def test_a_jump_ends_the_epoch_with_a_step_without_data(start):
    windows = cut(waving(3) + waving(1, start=start))
    assert [(w.step.epoch, w.present.any()) for w in windows] == [(0, True)] * 6 + [(0, False)] + [(1, True)] * 2
    assert windows[-2].step.stamp == START + start * SECOND_NS + STEP_NS


def test_one_hand_goes_on_without_the_other():
    windows = cut(waving(2) + waving(2, start=2.02, hands=["right"]))
    assert len(windows) == 8
    assert windows[-1].present.tolist() == [True, False]


def test_a_frozen_sensor_is_missing_within_one_and_a_half_seconds():
    frozen = [sample._replace(acceleration=(1.0, 2.0, 9.0)) for sample in waving(1.5, start=2.02)]
    assert "frozen" in cut(waving(2) + frozen)[-1].faults["right"]


def test_acceleration_in_g_is_named_and_never_passed_on():
    windows = cut(waving(2, scale=1 / GRAVITY))
    assert all("in g" in window.faults["right"] and not window.present.any() for window in windows)
