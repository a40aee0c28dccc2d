import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrist_intention.errors import UserError
from wrist_intention.evaluation.folds import wearer_folds
from wrist_intention.evaluation.metrics import Row, Run, Tally, score
from wrist_intention.evaluation.results import bootstrap
from wrist_intention.recordings.labels import Episode


def rows(story, endings=None):
    """One letter a second, from 1 s: a capital is committed, a small letter anticipating, and a dot idle."""
    state = {True: "committed", False: "anticipating"}
    return [
        Row(
            time,
            letter.lower(),
            0.9,
            "idle" if letter == "." else state[letter.isupper()],
            1,
            2,
            (endings or {}).get(time, ""),
        )
        for time, letter in enumerate(story, 1)
    ]


def test_a_worked_example():
    #       1   5    10   15   20
    story = ".baAAA...bbaa.CCCC.."
    figures = score([([Episode(1, 5, "a"), Episode(9, 13, "b")], rows(story))])
    assert [figures[f"accuracy_{percent}"] for percent in (25, 50, 75, 100)] == [0.5, 1, 0.5, 0.5]
    assert (figures["commit_precision"], figures["commit_recall"], figures["median_lead_s"]) == (0.5, 0.5, 1)
    assert figures["false_commits_per_hour"] == 180
    assert figures["stale_share"] == round(2 / 7, 4)  # at 17 and 18 s
    assert figures["frames_share_in_episodes"] == figures["frames_share_overall"] == round(1 / 12, 4)
    assert figures["seconds_to_go_error_s"] == 1  # 2 s is said at 2, 1, 0, 3 and 2 s to go
    assert figures["calibration_error"] == round(0.9 - 6 / 13, 4)


def test_a_late_commitment_is_precise_but_not_recalled_and_a_second_one_is_wrong():
    late = score([([Episode(0, 2.5, "a")], rows("aaA."))])
    assert (late["commit_precision"], late["commit_recall"]) == (1, 0)
    assert score([([Episode(0, 4, "a")], rows("AaA."))])["commit_precision"] == 0.5


@pytest.mark.parametrize(
    ("story", "ending", "right"),
    [
        ("..AAAA.", "completed", 1),
        ("..AAAA.", "withdrawn", 0),
        ("..A.", "completed", 0),
        ("..BBBB.", "completed", 0),
        ("..B.", "withdrawn", 1),
        ("........A.", "completed", 0),
        ("..AAAA.", "data_lost", None),
    ],
)
def test_end_reasons(story, ending, right):
    assert score([([Episode(2, 6, "a")], rows(story, {len(story): ending}))])["ending_accuracy"] == right


def test_what_cannot_be_measured_is_none():
    assert set(score([]).values()) == {None}
    idle = score([([], [Row(1800, "a", 0.99, "committed", 0, math.nan)])])
    assert (idle["accuracy_100"], idle["false_commits_per_hour"], idle["stale_share"]) == (None, 2, 1)


@given(st.text("aAbB.", max_size=40), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9), st.sampled_from("ab"))))
def test_the_searches_find_what_a_plain_scan_finds(story, spans):
    episodes, steps = [Episode(start, start + length, name) for start, length, name in spans], rows(story)
    run = Run(episodes, steps)
    for outcome in run.outcomes():
        start, end, name, _ = outcome.episode
        assert outcome.guesses[1] == ["", *(s.intention for s in steps if s.time <= (start + end) / 2)][-1]
        assert outcome.frames == sum(start < step.time <= end for step in steps)
        begun = [t for t, (a, b) in enumerate(zip(f".{story}", story, strict=False), 1) if a != b == name.upper()]
        assert (outcome.commit and outcome.commit.time) == next((t for t in begun if start <= t <= end + 1), None)


def test_intervals_are_over_wearers_not_episodes():
    def wearer(story):
        return Tally.of(Run([Episode(t, t + 1, "a") for t in range(len(story))], rows(story)))

    assert bootstrap([wearer("ab" * 50)] * 10)["accuracy_100"] == (0.5, 0.5)
    assert bootstrap([wearer("a" * 100), wearer("b" * 100)] * 5)["accuracy_100"] == pytest.approx((0.2, 0.8), abs=0.05)
    assert bootstrap([wearer("ab")]) == {}


def test_folds():
    assert wearer_folds("cabbd", 3) == [{"a", "d"}, {"b"}, {"c"}]
    for wearers, count in (("ab", 3), ("ab", 1), (["a", "b", ""], 2)):
        with pytest.raises(UserError, match="wearer"):
            wearer_folds(wearers, count)
