"""Rebuild the shipped verb network and motion spectra from the WISDM smartwatch data (Weiss 2019, CC BY 4.0).

    python scripts/train_motion.py WISDM.npz [HELD_OUT.npz]

The keys of each file are `wearer/activity/take`, and its arrays are (samples, 3) in m/s² at 20 Hz.
"""

import sys
from collections import defaultdict

import numpy as np
import torch
from numpy.random import Generator
from safetensors.numpy import save
from torch.nn import functional as F

from wrist_intention.learning.motion_network import HOP, RATE_HZ, VERBS, VerbNetwork
from wrist_intention.learning.synthetic_motion import PERIOD, describe, log_uniform, rotation, surrogate
from wrist_intention.learning.vocabulary import ASSETS
from wrist_intention.progress import track
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.samples import Floats
from wrist_intention.streaming.windows import resample

WISDM_HZ = 20
RENAMED = {"sit": "rest", "stand": "rest", "stairs": "walk", "jog": "run", "catch": "throw", "dribble": "throw"}
UPDATES, BATCH, SPECTRA = 2500, 64, 96


def read_clips(path: str) -> dict[str, list[Floats]]:
    clips = defaultdict(list)
    for key, clip in np.load(path).items():
        activity = key.split("/")[1]
        clips[RENAMED.get(activity, activity.split("_")[0])].append(clip.astype(np.float32))
    return clips


def excerpt(clips: list[Floats], rng: Generator, tempo: float = 1.0) -> Floats:
    clip = clips[rng.integers(len(clips))]
    edges = np.arange(PERIOD + 1) * tempo * WISDM_HZ / RATE_HZ
    part = clip[rng.integers(len(clip) - int(edges[-1]) - 2) :][: int(edges[-1]) + 2]
    return resample(np.arange(len(part), dtype=float), part, edges)


def varied(clips: list[Floats], rng: Generator) -> Floats:
    """An excerpt as another wearer, strap or sensor would give it, or as the simulation would."""
    signal = excerpt(clips, rng, log_uniform(rng, 0.5, 1.3) if rng.random() < 0.3 else log_uniform(rng, 0.85, 1.15))
    if rng.random() < 0.2:
        signal = surrogate(describe(signal), PERIOD, rng)
    mirror = np.where(rng.random(3) < (0.3, 0.15, 0), -1, 1)  # the other wrist, or a watch worn the other way
    noise = rng.normal(0, log_uniform(rng, 0.005, 0.08), signal.shape)
    return (signal * mirror @ rotation(rng, 15) + noise).astype(np.float32)


def train(clips: dict[str, list[Floats]], rng: Generator) -> VerbNetwork:
    network = VerbNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=UPDATES)
    for _ in track(range(UPDATES), "Training", UPDATES):
        verbs = rng.integers(len(VERBS), size=BATCH)
        _, logits = network(torch.tensor(np.stack([varied(clips[VERBS[verb]], rng).T for verb in verbs])))
        loss = F.cross_entropy(logits, torch.tensor(verbs)[:, None].expand(-1, logits.shape[2]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def report(network: VerbNetwork, clips: dict[str, list[Floats]], rng: Generator) -> None:
    for index, verb in enumerate(VERBS):
        _, logits = network(torch.tensor(np.stack([excerpt(clips[verb], rng).T for _ in range(20 * HOP)])))
        print(f"{verb}: {(logits.argmax(1) == index).float().mean():.0%} of windows")


def main(path: str, held_out: str | None = None) -> None:
    torch.manual_seed(0)
    rng, clips = np.random.default_rng(0), read_clips(path)
    spectra = {verb: np.stack([describe(excerpt(clips[verb], rng)) for _ in range(SPECTRA)]) for verb in VERBS}
    write_atomically(
        ASSETS / "spectra.safetensors", save({k: np.ascontiguousarray(v, np.float16) for k, v in spectra.items()})
    )
    network = train(clips, rng)
    write_atomically(ASSETS / "verbs.safetensors", save({k: v.numpy() for k, v in network.state_dict().items()}))
    if held_out:
        report(network, read_clips(held_out), rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
