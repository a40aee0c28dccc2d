from importlib.util import find_spec

import pytest

if not find_spec("rclpy"):
    collect_ignore_glob = ["test_live_*.py"]


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """The folder of the model that commits to colours."""
    from support.colours import save_colour_model

    return save_colour_model(tmp_path_factory.mktemp("colours")).folder


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    """About twenty simulated seconds, with two routines."""
    from wrist_intention.simulation.scenes import simulate

    path = tmp_path_factory.mktemp("bags") / "two routines"
    simulate(path, ["brush teeth", "use the computer"])
    return path
