"""Work that is spread over processes gives what one pipeline gives, and leaves nothing behind."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.colours import save_colour_model

from wrist_intention import offline
from wrist_intention.api import Model, Pipeline, Recording, Topics, UserError, digest_all, predict_all
from wrist_intention.parallel import cores
from wrist_intention.simulation.scenes import simulate

TIMES = {
    "seconds": lambda tick: f"{tick / 50}",
    "clock": lambda tick: f"12:{tick // 3000:02}:{tick % 3000 / 50:06.3f}",
}


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(offline, "cores", lambda: 2)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    save_colour_model(folder := tmp_path_factory.mktemp("model"))
    return Model.load(folder)


def sheet(path, seconds, times="seconds", tail=""):
    rows = (f"{TIMES[times](tick)},{3 * math.sin(tick / 3):.3f},0,9.8\n" for tick in range(seconds * 50))
    path.write_text("time,x,y,z\n" + "".join(rows) + tail)
    return path


def plain(estimates):
    return [(e.step[1:], e.state, e.commitment, e.frames, e.probabilities.tolist()) for e in estimates]


@pytest.mark.parametrize("count", [1, 4])
def test_workers_give_the_estimates_of_one_pipeline(model, tmp_path, count):
    simulate(tmp_path / "bag", ["write"])
    recordings = [
        Recording(sheet(tmp_path / "a.csv", 20)),
        Recording(tmp_path / "bag"),
        Recording(sheet(tmp_path / "b.csv", 5, "clock")),
        Recording(tmp_path / "a.csv", Topics(units="25Hz")),
    ][:count]
    expected = [plain(Pipeline(model).run(recording.events())) for recording in recordings]
    assert all(expected)
    assert list(map(plain, predict_all(recordings, model))) == expected
    first_steps = digest_all(lambda _, estimates: plain([next(estimates)]), recordings, model)
    assert list(first_steps) == [steps[:1] for steps in expected]


@pytest.mark.parametrize("count", [1, 2])
def test_what_a_worker_finds_wrong_comes_back(model, tmp_path, count):
    path = sheet(tmp_path / "a.csv", 20, tail="20.02,1,what,3\n")
    recordings = [Recording(path) for _ in range(count)]
    assert not recordings[-1].problems
    list(predict_all(recordings, model))
    assert recordings[-1].problems == ["1 unreadable rows are left out, the first on line 1002: mend them."]
    path.unlink()
    with pytest.raises(FileNotFoundError):
        list(predict_all(recordings, model))


def test_a_workers_refusal_is_raised_as_it_is(model, tmp_path):
    with pytest.raises(UserError, match="ONNX Runtime has no Abacus"):
        list(predict_all([Recording(sheet(tmp_path / "a.csv", 2))] * 2, model, "Abacus"))


def workers_of(pid):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"PPid:\t{pid}\n" in (folder / "status").read_text() and b"serve()" in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found


def is_running(pid):
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


@pytest.mark.skipif(cores() < 2, reason="one core gets no worker")
@pytest.mark.parametrize(
    ("count", "victim", "number", "status", "said"),
    [
        (1, "owner", signal.SIGINT, 130, ""),
        (2, "owner", signal.SIGTERM, 130, ""),
        (2, "owner", signal.SIGKILL, -9, ""),
        (2, "worker", signal.SIGKILL, 2, "error: A worker process ended with status -9."),
    ],
)
def test_an_interrupted_predict_leaves_no_process(model, tmp_path, count, victim, number, status, said):
    paths = [sheet(tmp_path / f"{index}.csv", 1800) for index in range(count)]
    command = [sys.executable, "-m", "wrist_intention", "predict", *paths, "--model", model.folder]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    workers = wait_for(lambda: len(found := workers_of(process.pid)) == count and found)
    if count == 1:
        process.stdout.read(1000)
    os.kill(process.pid if victim == "owner" else workers[0], number)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert said in errors and "Traceback" not in errors
    wait_for(lambda: not any(map(is_running, workers)))
