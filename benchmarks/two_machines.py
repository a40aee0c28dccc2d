"""The graph split over a lossy radio: two network namespaces, 5% packet loss each way, then a 10 s partition.

    sudo scripts/ros-env python benchmarks/two_machines.py [--bag PATH] [--model DIR] [--seconds 60]

It needs root, iproute2 and nftables, and touches no network but the one that it makes. The wearable plays a
recording, by default a simulated one, and runs object_features. The robot runs the rest. Both use `ros2 launch`
where there is one, and else `wrist-intention run`.
"""

import argparse
import contextlib
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rig import Domain, Heard, listen, show

from wrist_intention.simulation.scenes import ROUTINES, simulate
from wrist_intention.streaming.samples import STEP_S

LOSS_PERCENT = 5
PARTITION_S = 10.0
ADDRESSES = {"wearable": "10.77.0.1", "robot": "10.77.0.2"}


def inside(namespace: str, *command: object) -> list[str]:
    """A command on one machine. Each has its own shared memory, so that DDS cannot go round the network."""
    isolate = 'mount -t tmpfs tmpfs /dev/shm && exec "$@"'
    return ["ip", "netns", "exec", namespace, "sh", "-c", isolate, "sh", *map(str, command)]


@contextlib.contextmanager
def network(prefix: str) -> Iterator[None]:
    def ip(line: str) -> None:
        subprocess.run(["ip", *line.split()], check=True)

    with contextlib.ExitStack() as exits:
        for machine in ADDRESSES:
            ip(f"netns add {prefix}{machine}")
            exits.callback(ip, f"netns delete {prefix}{machine}")
        ip(f"-n {prefix}robot link add radio type veth peer name radio netns {prefix}wearable")
        for machine, address in ADDRESSES.items():
            for line in (f"address add {address}/24 dev radio", "link set lo up", "link set radio up"):
                ip(f"-n {prefix}{machine} {line}")
            ip(f"-n {prefix}{machine} route add 224.0.0.0/4 dev radio")
        yield


def lose(prefix: str, percent: int) -> None:
    """Drop this share of the packets that reach each machine by radio, before fragments are joined."""
    chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
    chain = f'type filter hook prerouting priority -500; iifname "radio" {chance} drop;'
    for machine in ADDRESSES:
        rules = f"flush ruleset\ntable inet radio {{\nchain loss {{ {chain} }}\n}}\n"
        subprocess.run(inside(prefix + machine, "nft", "-f", "-"), input=rules, text=True, check=True)


def graph(**arguments: object) -> list[str]:
    given = {name: value for name, value in arguments.items() if value}
    if shutil.which("ros2"):
        return ["ros2", "launch", "wrist_intention", "pipeline.launch.py", *(f"{k}:={v}" for k, v in given.items())]
    return ["wrist-intention", "run", *(f"--{name}={value}" for name, value in given.items())]


def radio_bytes() -> list[int]:
    return [int(Path(f"/sys/class/net/radio/statistics/{way}_bytes").read_text()) for way in ("rx", "tx")]


def lost(heard: list[Heard]) -> int:
    stamps = [one.stamp for one in heard if one.has_data]
    return round((stamps[-1] - stamps[0]) / STEP_S) + 1 - len(stamps)


def as_robot(prefix: str, bag: Path, model: Path | None, seconds: float) -> dict[str, float]:
    with Domain() as domain:
        heard = listen(domain)
        lose(prefix, LOSS_PERCENT)
        domain.start(*graph(model=model, nodes="motion_features,trigger_policy,anticipation"))
        domain.start(*inside(prefix + "wearable", *graph(model=model, bag=bag, nodes="player,object_features")))
        domain.wait_for(lambda: any(one.frames for one in heard), "a look over the radio")

        start, before = len(heard) - 1, radio_bytes()
        domain.spin(seconds)
        received, sent = (
            8 * (after - first) / seconds / 1000 for first, after in zip(before, radio_bytes(), strict=True)
        )
        lossy, cut = heard[start:], time.time()
        lose(prefix, 100)
        domain.spin(PARTITION_S)
        lose(prefix, LOSS_PERCENT)
        healed = time.time()
        back = domain.wait_for(lambda: next((one for one in heard if one.has_data and one.arrival > healed), None))
        domain.wait_for(lambda: any(one.frames for one in heard if one.arrival > healed), "looks to resume")
    return {
        "to_robot_kbit_s": received,
        "to_wearable_kbit_s": sent,
        "steps": sum(one.has_data for one in lossy),
        "steps_lost": lost(lossy),
        "steps_with_a_look": sum(one.frames > 0 for one in lossy),
        "no_data_after_s": next(one.arrival for one in heard if one.arrival > cut and not one.has_data) - cut,
        "steps_lost_in_partition": lost([one for one in heard if one.arrival > cut - 1]),
        "recovery_s": back.arrival - healed,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bag", type=Path, help="a recording without gaps, 40 s longer than --seconds")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seconds", type=float, default=60.0)
    parser.add_argument("--as-robot", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_robot:
        show(as_robot(arguments.as_robot, arguments.bag, arguments.model, arguments.seconds))
        return
    prefix = f"wrist-{os.getpid()}-"
    with tempfile.TemporaryDirectory() as folder, network(prefix):
        bag = arguments.bag or Path(folder, "bag")
        if not arguments.bag:
            simulate(bag, [*ROUTINES] * math.ceil(arguments.seconds / 40 + 1.5))
        command = inside(prefix + "robot", sys.executable, *sys.argv, "--bag", bag, "--as-robot", prefix)
        status = subprocess.run(command, env={**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}).returncode
    sys.exit(status)


if __name__ == "__main__":
    main()
