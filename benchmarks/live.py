"""CPU, latency, memory and start-up time of the live graph, fed from outside with a recording in real time.

    scripts/ros-env python benchmarks/live.py BAG [--model DIR] [--seconds 120]

This process is the driver and the subscriber. Its own cost is not counted; that of `wrist-intention run` is.
"""

import argparse
import threading
import time
from bisect import bisect_right
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from rig import Domain, cpu_seconds, listen, memory_mb, show
from sensor_msgs.msg import CompressedImage, Image, Imu

from wrist_intention.nodes import topics
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMU, restamp, write_imu
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.objects import ObjectEncoder
from wrist_intention.streaming.samples import GRAVITY, SECOND_NS

SETTLE_S = 3.0


class BagDriver(threading.Thread):
    """Publishes each message at its time, stamped anew, again and again. When `still`, the wrists lie at rest."""

    def __init__(self, domain: Domain, bag: Path, seconds: float) -> None:
        super().__init__(daemon=True)
        self.still = self.stopped = False
        self.samples: list[tuple[float, float]] = []
        """The stamp of each IMU sample, and when it was sent."""
        recording = Recording(bag)
        end = recording.start + seconds * SECOND_NS
        self._messages = list(takewhile(lambda message: message[0].stamp < end, recording.messages()))
        self._publishers = {}
        for hand, kind in {(event.hand, kind) for event, kind, _ in self._messages}:
            compressed = kind == COMPRESSED_IMAGE
            image = CompressedImage if compressed else Image, topics.image(hand, compressed)
            self._publishers[hand, kind] = domain.node.create_publisher(
                *((Imu, topics.imu(hand)) if kind == IMU else image), 10
            )

    def run(self) -> None:
        first, last = self._messages[0][0].stamp, self._messages[-1][0].stamp
        start, noise = time.time_ns(), np.random.default_rng(0)
        for lap in count():
            for event, kind, data in self._messages:
                stamp = start + lap * (last - first + SECOND_NS // 100) + event.stamp - first
                time.sleep(max(stamp - time.time_ns(), 0) / SECOND_NS)
                if self.stopped:
                    return
                if kind == IMU:
                    if self.still:
                        data = write_imu(stamp, tuple(noise.normal((0, 0, GRAVITY), 0.02)), event.hand)
                    self.samples.append((stamp / SECOND_NS, time.time()))
                self._publishers[event.hand, kind].publish(restamp(data, stamp))


def measure(bag: Path, model: Path | None = None, seconds: float = 120.0) -> dict[str, float]:
    """Return the figures. CPU is in cores, over `seconds` of the recording and a quarter as many at rest."""
    ObjectEncoder(Model.load(model))  # the backbone is cached before the clock starts
    with Domain() as domain:
        heard, driver = listen(domain), BagDriver(domain, bag, seconds + 4 * SETTLE_S)
        driver.start()
        started = time.time()
        graph = domain.start_cli("run", "--no-sensors", *(("--model", model) if model else ()))
        first = domain.wait_for(lambda: next((one for one in heard if one.has_data), None), "the first estimate")

        def cores(duration: float) -> tuple[float, list]:
            domain.spin(SETTLE_S)
            before, begin, skipped = cpu_seconds(graph), time.monotonic(), len(heard)
            domain.spin(duration)
            return (cpu_seconds(graph) - before) / (time.monotonic() - begin), heard[skipped:]

        moving, estimates = cores(seconds)
        memory, shared_once = memory_mb(graph), memory_mb(graph, "Pss")
        driver.still = True
        still, _ = cores(seconds / 4)
        driver.stopped = True
        driver.join()

    stamps = [stamp for stamp, _ in driver.samples]
    steps = [one for one in estimates if one.has_data]
    latencies = [one.arrival - driver.samples[bisect_right(stamps, one.stamp + 1e-6) - 1][1] for one in steps]
    # A step is known to be complete only when the sample after it comes, which a slow sensor delays.
    from_next = [one.arrival - driver.samples[bisect_right(stamps, one.stamp - 1e-6)][1] for one in steps]
    return {
        "cpu_cores": moving,
        "cpu_cores_still": still,
        "latency_median_ms": 1000 * float(np.median(latencies)),
        "latency_p99_ms": 1000 * float(np.percentile(latencies, 99)),
        "latency_from_next_sample_median_ms": 1000 * float(np.median(from_next)),
        "memory_mb": memory,
        "memory_pss_mb": shared_once,
        "first_estimate_s": first.arrival - started,
        "steps": len(steps),
        "frames": sum(one.frames for one in steps),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seconds", type=float, default=120.0)
    show(measure(**vars(parser.parse_args())))
