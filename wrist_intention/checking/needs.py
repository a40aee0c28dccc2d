"""Whether a model has the sensors that it reads, and whether this computer runs it in time."""

import time
from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from wrist_intention.checking.report import NOT_USABLE, Report
from wrist_intention.streaming.backbone import backbone_path, prepare_frame
from wrist_intention.streaming.frames import PERIOD_NS
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, SECOND_NS, STEP_S, Frame, Hand, Picture
from wrist_intention.streaming.steps import Step

LOOK_S = STEP_S / len(HANDS)
"""Both hands may ask for a look in one step."""
TRIALS = 3
FRESH_FRAMES = 3
"""A look that averages several frames has seen the others a step before."""


def check_model(
    report: Report,
    model: Model,
    imus: Collection[Hand],
    cameras: Collection[Hand],
    example: "partial[Picture] | None",
    strict: bool,
) -> None:
    """With `strict`, a sensor that the model can do without is a problem too."""
    missing = [f"{hand} IMU" for hand in model.spec.hands if hand not in imus]
    missing += [f"{hand} camera" for hand in model.spec.cameras if hand not in cameras]
    look = _time_look(model, example) if set(cameras) & set(model.spec.cameras) else None
    report.model = {"hash": model.hash, "missing": missing, "look_ms": None if look is None else round(look * 1e3, 1)}
    if not set(model.spec.hands) & set(imus):
        hand = model.spec.hands[0]
        report.add(f"The model needs the {hand} wrist's IMU: wear it, or name it with --topic {hand}_imu.", NOT_USABLE)
    elif missing and strict:
        report.add(f"The model also reads the {', '.join(missing)}: it is less sure without, so add what you can.")
    if look and look > LOOK_S:
        report.add(
            f"A look takes {look * 1e3:.0f} ms here, and live there are {LOOK_S * 1e3:.0f}, so some will be missed: "
            "close other programs, give object_features more threads or a provider, or run it on a faster computer."
        )


def _time_look(model: Model, example: Callable[[int], Picture] | None) -> float | None:
    """Return the seconds of the quickest of a few looks; None where the backbone would have to be downloaded."""
    from wrist_intention.streaming.objects import ObjectEncoder

    spec = model.spec.objects
    if spec is None or (model.outside_backbone and not backbone_path(model.outside_backbone).exists()):
        return None
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    usable = example and prepare_frame(Frame("right", 0, example), spec.backbone) is not None
    encoder, seconds = ObjectEncoder(model), []
    for trial in range(TRIALS):
        stamp = 10 * trial * SECOND_NS
        for age in range(min(spec.frames_per_look, FRESH_FRAMES), 0, -1):
            encoder.frames.add(
                Frame("right", stamp - age * PERIOD_NS, example if example and usable else lambda _: noise)
            )
        start = time.perf_counter()
        encoder.look("right", Step(epoch=trial, number=0, stamp=stamp))  # a new epoch knows no view
        seconds.append(time.perf_counter() - start)
    return min(seconds)
