import csv
import io
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from wrist_intention.api import Model, Pipeline, Recording, Sample, State, UserError, predict_all
from wrist_intention.evaluation.metrics import Row, score
from wrist_intention.learning import embeddings, fitting
from wrist_intention.learning.motion_network import HOP, WINDOW, MotionNetwork
from wrist_intention.learning.saving import load_learner
from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.learning.synthetic_motion import activity
from wrist_intention.learning.teaching import teach_model
from wrist_intention.learning.training import train_model
from wrist_intention.recordings.labels import read_labels
from wrist_intention.simulation.scenes import ROUTINES, simulate
from wrist_intention.simulation.views import view
from wrist_intention.streaming.backbone import fit
from wrist_intention.streaming.samples import Frame

QUICK = {"updates": 120, "hidden": 32, "budget": 0.12}


def train(bags, output, settings=QUICK, start=None):
    labelled = read_labels(bags / "labels.csv")
    return train_model(labelled, [Recording(item.path) for item in labelled], output, settings=settings, start=start)


def figures(model, bags):
    (item,) = read_labels(bags / "test.csv")
    recording = Recording(item.path)
    (estimates,) = predict_all([recording], model)
    return score([(item.episodes, [Row.of(estimate, recording.start) for estimate in estimates])])


def cli(*arguments):
    command = [sys.executable, "-m", "wrist_intention", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def trained(bags, tmp_path_factory):
    return train(bags, tmp_path_factory.mktemp("trained"))


def test_train_finds_the_objects_and_knows_that_four_episodes_prove_little(trained, bags):
    assert {"pen", "keyboard"} <= set(trained.spec.objects.names)
    assert figures(trained, bags)["accuracy_100"] == 1
    assert trained.spec.commitment.commit_at >= 0.98
    assert "too few episodes" in trained.spec.notes[0]


def test_an_interrupted_training_goes_on_to_the_same_model_without_the_cnn(
    trained, bags, tmp_path, monkeypatch, capsys
):
    run_round = fitting.Fitting._run_round

    def interrupted(self, *arguments):
        if self._round == 10:
            raise KeyboardInterrupt
        run_round(self, *arguments)

    monkeypatch.setattr(embeddings.Embedder, "network", property(pytest.fail))
    monkeypatch.setattr(fitting, "SAVE_EVERY_S", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting.Fitting, "_run_round", interrupted)
        train(bags, tmp_path)
    assert train(bags, tmp_path).spec.files == trained.spec.files
    assert "Taking up an interrupted training" in capsys.readouterr().err


def test_motion_alone_trains_and_goes_on_for_another_wearer(bags, tmp_path):
    first = train(bags, tmp_path / "first", QUICK | {"cameras": False, "updates": 60})
    second = train(bags, tmp_path / "second", {"updates": 8}, first)
    assert second.spec.cameras == ()
    assert second.spec.files["core"] != first.spec.files["core"]
    assert figures(second, bags)["accuracy_100"] == 1


def test_teach_takes_photographs_and_recordings_go_on_from_it(bags, tmp_path):
    cv2.imwrite(str(tmp_path / "it.jpg"), view("keyboard"))
    (tmp_path / "routines.yaml").write_text(
        "write: [any_order: [take: notebook, take: pen]]\n"
        "use the computer: [any_order: [take: computer mouse, take: zorblat]]\n"
        "お茶: [take: mug, drink: mug]\n"
        "photos: {zorblat: it.jpg}\n"
    )
    taught = teach_model(tmp_path / "routines.yaml", tmp_path / "taught", QUICK)
    head, network = load_learner(taught).head, embeddings.Embedder(SIGLIP).network
    scores = head.score(np.stack([network(fit(view(thing)[:, ::-1], SIGLIP)) for thing in ("keyboard", "phone", None)]))
    assert list(scores[:, head.names.index("zorblat")] > 0.5) == [True, False, False]
    assert figures(taught, bags)["accuracy_100"] == 1
    further = train(bags, tmp_path / "further", {"updates": 16, "budget": 0.12}, taught)
    assert further.spec.commitment == taught.spec.commitment
    assert further.spec.intentions == ("write", "use the computer", "お茶")
    assert figures(further, bags)["accuracy_100"] == 1


def test_routines_without_objects_need_no_camera(tmp_path):
    (tmp_path / "routines.yaml").write_text("go out: [walk]\napplaud: [clap]\n")
    model = teach_model(tmp_path / "routines.yaml", tmp_path / "taught", QUICK | {"updates": 64})
    assert model.spec.cameras == ()
    walk = activity("walk", 128, np.random.default_rng(1))
    estimates = list(Pipeline(model).run(Sample("right", i * 31_250_000, tuple(xyz)) for i, xyz in enumerate(walk)))
    assert estimates[-1].intention == "go out"


def test_going_on_refuses_an_intention_that_the_model_lacks(bags, tmp_path):
    (bags / "odd.csv").write_text("recording,start,end,intention\nann,1,5,juggle\n")
    result = cli("train", bags / "odd.csv", "--from", "default", "--output", tmp_path)
    assert result.stderr.startswith("error: Line 2 of the labels has 'juggle'")


def test_a_setting_that_is_wrong_is_named(bags, tmp_path):
    with pytest.raises(UserError, match="no setting 'budgit'"):
        train(bags, tmp_path, {"budgit": 0.1})
    with pytest.raises(UserError, match="setting precision"):
        train(bags, tmp_path, {"precision": 95})


def test_the_default_model_commits_rightly_and_completes(tmp_path):
    episodes = simulate(tmp_path / "bag", list(ROUTINES), seed=5)
    rows = list(csv.DictReader(io.StringIO(cli("predict", tmp_path / "bag").stdout)))
    during = [[row for row in rows if episode.start < float(row["time"]) <= episode.end] for episode in episodes]
    assert [steps[-1]["intention"] for steps in during] == list(ROUTINES)
    made = {row["commitment"]: row["intention"] for row in rows if row["state"] == "committed"}
    # It commits to about two episodes in three, and may leave one of these as a guess.
    assert list(made.values()) == [steps[-1]["intention"] for steps in during if steps[-1]["state"] == "committed"]
    assert len(made) >= len(ROUTINES) - 1
    # Only the first routine is simulated up to its last step.
    assert next(row["ending"] for row in rows if row["ending"]) == "completed"
    assert {row["recording"] for row in rows} == {str(tmp_path / "bag")}


@pytest.mark.parametrize("sway", [0.02, 0.12], ids=["on the desk", "on a resting wrist"])
def test_seeing_objects_is_not_handling_them(sway):
    rng, pictures = np.random.default_rng(0), {"right": view("mouse"), "left": view("keyboard")}
    events = []
    for tick in range(50 * 40):
        for hand, picture in pictures.items():
            events += [Frame(hand, tick * 20_000_000, lambda _, picture=picture: picture)] * (tick % 8 == 0)
            events.append(Sample(hand, tick * 20_000_000, tuple(rng.normal((0, 0, 9.8), sway))))
    states = {estimate.state for estimate in Pipeline(Model.load()).run(events)}
    assert State.IDLE in states
    assert State.COMMITTED not in states


def test_a_bundle_needs_no_cache_and_forget_empties_it(trained, bags, cache, tmp_path, monkeypatch):
    assert cli("bundle", "--model", trained.folder, "--output", tmp_path / "bundle").returncode == 0
    assert list((cache / "features").iterdir())
    assert "Deleted 0" in cli("forget", "--wearer", "bob").stdout
    assert cli("forget", "--wearer", "Ann").returncode == 0
    assert not list((cache / "features").iterdir())
    monkeypatch.setenv("WRIST_INTENTION_CACHE", str(tmp_path / "empty"))
    assert figures(Model.load(tmp_path / "bundle"), bags)["accuracy_100"] == 1
    assert not (tmp_path / "empty").exists()


def test_a_stream_of_motion_gives_what_its_windows_give():
    network, signal = MotionNetwork(16).eval(), torch.randn(1, 3, WINDOW + 5 * HOP) + 5
    windows = torch.cat([network(signal[..., step * HOP : step * HOP + WINDOW]) for step in range(6)], 2)
    assert torch.allclose(network(signal), windows, atol=1e-4)


def test_simulated_rest_is_still_and_simulated_walking_is_recognised():
    rng, verbs = np.random.default_rng(0), MotionNetwork(0).eval().verbs
    assert np.median([activity("rest", 64, rng).std(0).max() for _ in range(40)]) < 0.2
    _, logits = verbs(torch.tensor(np.stack([activity("walk", 64, rng).T for _ in range(40)])))
    assert (logits.argmax(1) == 1).float().mean() > 0.7
