"""Random kills, stalls and disconnections of the live graph: does it recover, and do commitments end in time?

    scripts/ros-env python benchmarks/chaos.py [--faults 100] [--signals 30] [--seed 0]

The model is the tests' small one, which is committed whenever it has data, so every fault strikes a commitment.
A graph that does not recover ends the run with an error.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from rig import Domain, Driver, Heard, jpeg, listen, picture, save_colour_model, show
from wrist_intention.msg import IntentionEstimate

from wrist_intention.nodes.graph import STAGES

FAULTS = [(kind, node) for kind in ("kill", "stall") for node in STAGES] + [("unplug", "imu"), ("unplug", "camera")]


def strike(domain: Domain, driver: Driver, kind: str, target: str, seconds: float) -> None:
    """Cause a fault, and return when its cause has passed."""
    if kind == "unplug":
        driver.hands = () if target == "imu" else driver.hands
        driver.show(None)
        domain.spin(seconds)
        driver.hands = ("right",)
        driver.show(jpeg(picture("red")))
        return
    pid = domain.processes[0].node_pid(target)
    os.kill(pid, signal.SIGKILL if kind == "kill" else signal.SIGSTOP)
    if kind == "stall":
        domain.spin(seconds)
        os.kill(pid, signal.SIGCONT)


def recover(domain: Domain, heard: list[Heard]) -> float:
    """Wait for a commitment on a new step with a look, which takes all four nodes. Return the seconds until then."""
    since, start = time.time(), len(heard)

    def find() -> Heard | None:
        fresh = (one for one in heard[start:] if one.stamp > since and one.frames)
        return next((one for one in fresh if one.state == IntentionEstimate.COMMITTED), None)

    return domain.wait_for(find, "recovery").arrival - since


def chaos(faults: int, seed: int) -> dict[str, float]:
    """`outlived_s` is how long after its last sample a commitment was still the graph's last word.

    It leaves out the faults of anticipation itself, which cannot speak then. `stalest_s` covers those too: it is
    the greatest age of a commitment's data on arrival.
    """
    choose, recoveries, outlived = random.Random(seed), [], [0.0]
    with tempfile.TemporaryDirectory() as folder, Domain() as domain, Driver(domain) as driver:
        heard = listen(domain)
        domain.start_cli("run", "--model", save_colour_model(Path(folder)).folder)
        recover(domain, heard)
        for _ in range(faults):
            kind, target = choose.choice(FAULTS)
            domain.spin(choose.uniform(0, 0.5))
            start = len(heard) - 1
            strike(domain, driver, kind, target, choose.uniform(0.2, 3.0))
            recoveries.append(recover(domain, heard))
            if target != "anticipation":
                pairs = pairwise(heard[start:])
                outlived += [
                    after.arrival - one.stamp for one, after in pairs if one.state == IntentionEstimate.COMMITTED
                ]
        tracebacks = domain.processes[0].output.count("Traceback")
    return {
        "faults_recovered": len(recoveries),
        "recovery_median_s": sorted(recoveries)[len(recoveries) // 2],
        "recovery_longest_s": max(recoveries),
        "outlived_s": max(outlived),
        "stalest_s": max(one.arrival - one.stamp for one in heard if one.state == IntentionEstimate.COMMITTED),
        "tracebacks": tracebacks,
    }


def interrupt(signals: int, seed: int) -> dict[str, float]:
    """Send Ctrl-C or SIGTERM to the default graph at random moments of its start and its run."""
    choose, exits, tracebacks, orphans = random.Random(seed), [0.0], 0, 0
    with Domain() as domain, Driver(domain):
        for _ in range(signals):
            graph = domain.start_cli("run")
            domain.spin(choose.uniform(0, 2) ** 2)
            sent = time.monotonic()
            if choose.random() < 0.5:
                os.killpg(graph.popen.pid, signal.SIGINT)
            else:
                graph.popen.terminate()
            graph.popen.wait(60)
            exits.append(time.monotonic() - sent)
            if "Traceback" in graph.output:
                tracebacks += 1
                print(graph.output, file=sys.stderr)
            orphans += len(graph.family())
    return {"signals": signals, "exit_longest_s": max(exits), "tracebacks_on_exit": tracebacks, "orphans": orphans}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--signals", type=int, default=30)
    arguments = parser.parse_args()
    show(chaos(arguments.faults, arguments.seed) | interrupt(arguments.signals, arguments.seed))
