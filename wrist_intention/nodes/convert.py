"""The stages' values to messages and back. Only here do numpy's numbers become Python's, as messages require."""

from array import array
from collections.abc import Sequence

import numpy as np

from wrist_intention import msg
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Floats
from wrist_intention.streaming.steps import Estimate, Look, Memory, Motion, Step


def step_to_message(step: Step, model_hash: str) -> msg.Step:
    return msg.Step(epoch=int(step.epoch), number=int(step.number), stamp=int(step.stamp), model_hash=model_hash)


def step_from_message(message: msg.Step) -> Step:
    return Step(message.epoch, message.number, message.stamp)


def motion_to_message(motion: Motion, model_hash: str) -> msg.MotionFeatures:
    return msg.MotionFeatures(
        step=step_to_message(motion.step, model_hash),
        features=_pack(motion.features),
        present=motion.present.tolist(),
        stirred=motion.stirred.tolist(),
        verbs=list(motion.verbs),
    )


def motion_from_message(message: msg.MotionFeatures) -> Motion:
    features = _unpack(message.features).reshape(len(HANDS), -1)
    present, stirred = np.array(message.present, bool), np.array(message.stirred, bool)
    return Motion(step_from_message(message.step), features, present, stirred, tuple(message.verbs))


def look_to_message(look: Look) -> msg.ObjectFeatures:
    features = array("f") if look.features is None else _pack(look.features)
    return msg.ObjectFeatures(hand=look.hand, features=features, frames=int(look.frames), name=look.name)


def look_from_message(message: msg.ObjectFeatures) -> Look:
    return Look(message.hand, _unpack(message.features) if message.features else None, message.frames, message.name)


def memory_to_message(memory: Memory, step: msg.Step) -> msg.RecurrentState:
    return msg.RecurrentState(step=step, values=_pack(memory.values))


def memory_from_message(message: msg.RecurrentState) -> Memory:
    return Memory(step_from_message(message.step), _unpack(message.values))


def estimate_to_message(
    estimate: Estimate, labels: Sequence[str], model_hash: str, paused: bool
) -> msg.IntentionEstimate:
    kind = msg.IntentionEstimate
    message = kind(
        state=getattr(kind, estimate.state.name),
        intention=estimate.intention,
        confidence=float(estimate.confidence),
        labels=list(labels),
        probabilities=_pack(estimate.probabilities),
        seconds_to_go=float(estimate.seconds_to_go),
        frames=int(estimate.frames),
        looked=list(estimate.looked),
        objects=list(estimate.objects),
        verbs=list(estimate.verbs),
        next_object=estimate.next_object,
        missing=list(estimate.missing),
        paused=paused,
        epoch=int(estimate.step.epoch),
        step=int(estimate.step.number),
        model_hash=model_hash,
    )
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(int(estimate.step.stamp), SECOND_NS)
    if commitment := estimate.commitment:
        message.commitment_id, message.commitment_intention = int(commitment.id), commitment.intention
        message.ending = getattr(kind, commitment.ending.name if commitment.ending else "NOT_ENDED")
    return message


def _pack(values: Floats) -> "array[float]":
    return array("f", values.astype(np.float32, copy=False).tobytes())


def _unpack(values: "array[float]") -> Floats:
    return np.frombuffer(values, np.float32)
