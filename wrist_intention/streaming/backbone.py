"""The image network: prepared once in the user's cache, then run by ONNX Runtime."""

import subprocess
import sys
from pathlib import Path

import cv2
from filelock import FileLock

from wrist_intention.errors import UserError
from wrist_intention.storage import cache_folder
from wrist_intention.streaming.graphs import CPU, Graph
from wrist_intention.streaming.samples import Floats, Frame, Picture
from wrist_intention.streaming.spec import BackboneSpec

EXPORT_VERSION = 2
"""Raised when an export of the same hub model gives other features."""
BLANK = 1.0
"""The spread of grey levels below which a picture shows nothing: a covered lens, a dead sensor."""


def backbone_key(spec: BackboneSpec) -> str:
    return f"{spec.name.replace('/', '--')}-{spec.revision[:12]}-{spec.height}x{spec.width}-v{EXPORT_VERSION}"


def backbone_path(spec: BackboneSpec) -> Path:
    return cache_folder("backbones") / f"{backbone_key(spec)}.onnx"


def prepare_backbone(spec: BackboneSpec) -> Path:
    """Return the cached graph, after downloading and exporting it if this is its first use.

    A subprocess does that, so that the caller never imports torch, under a lock, so that it is done once.
    """
    path = backbone_path(spec).absolute()
    if path.exists():
        return path
    with FileLock(path.with_suffix(".lock")):
        command = [sys.executable, "-m", "wrist_intention.learning.backbones", spec.model_dump_json(), str(path)]
        if (
            not path.exists()
            and subprocess.run(command, stdout=2, cwd=Path(__file__).parents[2], check=False).returncode
        ):
            raise UserError(
                f"The backbone {spec.name} could not be prepared: mend the cause printed above, "
                "or use a model that `wrist-intention bundle` saved on another machine."
            )
    return path


def cached_backbone(spec: BackboneSpec, threads: int = 1, provider: str = CPU) -> Graph:
    path = prepare_backbone(spec)
    try:
        return Graph(path, threads, provider)
    except UserError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise UserError(f"The cached backbone does not load: delete {path}, and it is prepared again.") from error


def fit(picture: Picture, spec: BackboneSpec) -> Picture:
    """Squeeze the whole picture to the backbone's size."""
    return cv2.resize(picture, (spec.width, spec.height), interpolation=cv2.INTER_AREA).astype("uint8", copy=False)


def prepare_frame(frame: Frame, spec: BackboneSpec) -> Picture | None:
    """Decode, crop and size a frame for the backbone; None if it is corrupt or blank."""
    try:
        whole = frame.decode(max(spec.height, spec.width))
    except UserError:
        return None
    top, left = (int(side * (1 - spec.crop) / 2) for side in whole.shape[:2])
    picture = fit(whole[top : whole.shape[0] - top, left : whole.shape[1] - left], spec)
    return None if is_blank(picture) else picture


def is_blank(picture: Picture) -> bool:
    return bool(cv2.meanStdDev(picture)[1].max() < BLANK)


def embed(backbone: Graph, picture: Picture) -> Floats:
    """The graph maps `pictures` (1, height, width, 3), 8-bit BGR, to `embedding` (1, D)."""
    embedding: Floats = backbone(pictures=picture[None])["embedding"][0]
    return embedding
