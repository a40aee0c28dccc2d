"""The contents of `model.json`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from wrist_intention.streaming.samples import Hand

FORMAT_VERSION = 1
MAX_INTENTIONS = 1000
MAX_MEMORY_S = 300

Role = Literal["motion", "objects", "policy", "core", "backbone", "weights"]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MotionSpec(Section):
    """The window that the motion encoder reads."""

    rate_hz: float = Field(ge=5, le=500)
    samples: int = Field(ge=2, le=2000)
    mirror_left: bool = True
    """Negate the left hand's x axis, so that one network serves both hands."""
    flat_zero: bool = False
    """Subtract gravity as a sensor that lies flat reads it."""
    verbs: tuple[str, ...] = ()


class BackboneSpec(Section):
    """The image network, by its name on huggingface.co."""

    name: str = Field(pattern=r"^\w[\w.-]*/\w[\w.-]*$")
    revision: str = Field(pattern=r"^[0-9a-f]{40}$")
    height: int = Field(ge=32, le=512)
    width: int = Field(ge=32, le=512)
    crop: float = Field(default=1, ge=0.25, le=1)
    """The share of a frame's height and width, about its middle, that the network sees."""


class ObjectSpec(Section):
    backbone: BackboneSpec
    features: int = Field(ge=1, le=8192)
    names: tuple[str, ...] = ()
    """The objects that the first features of a look stand for, where they are scores."""
    frames_per_look: int = Field(default=1, ge=1, le=12)
    memory_s: float = Field(default=0, ge=0, le=MAX_MEMORY_S)
    """For how long the CNN's scores for a view also answer a look that shows the same."""


class TriggerSpec(Section):
    threshold: float = 0.5
    """A hand's camera is used when the policy's score for it is above this."""
    per_hand: bool = True
    one_at_a_time: bool = False
    """Use only the camera with the higher score, which bounds a step's delay at one look."""
    ahead: bool = False
    """Decide from the motion of the step before."""
    needs_motion: bool = True
    """Never use the camera of a hand that has not moved."""


class CommitmentSpec(Section):
    commit_at: Share
    withdraw_at: Share = 0.3


class Source(Section):
    """A recording that the model was trained on."""

    name: str
    fingerprint: str


class ModelSpec(Section):
    format_version: int = FORMAT_VERSION
    recipe: str
    intentions: tuple[str, ...] = Field(min_length=1, max_length=MAX_INTENTIONS)
    hands: tuple[Hand, ...] = Field(min_length=1, max_length=2)
    cameras: tuple[Hand, ...] = Field(max_length=2)
    motion: MotionSpec
    objects: ObjectSpec | None
    state_size: int = Field(ge=1, le=100_000)
    trigger: TriggerSpec
    commitment: CommitmentSpec
    trained_on: tuple[Source, ...] = ()
    settings: dict[str, JsonValue] = {}
    """What the recipe was given, and what it needs to go on from this model."""
    validation: dict[str, float] = {}
    notes: tuple[str, ...] = ()
    files: dict[Role, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]] = {}
    """The SHA-256 of each file, whose first digits are part of its name."""
