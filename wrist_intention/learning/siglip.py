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
    name="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    height=112,
    width=128,
    crop=0.8,
)
PATCH = 16
REGISTERS = 6
GELU_DIP = 0.17
"""GELU never goes further below zero."""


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


def row_scaled(linear: nn.Linear, tokens: Tensor, peaks: Tensor) -> Tensor:
    """Apply a layer to tokens that are each scaled to the same range, for the sake of 8-bit products.

    ONNX Runtime quantises an input with one scale, which the few huge tokens would otherwise set.
    """
    return F.linear(tokens * peaks.reciprocal(), linear.weight) * peaks + linear.bias


class Block(nn.Module):
    """One of the tower's layers, in as few operations as ONNX Runtime can be given."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention = layer.self_attn
        self.heads, self.first_norm, self.second_norm = attention.num_heads, layer.layer_norm1, layer.layer_norm2
        self.merge, self.widen, self.narrow = attention.out_proj, layer.mlp.fc1, layer.mlp.fc2
        parts = [(attention.q_proj, attention.scale), (attention.k_proj, 1), (attention.v_proj, 1)]
        self.weight = nn.Buffer(torch.cat([linear.weight * scale for linear, scale in parts]))
        self.bias = nn.Buffer(torch.cat([linear.bias * scale for linear, scale in parts]))

    def forward(self, tokens: Tensor) -> Tensor:
        count, width = map(int, tokens.shape[1:])
        parts = F.linear(self.first_norm(tokens), self.weight, self.bias)
        queries, keys, values = (
            parts.reshape(-1, count, 3 * self.heads, width // self.heads).transpose(1, 2).split(self.heads, 1)
        )
        attended = ((queries @ keys.transpose(2, 3)).softmax(-1) @ values).transpose(1, 2).reshape(-1, count, width)
        tokens = tokens + row_scaled(self.merge, attended, attended.abs().amax(-1, keepdim=True))
        wide = F.gelu(self.widen(self.second_norm(tokens)), approximate="tanh")
        return tokens + row_scaled(self.narrow, wide, wide.amax(-1, keepdim=True).clamp(min=GELU_DIP))


class PictureEncoder(nn.Module):
    """8-bit BGR pictures (B, height, width, 3) to unit embeddings (B, D)."""

    def __init__(self, spec: BackboneSpec) -> None:
        from transformers import SiglipVisionModel

        super().__init__()
        loaded = SiglipVisionModel.from_pretrained(download(spec.name, spec.revision), attn_implementation="eager")
        tower: Any = getattr(loaded, "vision_model", loaded).requires_grad_(False)
        self.patches, self.layers = tower.embeddings.patch_embedding, nn.Sequential(*map(Block, tower.encoder.layers))
        self.norm, self.head = tower.post_layernorm, tower.head
        table = tower.embeddings.position_embedding.weight
        positions, registers = shrink_positions(table, spec.height // PATCH, spec.width // PATCH)
        self.positions = nn.Parameter(positions, requires_grad=False)
        self.registers = nn.Parameter(registers + self.patches.bias, requires_grad=False)

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.float().permute(0, 3, 1, 2).flip(1) / 127.5 - 1
        tokens = self.patches(pixels).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([tokens, self.registers.expand(len(tokens), -1, -1)], 1)
        return F.normalize(self.head(self.norm(self.layers(tokens))), dim=-1)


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
