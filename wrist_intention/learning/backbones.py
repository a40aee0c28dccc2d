"""Export a hub model as a backbone graph. `streaming.backbone` runs this module as a program."""

import sys
from pathlib import Path

import torch
from torch import nn

from wrist_intention.errors import UserError
from wrist_intention.learning.export import quantize, to_onnx
from wrist_intention.learning.paper.cnn import load_cnn
from wrist_intention.learning.siglip import SIGLIP, PictureEncoder
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.spec import BackboneSpec


def load_backbone(spec: BackboneSpec) -> nn.Module:
    """Return the network from 8-bit BGR pictures (B, height, width, 3) to embeddings (B, D)."""
    return PictureEncoder(spec) if spec.name == SIGLIP.name else load_cnn(spec)


def export_backbone(spec: BackboneSpec) -> bytes:
    example = {"pictures": torch.zeros(1, spec.height, spec.width, 3, dtype=torch.uint8)}
    graph = to_onnx(load_backbone(spec), example, ["embedding"])
    return quantize(graph) if spec.name == SIGLIP.name else graph


def main(spec_json: str, path: str) -> None:
    spec = BackboneSpec.model_validate_json(spec_json)
    print(f"Preparing the backbone {spec.name}, once.", file=sys.stderr)
    try:
        write_atomically(Path(path), export_backbone(spec))
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
