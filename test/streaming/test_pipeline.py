import numpy as np
import pytest
from support.colours import save_colour_model

from wrist_intention.api import Ending, Frame, Pipeline, Sample, State, UserError
from wrist_intention.streaming.samples import SECOND_NS

RED = np.dstack([np.arange(1024).reshape(32, 32) % 9, np.zeros((32, 32)), np.full((32, 32), 255)]).astype(np.uint8)


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(save_colour_model(tmp_path))


def events(seconds, decode, start=0, vigour=3.0):
    for tick in range(start * 60, (start + seconds) * 60 + 1):
        stamp = tick * SECOND_NS // 60
        if tick % 10 == 0:
            yield Frame("right", stamp, decode)
        yield Sample("right", stamp, (vigour * np.sin(tick / 5), 0.0, 9.8))


def corrupt(_):
    raise UserError("no picture")


def test_only_the_frames_that_are_asked_for_are_decoded(pipeline):
    decoded = []
    estimates = list(pipeline.run(events(5, lambda side: decoded.append(side) or RED)))
    assert len(decoded) == sum(estimate.frames for estimate in estimates) == 10
    assert (estimates[-1].state, estimates[-1].intention) == (State.COMMITTED, "red")
    assert estimates[-1].objects == ("red", "")
    assert estimates[-1].missing == ("left imu",)


def test_a_still_hand_costs_no_frame(pipeline):
    estimates = list(pipeline.run(events(5, pytest.fail, vigour=0.05)))
    assert {estimate.state for estimate in estimates} == {State.IDLE}


@pytest.mark.parametrize("decode", [corrupt, lambda _: np.zeros((32, 32, 3), np.uint8)], ids=["corrupt", "black"])
def test_useless_frames_are_no_looks(pipeline, decode):
    estimates = list(pipeline.run(events(3, decode)))
    assert not any(estimate.frames or estimate.commitment for estimate in estimates)
    assert "right camera" in estimates[-1].missing


def test_a_gap_ends_the_commitment_and_clears_the_memory(pipeline):
    estimates = list(pipeline.run([*events(3, lambda _: RED), *events(2, corrupt, start=30)]))
    assert (estimates[6].state, estimates[6].commitment.ending) == (State.NO_DATA, Ending.DATA_LOST)
    assert estimates[7].probabilities == pytest.approx(1 / 3)


def test_a_second_recording_knows_nothing_of_the_first(pipeline):
    first, second = ([e.confidence for e in pipeline.run(events(3, lambda _: RED))] for _ in range(2))
    assert first == second
