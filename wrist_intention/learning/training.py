"""`train`: from labelled recordings to a model folder."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wrist_intention.errors import UserError
from wrist_intention.learning import lessons
from wrist_intention.learning.clips import Material, object_use
from wrist_intention.learning.discovery import discover_objects
from wrist_intention.learning.embeddings import Embedder
from wrist_intention.learning.features import extract
from wrist_intention.learning.motion_network import MOTION
from wrist_intention.learning.object_head import ObjectHead, head_for
from wrist_intention.learning.recorded import Take, cut, hold_out, material_of, trials_of
from wrist_intention.learning.rehearsal import rehearse
from wrist_intention.learning.routines import parse_routines
from wrist_intention.learning.saving import Learner, load_learner, save_learner
from wrist_intention.learning.settings import Settings, parse_settings
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.learning.transcription import transcribe
from wrist_intention.learning.validation import Calibration, calibrate
from wrist_intention.progress import say, track
from wrist_intention.recordings.labels import Labelled
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.model import Model, check_output
from wrist_intention.streaming.samples import HANDS
from wrist_intention.streaming.spec import MAX_INTENTIONS, ModelSpec, Source

UPDATES, MOTION_UPDATES, FURTHER_UPDATES = 6000, 2900, 400
"""For 20 intentions: with cameras, without, and when going on from a model."""
REHEARSED = 2
"""Simulated streams for each recorded one."""
MAX_TRIALS = 256
"""For the budget, where none is held out."""


def train_model(
    labelled: Sequence[Labelled],
    recordings: Sequence[Recording],
    output: Path,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    start: Model | None = None,
) -> Model:
    check_output(output)
    names = sorted({episode.intention for item in labelled for episode in item.episodes})
    if not 0 < len(names) <= MAX_INTENTIONS:
        raise UserError(f"The labels name {len(names)} intentions: label from 1 to {MAX_INTENTIONS}.")
    if recipe == "paper" and start is None:
        from wrist_intention.learning.paper.recipe import train_paper
        from wrist_intention.learning.paper.settings import PaperSettings

        return train_paper(list(labelled), list(recordings), output, parse_settings(PaperSettings, settings or {}))
    if recipe != "default":
        raise UserError(f"The recipe is default or paper, not {recipe!r}, and only the default one takes --from.")
    chosen = parse_settings(Settings, settings or {})
    learner = load_learner(start) if start else None
    if learner:
        labelled = _renamed(labelled, learner.intentions)
    cameras = [hand for hand in HANDS if chosen.cameras and any(hand in item.cameras for item in recordings)]
    hands = [hand for hand in HANDS if any(hand in item.hands for item in recordings)]
    takes = read_takes(labelled, recordings, learner.head is not None if learner else bool(cameras), chosen)
    used, held = hold_out(takes, chosen)
    head = learner.head if learner else discover_objects(used)
    chosen = chosen if head else chosen.without_cameras()
    if start and learner:
        learner, calibration, checkpoint = train_further(learner, used, held, chosen, start.spec)
        hands, cameras = list(HANDS), list(HANDS)
    else:
        learner, calibration, checkpoint = train_afresh(names, head, used, held, chosen)
    sources = [
        Source(name=Path(a.name).name, fingerprint=b.fingerprint) for a, b in zip(labelled, recordings, strict=True)
    ]
    model = save_learner(
        output, learner, (hands, cameras), chosen, calibration, [*(start.spec.trained_on if start else ()), *sources]
    )
    checkpoint.unlink(missing_ok=True)
    return model


def train_afresh(
    names: Sequence[str], head: ObjectHead | None, used: Sequence[Take], held: Sequence[Take], settings: Settings
) -> tuple[Learner, Calibration, Path]:
    trials = trials_of(used, head, names)
    material = material_of(trials)
    network = lessons.new_network(len(names), head, settings, own_motion=head is None)
    learner = Learner(tuple(names), network, head, object_use(material.examples, len(names), network.core.scores))
    schedule = lessons.scheduled(settings, len(names), UPDATES if head else MOTION_UPDATES)
    materials = [material]
    # Episodes are few, and a network soon knows them by heart. Their transcripts can be acted out without end.
    if head and (routines := transcribe(material.examples, head.names, network.motion)):
        materials += [replace(rehearse(routines, head, settings.seed), shuffle=material.shuffle)] * REHEARSED
    checkpoint = lessons.fit(learner, materials, schedule)
    trials = trials_of(held, head, names) if held else [trial for trial in trials if trial.episodes][:MAX_TRIALS]
    return learner, calibrate(network, trials, names, settings, bool(held)), checkpoint


def train_further(
    learner: Learner, used: Sequence[Take], held: Sequence[Take], settings: Settings, before: ModelSpec
) -> tuple[Learner, Calibration, Path]:
    """Go on from a model. A taught one keeps rehearsing its routines beside the recordings."""
    trials = trials_of(used, learner.head, learner.intentions)
    materials: list[Material] = [material_of(trials)]
    use = object_use(materials[0].examples, *learner.use.shape)
    learner = replace(learner, use=np.maximum(learner.use, use))
    if learner.routines:
        materials.append(
            rehearse(parse_routines(learner.routines).numbered, learner.head or head_for([]), settings.seed)
        )
    weights = copy.deepcopy(learner.network.state_dict())
    gentle = settings.model_copy(update={"learning_rate": settings.learning_rate / 3})
    checkpoint = lessons.fit(learner, materials, lessons.scheduled(gentle, len(learner.intentions), FURTHER_UPDATES))
    # Half way back to the old weights keeps what the new recordings do not show (Wortsman et al. 2022).
    after = learner.network.state_dict()
    learner.network.load_state_dict({name: (value + after[name].cpu()) / 2 for name, value in weights.items()})
    trials = trials_of(held, learner.head, learner.intentions) if held else trials[:MAX_TRIALS]
    calibration = calibrate(learner.network, trials, learner.intentions, settings, bool(held))
    if not held and learner.routines and before.settings.get("precision") == settings.precision:
        note = "There are too few episodes to hold some out, so the threshold for commitments stays the taught one."
        calibration = calibration._replace(commit_at=before.commitment.commit_at, notes=[note])
    return learner, calibration, checkpoint


def read_takes(
    labelled: Sequence[Labelled], recordings: Sequence[Recording], cameras: bool, settings: Settings
) -> list[Take]:
    episodes = [item.spans(recording.duration) for item, recording in zip(labelled, recordings, strict=True)]
    embedder, takes = Embedder(SIGLIP) if cameras and settings.cameras else None, []
    items = zip(labelled, recordings, episodes, strict=True)
    for item, recording, spans in track(items, "Reading the recordings", len(labelled)):
        takes += cut(extract(recording, MOTION, embedder, spans, item.wearer), spans, item.wearer or item.name)
        for problem in recording.problems:
            say(f"{item.name}: {problem}")
    found = {episode.intention for take in takes for episode in take.episodes}
    if lost := [episode for spans in episodes for episode in spans if episode.intention not in found]:
        raise UserError(
            f"No episode of {lost[0].intention!r} (line {lost[0].line} of the labels) holds a step of 0.5 s: "
            "check that its times are seconds, and that the IMU was running."
        )
    return takes


def _renamed(labelled: Sequence[Labelled], intentions: Sequence[str]) -> list[Labelled]:
    """Spell the labels' intentions as the model does, and refuse any that it lacks."""
    known = {name.casefold(): name for name in intentions}
    for episode in (episode for item in labelled for episode in item.episodes):
        if episode.intention.casefold() not in known:
            raise UserError(
                f"Line {episode.line} of the labels has {episode.intention!r}, which the model lacks: teach it first, "
                f"train without --from, or use one of {', '.join(intentions)}."
            )
    return [
        replace(item, episodes=tuple(e._replace(intention=known[e.intention.casefold()]) for e in item.episodes))
        for item in labelled
    ]
