"""Photographs that stand in for an object's name."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from wrist_intention.errors import UserError
from wrist_intention.learning.embeddings import Embedder
from wrist_intention.learning.routines import Routines
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.streaming.backbone import fit
from wrist_intention.streaming.samples import Floats, Picture

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
MAX_PHOTOS = 100


def embed_photos(routines: Routines, folder: Path) -> dict[str, Floats]:
    """For each photographed object, the embeddings of its photographs and of their blurred mirror images."""
    files = {
        name: _find(name, [folder / Path(p).expanduser() for p in places]) for name, places in routines.photos.items()
    }
    pictures = {name: [_read(path) for path in paths] for name, paths in files.items()}
    embedder = Embedder(SIGLIP)
    return {
        name: np.stack([embedder.network(view) for one in found for view in (one, _shaken(one))])
        for name, found in pictures.items()
    }


def _find(name: str, places: list[Path]) -> list[Path]:
    found = []
    for place in places:
        inside = sorted(place.iterdir()) if place.is_dir() else []
        files = [place] if place.is_file() else [p for p in inside if p.suffix.lower() in SUFFIXES and p.name[0] != "."]
        if not files:
            raise UserError(f"There is no photograph of {name!r} at {place}: give JPEG or PNG files, or their folder.")
        found += files
    if not 0 < len(found) <= MAX_PHOTOS:
        raise UserError(f"{name!r} has {len(found)} photographs: give from 1 to {MAX_PHOTOS}.")
    return found


def _read(path: Path) -> Picture:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (4 * SIGLIP.width, 4 * SIGLIP.width))
            return fit(np.asarray(ImageOps.exif_transpose(image).convert("RGB"))[..., ::-1], SIGLIP)
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(
            f"{path} cannot be read as a photograph ({error}): save it as a JPEG of ordinary size."
        ) from error


def _shaken(picture: Picture) -> Picture:
    return np.asarray(cv2.blur(picture[:, ::-1], (4, 1)), np.uint8)
