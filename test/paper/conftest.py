import os

import cv2
import pytest

from wrist_intention.evaluation.trials import open_labelled
from wrist_intention.simulation.scenes import ROUTINES, simulate, write_labels
from wrist_intention.simulation.views import view


@pytest.fixture(scope="module", autouse=True)
def tiny(tmp_path_factory):
    """The hub name of a small ResNet with random weights, in a hub cache of the tests' own."""
    import huggingface_hub.constants
    import torch
    from transformers import ResNetConfig, ResNetModel

    root, revision = tmp_path_factory.mktemp("caches"), "a" * 40
    repository = root / "hub" / "models--tests--tiny-resnet"
    torch.manual_seed(0)
    snapshot = repository / "snapshots" / revision
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16, 24], depths=[1, 1])).save_pretrained(snapshot)
    (snapshot / "preprocessor_config.json").write_text('{"image_mean": [0.4, 0.5, 0.6], "image_std": [0.1, 0.2, 0.25]}')
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WRIST_INTENTION_CACHE", os.fspath(root / "own"))
        for name, value in (("HF_HUB_CACHE", os.fspath(root / "hub")), ("HF_HUB_OFFLINE", "1")):
            patch.setenv(name, value)
            patch.setattr(huggingface_hub.constants, name, value)
        yield "tests/tiny-resnet"
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`train.csv` has two wearers, and `test.csv` a third, who each do every simulated routine once."""
    folder = tmp_path_factory.mktemp("recordings")
    names = list(ROUTINES)
    bags = {f"w{seed}": simulate(folder / f"w{seed}", names[seed:] + names[:seed], seed) for seed in range(3)}
    write_labels(folder / "test.csv", {"w2": bags.pop("w2")})
    write_labels(folder / "train.csv", bags)
    return folder


@pytest.fixture(scope="module")
def train(folder):
    return open_labelled(folder / "train.csv")


@pytest.fixture(scope="module")
def unseen(folder):
    return open_labelled(folder / "test.csv")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    for thing in (None, *(act.thing for acts in ROUTINES.values() for act in acts)):
        for instance in range(5):
            (place := root / (thing or "free hand") / str(instance)).mkdir(parents=True)
            for shot in range(2):
                cv2.imwrite(str(place / f"{shot}.jpg"), view(thing, sway=(3 * instance - 6, 6 * shot - 3)))
    return root


@pytest.fixture(scope="module")
def command():
    """Runs a verb in this process, which has torch loaded already."""
    from typer.testing import CliRunner

    from wrist_intention.cli.main import build_app

    def run(*words, **settings):
        arguments = [*map(str, words), *(f"--set={key}={value}" for key, value in settings.items())]
        result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


@pytest.fixture(scope="module")
def objects(tmp_path_factory, command, pictures, tiny):
    """The fine-tuned object CNN's file, and what the verb printed."""
    path = tmp_path_factory.mktemp("objects") / "objects.safetensors"
    words = ("pretrain-objects", pictures, "--output", path, "--backbone", tiny)
    return path, command(*words, side=32, iterations=100, step_size=80, rate=0.05, batch=24).stdout


@pytest.fixture(scope="module")
def motion(tmp_path_factory, command, folder):
    path = tmp_path_factory.mktemp("motion") / "motion.safetensors"
    command("pretrain-motion", folder / "train.csv", "--output", path, iterations=60, batch=16)
    return path
