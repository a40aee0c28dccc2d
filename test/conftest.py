"""Fixtures for every test. The helpers behind them are in `support`."""

import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.insert(0, str(Path(__file__).parent))
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ORT_DISABLE_TELEMETRY="1")
# Tests run side by side, and idle threads of torch and NumPy would spin on the cores that others need.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

# A shell starts background jobs with Ctrl-C ignored, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def domain():
    """A DDS domain of the test's own, in which to start processes and listen. Skips where there is no ROS."""
    pytest.importorskip("wrist_intention.msg", reason="needs ROS 2: run the tests with `make test`")
    from support.domain import Domain

    with Domain() as domain:
        yield domain
