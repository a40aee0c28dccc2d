"""The paper's constants, which `--set KEY=VALUE` changes."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from wrist_intention.streaming.spec import MotionSpec, Section, Share

MOTION = MotionSpec(rate_hz=75, samples=150, mirror_left=True, flat_zero=True)
FRAMES_PER_LOOK = 6
RESNET_50 = "microsoft/resnet-50"

Architecture = Literal["3ch-3layer", "1ch-3layer", "3ch-2layer", "3ch-4layer"]


class Seeded(Section):
    seed: int = Field(default=0, ge=0, lt=2**31)


class Descent(Seeded):
    """SGD whose rate is multiplied by 0.1 every `step_size` iterations."""

    iterations: int = Field(ge=1)
    step_size: int = Field(ge=1)
    rate: float = Field(gt=0)
    momentum: Share = 0.9
    weight_decay: float = Field(default=0.0005, ge=0)
    batch: int = Field(default=64, ge=2, le=4096)


class MotionSettings(Descent):
    architecture: Architecture = "3ch-3layer"
    iterations: int = Field(default=10_000, ge=1)
    step_size: int = Field(default=4000, ge=1)
    rate: float = Field(default=0.01, gt=0)
    fine_tune_rate: float = Field(default=0.001, gt=0)
    folds: int = Field(default=4, ge=2)


class ObjectSettings(Descent):
    iterations: int = Field(default=20_000, ge=1)
    step_size: int = Field(default=10_000, ge=1)
    rate: float = Field(default=0.001, gt=0)
    held_out: float = Field(default=0.2, gt=0, lt=1)
    side: int = Field(default=224, ge=32, le=512)


class PaperSettings(Seeded):
    variant: Literal["oo", "mo", "con", "mtr"] = "mtr"
    motion: Path | None = None
    """What `pretrain-motion` wrote. Without it, the motion CNN learns from the intentions alone."""
    objects: Path | None = None
    """What `pretrain-objects` wrote. Without it, `backbone` is used as it is published."""
    backbone: str = RESNET_50
    side: int = Field(default=224, ge=32, le=512)
    words: bool = False
    """Not in the paper: f_o is an image-text model's scores for everyday objects."""
    units: int = Field(default=256, ge=1, le=4096)
    rate: float = Field(default=0.001, gt=0)
    batch: int = Field(default=40, ge=1, le=4096)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    """Of each LSTM layer's output."""
    iterations: int = Field(default=1000, ge=1)
    joint_iterations: int = Field(default=500, ge=1)
    sequences: int = Field(default=5, ge=1, le=100)
    """K, the trigger sequences sampled for each clip."""
    trigger_at: Share = 0.5
    """The policy's probability above which the cameras are used."""
    uncut: bool = False
    """Not in the paper: also learn the time between episodes, so that the model can follow a stream."""
    commit_at: Share = 1.0
    """The paper has no rule for when to act on a guess, and at 1 the model never commits."""

    @model_validator(mode="after")
    def _one_object_encoder(self) -> "PaperSettings":
        if self.words + bool(self.objects) + (self.backbone != RESNET_50) > 1:
            raise ValueError("objects, backbone and words each choose the object encoder: give one of them")
        return self
