"""What `train` and `teach` share: from material to a fitted network."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from wrist_intention.learning.clips import Material
from wrist_intention.learning.confusions import Confusions
from wrist_intention.learning.fitting import Fitting
from wrist_intention.learning.network import Network, Shape
from wrist_intention.learning.object_head import ObjectHead
from wrist_intention.learning.saving import Learner
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.splicing import Knowledge, Splicer
from wrist_intention.storage import cache_folder

OWN_WIDTH = 96
"""The motion CNN of a model without cameras, which has nothing else to go on."""


def new_network(intentions: int, head: ObjectHead | None, settings: Settings, own_motion: bool = False) -> Network:
    torch.manual_seed(settings.seed)
    hidden = settings.hidden or (96 if intentions <= 24 and not own_motion else 128 if intentions <= 300 else 256)
    objects = len(head.names) if head else 0
    return Network(Shape(intentions=intentions, objects=objects, hidden=hidden, own_width=OWN_WIDTH * own_motion))


def scheduled(settings: Settings, intentions: int, updates_for_20: int) -> Settings:
    """Fill in the number of updates, unless the user has."""
    updates = settings.updates or int(updates_for_20 * max(intentions / 20, 0.1) ** 0.6)
    return settings.model_copy(update={"updates": updates})


def fit(learner: Learner, materials: Sequence[Material], settings: Settings) -> Path:
    """Train the learner's network. Returns its checkpoint, to be deleted once the model is saved."""
    knowledge = Knowledge(Confusions(learner.head, settings.seed), learner.use) if learner.head else None
    checkpoint = cache_folder("checkpoints") / f"{_identity(learner, materials, settings)}.pt"
    splicers = [Splicer(material, knowledge, settings) for material in materials]
    Fitting(learner.network, splicers, settings, learner.head is not None).run(checkpoint)
    return checkpoint


def _identity(learner: Learner, materials: Sequence[Material], settings: Settings) -> str:
    """Names a training by all that goes into it, so that only the same one takes up a checkpoint."""
    digest = hashlib.sha256(settings.model_dump_json().encode())
    for weights in learner.network.state_dict().values():
        digest.update(weights.numpy().tobytes())
    for material in materials:
        digest.update(np.array([example.intention for example in material.examples]).tobytes())
        for clip in (*material.rests, *(example.body for example in material.examples)):
            digest.update(clip.motion.tobytes() + clip.scores.tobytes())
    return digest.hexdigest()[:32]
