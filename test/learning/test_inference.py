import pytest
import torch

from wrist_intention.learning.discovery import Sightings, _given_the_intention
from wrist_intention.learning.network import MATURING, Core, Shape

SHOWN = torch.tensor([[0.0, 0.0, 0.3, 1.0], [0.9, 0.0, 0.3, 1.0]])
"""For rests and for one intention: how often a mug, a pen, another object and nothing show."""


def targets(kind, *frames):
    sightings = Sightings(torch.zeros(len(frames), 1), torch.zeros(len(frames), dtype=torch.long), torch.tensor([kind]))
    return _given_the_intention(torch.tensor(frames), SHOWN, sightings)


def test_an_unexplained_object_is_the_one_that_the_intention_usually_has():
    doubtful = [0.03, 0.27, 0.6, 0.1]
    assert targets(1, doubtful).argmax() == 0
    assert targets(0, doubtful).argmax() == 2
    assert targets(1, doubtful, *[[1.0, 0, 0, 0]] * 4)[0].argmax() == 2


def test_an_object_that_was_left_out_is_not_imagined():
    assert targets(1, *[[1e-4, 0, 0.02, 0.98]] * 5)[:, 0].max() < 0.05


@pytest.mark.parametrize(("active", "done", "matures"), [(50, -50, True), (-50, -50, False), (50, 50, False)])
def test_only_an_episode_under_way_matures_and_sharpens_step_by_step_as_all_at_once(active, done, matures):
    torch.manual_seed(0)
    core = Core(Shape(intentions=3, objects=1, hidden=8, own_width=0), 20).eval().requires_grad_(False)
    core.heads.bias[3:5] = torch.tensor([active, done])
    inputs = torch.randn(1, 6, 2, 20), torch.ones(1, 6, 2), torch.rand(1, 6, 2, 3), torch.ones(1, 6, 2)
    state = torch.zeros(1, core.state_size)
    plain, _ = core(*inputs, state)
    core.calibration[1] = 2
    for step in range(6):
        heads, state = core(*(part[:, step, None] for part in inputs), state)
        maturity = matures * (1 - (1 - MATURING) ** step)
        expected = plain.intention[0, step] * torch.tensor(2 * maturity - 1.0).exp()
        assert torch.allclose(heads.intention[0, 0], expected, atol=1e-5)
