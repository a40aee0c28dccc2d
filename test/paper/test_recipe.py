import itertools
import json

import numpy as np
import pytest
import torch

from wrist_intention.errors import UserError
from wrist_intention.evaluation.results import Result
from wrist_intention.evaluation.trials import open_labelled, run_trials
from wrist_intention.learning.paper import descent
from wrist_intention.learning.paper.anticipation_training import sample_triggers, train_always_on, train_jointly
from wrist_intention.learning.paper.clips import Clips, Steps, plan
from wrist_intention.learning.paper.equations import exponential_weights
from wrist_intention.learning.paper.looks import Backbone, read_looks
from wrist_intention.learning.paper.networks import Anticipation, Policy
from wrist_intention.learning.paper.recipe import train_paper
from wrist_intention.learning.paper.settings import PaperSettings
from wrist_intention.learning.vocabulary import load_vocabulary
from wrist_intention.recordings.labels import Episode
from wrist_intention.simulation.scenes import ROUTINES, simulate, write_labels
from wrist_intention.storage import cache_folder
from wrist_intention.streaming.graphs import Graph
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.objects import ObjectEncoder
from wrist_intention.streaming.samples import Frame

QUICK = {"units": 24, "batch": 8, "iterations": 80, "joint_iterations": 5, "sequences": 2, "rate": 0.005, "dropout": 0}


@pytest.fixture
def fit(tmp_path, train, motion, objects):
    def fit(**settings):
        chosen = PaperSettings(**QUICK | {"motion": motion, "objects": objects[0]} | settings)
        return train_paper(list(train), list(train.values()), tmp_path / "model", chosen)

    return fit


@pytest.mark.parametrize(("variant", "triggered"), [("oo", 1), ("mo", 0), ("con", 1)])
def test_each_always_on_variant_learns_and_runs_in_the_stages(fit, train, unseen, variant, triggered):
    model = fit(variant=variant)
    data = train if variant == "mo" else unseen  # two wearers' motion is too little to generalise from
    figures = Result("", run_trials(model, data, cut=True)).figures
    assert figures["accuracy_100"] >= 0.75
    assert figures["triggered_share"] == triggered
    assert figures["commit_recall"] == 0
    assert ("backbone" in model.spec.files) == (variant != "mo")


def test_the_triggered_variant_decides_a_step_ahead_for_both_hands(fit, unseen):
    for trial in run_trials(fit(trigger_at=0), unseen, cut=True):
        assert [estimate.looked for estimate in trial.estimates[:2]] == [(), ("right", "left")]
    assert Result("", run_trials(fit(trigger_at=1, iterations=1), unseen)).figures["frames_share_overall"] == 0


def test_trained_uncut_it_follows_a_stream(fit, unseen):
    (trial,) = run_trials(fit(variant="con", uncut=True, commit_at=0.8, iterations=250, batch=4), unseen)
    figures = Result("", [trial]).figures
    assert figures["commit_recall"] >= 0.75
    assert figures["stale_share"] == 0
    assert trial.run.rows[-1].state == "idle"


def test_training_sees_the_features_that_the_object_encoder_gives(fit, unseen, objects):
    encoder, (recording,) = ObjectEncoder(fit(variant="oo", iterations=1)), unseen.values()
    windows, looks = read_looks(recording, "", Backbone(PaperSettings(objects=objects[0])), lambda _: True)
    stamp = windows[9].step.stamp
    for event in itertools.takewhile(lambda event: event.stamp <= stamp, recording.events()):
        if isinstance(event, Frame):
            encoder.frames.add(event)
    look = encoder.look("left", windows[9].step)
    assert look.frames == 6
    np.testing.assert_allclose(looks[9, "left"], look.features, rtol=2e-3, atol=1e-4)


def test_a_second_training_does_not_run_the_cnn(fit, monkeypatch):
    first = fit(variant="oo", iterations=2)
    monkeypatch.delattr(Backbone, "embed")
    assert fit(variant="oo", iterations=2).hash == first.hash
    assert fit(variant="oo", iterations=2, seed=1).spec.files["core"] != first.spec.files["core"]


def test_an_interrupted_training_resumes_to_the_same_model(fit, monkeypatch):
    settings = {"iterations": 4, "joint_iterations": 4, "dropout": 0.5}
    whole, draws, draw = fit(**settings), itertools.count(1), Clips.draw

    def interrupted(clips, count):
        if next(draws) == 7:
            raise KeyboardInterrupt
        return draw(clips, count)

    monkeypatch.setattr(descent, "SAVE_EVERY_S", -1)
    monkeypatch.setattr(Clips, "draw", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(**settings)
    assert fit(**settings).hash == whole.hash
    assert next(draws) == 7 + 2 + 1
    assert not list(cache_folder("checkpoints").iterdir())


def test_without_auxiliary_data_and_with_one_hand(tmp_path, command, tiny):
    bag = simulate(tmp_path / "bag", list(ROUTINES)[:2], hands=["left"], cameras=["left"])
    write_labels(tmp_path / "labels.csv", {"bag": bag})
    words = ("train", tmp_path / "labels.csv", "--output", tmp_path / "model", "--recipe", "paper")
    said = command(*words, **QUICK | {"iterations": 3}, backbone=tiny, side=32).stderr
    assert "ImageNet weights of tests/tiny-resnet" in said
    assert "motion CNN is not pre-trained" in said
    model = Model.load(tmp_path / "model")
    assert (model.spec.hands, model.spec.cameras) == (("left",), ("left",))
    assert "backbone" not in model.spec.files
    assert run_trials(model, open_labelled(tmp_path / "labels.csv"))[0].estimates[-1].missing == ()


def test_without_cameras_it_is_motion_only_and_can_be_cross_validated(tmp_path, command):
    names = list(ROUTINES)[2:]
    bags = {f"w{seed}": simulate(tmp_path / f"w{seed}", names, seed, cameras=[]) for seed in range(2)}
    write_labels(tmp_path / "labels.csv", bags)
    words = ("evaluate", tmp_path / "labels.csv", "--folds", 2, "--recipe", "paper", "--cut", "--json")
    result = command(*words, **QUICK | {"iterations": 3, "batch": 2})
    (found,) = json.loads(result.stdout)["models"]
    assert "motion-only variant" in result.stderr
    assert (found["episodes"], found["warnings"], list(found["wearers"])) == (4, [], ["w0", "w1"])
    with pytest.raises(UserError, match="needs a camera"):
        command(*words, variant="oo")


def test_a_motion_cnn_learns_with_the_lstm_only_if_it_was_not_pre_trained(fit, motion):
    def graphs(motion):
        return {fit(variant="mo", motion=motion, iterations=count).spec.files["motion"] for count in (1, 2)}

    assert (len(graphs(None)), len(graphs(motion))) == (2, 1)


def test_reinforce_learns_to_look_when_motion_says_that_an_object_comes():
    """The object shows for one step, just after a jerk, and nothing else tells the intention."""
    recordings, length = [], 8
    for y, jerk in itertools.product(range(4), range(3)):
        f_m, f_o, both = torch.zeros(length, 2, 512), torch.zeros(length, 2, 4), torch.ones(length, 2, dtype=torch.bool)
        f_m[jerk, 0, :64], f_o[jerk + 1, 0, y] = 1, 5
        steps = Steps(f_m, both, f_o, both, torch.full((length,), y), exponential_weights(length))
        recordings.append((steps, [(0, length)]))
    clips, trainer = Clips(recordings, torch.device("cpu")), descent.Trainer(0, "jerk")
    settings = PaperSettings(batch=12, sequences=4, iterations=80, joint_iterations=100, rate=0.01)
    network, policy = Anticipation(False, 4, 16, 4), Policy(16)
    train_always_on(trainer, network, None, clips, settings)
    train_jointly(trainer, network, policy, clips, settings.model_copy(update={"rate": 0.002}))
    trainer.finish()
    batch = clips.draw(100)
    triggers, shown = sample_triggers(network, policy, batch), batch.f_o.sum((2, 3)) > 0
    assert triggers[shown].float().mean() > 0.9
    assert triggers[~shown].float().mean() < 0.15


def test_word_scores_can_stand_for_the_cnn():
    backbone = Backbone(PaperSettings(words=True))
    scores = Graph(backbone.files["objects"])(embedding=0.9 * load_vocabulary().embed(["toothbrush"]))["features"][0]
    assert (backbone.describe().names[scores.argmax()], len(scores)) == ("toothbrush", backbone.describe().features)


def test_uncut_targets_mark_the_end_and_the_rest():
    episodes = [Episode(0.7, 1.6, "b"), Episode(2.1, 2.5, "a")]
    times = np.arange(1, 11) / 2
    assert plan(times, episodes, "ab", uncut=False).sequences == [(1, 3), (4, 5)]
    uncut = plan(times, episodes, "ab", uncut=True)
    assert uncut.y.tolist() == [4, 1, 1, 3, 0, 2, 2, 2, 4, 4]
    assert [first for first, _ in uncut.sequences] == [0, 1, 4, 8, 9]
