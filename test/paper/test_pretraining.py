import re

import numpy as np
import pytest
import torch

from wrist_intention.errors import UserError
from wrist_intention.evaluation.trials import open_labelled
from wrist_intention.learning.paper import motion_training, object_training
from wrist_intention.learning.paper.cnn import load_cnn, resolve
from wrist_intention.learning.paper.encoders import load_motion, load_objects
from wrist_intention.learning.paper.settings import MotionSettings


def percentages(line):
    return [float(number) for number in re.findall(r"([\d.]+)%", line)]


def write_clips(folder, name, sign):
    """Four wearers push and pull, which differ only in the sign of x."""
    random, rows = np.random.default_rng(0), ["recording,start,end,intention,wearer"]
    times = np.arange(201) / 50
    for wearer in range(4):
        for motion, x in (("push", 6), ("pull", -6)):
            samples = random.normal([sign * x, 0, 9.8], 0.3, (len(times), 3))
            path = folder / f"{name}-{wearer}-{motion}.csv"
            np.savetxt(path, np.c_[times, samples], delimiter=",", header="time,x,y,z", comments="")
            rows.append(f"{path.name},,,{motion},{wearer}")
    (folder / f"{name}.csv").write_text("\n".join(rows))
    return folder / f"{name}.csv"


def test_windows_come_every_second_and_read_zero_when_flat(tmp_path):
    examples = motion_training.read_examples(open_labelled(write_clips(tmp_path, "right", 1)), "right")
    assert examples.samples.shape == (8 * 4, 150, 3)
    assert examples.where(examples.motions == "push").samples.mean((0, 1)).tolist() == pytest.approx([6, 0, 0], abs=0.2)


def test_the_comparison_shows_that_the_left_hand_needs_its_flip(tmp_path, command):
    right, left, output = write_clips(tmp_path, "right", 1), write_clips(tmp_path, "left", -1), tmp_path / "motion"
    words = ("pretrain-motion", right, "--output", output, "--public", right, "--compare", "--left", left)
    table = command(*words, iterations=12, batch=8, folds=2, fine_tune_rate=0.01).stdout.splitlines()[1:]
    assert {line.split()[0]: percentages(line) for line in table} == {
        name: [100, 0, 100] for name in ("3ch-3layer", "1ch-3layer", "3ch-2layer", "3ch-4layer")
    }
    cnn, card = load_motion(output)
    assert card.classes == ("pull", "push")
    assert cnn(torch.zeros(1, 150, 3)).shape == (1, 512)


def test_cross_validation_never_trains_on_the_wearer_that_it_tests():
    samples = torch.eye(3).repeat_interleave(4, 0)[:, None].repeat(1, 150, 1) * 9
    own = np.repeat(["a", "b", "c"], 4)
    examples = motion_training.Examples(samples, motions=own, wearers=own, sources=())
    assert (
        motion_training.cross_validate(examples, None, None, MotionSettings(iterations=10, batch=8, folds=3)).right == 0
    )


def test_fine_tuning_recognises_other_instances(objects, tiny):
    path, table = objects
    name, accuracy, fps, *_ = table.splitlines()[1].split()
    assert (name, load_objects(path)[1].backbone.name) == (tiny, tiny)
    assert percentages(accuracy)[0] > 70
    assert float(fps) > 0


def test_the_split_is_by_instance(pictures):
    train, held = object_training.split_by_instance(object_training.find_photos(pictures), 0.2, seed=0)
    assert (len(train), len(held)) == (72, 18)
    assert not {photo[1:] for photo in train} & {photo[1:] for photo in held}
    assert len({photo.kind for photo in held}) == 9


def test_flips_are_horizontal():
    torch.manual_seed(0)
    pictures = torch.tensor([[1, 2], [3, 4]]).reshape(1, 2, 2, 1).repeat(20, 1, 1, 1)
    assert {tuple(p.flatten().tolist()) for p in object_training.flip_half(pictures)} == {(1, 2, 3, 4), (2, 1, 4, 3)}


def test_pictures_are_normalised_as_the_backbone_asks(tiny):
    cnn, seen = load_cnn(resolve(tiny, 32)), []
    cnn.network.register_forward_pre_hook(lambda _, __, named: seen.append(named["pixel_values"]), with_kwargs=True)
    cnn(torch.tensor([255, 0, 51], dtype=torch.uint8).expand(1, 32, 32, 3))  # blue, green, red
    assert seen[0][0, :, 0, 0].tolist() == pytest.approx([-2, -2.5, 1.6])


def test_bad_input_is_named_and_nothing_is_overwritten(tmp_path, command, pictures, folder, motion, tiny):
    with pytest.raises(UserError, match="did not write it"):
        command("pretrain-motion", folder / "train.csv", "--output", folder / "train.csv")
    with pytest.raises(UserError, match="did not write it"):
        command("pretrain-objects", pictures, "--output", motion)
    with pytest.raises(UserError, match="nobody/nothing does not load"):
        command("pretrain-objects", pictures, "--output", tmp_path / "out", "--backbone", "nobody/nothing")
    with pytest.raises(UserError, match="fewer than two classes"):
        command("pretrain-objects", tmp_path, "--output", tmp_path / "out")
    for name in ("cup/1.jpg", "cup/2.jpg", "pen/1.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not a picture")
    with pytest.raises(UserError, match=r"\.jpg in .* is not a picture"):
        command("pretrain-objects", tmp_path, "--output", tmp_path / "out", "--backbone", tiny)
    with pytest.raises(UserError, match="diverged"):
        command("pretrain-motion", folder / "train.csv", "--output", tmp_path / "out", rate=1e9, iterations=9, batch=4)
