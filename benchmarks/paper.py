"""Give the paper a fair run on the benchmark, and write every figure of docs/paper.md to WORK/results.json.

    python benchmarks/paper.py BENCHMARK SOURCES WORK [--jobs N] [--backbone NAME]...

BENCHMARK holds the stitched `train` and `test`. SOURCES is the folder that `train` was stitched from.
It needs a GPU to finish in minutes. What is already in WORK is not done again.
"""

import argparse
import json
import multiprocessing
import zlib
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from paper_data import write_activities, write_auxiliary

from wrist_intention.evaluation.results import Result
from wrist_intention.evaluation.trials import Trial, open_labelled, run_trials
from wrist_intention.learning.embeddings import EmbeddingCache
from wrist_intention.learning.paper import motion_training, object_training
from wrist_intention.learning.paper.looks import Backbone, read_looks
from wrist_intention.learning.paper.recipe import train_paper
from wrist_intention.learning.paper.settings import RESNET_50, MotionSettings, ObjectSettings, PaperSettings
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.model import Model

# The schedules are shorter than the paper's, and the fine-tuning rates ten times higher to make up for it.
MOTION = MotionSettings(iterations=2500, step_size=2000, fine_tune_rate=0.01)
COMPARISON = MotionSettings(iterations=1500, step_size=1200, fine_tune_rate=0.01)
OBJECTS = ObjectSettings(iterations=2000, step_size=1500, rate=0.01)
RECIPE: dict[str, Any] = {"commit_at": 0.95}
VARIANTS = ("oo", "mo", "con", "mtr")
SHARDS = 7
"""The recordings' frames go through each CNN in this many processes."""


@dataclass(frozen=True)
class Remembering(Model):
    """A model whose CNN answers from the feature cache, so that each frame is computed once for all variants."""

    embeddings: dict[int, np.ndarray]

    def graph(self, role, *options):
        if role != "backbone":
            return super().graph(role, *options)
        real = cache(lambda: Model.graph(self, role, *options))

        def backbone(pictures):
            known = self.embeddings.get(zlib.crc32(pictures.data))
            return real()(pictures=pictures) if known is None else {"embedding": known[None].astype(np.float32)}

        return backbone


@dataclass(frozen=True)
class Benchmark:
    """Each method is one job, and returns its figures."""

    data: Path
    sources: Path
    work: Path

    def auxiliary(self, part: str) -> None:
        if part == "wisdm":
            write_activities(self.sources / "wisdm.npz", self.work / part)
        else:
            write_auxiliary(self.data / part, self.work / part)

    def objects(self, backbone: str) -> dict[str, Any]:
        """The test split's pictures are other instances, from another camera. They only report."""
        train = [
            p for f in (self.work / "train/pictures", self.sources / "photos") for p in object_training.find_photos(f)
        ]
        test = object_training.find_photos(self.work / "test/pictures")
        (row,) = object_training.pretrain_objects(train, test, [backbone], self._encoder(backbone), OBJECTS)
        return row._asdict() | {"train_pictures": len(train), "test_pictures": len(test)}

    def motion(self) -> None:
        motion_training.pretrain_motion(
            self._clips("train/right"), self._clips("wisdm/labels"), self._encoder("motion"), MOTION
        )

    def comparison(self, architecture: str) -> dict[str, Any]:
        clips = self._clips("train/right"), self._clips("train/left", "left"), self._clips("wisdm/labels")
        row = motion_training.cross_validate(*clips, COMPARISON.model_copy(update={"architecture": architecture}))
        return row._asdict() | {"windows": len(clips[0].samples), "left_windows": len(clips[1].samples)}

    def features(self, shard: int) -> None:
        backbone = Backbone(PaperSettings(objects=self._encoder(RESNET_50)))
        recordings = [pair for split in ("test", "train") for pair in self._open(split).items()]
        for labelled, recording in recordings[shard::SHARDS]:
            read_looks(recording, labelled.wearer, backbone, lambda _: True)

    def variant(self, variant: str, training: str, seed: int) -> dict[str, Any]:
        """`training` is `cut`, as in the paper, or `uncut`."""
        encoders = {"motion": self._encoder("motion"), "objects": self._encoder(RESNET_50)}
        settings = PaperSettings(variant=variant, uncut=training == "uncut", seed=seed, **encoders, **RECIPE)
        train = self._open("train")
        model = train_paper(list(train), list(train.values()), self.work / f"{variant}-{training}-{seed}", settings)
        key = Backbone(settings).key
        ways = ["stream"] if settings.uncut else ["cut"] if seed else ["cut", "stream"]
        trials: dict[str, list[Trial]] = {way: [] for way in ways}
        for labelled, recording in self._open("test").items():
            known = EmbeddingCache(recording, key, labelled.wearer).known
            remembering = Remembering(model.folder, model.spec, model.hash, {crc: e for (_, crc), e in known.items()})
            for way in ways:
                trials[way] += run_trials(remembering, {labelled: recording}, cut=way == "cut")
        return {way: _figures(found) for way, found in trials.items()}

    def paal(self) -> dict[str, Any]:
        """Motion only, without auxiliary data: the stitched motions are cut from these same clips."""
        train = self._open("train", "paal")
        model = train_paper(list(train), list(train.values()), self.work / "paal", PaperSettings(**RECIPE))
        return _figures(run_trials(model, self._open("test", "paal")))

    def _open(self, split: str, name: str = "stitched"):
        return open_labelled(self.data / split / name / "labels.csv")

    def _clips(self, name: str, hand: str = "right") -> motion_training.Examples:
        return motion_training.read_examples(open_labelled(self.work / f"{name}.csv"), hand)

    def _encoder(self, name: str) -> Path:
        return self.work / f"{name.replace('/', '--')}.safetensors"


def _figures(trials: list[Trial]) -> dict[str, Any]:
    result = Result("", trials)
    return result.figures | {"intervals": result.intervals}


def _once(work: Path, job: Callable[..., Any], *arguments: object) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    name = " ".join(map(str, [job.__name__, *arguments])).replace("/", "--")
    if not (path := work / "done" / f"{name}.json").exists():
        write_atomically(path, json.dumps(job(*arguments)).encode())
        print(name, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("benchmark", "sources", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--jobs", type=int, default=1, help="processes; each needs about 4 GB")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--backbone", action="append", default=[], help="another row for the backbone table")
    options = parser.parse_args()
    benchmark, done = Benchmark(options.benchmark, options.sources, options.work), options.work / "done"
    done.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:

        def start(*jobs: tuple[Any, ...]) -> list[Future[None]]:
            return [pool.submit(_once, options.work, *job) for job in jobs]

        _finish(start(*((benchmark.auxiliary, part) for part in ("train", "test", "wisdm"))))
        encoders = start((benchmark.objects, RESNET_50), (benchmark.motion,))
        tables = start(*((benchmark.comparison, name) for name in motion_training.ARCHITECTURES), (benchmark.paal,))
        _finish(encoders)
        _finish(start(*((benchmark.features, shard) for shard in range(SHARDS))))
        runs = [("uncut", 0), *(("cut", seed) for seed in range(options.seeds))]
        variants = start(*((benchmark.variant, variant, *run) for run in runs for variant in reversed(VARIANTS)))
        _finish(tables + variants + start(*((benchmark.objects, name) for name in options.backbone)))
    results = {path.stem: figures for path in sorted(done.glob("*.json")) if (figures := json.loads(path.read_bytes()))}
    (options.work / "results.json").write_text(json.dumps(results, indent=1))


def _finish(futures: list[Future[None]]) -> None:
    for future in futures:
        future.result()


if __name__ == "__main__":
    main()
