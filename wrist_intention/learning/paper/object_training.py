"""Fine-tuning of the object CNN on pictures in `class/instance/` folders."""

import hashlib
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from wrist_intention.errors import UserError
from wrist_intention.learning.paper.cnn import ObjectCNN, feature_count, load_cnn, resolve
from wrist_intention.learning.paper.descent import Trainer, accuracy
from wrist_intention.learning.paper.encoders import ObjectCard, check_place, save_encoder
from wrist_intention.learning.paper.settings import ObjectSettings
from wrist_intention.learning.processors import device, threads_up_to
from wrist_intention.recordings.sources import printable
from wrist_intention.streaming.backbone import fit
from wrist_intention.streaming.samples import Picture
from wrist_intention.streaming.spec import BackboneSpec

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
MAX_PIXEL_BYTES = 2**35
"""The pictures are held in memory at the backbone's size: this is 228,000 of 224 × 224."""
TIMED_FRAMES = 10


class Photo(NamedTuple):
    path: Path
    kind: str
    instance: str


class Trained(NamedTuple):
    """One row of the backbone table."""

    backbone: str
    accuracy: float
    """On the pictures of the held-out instances."""
    cpu_fps: float
    """One frame at a time, on one thread."""
    gpu_fps: float | None


def find_photos(folder: Path) -> list[Photo]:
    """A picture that lies directly in its class's folder is an instance of its own."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder: give one that holds CLASS/INSTANCE/picture.jpg.")
    photos = []
    for path in sorted(path for pattern in ("*/*", "*/*/*") for path in folder.glob(pattern)):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() in SUFFIXES and not any(part.startswith((".", "__MACOSX")) for part in parts):
            photos.append(Photo(path, *parts[:2]))
    if len({photo.kind for photo in photos}) < 2:
        raise UserError(f"{folder} has pictures of fewer than two classes: save them as CLASS/INSTANCE/picture.jpg.")
    return photos


def split_by_instance(photos: Sequence[Photo], share: float, seed: int) -> tuple[list[Photo], list[Photo]]:
    """Hold out that share of each class's instances: at least one, unless it is the only one."""
    instances: dict[str, set[str]] = {}
    for photo in photos:
        instances.setdefault(photo.kind, set()).add(photo.instance)
    generator = random.Random(seed)
    held = {
        kind: set(generator.sample(sorted(names), min(max(round(share * len(names)), 1), len(names) - 1)))
        for kind, names in instances.items()
    }
    if not any(held.values()):
        raise UserError("Every class has a single instance, so none can be held out: photograph a second of each.")
    return [p for p in photos if p.instance not in held[p.kind]], [p for p in photos if p.instance in held[p.kind]]


def pretrain_objects(
    train: Sequence[Photo], held_out: Sequence[Photo], backbones: Sequence[str], output: Path, settings: ObjectSettings
) -> Iterator[Trained]:
    """Fine-tune each backbone in turn, and save the first."""
    check_place(output, ObjectCard)
    specs = [resolve(name, settings.side) for name in backbones]
    classes = tuple(sorted({photo.kind for photo in train}))
    pictures, kinds = _load(train, classes, specs[0])
    unseen = _load(held_out, classes, specs[0])
    for spec in specs:
        trainer = Trainer(settings.seed, spec, settings, hashlib.sha256(pictures.numpy().data).digest(), kinds.tolist())
        cnn = load_cnn(spec)
        cpu_fps = _frames_per_second(cnn, pictures[:1])
        classifier = nn.Sequential(cnn, nn.Linear(feature_count(cnn, spec), len(classes))).to(device())
        _fine_tune(trainer, spec.name, classifier, pictures, kinds, settings)
        if spec is specs[0]:
            save_encoder(output, cnn, ObjectCard(classes=classes, backbone=spec))
        gpu_fps = _frames_per_second(cnn, pictures[:1].to(device())) if device().type == "cuda" else None
        yield Trained(spec.name, accuracy(classifier, *unseen), cpu_fps, gpu_fps)
        trainer.finish()


def _fine_tune(
    trainer: Trainer, name: str, classifier: nn.Module, pictures: Tensor, kinds: Tensor, settings: ObjectSettings
) -> None:
    def loss() -> Tensor:
        chosen = torch.randint(len(pictures), (settings.batch,))
        batch = flip_half(pictures[chosen].to(device()))
        with torch.autocast("cuda", torch.bfloat16, enabled=batch.is_cuda and torch.cuda.is_bf16_supported()):
            return nn.functional.cross_entropy(classifier(batch), kinds[chosen].to(device()))

    trainer.sgd(f"Fine-tuning {name}", classifier, settings, settings.rate, loss)


def flip_half(pictures: Tensor) -> Tensor:
    """Mirror each of the pictures (B, H, W, 3) from left to right, with even chance."""
    flipped = torch.rand(len(pictures), 1, 1, 1, device=pictures.device) < 0.5
    return torch.where(flipped, pictures.flip(2), pictures)


def _load(photos: Sequence[Photo], classes: Sequence[str], spec: BackboneSpec) -> tuple[Tensor, Tensor]:
    if len(photos) * spec.height * spec.width * 3 > MAX_PIXEL_BYTES:
        raise UserError(f"{len(photos)} pictures need over {MAX_PIXEL_BYTES >> 30} GiB: use fewer, or --set side=160.")
    pictures = np.empty((len(photos), spec.height, spec.width, 3), np.uint8)
    with ThreadPoolExecutor() as pool:
        for index, picture in enumerate(pool.map(lambda photo: fit(_read(photo.path), spec), photos)):
            pictures[index] = picture
    return torch.from_numpy(pictures), torch.tensor([classes.index(photo.kind) for photo in photos])


def _read(path: Path) -> Picture:
    content = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(content, cv2.IMREAD_COLOR) if content.size else None
    if picture is None:
        raise UserError(f"{printable(path.name)} in {path.parent} is not a picture: remove it.")
    return np.asarray(picture, np.uint8)


@torch.no_grad()
def _frames_per_second(cnn: ObjectCNN, picture: Tensor) -> float:
    seconds = []
    with threads_up_to(1):
        for _ in range(TIMED_FRAMES):
            start = time.perf_counter()
            cnn(picture).cpu()
            seconds.append(time.perf_counter() - start)
    return 1 / median(seconds)
