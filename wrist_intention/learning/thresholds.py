"""The confidence above which to commit, chosen from how the commitments fare on held-out streams."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

LAXEST = 2.3
"""No commitment may be more than this many times as likely to be wrong as their average may, however well the
held-out ones fare: another camera, or other specimens of the objects, can double the errors."""
HALVING = 5
"""The thresholds that are tried halve their distance from 1 in this many steps."""
CAUTION = 0.5
"""Standard errors that are added to a count of errors."""
LOWEST, HIGHEST = 0.5, 0.9999


class Commitments(NamedTuple):
    """The commitments under one threshold."""

    made: int
    wrong: int
    doubt: float
    """How many would be wrong if their confidences were exact."""


def episodes_needed(precision: float) -> int:
    """The fewest commitments among which the precision allows one to be wrong."""
    return round(1 / (1 - precision))


def supports(precision: float, tally: Commitments, laxer: Sequence[Commitments] = ()) -> bool:
    """Tell whether a threshold's commitments show the precision.

    A few dozen hold two or three errors, which is mostly luck. So the errors are estimated from the doubt, times
    the ratio of errors to doubt that holds here and under the `laxer` thresholds, which make more of them. That ratio
    starts from one of each. The errors that were counted may pass the allowance only by a third, and by one.
    """
    allowed = (1 - precision) * tally.made
    if tally.made < episodes_needed(precision) or tally.wrong > round(min(allowed * 4 / 3, allowed + 1), 6):
        return False
    _, wrong, doubt = np.mean([tally, *laxer], 0) + 1
    return bool(tally.doubt * (wrong + CAUTION * wrong**0.5) / doubt <= allowed)


def choose_threshold(
    tally_at: Callable[[float], Commitments], precision: float, cautious: float
) -> tuple[float, list[str]]:
    """Return the lowest threshold that supports the precision, or else one from `cautious` up, with a note."""
    tally_at = cache(tally_at)

    def threshold(step: int) -> float:
        return max(round(1 - LAXEST * (1 - precision) * 0.5 ** (step / HALVING), 5), LOWEST)

    def steps() -> Iterator[int]:
        return takewhile(lambda step: threshold(step) <= HIGHEST, count())

    for step in takewhile(lambda step: tally_at(threshold(step)).made >= episodes_needed(precision), steps()):
        laxer = [tally_at(threshold(earlier)) for earlier in range(step - HALVING, step)]
        if supports(precision, tally_at(threshold(step)), laxer):
            return threshold(step), []
    stricter = (value for value in (cautious, *map(threshold, steps())) if value >= cautious)
    chosen = next((value for value in stricter if tally_at(value).wrong <= (1 - precision) * tally_at(value).made), 1.0)
    return chosen, [
        f"The held-out episodes do not show that {precision:.0%} of the commitments are right, so the model "
        + (f"commits only above a confidence of {chosen:g}." if chosen < 1 else "never commits.")
        + " Record more episodes, or ask for less with --precision."
    ]
