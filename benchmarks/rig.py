"""What the benchmarks of the live graph share. They run under scripts/ros-env, on the tests' helpers."""

import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support.colours import save_colour_model
from support.domain import Domain, Process
from support.driver import Driver, jpeg, picture
from wrist_intention.msg import IntentionEstimate

__all__ = ["Domain", "Driver", "jpeg", "picture", "save_colour_model"]


class Heard:
    """An estimate, with its stamp and its time of arrival in seconds."""

    __slots__ = ("arrival", "epoch", "frames", "has_data", "missing", "stamp", "state", "step")

    def __init__(self, message: IntentionEstimate) -> None:
        self.arrival = time.time()
        self.stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        self.state, self.frames, self.missing = message.state, message.frames, message.missing
        self.epoch, self.step = message.epoch, message.step
        self.has_data = message.state != IntentionEstimate.NO_DATA


def listen(domain: Domain) -> list[Heard]:
    heard: list[Heard] = []
    domain.node.create_subscription(IntentionEstimate, "intention", lambda message: heard.append(Heard(message)), 1000)
    return heard


def cpu_seconds(graph: Process) -> float:
    """Of every thread of every process."""
    threads = [task for pid in graph.family() for task in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def memory_mb(graph: Process, measure: str = "Rss") -> float:
    """Rss counts a shared library in each process that maps it, and Pss once."""
    lines = [line for pid in graph.family() for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{measure}:")) * 1024 / 1e6


def show(figures: dict[str, float]) -> None:
    print(json.dumps({name: round(value, 4) for name, value in figures.items()}, indent=1))
