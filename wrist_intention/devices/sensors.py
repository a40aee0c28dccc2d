"""Live IMUs as a stream of samples, for a program that polls them."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

from wrist_intention.devices.imu import ImuDriver, ImuSettings
from wrist_intention.devices.witmotion import Reading
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import HANDS, Hand, Sample

POLL_S = 0.05
CONNECT_S = 20.0
"""Enough to go through the baud rates, or to find a Bluetooth sensor."""
OTHER_HAND_S = 4.0
"""DDS may take three seconds to find the second publisher."""
SILENT_S = 10.0


class Sensors(Protocol):
    def take(self) -> list[Sample]:
        """Return the samples since the last call."""

    def problem(self, hand: Hand) -> str:
        """Say why this hand may be silent, and the cure."""


class DriverSensors:
    """The project's own drivers, without ROS."""

    def __init__(self, settings: Mapping[Hand, ImuSettings]) -> None:
        self._samples: deque[Sample] = deque(maxlen=10_000)
        self.drivers = {hand: ImuDriver(each, partial(self._receive, hand)) for hand, each in settings.items()}

    def take(self) -> list[Sample]:
        return [self._samples.popleft() for _ in range(len(self._samples))]

    def problem(self, hand: Hand) -> str:
        return self.drivers[hand].problem or f"The {hand} IMU gives no samples: switch it on."

    def _receive(self, hand: Hand, stamp: int, reading: Reading) -> None:
        self._samples.append(Sample(hand, stamp, reading.acceleration))


@contextlib.contextmanager
def driver_sensors(settings: Mapping[Hand, ImuSettings]) -> Iterator[DriverSensors]:
    sensors = DriverSensors(settings)
    with contextlib.ExitStack() as stack:
        for driver in sensors.drivers.values():
            driver.start()
            stack.callback(driver.stop)
        yield sensors


def await_hands(sensors: Sensors, wanted: Sequence[Hand], say: Callable[[str], object]) -> list[Hand]:
    """Wait for the `wanted` hands or, if none is named, for whichever there are."""
    heard: set[Hand] = set()
    started, deadline, told = time.monotonic(), time.monotonic() + CONNECT_S, False
    while missing := [hand for hand in wanted or HANDS if hand not in heard]:
        now = time.monotonic()
        if heard and not wanted:
            deadline = min(deadline, now + OTHER_HAND_S)
            if now > deadline:
                say(f"The {missing[0]} IMU is not heard, so it is left out.")
                break
        elif now > deadline:
            raise UserError(sensors.problem(missing[0]))
        elif now - started > 3 and not told:
            told = True
            say(f"Still waiting. {sensors.problem(missing[0])}")
        time.sleep(POLL_S)
        heard.update(sample.hand for sample in sensors.take())
    return [hand for hand in wanted or HANDS if hand in heard]


def listen(sensors: Sensors, hands: Sequence[Hand]) -> Iterator[Sample]:
    """Yield the samples that arrive from now on."""
    sensors.take()
    heard = dict.fromkeys(hands, time.monotonic())
    while True:
        time.sleep(POLL_S)
        for sample in sensors.take():
            if sample.hand in heard:
                heard[sample.hand] = time.monotonic()
                yield sample
        for hand, when in heard.items():
            if time.monotonic() - when > SILENT_S:
                raise UserError(sensors.problem(hand))
