import numpy as np
import pytest

from wrist_intention.learning.thresholds import Commitments, choose_threshold, supports


def commitments(seed, episodes, overconfidence, hopeless=0.0):
    """Episodes whose errors are that many times as frequent as their confidence says, and that share more."""
    luck = np.random.default_rng(seed).random(episodes)

    def error_at(threshold):
        return overconfidence * (1 - threshold) / 2 + hopeless

    def tally_at(threshold):
        return Commitments(episodes, int((luck < error_at(threshold)).sum()), episodes * (1 - threshold) / 2)

    return tally_at, error_at


@pytest.mark.parametrize(
    ("made", "wrong", "confidence", "expected"),
    [
        (10, 0, 0.99, False),
        (20, 2, 0.99, False),
        (40, 0, 0.95, True),
        (40, 3, 0.999, False),
        (40, 1, 0.8, False),
        (1000, 10, 0.85, True),
        (1000, 52, 0.999, False),
    ],
)
def test_a_precision_needs_enough_right_commitments(made, wrong, confidence, expected):
    assert supports(0.95, Commitments(made, wrong, made * (1 - confidence))) is expected


def test_a_lucky_threshold_is_not_trusted_beside_laxer_ones_that_err():
    lucky = Commitments(60, 1, 5.0)
    assert supports(0.95, lucky)
    assert not supports(0.95, lucky, [Commitments(66, 9, 7.0), Commitments(70, 12, 9.0)])


@pytest.mark.parametrize("episodes", [70, 1000])
@pytest.mark.parametrize("overconfidence", [0.5, 1, 3])
def test_the_chosen_threshold_keeps_the_precision_without_waste(episodes, overconfidence):
    errors = []
    for seed in range(100):
        tally_at, error_at = commitments(seed, episodes, overconfidence)
        errors.append(error_at(choose_threshold(tally_at, 0.95, 0.98)[0]))
    assert 0.025 < np.mean(errors) < (0.05 if overconfidence <= 1 or episodes > 100 else 0.055)


def test_a_model_that_errs_at_every_confidence_never_commits_and_says_so():
    threshold, (note,) = choose_threshold(commitments(0, 200, 1, hopeless=0.15)[0], 0.95, 0.98)
    assert threshold == 1
    assert "never commits" in note


def test_too_few_commitments_give_the_cautious_threshold():
    threshold, (note,) = choose_threshold(commitments(0, 12, 0)[0], 0.95, 0.98)
    assert threshold == 0.98
    assert "only above a confidence of 0.98" in note
