"""`teach`: from written routines to a model folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from wrist_intention.learning import lessons
from wrist_intention.learning.clips import Material, join, object_use
from wrist_intention.learning.object_head import ObjectHead, head_for
from wrist_intention.learning.photos import embed_photos
from wrist_intention.learning.rehearsal import rehearse
from wrist_intention.learning.remarks import remarks_on
from wrist_intention.learning.routines import Routines, read_routines
from wrist_intention.learning.saving import Learner, save_learner
from wrist_intention.learning.settings import Settings, parse_settings
from wrist_intention.learning.streams import Piece
from wrist_intention.learning.validation import Calibration, Trial, calibrate, trial_of
from wrist_intention.progress import say
from wrist_intention.streaming.model import Model, check_output
from wrist_intention.streaming.samples import HANDS

UPDATES = 1200
"""For 20 intentions."""
BUDGET = 0.054
"""Words alone are less often sure than a head adapted to pictures, so fewer looks are answered from memory."""
TRIAL_EPISODES = 400


def teach_model(path: Path, output: Path, settings: Mapping[str, object] | None = None) -> Model:
    chosen = parse_settings(Settings, {"budget": BUDGET, **(settings or {})})
    routines = read_routines(path)
    check_output(output)
    head = head_for(routines.objects, embed_photos(routines, path.parent))
    remarks = remarks_on(routines, head)
    for remark in remarks:
        say(remark)
    learner, calibration, checkpoint = teach_learner(routines, head, chosen)
    for note in calibration.notes:
        say(note)
    calibration = calibration._replace(notes=[*remarks, *calibration.notes])
    model = save_learner(output, learner, (HANDS, HANDS), chosen, calibration)
    checkpoint.unlink(missing_ok=True)
    return model


def teach_learner(routines: Routines, head: ObjectHead, settings: Settings) -> tuple[Learner, Calibration, Path]:
    names, material = tuple(routines.intentions), rehearse(routines.numbered, head, settings.seed)
    network = lessons.new_network(len(names), head, settings)
    use = object_use(material.examples, len(names), network.core.scores)
    learner = Learner(names, network, head if head.names else None, use, routines.text)
    checkpoint = lessons.fit(learner, [material], lessons.scheduled(settings, len(names), UPDATES))
    trials = _trials(rehearse(routines.numbered, head, settings.seed + 1, TRIAL_EPISODES), names, settings.seed)
    return learner, calibrate(network, trials, names, settings, held_out=True), checkpoint


def _trials(material: Material, names: tuple[str, ...], seed: int) -> list[Trial]:
    rng, trials = np.random.default_rng(seed), []
    order = rng.permutation(len(material.examples))
    for chosen in np.array_split(order, max(len(order) // 4, 1)):
        pieces = []
        for before, body, after, intention in (material.examples[index] for index in chosen):
            rest = material.rests[rng.integers(len(material.rests))].take(slice(rng.integers(4, 20)))
            pieces += [Piece(rest), Piece(before), Piece(body, intention), Piece(after)]
        trials.append(trial_of(pieces, join([piece.clip for piece in pieces]), names))
    return trials
