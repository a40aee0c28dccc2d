"""The accuracy figures.

    python benchmarks/accuracy.py DATA ROUTINES WORK [EXPERIMENT...] [--seeds 0 1 2]

DATA holds `train/` and `test/`, each with the benchmark's sets; ROUTINES is its routines file. Models and
results go to WORK, and what is already there is not made again.
"""

import argparse
import csv
import hashlib
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from wrist_intention.api import Frame, Model, Recording, Sample, predict_all
from wrist_intention.evaluation.metrics import Row, Run, Spans, score
from wrist_intention.learning.recorded import hold_out, trials_of
from wrist_intention.learning.saving import load_learner, save_learner
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.learning.training import read_takes, train_model
from wrist_intention.learning.validation import Calibration, Validation
from wrist_intention.recordings.labels import Labelled, read_labels
from wrist_intention.storage import write_atomically
from wrist_intention.streaming import objects
from wrist_intention.streaming.backbone import backbone_key, embed
from wrist_intention.streaming.graphs import Graph
from wrist_intention.streaming.samples import HANDS, Floats, Picture

UNTAUGHT = {"wrap a parcel", "staple papers", "file papers", "go cycling"}
BUDGETS = (0.036, 0.06, 0.09)
STREAMS = ("stitched", "slow_left", "no_routine", "carrying_a_box")


def remember_embeddings(folder: Path) -> None:
    """Spare the backbone the frames that another experiment has shown it. No result changes."""
    folder.mkdir(parents=True, exist_ok=True)

    def remembered(backbone: Graph, picture: Picture) -> Floats:
        path = folder / hashlib.sha256(picture.tobytes()).hexdigest()
        if not path.exists():
            write_atomically(path, embed(backbone, picture).tobytes())
        return np.fromfile(path, np.float32)

    objects.embed = remembered


class Blinkered(Recording):
    """Without the frames of the untaught episodes, which would otherwise teach that their objects mean idle."""

    def __init__(self, item: Labelled) -> None:
        super().__init__(item.path)
        self._hidden = Spans((e.start, e.end) for e in item.episodes if e.intention in UNTAUGHT)

    def events(self, cameras: bool = True) -> Iterator[Sample | Frame]:
        for event in super().events(cameras):
            now = (event.stamp - self.start) / 1e9
            if isinstance(event, Sample) or now > self._hidden.latest_end(now):
                yield event


class Bench:
    def __init__(self, data: Path, routines: Path, work: Path, seed: int) -> None:
        self._data, self._routines, self._work, self._seed = data.resolve(), routines, work, seed
        self._train = self._data / "train/stitched/labels.csv"

    def run(self, experiment: str) -> dict[str, object]:
        """An experiment is one of the methods below."""
        path = self._work / f"{experiment}-{self._seed}.json"
        if not path.exists():
            path.write_text(json.dumps(getattr(self, experiment)(), indent=1))
        return dict(json.loads(path.read_text()))

    def trained(self) -> dict[str, object]:
        return self._test(self._make("trained", "train", self._train), STREAMS)

    def taught(self) -> dict[str, object]:
        return self._test(self._make("taught", "teach", self._routines), STREAMS)

    def shipped(self) -> dict[str, object]:
        return self._test(Model.load(), STREAMS[2:])

    def taught_and_one(self) -> dict[str, object]:
        start = self._make("taught", "teach", self._routines).folder
        return self._test(self._make("taught_and_one", "train", self._first(1), "--from", start))

    def three_each(self) -> dict[str, object]:
        return self._test(self._make("three_each", "train", self._first(3)))

    def untaught(self) -> dict[str, object]:
        whole = read_labels(self._train)
        kept = [
            replace(item, episodes=tuple(e for e in item.episodes if e.intention not in UNTAUGHT)) for item in whole
        ]
        folder = self._work / f"untaught-{self._seed}"
        runs = self._runs(
            train_model(kept, list(map(Blinkered, whole)), folder, settings={"seed": self._seed}), "stitched"
        )
        ends = [bool(o.ends_committed_to) for run in runs for o in run.outcomes() if o.episode.intention in UNTAUGHT]
        return {"untaught_episodes": len(ends), "end_committed": sum(ends) / len(ends)}

    def paal(self) -> dict[str, object]:
        return self._test(self._make("paal", "train", self._data / "train/paal/labels.csv"), ["paal"])

    def triggers(self) -> dict[str, object]:
        """The trained LSTM under each trigger, with thresholds set on its held-out wearers for each budget."""
        start, labelled = self._make("trained", "train", self._train), read_labels(self._train)
        settings, learner, results = Settings(seed=self._seed), load_learner(start), {}
        takes = read_takes(labelled, [Recording(item.path) for item in labelled], True, settings)
        trials = trials_of(hold_out(takes, settings)[1], learner.head, learner.intentions)
        for kind, budget in product(("learned", "motion", "fixed_rate"), BUDGETS):
            look_at = Validation(learner.network, trials, learner.intentions, kind).look_at(budget)
            calibration = Calibration(look_at, start.spec.commitment.commit_at, {}, [])
            chosen = settings.model_copy(update={"trigger": kind})
            model = save_learner(self._work / "triggered", learner, (HANDS, HANDS), chosen, calibration)
            results[f"{kind}@{budget}"] = self._test(model)["stitched"]
        return results

    def _make(self, name: str, *arguments: object) -> Model:
        folder = self._work / f"{name}-{self._seed}"
        if not (folder / "model.json").exists():
            began = time.monotonic()
            options = [*map(str, arguments), "--output", str(folder), "--seed", str(self._seed)]
            subprocess.run([sys.executable, "-m", "wrist_intention", *options], stdout=sys.stderr, check=True)
            print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        return Model.load(folder)

    def _first(self, count: int) -> Path:
        """Write the labels of each intention's first episodes."""
        seen, rows = Counter[str](), []
        with self._train.open(newline="") as file:
            for row in csv.DictReader(file):
                seen[row["intention"]] += 1
                if seen[row["intention"]] <= count:
                    rows.append(row | {"recording": str(self._train.parent / row["recording"])})
        with (path := self._work / f"first_{count}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def _runs(self, model: Model, name: str) -> list[Run]:
        folder = self._data / "test" / name
        if name in STREAMS[2:]:
            labelled = [Labelled(path, path.name, "", ()) for path in sorted(folder.glob("wearer_*")) or [folder]]
        else:
            labelled = read_labels(folder / "labels.csv")
        recordings = [Recording(item.path) for item in labelled]
        return [
            Run(item.spans(recording.duration), [Row.of(estimate, recording.start) for estimate in estimates])
            for item, recording, estimates in zip(labelled, recordings, predict_all(recordings, model), strict=True)
        ]

    def _test(self, model: Model, sets: Iterable[str] = STREAMS[:1]) -> dict[str, object]:
        results: dict[str, object] = {"commit_at": model.spec.commitment.commit_at}
        for name in sets:
            figures = score([(run.episodes, run.rows) for run in self._runs(model, name)])
            results[name] = {key: value for key, value in figures.items() if value is not None}
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "routines", "work"):
        parser.add_argument(name, type=Path)
    everything = ["trained", "taught", "shipped", "taught_and_one", "three_each", "untaught", "paal", "triggers"]
    parser.add_argument("experiments", nargs="*", default=everything)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()
    remember_embeddings(options.work / backbone_key(SIGLIP))
    for seed in options.seeds:
        bench = Bench(options.data, options.routines, options.work, seed)
        for experiment in options.experiments:
            print(json.dumps({"experiment": experiment, "seed": seed, **bench.run(experiment)}), flush=True)


if __name__ == "__main__":
    main()
