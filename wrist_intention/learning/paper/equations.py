"""The paper's equations.

B is the number of sequences, T their padded length in steps of 0.5 s, and N the number of classes.
"""

import torch
from torch import Tensor

FIRST_WEIGHT = 0.1
R_PLUS = 100.0
R_MINUS = -100.0
LAMBDA = 0.1


def fusion(weight: Tensor, f_m: Tensor, f_o: Tensor) -> Tensor:
    """g = W·[f_m, f_o, 1].

    `f_m` (..., 2, F) and `f_o` (..., 2, D) hold the right hand, then the left. `weight` is (G, 2F + 2D + 1).
    Returns (..., G).
    """
    joined = torch.cat([f_m.flatten(-2), f_o.flatten(-2)], dim=-1)
    return torch.nn.functional.linear(joined, weight[:, :-1], weight[:, -1])


def hold(f_o: Tensor, looked: Tensor) -> Tensor:
    """f̂_o,t is f_o,t where the camera was used, else f̂_o,t−1, and starts at zero.

    `f_o` is (B, T, 2, D) and `looked` (B, T, 2), boolean. Returns (B, T, 2, D).
    """
    numbers = torch.arange(1, f_o.shape[1] + 1, device=f_o.device)[:, None]
    newest = (numbers * looked).cummax(dim=1).values[..., None]
    return f_o.gather(1, (newest - 1).clamp(min=0).expand_as(f_o)) * (newest > 0)


def exponential_weights(steps: int) -> Tensor:
    """0.1^((T − t) / T) for t = 1 … T. Returns (T,)."""
    return FIRST_WEIGHT ** ((steps - torch.arange(1, steps + 1)) / steps)


def anticipation_loss(log_p_y: Tensor, weights: Tensor) -> Tensor:
    """L^A = Σ_t −log p_t(y) · 0.1^((T − t) / T), averaged over the sequences.

    `log_p_y` and the exponential `weights` are (B, T); the weights are zero past a sequence's end.
    """
    return -(log_p_y * weights).sum(1).mean()


def reward(p_y: Tensor, right: Tensor, n: Tensor, steps: Tensor) -> Tensor:
    """R_t = p_t(y) · R⁺ · (1 − n/T) for a right prediction, and p_t(y) · R⁻ · n/T for a wrong one.

    `p_y` and `right` are (B, T). `n`, the triggers, and `steps`, the unpadded T, are (B,). Returns (B, T).
    """
    share = (n / steps)[:, None]
    return p_y * torch.where(right, R_PLUS * (1 - share), R_MINUS * share)


def policy_loss(log_pi: Tensor, rewards: Tensor, steps: Tensor) -> Tensor:
    """L^P = −1/(KT) · Σ_k Σ_t log π(a_t^k) · R_t^k: REINFORCE, with the K sampled sequences as rows.

    `log_pi` and `rewards` are (K, T), and `log_pi` is zero where no action was taken. `steps` is (K,).
    """
    return -((log_pi * rewards.detach()).sum(1) / steps).mean()


def joint_loss(l_p: Tensor, l_a: Tensor) -> Tensor:
    """L = L^P + λ·L^A."""
    return l_p + LAMBDA * l_a
