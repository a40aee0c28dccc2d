import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrist_intention.errors import UserError
from wrist_intention.streaming.commitment import Belief, Committer
from wrist_intention.streaming.spec import CommitmentSpec
from wrist_intention.streaming.steps import Commitment, Ending, State

NAMES = ("tea", "coffee")
SPEC = CommitmentSpec(commit_at=0.9)


def belief(tea, active=1.0, done=0.0, stirred=True):
    return Belief(np.array([tea, 1 - tea], np.float32), active, done, stirred)


def committed():
    committer = Committer(NAMES, SPEC)
    assert committer.step(belief(0.95)).commitment == Commitment(1, "tea")
    return committer


def test_an_episode_goes_from_idle_to_completed_and_is_not_committed_twice():
    committer = Committer(NAMES, SPEC)
    beliefs = [belief(0.6, 0.1), belief(0.6), belief(0.95), belief(0.7), belief(0.99, done=0.95), belief(0.99)]
    verdicts = [committer.step(one) for one in beliefs]
    assert [v.state.value for v in verdicts] == ["idle", "anticipating", "committed", "committed", "idle", "idle"]
    assert verdicts[4].commitment == Commitment(1, "tea", Ending.COMPLETED)
    committer.step(belief(0.5, 0.05))
    assert committer.step(belief(0.99)).commitment is None  # that was a pause
    for _ in range(5):
        committer.step(belief(0.5, 0.05))
    assert committer.step(belief(0.99)).commitment == Commitment(2, "tea")


@pytest.mark.parametrize("turn", [belief(0.01), belief(0.99, active=0.05), belief(0.01, done=0.99)])
def test_a_commitment_is_withdrawn_when_the_evidence_turns(turn):
    verdict = committed().step(turn)
    assert verdict.commitment == Commitment(1, "tea", Ending.WITHDRAWN)
    assert verdict.state is not State.COMMITTED


def test_a_rejected_intention_returns_only_in_another_episode_and_lends_no_confidence():
    committer = committed()
    assert committer.reject() == Commitment(1, "tea", Ending.REJECTED)
    for _ in range(10):
        verdict = committer.step(belief(0.99))
        assert (verdict.best, verdict.commitment) == (1, None)
        assert verdict.confidence == pytest.approx(0.01, abs=1e-4)
    for _ in range(2):
        committer.step(belief(0.5, 0.0))
    assert committer.step(belief(0.99)).commitment == Commitment(2, "tea")


def test_nothing_is_under_way_for_a_wearer_who_does_not_move():
    assert Committer(NAMES, SPEC).step(belief(1.0, stirred=False)).state is State.IDLE
    committer = committed()
    assert [committer.step(belief(1.0, stirred=False)).state for _ in range(20)][-1] is State.IDLE


def test_a_guess_among_many_is_not_anticipation():
    committer = Committer([str(number) for number in range(20)], SPEC)
    assert committer.step(Belief(np.full(20, 0.05, np.float32), 0.9, 0.0, True)).state is State.IDLE


def test_the_required_confidence_can_be_raised_but_not_lowered():
    committer = Committer(NAMES, SPEC, {"tea": 0.99, "coffee": 0.1})
    assert [committer.step(belief(tea)).commitment for tea in (0.95, 0.2)] == [None, None]
    with pytest.raises(UserError, match="choose from tea, coffee"):
        Committer(NAMES, SPEC, {"cocoa": 0.99})


shares = st.sampled_from([0, 0.02, 0.35, 0.5, 0.85, 0.98, 1])
events = st.builds(belief, shares, shares, shares, st.booleans()) | st.sampled_from(list(Ending)[2:])


@given(st.lists(events, max_size=60))
def test_every_commitment_begins_confident_and_ends_once(happenings):
    committer, held, ids = Committer(NAMES, SPEC), None, []
    for event in happenings:
        if isinstance(event, Ending):
            commitment = committer.reject() if event is Ending.REJECTED else committer.end(event)
        else:
            verdict = committer.step(event)
            commitment = verdict.commitment
            assert (verdict.state is State.COMMITTED) == bool(commitment and not commitment.ending)
            assert verdict.state is not State.COMMITTED or NAMES[verdict.best] == commitment.intention
            assert held or not commitment or verdict.confidence > SPEC.commit_at
        if held:
            assert commitment[:2] == held[:2]
        elif commitment:
            assert commitment.ending is None
            ids.append(commitment.id)
        held = commitment if commitment and not commitment.ending else None
    assert ids == list(range(1, len(ids) + 1))
