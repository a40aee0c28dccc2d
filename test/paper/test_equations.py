"""Each expected value was worked out from the paper's formula, without the code."""

import math

import pytest
import torch
from pytest import approx

from wrist_intention.learning.paper import equations
from wrist_intention.learning.paper.descent import step_rate
from wrist_intention.learning.paper.networks import Anticipation
from wrist_intention.learning.paper.settings import MOTION, MotionSettings, ObjectSettings, PaperSettings

T = torch.tensor


def test_fusion_is_linear_in_right_then_left_with_a_bias():
    weight = T([[1.0, 10, 100, 1000, 0.5], [0, -1, 0, 1, 0]])
    assert equations.fusion(weight, T([[1.0], [2]]), T([[3.0], [4]])).tolist() == [4321.5, 2]


def test_the_last_object_feature_is_held_and_starts_at_zero():
    f_o = T([[1.0, 10], [2, 20], [3, 30], [4, 40]])[None, ..., None]
    looked = T([[False, True], [True, False], [False, False], [True, False]])[None]
    assert equations.hold(f_o, looked)[0, ..., 0].tolist() == [[0, 10], [2, 10], [2, 10], [4, 10]]


def test_exponential_weights():
    assert equations.exponential_weights(4).tolist() == approx([0.177828, 0.316228, 0.562341, 1], abs=1e-6)
    assert equations.exponential_weights(1000)[0] == approx(0.1, abs=1e-3)


def test_anticipation_loss_ignores_padding():
    # ln 2 × 0.316228 + ln 1.25 = 0.442336, and ln 4 = 1.386294.
    log_p, weights = T([[0.5, 0.8], [0.25, 0.001]]).log(), T([[0.316228, 1], [1, 0]])
    assert equations.anticipation_loss(log_p, weights) == approx((0.442336 + 1.386294) / 2, abs=1e-5)


@pytest.mark.parametrize(("n", "expected"), [(3, [56, -6]), (0, [80, 0]), (10, [0, -20])])
def test_reward(n, expected):
    assert equations.reward(T([[0.8, 0.2]]), T([[True, False]]), T([n]), T([10]))[0].tolist() == approx(expected)


def test_policy_loss_and_its_gradient():
    pi, rewards = T([[0.5, 0.25], [0.8, 0.1]], requires_grad=True), T([[10.0, 20], [-5, 0]], requires_grad=True)
    loss = equations.policy_loss(pi.log(), rewards, T([2, 2]))
    loss.backward()
    assert loss.item() == approx((10 * math.log(2) + 20 * math.log(4) - 5 * math.log(1.25)) / 4)
    assert pi.grad.flatten().tolist() == approx([-5, -20, 1.5625, 0])
    assert rewards.grad is None


def test_joint_loss():
    assert equations.joint_loss(T(2.0), T(30.0)) == approx(5)


def test_the_defaults_are_the_papers_constants():
    motion, objects, recipe = MotionSettings(), ObjectSettings(), PaperSettings()
    assert (MOTION.rate_hz, MOTION.samples, MOTION.flat_zero, MOTION.mirror_left) == (75, 150, True, True)
    assert [step_rate(motion.rate, motion, i) for i in (3999, 4000, 8000)] == approx([0.01, 0.001, 0.0001])
    assert (motion.fine_tune_rate, motion.momentum, motion.weight_decay, motion.folds) == (0.001, 0.9, 0.0005, 4)
    assert [step_rate(objects.rate, objects, i) for i in (9999, 10_000)] == approx([0.001, 0.0001])
    assert (objects.iterations, objects.momentum, objects.held_out) == (20_000, 0.9, 0.2)
    assert (recipe.variant, recipe.units, recipe.rate, recipe.backbone) == ("mtr", 256, 0.001, "microsoft/resnet-50")


def test_stepping_equals_the_whole_sequence():
    torch.manual_seed(0)
    network = Anticipation(True, 3, units=6, classes=2)
    f_m, f_o, looked = torch.randn(4, 7, 2, 512), torch.randn(4, 7, 2, 3), torch.rand(4, 7, 2) < 0.4
    state = torch.zeros(4, sum(network.state_sizes))
    for t, expected in enumerate(network(f_m, f_o, looked).unbind(1)):
        state = network.step(f_m[:, t], f_o[:, t], looked[:, t], state)
        torch.testing.assert_close(network.h(state), expected)
