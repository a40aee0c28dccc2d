"""What `check` found, as JSON and as text."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from wrist_intention.recordings.sources import printable

USABLE, NOT_USABLE, NOT_READABLE = 0, 1, 2
VERDICTS = ("Usable.", "Not usable as it is.", "Not readable.")


@dataclass
class Report:
    imu: list[dict[str, Any]] = field(default_factory=list)
    cameras: list[dict[str, Any]] = field(default_factory=list)
    other_topics: list[str] = field(default_factory=list)
    model: dict[str, Any] | None = None
    problems: list[str] = field(default_factory=list)
    status: int = USABLE

    def add(self, problem: str, status: int = USABLE) -> None:
        """Note a problem, and how much it matters: the default is one that the pipeline gets by with."""
        if problem not in self.problems:
            self.problems.append(problem)
        self.status = max(self.status, status)

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2, allow_nan=False)

    def as_text(self) -> str:
        rows = [
            ("IMU", imu, f"{imu['samples']:,} samples", f"median {_figure(imu['median_norm'], '.2f')} m/s²")
            for imu in self.imu
        ]
        rows += [
            ("camera", camera, f"{camera['frames']:,} frames", f"{camera['decoded']:,} decode{_size(camera)}")
            for camera in self.cameras
        ]
        table = [
            (kind, sensor["hand"] or "-", printable(sensor["source"]), count, f"{sensor['rate_hz']:.1f} Hz", rest)
            for kind, sensor, count, rest in rows
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        if self.model:
            lacks = (
                f"goes on without: {', '.join(self.model['missing'])}" if self.model["missing"] else "has its sensors"
            )
            look = f"; a look takes {self.model['look_ms']:.0f} ms here" if self.model["look_ms"] else ""
            lines.append(f"The model {lacks}{look}.")
        return "\n".join([*lines, *(f"- {problem}" for problem in self.problems), VERDICTS[self.status]])


def _figure(value: float | None, style: str) -> str:
    return "unknown" if value is None else format(value, style)


def _size(camera: dict[str, Any]) -> str:
    return f", {camera['width']}×{camera['height']}" if camera["width"] else ""
