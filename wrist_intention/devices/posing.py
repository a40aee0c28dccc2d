"""Gather the calibration's poses, by guiding the wearer or from a recording."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from wrist_intention.devices.poses import HOLD_S, POSES, Array, Hold, degrees_between, holds, objection
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import SECOND_NS, Hand, Sample

PATIENCE_S = 15
TRIES = 3
SAME_DEGREES = 15


def guide(
    hands: Sequence[Hand], listen: Callable[[], Iterator[Sample]], ask: Callable[[str], object], hold_s: float = HOLD_S
) -> dict[Hand, list[Array]]:
    """Lead through the poses. `ask` returns when the wearer is ready, and `listen` gives the samples from then on."""
    readings: dict[Hand, list[Array]] = {hand: [] for hand in hands}
    for number, pose in enumerate(POSES, 1):
        question = f"Pose {number} of {len(POSES)}. {pose.instruction}"
        for _ in range(TRIES):
            ask(question)
            wanting = {hand: found for hand, found in readings.items() if len(found) < number}
            if not (question := _await_pose(wanting, listen(), hold_s)):
                break
        else:
            raise UserError(question)
    return readings


def _await_pose(wanting: dict[Hand, list[Array]], samples: Iterator[Sample], hold_s: float) -> str:
    """Add the next pose to each hand's readings, or say why not. Whoever pressed the key has a hold's time to pose."""
    reasons = {hand: f"The {hand} wrist did not come to rest: support the forearm." for hand in wanting}
    began: dict[Hand, int] = {}

    def seconds(sample: Sample) -> float:
        return (sample.stamp - began.setdefault(sample.hand, sample.stamp)) / SECOND_NS

    in_time = takewhile(lambda sample: abs(seconds(sample)) < PATIENCE_S + 2 * hold_s, samples)
    for hand, hold in holds((sample for sample in in_time if seconds(sample) >= hold_s), hold_s):
        if hand in reasons:
            reasons[hand] = objection(hand, hold.gravity, wanting[hand])
            if not reasons[hand]:
                wanting[hand].append(hold.gravity)
                del reasons[hand]
        if not reasons:
            break
    return " ".join(reasons.values())


def find_poses(
    samples: Iterable[Sample], hands: Sequence[Hand], start: int, at: Sequence[float] = (), hold_s: float = HOLD_S
) -> dict[Hand, list[Array]]:
    """Take each hand's four rests in their order, or the holds around the seconds `at`."""
    found: dict[Hand, list[tuple[float, Hold]]] = {hand: [] for hand in hands}
    for hand, hold in holds((sample for sample in samples if sample.hand in found), hold_s):
        found[hand].append(((hold.end - start) / SECOND_NS - hold_s / 2, hold))
    return {hand: _around(hand, found[hand], at, hold_s) if at else _rests(hand, found[hand]) for hand in hands}


def _around(hand: Hand, found: list[tuple[float, Hold]], at: Sequence[float], hold_s: float) -> list[Array]:
    readings = []
    for second in at:
        near = [(abs(middle - second), hold) for middle, hold in found if abs(middle - second) <= hold_s / 2]
        if not near:
            raise UserError(f"The {hand} wrist is not still for {hold_s:g} s around {second:g} s: name another time.")
        readings.append(min(near, key=lambda pair: pair[0])[1].gravity)
    return readings


def _rests(hand: Hand, found: list[tuple[float, Hold]]) -> list[Array]:
    rests: list[list[tuple[float, Hold]]] = []
    for middle, hold in found:
        if not rests or degrees_between(rests[-1][-1][1].gravity, hold.gravity) > SAME_DEGREES:
            rests.append([])
        rests[-1].append((middle, hold))
    centres = [rest[len(rest) // 2] for rest in rests]
    if len(centres) != len(POSES):
        times = ", ".join(f"{middle:.0f}" for middle, _ in centres[:12])
        raise UserError(
            f"The {hand} wrist should rest {len(POSES)} times, but does {f'at {times} s' if times else 'not'}: "
            f"hold {', '.join(pose.name for pose in POSES)} still for 3 s each, or give their times with --at."
        )
    return [hold.gravity for _, hold in centres]
