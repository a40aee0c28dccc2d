"""Ways in which another day or another wearer would differ."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from wrist_intention.learning.clips import NOTHING, Clip, Integers, join
from wrist_intention.learning.motion_network import HOP, RATE_HZ
from wrist_intention.learning.synthetic_motion import log_uniform, resting, rotation
from wrist_intention.streaming.samples import Floats

TURN = 10
"""Degrees about each axis."""
VIGOUR = 1.4


def actions(body: Clip) -> list[Clip]:
    """Cut an episode wherever a new object is taken up."""
    cuts = [0]
    for onset in body.onsets():
        if onset >= cuts[-1] + 3 and onset <= body.steps - 2:
            cuts.append(onset - 1)
    return [body.take(slice(start, end)) for start, end in pairwise([*cuts, body.steps])]


def pause(clip: Clip, steps: int, rng: Generator, step: int = -1) -> Clip:
    """Stay as the clip is at that step."""
    still = clip.take(np.full(steps, step))
    for hand in np.flatnonzero(clip.present[step]):
        pose = clip.motion[step, hand, -1 if step else 0] + 1e-3
        still.motion[:, hand] = resting(pose, steps * HOP, rng).reshape(steps, HOP, 3)
    return still


def rearranged(body: Clip, shuffle: float, rng: Generator) -> Clip:
    """Vary the pauses between actions, the hand that does each and, with that chance, the first ones' order."""
    parts = actions(body) if body.scores.shape[-1] > 2 else [body]
    if len(parts) == 1:
        return body
    if rng.random() < shuffle:
        count = rng.integers(2, min(len(parts), 3) + 1)
        parts[:count] = [parts[index] for index in rng.permutation(count)]
    varied: list[Clip] = []
    for part in parts:
        if varied and rng.random() < 0.1:
            varied.append(pause(varied[-1], round(log_uniform(rng, 1, 8)), rng))
        varied.append(part.swapped() if rng.random() < 0.1 and part.present.all() else part)
    return join(varied)


def stretched(clip: Clip, tempo: float, steps: int, skip: float = 0.0) -> tuple[Clip, Integers]:
    """Play the clip `tempo` times as slowly, for that many steps, from `skip` steps into it.

    Also return the step that each came from.
    """
    source = np.minimum(((np.arange(steps) + 0.5) / tempo).astype(int), clip.steps - 1)
    signal = clip.motion.transpose(0, 2, 1, 3).reshape(-1, 2, 3)
    place = np.clip((np.arange(steps * HOP) + 0.5) / tempo - 0.5 + skip * HOP, 0, len(signal) - 1.001)
    index = place.astype(int)
    signal = signal[index] + (signal[index + 1] - signal[index]) * (place - index).astype(np.float32)[:, None, None]
    return clip.take(source)._replace(motion=signal.reshape(steps, HOP, 2, 3).transpose(0, 2, 1, 3)), source


def worn_otherwise(motion: Floats, rng: Generator) -> Floats:
    """Vary one hand's (samples, 3): the sensor's rotation on the wrist, the vigour, tremor and noise."""
    motion = motion @ rotation(rng, TURN if rng.random() < 0.8 else 2 * TURN)
    smooth = cv2.blur(motion, (1, HOP))
    motion = smooth * rng.uniform(0.96, 1.04) + (motion - smooth) * log_uniform(rng, 1 / VIGOUR, VIGOUR)
    if rng.random() < 0.12:
        time = np.arange(len(motion)) / RATE_HZ
        swell = 1 + 0.5 * np.sin(time * rng.uniform(0.2, 2) + rng.uniform(0, 6))
        tremor = swell * np.sin(2 * np.pi * rng.uniform(4, 9) * time)
        motion = motion + tremor[:, None] * rng.normal(0, log_uniform(rng, 0.05, 0.7), 3)
    return np.asarray(
        motion + rng.standard_normal(motion.shape, np.float32) * log_uniform(rng, 0.005, 0.06), np.float32
    )


def misread(scores: Floats, rng: Generator) -> Floats:
    """Vary a stream's (T, 2, K + 2) looks: how sure they are, what they lean to, and some that show nothing."""
    leaning = rng.normal(0, 0.6, scores.shape[-1]) + 0.6 * rng.standard_normal(scores.shape, np.float32)
    varied = scores ** log_uniform(rng, 0.7, 1.4) * np.exp(leaning)
    varied[..., NOTHING] += 20 * varied.sum(-1) * (rng.random(scores.shape[:2]) < 0.04)
    return np.asarray(varied / np.maximum(varied.sum(-1, keepdims=True), 1e-9), np.float32)
