"""Wrist motion made up from the spectra of real motion. Signals are (samples, 3) in m/s² at `RATE_HZ`."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file

from wrist_intention.learning.motion_network import RATE_HZ, VERBS
from wrist_intention.learning.vocabulary import ASSETS
from wrist_intention.streaming.samples import GRAVITY, Floats

PERIOD = 128
HANDLING = ("fold", "eat", "drink", "write", "type", "brush", "throw")
"""The verbs whose motion stands in for handling an object in some other way."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def describe(excerpt: Floats) -> Floats:
    """Reduce `PERIOD` samples to their mean and cross-spectrum, as (2, frequencies, 3): real and imaginary.

    The phase that the axes share at each frequency is dropped, and with it the signal's course in time.
    """
    spectrum = np.fft.rfft(excerpt, axis=0) / PERIOD
    strongest = np.take_along_axis(spectrum, np.abs(spectrum).argmax(1)[:, None], 1)
    spectrum[1:] *= np.exp(-1j * np.angle(strongest[1:]))
    return np.stack([spectrum.real, spectrum.imag]).astype(np.float32)


def surrogate(description: Floats, samples: int, rng: Generator) -> Floats:
    """Draw a signal with the mean and cross-spectrum that `describe` gave."""
    spectrum = description[0] + 1j * description[1]
    spectrum[1:] *= np.exp(2j * np.pi * rng.random((len(spectrum) - 1, 1)))
    return np.resize(np.fft.irfft(spectrum * PERIOD, axis=0), (samples, 3)).astype(np.float32)


@cache
def _spectra() -> dict[str, Floats]:
    return {verb: table.astype(np.float32) for verb, table in load_file(ASSETS / "spectra.safetensors").items()}


def rotation(rng: Generator, degrees: float) -> Floats:
    """A random rotation matrix, with that standard deviation about each axis."""
    return np.asarray(cv2.Rodrigues(rng.normal(0, np.radians(degrees), 3))[0], np.float32)


def activity(verb: str, samples: int, rng: Generator) -> Floats:
    """Motion of one of `VERBS`."""
    table = _spectra()[verb]
    return surrogate(table[rng.integers(len(table))], samples, rng)


def resting(pose: Floats, samples: int, rng: Generator) -> Floats:
    """A wrist that stays as it is."""
    sway = activity(VERBS[0], samples, rng)
    return np.asarray(pose / np.linalg.norm(pose) * GRAVITY + (sway - sway.mean(0)) * rng.uniform(0.5, 1.2), np.float32)


def handling(pose: Floats, samples: int, rng: Generator) -> Floats:
    """A reach from `pose`, then a few turns of the wrist, under the shaking of some manual activity."""
    knots, poses = [0.0], [pose]
    reach = log_uniform(rng, 12, 60)
    while knots[-1] < samples:
        knots.append(knots[-1] + RATE_HZ * log_uniform(rng, 0.25, 1.5))
        poses.append(rotation(rng, reach if len(poses) == 1 else reach * rng.uniform(0, 0.7)) @ poses[-1])
    place = np.interp(np.arange(samples), knots, np.arange(len(knots)))
    index, part = place.astype(int), place % 1
    path = np.array(poses)
    path = path[index] + (path[index + 1] - path[index]) * (part * part * (3 - 2 * part))[:, None]
    shake = activity(HANDLING[rng.integers(len(HANDLING))], samples, rng)
    path *= GRAVITY / np.maximum(np.linalg.norm(path, axis=1, keepdims=True), 1)
    return np.asarray(path + (shake - shake.mean(0)) * log_uniform(rng, 0.3, 1.3), np.float32)
