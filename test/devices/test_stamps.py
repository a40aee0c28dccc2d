import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrist_intention.devices.stamps import Metronome

MS = 1_000_000


def run(metronome, rate, burst_ms, seconds, start=0):
    """Return the stamps, and how far each is from its reading's true time, with up to 15 ms of jitter."""
    jitter, period, sent, pairs = random.Random(0), 1000 * MS / rate, 0, []
    for now in range(burst_ms * MS, seconds * 1000 * MS, burst_ms * MS):
        if count := int(now / period) - sent:
            stamps = metronome.stamp(count, start + now + jitter.randrange(15 * MS))
            pairs += [(stamp, stamp - start - (sent + k + 1) * period) for k, stamp in enumerate(stamps)]
            sent += count
    return np.array(pairs).T


@pytest.mark.parametrize(("rate", "burst_ms"), [(10, 20), (50, 100), (75.3, 45), (200, 30), (1000, 16), (50, 500)])
def test_stamps_are_regular_and_stay_near_the_true_times(rate, burst_ms):
    stamps, errors = run(Metronome(), rate, burst_ms, 60)
    periods = np.diff(stamps[len(stamps) // 4 :]) / (1000 * MS / rate)
    assert np.percentile(abs(periods - 1), 95) < 0.03
    assert abs(errors[len(errors) // 4 :]).max() < 30 * MS


def test_a_loss_leaves_a_gap_and_a_backlog_does_not():
    for backlog, gap in ((100, 20 * MS), (1, 2000 * MS)):
        metronome = Metronome()
        last = run(metronome, 50, 20, 5)[0][-1]
        assert metronome.stamp(backlog, int(last) + 2000 * MS)[0] - last == pytest.approx(gap, rel=0.05)


@pytest.mark.parametrize(("rate", "start_s"), [(10, 5), (200, 5), (50, -3600)])
def test_a_new_rate_or_a_clock_set_back_is_followed(rate, start_s):
    metronome = Metronome()
    run(metronome, 50, 20, 5)
    _, errors = run(metronome, rate, 100, 30, start_s * 1000 * MS)
    assert abs(errors[-50:]).max() < 30 * MS


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(MS, 3000 * MS)), max_size=50))
def test_stamps_always_rise_and_never_lie_in_the_future(bursts):
    metronome, now, stamps = Metronome(), 0, []
    for count, wait in bursts:
        now += wait
        stamps += (new := metronome.stamp(count, now))
        assert len(new) in (0, count)
        assert all(stamp <= now for stamp in new)
    assert stamps == sorted(set(stamps))
