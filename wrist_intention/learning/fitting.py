"""The default recipe's training loop.

First the LSTM learns under random looks. Then it and the policy learn together: streams are rolled
out under the policy, the LSTM learns from the looks that it got, and the policy from what each look
would have changed.
"""

import io
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from wrist_intention.learning.losses import anticipation_loss, policy_loss
from wrist_intention.learning.motion_network import PLAIN
from wrist_intention.learning.network import Network
from wrist_intention.learning.processors import device, threads_up_to
from wrist_intention.learning.settings import Settings
from wrist_intention.learning.splicing import Splicer
from wrist_intention.learning.streams import Batch
from wrist_intention.learning.triggers import Trigger, frame_share, random_looks, roll_out
from wrist_intention.parallel import cores
from wrist_intention.progress import say, track
from wrist_intention.storage import write_atomically

STEPS_PER_UPDATE = 1536
BATCHES = 4
"""Streams are drawn and rolled out for this many updates at once."""
WARM_SHARE = 0.5
DETAILED = 0.5
EXPLORE = 0.04
SAVE_EVERY_S = 20.0


class Rounds(Dataset[tuple[Batch, Tensor]]):
    """Each round's streams, and whether the network may see the details of each one's motion."""

    def __init__(self, splicers: Sequence[Splicer], seed: int, cameras: bool) -> None:
        self._splicers, self._seed, self._cameras = splicers, seed, cameras

    def __getitem__(self, number: int) -> tuple[Batch, Tensor]:
        rng = np.random.default_rng([self._seed, number])
        steps = max(splicer.short_steps if number % 4 else splicer.steps for splicer in self._splicers)
        splicers = list(islice(cycle(self._splicers), BATCHES * max(STEPS_PER_UPDATE // steps, 8)))
        # Beside cameras, leaving the details out half the time keeps the LSTM from knowing an episode by them.
        detailed = [splicer.real and (not self._cameras or rng.random() < DETAILED) for splicer in splicers]
        return Batch.of([splicer.draw(steps, rng) for splicer in splicers]), torch.tensor(detailed)


class Fitting:
    """A training that can be stopped and taken up again, with the same result."""

    def __init__(self, network: Network, splicers: Sequence[Splicer], settings: Settings, cameras: bool) -> None:
        self._network, self._settings, self._cameras = network.to(device()), settings, cameras
        self._streams = Rounds(splicers, settings.seed, cameras)
        network.core.dropout.p = settings.dropout
        self._trigger = Trigger(network, "learned")
        self._passes = 2 if network.motion.own is None else 1
        """Frozen motion features are used twice, with other looks: they cost as much as the rest."""
        self._rounds = max(settings.updates // (BATCHES * self._passes), 2)
        learnt = [p for p in (*network.motion.parameters(), *network.core.parameters()) if p.requires_grad]
        self._optimiser = torch.optim.AdamW(learnt, betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True)
        self._policy_optimiser = torch.optim.Adam(network.policy.parameters(), fused=True)
        self._round, self._threshold = 0, -2.5

    def run(self, checkpoint: Path) -> None:
        if checkpoint.exists():
            self._restore(checkpoint)
            say(f"Taking up an interrupted training at {self._round / self._rounds:.0%}.")
        saved, left = time.monotonic(), range(self._round, self._rounds)
        # The matrices are too small to keep many threads busy, so other cores splice the streams.
        workers = min(cores() // 2, 4)
        with threads_up_to(min(cores() - workers, 4)):
            loader = DataLoader(self._streams, batch_size=None, sampler=left, num_workers=workers)
            for batch, detailed in track(loader, "Training", len(left)):
                self._run_round(batch.to(device()), detailed.to(device()))
                self._round += 1
                if time.monotonic() - saved > SAVE_EVERY_S:
                    self._save(checkpoint)
                    saved = time.monotonic()
        self._network.eval()

    def _run_round(self, batch: Batch, detailed: Tensor) -> None:
        torch.manual_seed(hash((self._settings.seed, self._round)))
        progress = (self._round + 0.5) / self._rounds
        self._set_rate(min(progress / 0.04, 1, 0.02 + (1 - progress) / 0.6))
        size = len(detailed) // BATCHES
        gate = torch.ones(len(detailed), 1, 1, self._network.motion.size, device=device())
        gate[~detailed, ..., PLAIN:] = 0
        with torch.no_grad():
            needed = self._cameras or self._network.motion.own is None
            motion = self._network.eval().encode(batch.signal, batch.present) * gate if needed else None
        for turn in range(self._passes):
            looked = self._choose_looks(batch, motion, progress > WARM_SHARE and turn == self._passes - 1)
            for rows in (slice(start, start + size) for start in range(0, len(detailed), size)):
                frozen = motion[rows] if motion is not None and self._network.motion.own is None else None
                self._update(batch.take(rows), looked[rows], frozen, gate[rows])

    def _set_rate(self, factor: float) -> None:
        self._optimiser.param_groups[0]["lr"] = self._settings.learning_rate * factor
        self._policy_optimiser.param_groups[0]["lr"] = 0.005 * factor

    def _choose_looks(self, batch: Batch, motion: Tensor | None, by_policy: bool) -> Tensor:
        if motion is None or not self._cameras:
            return torch.zeros_like(batch.present)
        if not by_policy:
            return random_looks(batch, motion)
        rollout = roll_out(self._trigger, batch, motion, self._threshold, EXPLORE)
        excess = frame_share(rollout.looked, batch) / (min(self._settings.budget, 0.14) + EXPLORE / 6)
        self._threshold += 0.4 * float(np.clip(np.log(excess + 1e-3), -1, 1))
        self._update_policy(*(part.flatten(0, 1) for part in (motion, rollout.states, rollout.gains, batch.stirred)))
        return rollout.looked

    def _update_policy(self, motion: Tensor, states: Tensor, gains: Tensor, allowed: Tensor) -> None:
        for rows in torch.randperm(len(motion), device=motion.device).chunk(12):
            self._policy_optimiser.zero_grad()
            policy_loss(self._trigger(motion[rows], states[rows]), gains[rows], allowed[rows]).backward()
            self._policy_optimiser.step()

    def _update(self, batch: Batch, looked: Tensor, motion: Tensor | None, gate: Tensor) -> None:
        network = self._network.train()
        parts = [(1.0, batch)]
        if motion is None:
            # Mixup (Zhang et al. 2018): blend each stream's motion, and its targets, with its neighbour's.
            mixup = self._settings.mixup
            share = float(torch.distributions.Beta(mixup, mixup).sample()) if mixup else 1.0
            parts = [(share, batch), (1 - share, Batch(*(tensor.roll(1, 0) for tensor in batch)))]
            motion = network.encode(torch.lerp(parts[1][1].signal, batch.signal, share), batch.present) * gate
        state = motion.new_zeros(len(motion), network.core.state_size)
        heads, _ = network.core(motion, batch.present, batch.scores, looked, state)
        self._optimiser.zero_grad()
        torch.stack([share * anticipation_loss(heads, targets) for share, targets in parts]).sum().backward()
        torch.nn.utils.clip_grad_norm_(self._optimiser.param_groups[0]["params"], 1.0)
        self._optimiser.step()

    def _save(self, checkpoint: Path) -> None:
        file = io.BytesIO()
        states = [part.state_dict() for part in (self._network, self._optimiser, self._policy_optimiser)]
        torch.save((states, self._round, self._threshold), file)
        write_atomically(checkpoint, file.getvalue())

    def _restore(self, checkpoint: Path) -> None:
        states, self._round, self._threshold = torch.load(checkpoint, device(), weights_only=True)
        self._network.load_state_dict(states[0])
        self._optimiser.load_state_dict(states[1])
        self._policy_optimiser.load_state_dict(states[2])
