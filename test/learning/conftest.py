import pytest

from wrist_intention.learning.siglip import SIGLIP
from wrist_intention.simulation.scenes import simulate, write_labels
from wrist_intention.streaming.backbone import prepare_backbone


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    """A cache of the tests' own, which shares only the prepared backbone with the user's."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / "backbones").symlink_to(prepare_backbone(SIGLIP).parent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WRIST_INTENTION_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    """Simulated recordings: `ann` is in labels.csv, and `bob` is for testing."""
    folder, intentions = tmp_path_factory.mktemp("bags"), ["write", "use the computer"]
    write_labels(folder / "labels.csv", {"ann": simulate(folder / "ann", intentions * 2, seed=1)})
    write_labels(folder / "test.csv", {"bob": simulate(folder / "bob", intentions, seed=2)})
    return folder
