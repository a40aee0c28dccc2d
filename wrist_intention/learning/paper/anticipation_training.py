"""The two stages of training: always on, then jointly with the policy."""

import torch
from torch import Tensor, nn

from wrist_intention.learning.paper.clips import Clips, Steps
from wrist_intention.learning.paper.descent import Trainer
from wrist_intention.learning.paper.equations import LAMBDA, anticipation_loss, joint_loss, policy_loss, reward
from wrist_intention.learning.paper.networks import MOTION_FEATURES, Anticipation, MotionCNN, Policy
from wrist_intention.learning.paper.settings import PaperSettings


def encode_motion(cnn: MotionCNN, samples: Tensor, present: Tensor) -> Tensor:
    """Map `samples` (..., 2, 150, 3) to f_m (..., 2, 512), which is zero for a hand that is not `present`."""
    f_m = samples.new_zeros(*present.shape, MOTION_FEATURES)
    f_m[present] = cnn(samples[present])
    return f_m


@torch.no_grad()
def fix_motion(clips: Clips, cnn: MotionCNN) -> None:
    """Replace the samples by their f_m."""
    chunks = zip(clips.steps.motion.split(512), clips.steps.present.split(512), strict=True)
    clips.steps = clips.steps._replace(motion=torch.cat([encode_motion(cnn, *chunk) for chunk in chunks]))


def train_always_on(
    trainer: Trainer, network: Anticipation, cnn: MotionCNN | None, clips: Clips, settings: PaperSettings
) -> None:
    """Minimise L^A with every frame seen. A `cnn` learns too; without one, the clips hold f_m."""

    def loss() -> Tensor:
        batch = clips.draw(settings.batch)
        present = batch.present & (batch.weights > 0)[..., None]
        f_m = encode_motion(cnn, batch.motion, present) if cnn else batch.motion
        log_p = network.classifier(network(f_m, batch.f_o, batch.seen)).log_softmax(-1)
        return anticipation_loss(_pick(log_p, batch.y), batch.weights)

    learners = nn.ModuleList([network, cnn] if cnn else [network])
    optimiser = torch.optim.Adam(learners.parameters(), settings.rate)
    trainer.descend("Training the LSTM", learners, optimiser, settings.iterations, loss)


def train_jointly(
    trainer: Trainer, network: Anticipation, policy: Policy, clips: Clips, settings: PaperSettings
) -> None:
    """Minimise L = L^P + λ·L^A over K sampled trigger sequences for each clip.

    Adam undoes a constant factor on a loss, so λ also scales the LSTM's rate, as in the authors' code.
    """

    def loss() -> Tensor:
        batch = Steps(*(part.repeat_interleave(settings.sequences, 0) for part in clips.draw(settings.batch)))
        triggers = sample_triggers(network, policy, batch)
        return joint_loss(*sampled_losses(network, policy, batch, triggers, settings.uncut))

    optimiser = torch.optim.Adam(policy.parameters(), settings.rate)
    optimiser.add_param_group({"params": list(network.parameters()), "lr": LAMBDA * settings.rate})
    trainer.descend("Training the policy", nn.ModuleList([network, policy]), optimiser, settings.joint_iterations, loss)


@torch.no_grad()
def sample_triggers(network: Anticipation, policy: Policy, batch: Steps) -> Tensor:
    """Play the policy, and return (B, T): whether each step uses the cameras. The first never does."""
    state = batch.motion.new_zeros(len(batch.y), sum(network.state_sizes))
    triggers = torch.zeros_like(batch.y, dtype=torch.bool)
    for t in range(batch.y.shape[1] - 1):
        state = network.step(batch.motion[:, t], batch.f_o[:, t], batch.seen[:, t] & triggers[:, t, None], state)
        pi = policy(network.h(state), batch.motion[:, t])[:, 1].exp()
        triggers[:, t + 1] = torch.rand_like(pi) < pi
    return triggers & (batch.weights > 0)


def sampled_losses(
    network: Anticipation, policy: Policy, batch: Steps, triggers: Tensor, uncut: bool
) -> tuple[Tensor, Tensor]:
    """Return L^P and L^A. An action is rewarded for the step whose f_o it decided on.

    As in the authors' code, a clip's last prediction decides what is right, a sequence without a
    trigger earns nothing, and L^P does not reach the LSTM.
    """
    inside = batch.weights > 0
    steps, n = inside.sum(1), triggers.sum(1)
    h = network(batch.motion, batch.f_o, batch.seen & triggers[..., None])
    log_p = network.classifier(h).log_softmax(-1)
    log_p_y, right = _pick(log_p, batch.y), log_p.argmax(-1) == batch.y
    rewards = reward(log_p_y.exp(), right if uncut else _pick(right, steps - 1)[:, None], n, steps) * (n > 0)[:, None]
    log_pi = _pick(policy(h[:, :-1].detach(), batch.motion[:, :-1]), triggers[:, 1:].long()) * inside[:, 1:]
    return policy_loss(log_pi, rewards[:, 1:], steps), anticipation_loss(log_p_y, batch.weights)


def _pick(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(-1, index[..., None])[..., 0]
