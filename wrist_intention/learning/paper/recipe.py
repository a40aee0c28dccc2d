"""`train --recipe paper`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from wrist_intention.errors import UserError
from wrist_intention.evaluation.metrics import Spans
from wrist_intention.learning.paper.anticipation_training import fix_motion, train_always_on, train_jointly
from wrist_intention.learning.paper.clips import Clips, Steps, class_count, plan
from wrist_intention.learning.paper.descent import Trainer
from wrist_intention.learning.paper.encoders import MotionCard, digest, load_motion, weights_of
from wrist_intention.learning.paper.graphs import export
from wrist_intention.learning.paper.looks import Backbone, read_looks
from wrist_intention.learning.paper.networks import Anticipation, MotionCNN, Policy
from wrist_intention.learning.paper.settings import MOTION, PaperSettings
from wrist_intention.learning.processors import device
from wrist_intention.progress import say, track
from wrist_intention.recordings.labels import Labelled
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.model import Model, check_output, save_model
from wrist_intention.streaming.samples import HANDS, SECOND_NS
from wrist_intention.streaming.spec import MAX_INTENTIONS, CommitmentSpec, ModelSpec, Source, TriggerSpec


def train_paper(
    labelled: Sequence[Labelled], recordings: Sequence[Recording], output: Path, settings: PaperSettings
) -> Model:
    check_output(output)
    settings = _suit(settings, recordings)
    intentions = tuple(sorted({episode.intention for entry in labelled for episode in entry.episodes}))
    if not 2 <= len(intentions) <= MAX_INTENTIONS:
        raise UserError(
            f"The labels name {len(intentions)} intentions: the paper's recipe needs 2 to {MAX_INTENTIONS}."
        )
    cnn, card = load_motion(settings.motion) if settings.motion else (None, None)
    backbone = None if settings.variant == "mo" else Backbone(settings)
    notes = _notes(settings)
    for note in notes:
        say(note)
    pairs = track(zip(labelled, recordings, strict=True), "Reading recordings", len(recordings))
    clips = Clips([read_steps(*pair, intentions, backbone, settings.uncut) for pair in pairs], device())
    for entry, recording in zip(labelled, recordings, strict=True):
        for problem in recording.problems:
            say(f"{entry.name}: {problem}")
    if backbone and not clips.steps.seen.any():
        raise UserError("No episode has a usable frame: see `wrist-intention check`, or give --set variant=mo.")

    trainer = Trainer(settings.seed, settings, clips.digest(), digest(settings.motion))
    cnn, network, policy = _learn(trainer, cnn, clips, class_count(len(intentions), settings.uncut), settings)
    files = export(cnn, network, policy, settings) | (backbone.files if backbone else {})
    files["weights"] = weights_of(torch.nn.ModuleList(filter(None, (cnn, network, policy))))
    spec = ModelSpec(
        recipe="paper",
        intentions=intentions,
        hands=tuple(hand for hand in HANDS if any(hand in recording.hands for recording in recordings)),
        cameras=tuple(hand for hand, seen in zip(HANDS, clips.steps.seen.any(0), strict=True) if seen),
        motion=MOTION.model_copy(update={"verbs": card.classes if card else ()}),
        objects=backbone.describe() if backbone else None,
        state_size=sum(network.state_sizes),
        trigger=TriggerSpec(
            threshold=settings.trigger_at if policy else 0, per_hand=False, ahead=policy is not None, needs_motion=False
        ),
        commitment=CommitmentSpec(commit_at=settings.commit_at),
        trained_on=_sources(labelled, recordings, card),
        settings=settings.model_dump(exclude={"motion", "objects"}),
        notes=notes,
    )
    model = save_model(output, spec, files)
    trainer.finish()
    return model


def read_steps(
    labelled: Labelled, recording: Recording, intentions: Sequence[str], backbone: Backbone | None, uncut: bool
) -> tuple[Steps, list[tuple[int, int]]]:
    """Return a recording's steps, and its training sequences. The CNN sees only the frames that those use."""
    episodes = labelled.spans(recording.duration)
    spans = Spans((episode.start, episode.end) for episode in episodes)

    def wanted(stamp: int) -> bool:
        time = (stamp - recording.start) / SECOND_NS
        return uncut or time <= spans.latest_end(time)

    windows, looks = read_looks(recording, labelled.wearer, backbone, wanted)
    times = np.array([(window.step.stamp - recording.start) / SECOND_NS for window in windows])
    f_o = torch.zeros(len(windows), len(HANDS), backbone.features if backbone else 1)
    seen = torch.zeros(len(windows), len(HANDS), dtype=torch.bool)
    for (step, hand), features in looks.items():
        f_o[step, HANDS.index(hand)], seen[step, HANDS.index(hand)] = features, True
    samples = np.array([window.samples for window in windows], np.float32).reshape(*seen.shape, MOTION.samples, 3)
    present = np.array([window.present for window in windows], bool).reshape(seen.shape)
    y, weights, sequences = plan(times, episodes, intentions, uncut)
    return Steps(torch.from_numpy(samples), torch.from_numpy(present), f_o, seen, y, weights), sequences


def _learn(
    trainer: Trainer, pretrained: MotionCNN | None, clips: Clips, classes: int, settings: PaperSettings
) -> tuple[MotionCNN, Anticipation, Policy | None]:
    motion = settings.variant != "oo"
    network = Anticipation(motion, clips.steps.f_o.shape[-1], settings.units, classes, settings.dropout).to(device())
    cnn = (pretrained or MotionCNN()).to(device())
    if motion and not pretrained:
        train_always_on(trainer, network, cnn, clips, settings)
        fix_motion(clips, cnn)
    else:
        fix_motion(clips, cnn)
        train_always_on(trainer, network, None, clips, settings)
    if settings.variant != "mtr":
        return cnn.cpu(), network.cpu(), None
    policy = Policy(settings.units).to(device())
    train_jointly(trainer, network, policy, clips, settings)
    return cnn.cpu(), network.cpu(), policy.cpu()


def _suit(settings: PaperSettings, recordings: Sequence[Recording]) -> PaperSettings:
    if settings.variant == "mo" or any(recording.cameras for recording in recordings):
        return settings
    if "variant" in settings.model_fields_set:
        raise UserError(f"The variant {settings.variant} needs a camera, and no recording has one: use variant=mo.")
    say("No recording has a camera, so this is the motion-only variant.")
    return settings.model_copy(update={"variant": "mo"})


def _notes(settings: PaperSettings) -> tuple[str, ...]:
    notes = []
    if settings.variant != "oo" and not settings.motion:
        notes.append("The motion CNN is not pre-trained: it learns from the intentions alone. See `pretrain-motion`.")
    if settings.variant != "mo" and not settings.objects and not settings.words:
        notes.append(f"The object CNN keeps the ImageNet weights of {settings.backbone}. See `pretrain-objects`.")
    if not settings.uncut:
        notes.append(
            "Like the paper's, this model knows only cut clips, not idle time: measure it with `evaluate --cut`."
        )
    if settings.commit_at == 1:
        notes.append("It never commits, as the paper has no rule for that. For a robot, use the default recipe.")
    return tuple(notes)


def _sources(
    labelled: Sequence[Labelled], recordings: Sequence[Recording], card: MotionCard | None
) -> tuple[Source, ...]:
    own = [Source(name=e.path.name, fingerprint=r.fingerprint) for e, r in zip(labelled, recordings, strict=True)]
    return tuple(dict.fromkeys([*own, *(card.trained_on if card else ())]))
