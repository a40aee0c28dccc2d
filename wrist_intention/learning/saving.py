"""A default-recipe model, to and from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save

from wrist_intention.errors import UserError
from wrist_intention.learning.export import to_onnx
from wrist_intention.learning.motion_network import MOTION, WINDOW, MotionGraph
from wrist_intention.learning.network import CoreGraph, Network, Shape
from wrist_intention.learning.object_head import ObjectHead
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.learning.triggers import Trigger
from wrist_intention.learning.validation import Calibration
from wrist_intention.streaming.model import Model, save_model
from wrist_intention.streaming.samples import Floats, Hand
from wrist_intention.streaming.spec import CommitmentSpec, ModelSpec, ObjectSpec, Role, Source, TriggerSpec


@dataclass(frozen=True)
class Learner:
    """Everything that training needs in order to go on."""

    intentions: tuple[str, ...]
    network: Network
    head: ObjectHead | None
    use: Floats
    """From `object_use`."""
    routines: str = ""
    """The text that it was taught from, if it was."""


def save_learner(
    folder: Path,
    learner: Learner,
    sensors: tuple[Sequence[Hand], Sequence[Hand]],
    settings: Settings,
    calibration: Calibration,
    sources: Sequence[Source] = (),
) -> Model:
    """`sensors` are the hands with an IMU, and those with a camera."""
    network, head = learner.network.cpu().eval(), learner.head
    trigger = Trigger(network, settings.trigger)
    names = head.names if head else ()
    objects = ObjectSpec(backbone=SIGLIP, features=len(names) + 2, names=names, memory_s=settings.memory_s)
    spec = ModelSpec(
        recipe="taught" if learner.routines else "default",
        intentions=learner.intentions,
        hands=tuple(sensors[0]),
        cameras=tuple(sensors[1]) if head else (),
        motion=MOTION,
        objects=objects if head else None,
        state_size=network.core.state_size,
        trigger=TriggerSpec(threshold=calibration.look_at, one_at_a_time=True, needs_motion=trigger.needs_motion),
        commitment=CommitmentSpec(commit_at=calibration.commit_at),
        trained_on=tuple(sources),
        settings={**settings.model_dump(), "shape": network.shape.model_dump(), "routines": learner.routines},
        validation=calibration.figures,
        notes=tuple(calibration.notes),
    )
    return save_model(folder, spec, _files(learner, trigger))


def _files(learner: Learner, trigger: Trigger) -> dict[Role, bytes]:
    network, head = learner.network, learner.head
    motion, state = torch.zeros(1, 2, network.motion.size), torch.zeros(1, network.core.state_size)
    objects = torch.zeros(1, 2, network.core.scores)
    inputs = {"motion": motion, "present": torch.ones(1, 2), "objects": objects, "looked": torch.zeros(1, 2)}
    weights = {f"network.{name}": value.clone() for name, value in network.state_dict().items()}
    files: dict[Role, bytes] = {
        "motion": to_onnx(MotionGraph(network.motion), {"samples": torch.ones(2, WINDOW, 3)}, ["features", "verbs"]),
        "core": to_onnx(CoreGraph(network.core, head is not None), {**inputs, "state": state}, CoreGraph.OUTPUTS),
    }
    if head:
        weights |= {f"head.{name}": value for name, value in head.state_dict().items()}
        files["objects"] = to_onnx(head, {"embedding": torch.zeros(1, head.rows.shape[1])}, ["features"])
        files["policy"] = to_onnx(trigger, {"motion": motion, "state": state}, ["scores"])
    return files | {"weights": save(weights | {"use": torch.from_numpy(learner.use)})}


def load_learner(model: Model) -> Learner:
    spec = model.spec
    if spec.recipe not in ("default", "taught") or (spec.objects and spec.objects.backbone != SIGLIP):
        raise UserError(
            f"The model in {model.folder} is of the {spec.recipe} recipe: start from a default or taught one."
        )
    try:
        weights = load(model.read("weights"))
        parts = {
            part: {name.partition(".")[2]: value for name, value in weights.items() if name.startswith(f"{part}.")}
            for part in ("network", "head")
        }
        network = Network(Shape.model_validate(spec.settings["shape"]))
        network.load_state_dict(parts["network"])
        head = ObjectHead(spec.objects.names, **parts["head"]) if spec.objects else None
        return Learner(spec.intentions, network, head, weights["use"].numpy(), str(spec.settings["routines"]))
    except (KeyError, TypeError, RuntimeError, SafetensorError, ValidationError) as error:
        raise UserError(f"The weights in {model.folder} do not fit its manifest: copy the model again.") from error
