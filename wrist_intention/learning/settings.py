"""What `train --set` and `teach --set` can change."""

from collections.abc import Mapping
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from wrist_intention.errors import UserError
from wrist_intention.streaming.spec import MAX_MEMORY_S, Section, Share

S = TypeVar("S", bound=BaseModel)
MOTION_ONLY = {"weight_decay": 0.3, "dropout": 0.3, "mixup": 0.4, "slow_share": 0.05, "mirror_share": 0.45}
"""A motion CNN soon knows its few wearers by heart, and the tempo is much of what it has to go on."""


class Settings(Section):
    seed: int = Field(0, ge=0, description="Seeds every random choice.")
    budget: float = Field(0.09, gt=0, le=1, description="The share of 12 frames a second to look at during episodes.")
    memory_s: float = Field(
        30,
        ge=0,
        le=MAX_MEMORY_S,
        description="Seconds for which a view is not shown to the CNN again; 0 always shows it.",
    )
    precision: float = Field(0.95, ge=0.5, lt=1, description="The share of commitments that must be right.")
    trigger: Literal["learned", "fixed_rate", "motion"] = Field("learned", description="What decides on a look.")
    cameras: bool = Field(True, description="Whether to use the recordings' cameras.")
    updates: int = Field(0, ge=0, description="Gradient steps; 0 chooses by the number of intentions.")
    hidden: int = Field(0, ge=0, le=1024, description="Units in each LSTM layer; 0 chooses likewise.")
    learning_rate: float = Field(0.008, gt=0, description="The peak of the schedule.")
    weight_decay: float = Field(0.05, ge=0, description="AdamW's.")
    dropout: float = Field(0.1, ge=0, lt=1, description="On the details of motion, and before the outputs.")
    mixup: float = Field(0, ge=0, description="Mixup's α, for a model without cameras.")
    held_out: float = Field(0.2, ge=0, le=0.5, description="The share of episodes kept back for calibration.")
    slow_share: Share = Field(
        0.4, description="The share of streams at a widely varied tempo, down to 2.6 times slower."
    )
    mirror_share: Share = Field(0.25, description="The share of sensors turned round, or moved to the other wrist.")
    unknown_share: Share = Field(0.06, description="The share of episodes turned into something never taught.")
    stray_share: Share = Field(0.25, description="The share of rests in which one object is handled and put back.")
    stray_known_share: Share = Field(0.2, description="The share of those objects that belong to a routine.")
    specimen_share: Share = Field(0.3, description="The share of recorded episodes given other specimens of objects.")

    def without_cameras(self) -> "Settings":
        """These settings, with `MOTION_ONLY` for those that the user left alone."""
        return Settings.model_validate(MOTION_ONLY | self.model_dump(exclude_unset=True))


def parse_settings(kind: type[S], values: Mapping[str, object]) -> S:
    if unknown := sorted(values.keys() - kind.model_fields.keys()):
        raise UserError(f"There is no setting {unknown[0]!r}: choose from {', '.join(kind.model_fields)}.")
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"The setting {'.'.join(map(str, first['loc']))} is not valid: {first['msg']}.") from error
