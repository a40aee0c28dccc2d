"""Hours of sensor time through the live graph, as fast as it goes: are steps lost, and does memory grow?

    scripts/ros-env python benchmarks/soak.py [--hours 8] [--bag PATH] [--model DIR | --tiny]

The recording, by default a simulated one of 80 s, is looped. `--tiny` swaps the networks for the tests' small ones,
which leaves the cost of the graph itself. The exit status is 1 if a step is lost.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from rig import Domain, listen, memory_mb, save_colour_model, show

from wrist_intention.recordings.recording import Recording
from wrist_intention.simulation.scenes import ROUTINES, simulate
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.pipeline import Pipeline
from wrist_intention.streaming.samples import STEP_S

SETTLED = 1 / 8
"""The share of the run after which memory should be steady: the first of eight hours."""


def soak(bag: Path, model: Path | None, hours: float) -> dict[str, float]:
    lap = sum(1 for _ in Pipeline(Model.load(model)).run(Recording(bag).events(cameras=False)))
    wanted = max(round(hours * 3600 / STEP_S / lap), 2) * lap
    numbers: dict[int, set[int]] = defaultdict(set)
    with Domain() as domain:
        heard = listen(domain)
        graph = domain.start_cli("run", "--bag", bag, "--rate", 1e6, "--loop", *(("--model", model) if model else ()))
        started, settled, count = time.monotonic(), 0.0, 0
        while count <= wanted:
            domain.spin(0.5)
            domain.wait_for(lambda: any(one.has_data for one in heard), "estimates")
            for one in heard:
                if one.epoch and one.step < lap:
                    numbers[one.epoch].add(one.step)
            heard.clear()
            count = sum(map(len, numbers.values()))
            if not settled and count >= wanted * SETTLED:
                settled = memory_mb(graph)
        last, restarts = memory_mb(graph), graph.output.count("started again")
    whole_laps = max(numbers) - min(numbers)
    del numbers[max(numbers)]
    return {
        "sensor_hours": whole_laps * lap * STEP_S / 3600,
        "minutes": (time.monotonic() - started) / 60,
        "steps": whole_laps * lap,
        "steps_lost": whole_laps * lap - sum(map(len, numbers.values())),
        "restarts": restarts,
        "memory_settled_mb": settled,
        "memory_growth_percent": 100 * (last / settled - 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, default=8.0)
    parser.add_argument("--bag", type=Path, help="a recording without gaps")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--tiny", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bag = arguments.bag or Path(folder, "bag")
        if not arguments.bag:
            simulate(bag, [*ROUTINES] * 2)
        model = save_colour_model(Path(folder, "model")).folder if arguments.tiny else arguments.model
        figures = soak(bag, model, arguments.hours)
    show(figures)
    sys.exit(bool(figures["steps_lost"] or figures["restarts"]))


if __name__ == "__main__":
    main()
