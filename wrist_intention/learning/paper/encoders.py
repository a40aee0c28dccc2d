"""A pre-trained encoder's file: safetensors, with a description in its header."""

import hashlib
from pathlib import Path
from typing import ClassVar, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from wrist_intention.errors import UserError
from wrist_intention.learning.paper.cnn import ObjectCNN, load_cnn
from wrist_intention.learning.paper.networks import MotionCNN
from wrist_intention.learning.paper.settings import Architecture
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.spec import BackboneSpec, Section, Source


class Card(Section):
    verb: ClassVar[str]
    """The command that writes such a file."""
    classes: tuple[str, ...]


class MotionCard(Card):
    verb = "pretrain-motion"
    architecture: Architecture
    trained_on: tuple[Source, ...]


class ObjectCard(Card):
    verb = "pretrain-objects"
    backbone: BackboneSpec


AnyCard = TypeVar("AnyCard", bound=Card)


def check_place(path: Path, kind: type[Card]) -> None:
    """Refuse, before any long work, a place where the encoder cannot be saved without loss."""
    if path.exists():
        try:
            _read_card(path, kind)
        except UserError as error:
            raise UserError(f"{path} exists, and `{kind.verb}` did not write it: give another file.") from error
    path.parent.mkdir(parents=True, exist_ok=True)


def weights_of(network: nn.Module, header: dict[str, str] | None = None) -> bytes:
    return save({name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}, header)


def save_encoder(path: Path, network: nn.Module, card: Card) -> None:
    write_atomically(path, weights_of(network, {card.verb: card.model_dump_json()}))


def load_motion(path: Path) -> tuple[MotionCNN, MotionCard]:
    card = _read_card(path, MotionCard)
    network = MotionCNN(card.architecture, len(card.classes))
    _fill(network, path)
    return network.eval(), card


def load_objects(path: Path) -> tuple[ObjectCNN, ObjectCard]:
    card = _read_card(path, ObjectCard)
    network = load_cnn(card.backbone)
    _fill(network, path)
    return network, card


def digest(path: Path | None) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32] if path else ""


def _read_card(path: Path, kind: type[AnyCard]) -> AnyCard:
    try:
        with safe_open(path, "pt") as file:
            return kind.model_validate_json(file.metadata()[kind.verb])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} holds no such encoder: give a file that `{kind.verb}` wrote.") from error


def _fill(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except RuntimeError as error:
        raise UserError(f"The weights in {path} do not fit their network: pre-train it again.") from error
