"""SigLIP (Zhai et al. 2023), which scores a picture against words, at a third of its usual cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wrist_intention.learning.hub import download
from wrist_intention.streaming.samples import Floats
from wrist_intention.streaming.spec import BackboneSpec

SIGLIP = BackboneSpec(
    name="google/siglip-base-patch16-224", revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", height=112, width=144
)
PATCH = 16
REGISTERS = 6


def shrink_positions(table: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """Fit a (side², D) position table to fewer patches. Returns (rows × columns, D) and (REGISTERS, D).

    The table is a row term plus a column term, except at a few places that the network uses as
    scratch space. Interpolating it smears those over the picture and ruins the embedding. So the
    patches take the middle of the table, and the scratch places, all at its edge, become extra tokens.
    """
    side = round(len(table) ** 0.5)
    grid = table.reshape(side, side, -1)
    by_row = grid.median(1, keepdim=True).values
    regular = by_row + (grid - by_row).median(0, keepdim=True).values
    scratch = (grid - regular).norm(dim=-1).flatten().topk(REGISTERS).indices
    top, left = (side - rows) // 2, (side - columns) // 2
    return grid[top : top + rows, left : left + columns].flatten(0, 1), table[scratch]


class RowScaled(nn.Module):
    """A linear layer whose input tokens are each scaled to the same range, for the sake of 8-bit products.

    ONNX Runtime quantises an input with one scale, which the few huge tokens would otherwise set.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: Tensor) -> Tensor:
        scale = tokens.abs().amax(-1, keepdim=True)
        return F.linear(tokens / scale, self.linear.weight) * scale + self.linear.bias


class PictureEncoder(nn.Module):
    """8-bit BGR pictures (B, height, width, 3) to unit embeddings (B, D)."""

    def __init__(self, spec: BackboneSpec) -> None:
        from transformers import SiglipVisionModel

        super().__init__()
        loaded = SiglipVisionModel.from_pretrained(download(spec.name, spec.revision), attn_implementation="eager")
        tower: Any = getattr(loaded, "vision_model", loaded).requires_grad_(False)
        self.patches, self.layers = tower.embeddings.patch_embedding, tower.encoder.layers
        self.norm, self.head = tower.post_layernorm, tower.head
        table = tower.embeddings.position_embedding.weight
        positions, registers = shrink_positions(table, spec.height // PATCH, spec.width // PATCH)
        self.positions = nn.Parameter(positions, requires_grad=False)
        self.registers = nn.Parameter(registers + self.patches.bias, requires_grad=False)
        for layer in self.layers:
            layer.mlp.activation_fn = nn.GELU("tanh")
            for block in (layer.self_attn, layer.mlp):
                for name, linear in block.named_children():
                    if isinstance(linear, nn.Linear):
                        setattr(block, name, RowScaled(linear))

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.float().permute(0, 3, 1, 2).flip(1) / 127.5 - 1
        tokens = self.patches(pixels).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([tokens, self.registers.expand(len(tokens), -1, -1)], 1)
        for layer in self.layers:
            tokens = layer(tokens, None)
        return F.normalize(self.head(self.norm(tokens)), dim=-1)


def embed_texts(texts: Sequence[str]) -> Floats:
    """Return unit embeddings (len(texts), D), comparable with those of pictures."""
    from transformers import AutoTokenizer, SiglipTextModel

    folder = download(SIGLIP.name, SIGLIP.revision)
    tower = SiglipTextModel.from_pretrained(folder)
    # The tower reads its result off the last of exactly 64 positions, with no mask.
    tokens = AutoTokenizer.from_pretrained(folder)(
        list(texts), padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )["input_ids"]
    with torch.no_grad():
        embeddings = torch.cat([tower(input_ids=batch).pooler_output for batch in tokens.split(16)])
    return np.asarray(F.normalize(embeddings, dim=-1))
