"""Each sensor's bias and mounting, which put its readings into the frame that the models know.

That frame is a watch's on the back of the wrist, and right-handed: z points out of the back of the wrist,
y towards the little finger, and x towards the elbow on the right wrist and the fingers on the left.
"""

from pathlib import Path

import numpy as np
import yaml
from pydantic import Field, ValidationError, field_validator

from wrist_intention.errors import UserError
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.samples import Sample
from wrist_intention.streaming.spec import Section

Vector = tuple[float, float, float]

FILE_NAME = "calibration.yaml"
"""The name under which a bag's folder carries the calibration of its sensors."""
MAX_BYTES = 16_384
HEADER = "# Written by `wrist-intention calibrate`: model frame = rotation * (reading - bias) * scale, in m/s^2.\n"


class Mounting(Section):
    """How one sensor errs, and how it sits on the wrist."""

    rotation: tuple[Vector, Vector, Vector] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    """Rows are the models' x, y and z axes in the sensor's frame."""
    bias: Vector = (0, 0, 0)
    scale: float = Field(default=1, ge=0.5, le=2)

    @field_validator("rotation")
    @classmethod
    def _is_rotation(cls, rows: tuple[Vector, Vector, Vector]) -> tuple[Vector, Vector, Vector]:
        matrix = np.array(rows)
        if abs(matrix).max() > 1.05 or abs(matrix @ matrix.T - np.eye(3)).max() > 0.05 or np.linalg.det(matrix) < 0:
            raise ValueError("its rows are not right-handed unit axes")
        return rows

    def describe(self) -> str:
        turn = np.degrees(np.arccos(np.clip((np.trace(self.rotation) - 1) / 2, -1, 1)))
        return f"turned {turn:.0f}° from a watch, bias {np.linalg.norm(self.bias):.2f} m/s², scale {self.scale:.3f}"

    def apply(self, acceleration: Vector) -> Vector:
        (a, b, c), (d, e, f), (g, h, i) = self.rotation
        bias, scale = self.bias, self.scale
        x, y, z = acceleration[0] - bias[0], acceleration[1] - bias[1], acceleration[2] - bias[2]
        return (a * x + b * y + c * z) * scale, (d * x + e * y + f * z) * scale, (g * x + h * y + i * z) * scale


class Calibration(Section):
    """The contents of a calibration file. A hand that it leaves out is taken as it comes."""

    right: Mounting | None = None
    left: Mounting | None = None

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES} bytes")
            calibration = cls.model_validate(yaml.safe_load(content))
            if not (calibration.right or calibration.left):
                raise ValueError("it has neither `right` nor `left`")
            return calibration
        except ValidationError as error:
            first = error.errors()[0]
            reason = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
        except OSError as error:
            reason = str(error.strerror)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            reason = " ".join(str(error).split())
        raise UserError(f"Cannot use the calibration {path} ({reason}): make one with `wrist-intention calibrate`.")

    def save(self, path: Path) -> None:
        text = yaml.safe_dump(self.model_dump(mode="json", exclude_none=True), default_flow_style=None, sort_keys=False)
        write_atomically(Path(path), (HEADER + text).encode())

    def apply(self, sample: Sample) -> Sample:
        mounting = self.right if sample.hand == "right" else self.left
        return Sample(sample.hand, sample.stamp, mounting.apply(sample.acceleration)) if mounting else sample
