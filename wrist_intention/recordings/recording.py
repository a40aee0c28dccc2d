"""A bag or a CSV file as the samples and frames of two wrists."""

import copy
import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import cast

from wrist_intention.errors import UserError
from wrist_intention.recordings import ros1
from wrist_intention.recordings.bags import METADATA, Bag, is_bag
from wrist_intention.recordings.hands import assign, hand_of
from wrist_intention.recordings.sheets import Sheet
from wrist_intention.recordings.sources import Reading, Source, Topics, Unreadable, Vector, listed, note, printable
from wrist_intention.recordings.units import Units, gravity_fault, median_norm
from wrist_intention.streaming.calibration import FILE_NAME, Calibration
from wrist_intention.streaming.clocks import TOLERANCE_NS, Clocks
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMAGE, IMU, restamp, write_imu
from wrist_intention.streaming.samples import SECOND_NS, Frame, Hand, Picture, Sample
from wrist_intention.streaming.windows import MAX_RATE_HZ

__all__ = ["Recording", "Topics", "fingerprint"]

HEAD_NS = 3 * SECOND_NS
HEAD_READINGS = 30_000
"""Clocks and units are judged on this much of a recording's beginning."""
MAX_PENDING = 20_000
MAX_STAMP_NS = 2**31 * SECOND_NS
"""No message can hold a later stamp, so this one is damaged."""
PROBE_BYTES = 2**16

Event = Sample | Frame
_UNREAD = partial(ros1.decode_ros1, b"", False)


def open_source(path: Path, topics: Topics) -> Source:
    if not path.exists():
        raise Unreadable(f"{path} does not exist: give a bag or a CSV file.")
    if not path.is_dir() and not path.is_file():
        raise Unreadable(f"{path} is a pipe or a device: save it to a file first.")
    units = Units.parse(topics.units)
    return Bag(path, units.acceleration or 1.0) if is_bag(path) else Sheet(path, topics.columns, units)


def fingerprint(path: Path) -> str:
    """Return a recording's fingerprint, without the options that reading its sensors may need."""
    return _digest(Bag(path).files if is_bag(path) else [path])


def _digest(files: list[Path]) -> str:
    """Name the content, wherever it lies: each file's size, and 64 KiB from each of nine places in it."""
    digest = hashlib.sha256()
    for path in files:
        size = path.stat().st_size
        digest.update(b"%d:" % size)
        with path.open("rb") as file:
            for offset in sorted({max(size - PROBE_BYTES, 0) * eighth // 8 for eighth in range(9)}):
                file.seek(offset)
                digest.update(file.read(PROBE_BYTES))
    return digest.hexdigest()[:32]


def choose_sensors(
    imu_names: list[str], camera_names: list[str], others: list[str], topics: Topics
) -> tuple[dict[Hand, str], dict[Hand, str]]:
    """Return each hand's IMU and each hand's camera."""
    imus = assign("imu", imu_names, {"right": topics.right_imu, "left": topics.left_imu})
    if not imus:
        has = listed(imu_names + camera_names + others) or "no topic"
        raise UserError(f"There is no sensor_msgs/Imu topic to read: record the wrists' IMUs. It has {has}.")
    given: dict[Hand, str] = {"right": topics.right_camera, "left": topics.left_camera}
    return imus, assign("camera", camera_names, given, next(iter(imus)))


class Recording:
    """Opening reads only the index and the first seconds; nothing stays open or in memory."""

    def __init__(self, path: Path, topics: Topics | None = None, calibration: Calibration | None = None) -> None:
        self.path, topics = Path(path), topics or Topics()
        self._source = source = open_source(self.path, topics)
        self.calibration = calibration or own_calibration(self._source)
        """The one given, or else the one in the bag's folder. The events have it applied."""
        self.problems = self._source.problems
        """Sentences for the user. Reading the events may add some."""
        try:
            self._imus, self._cameras = choose_sensors(source.imus, source.cameras, source.others, topics)
            self.hands, self.cameras = tuple(self._imus), tuple(self._cameras)
            self._study_head()
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
        for hand, name in self._cameras.items():
            if hand_of(name) is None and not getattr(topics, f"{hand}_camera"):
                note(self.problems, f"{printable(name)} is taken as the {hand} wrist's camera: if not, give --topic.")

    @cached_property
    def duration(self) -> float:
        """Seconds from the first message to the last."""
        if self._source.span and self._real_time:
            return (self._source.span[1] - self._source.span[0]) / SECOND_NS
        return (max(event.stamp for event in self._events(False)) - self.start) / SECOND_NS

    @cached_property
    def fingerprint(self) -> str:
        return _digest(self._source.files)

    def events(self, cameras: bool = True) -> Iterator[Event]:
        """Yield samples in m/s², calibrated, and undecoded frames, in the order of their stamps on one clock."""
        return _in_order(self._events(cameras))

    def messages(self) -> Iterator[tuple[Event, str, bytes]]:
        """Yield each event with its ROS 2 type and a serialised message that says what the event says."""
        for event in self.events():
            if isinstance(event, Sample):
                yield event, IMU, write_imu(event.stamp, event.acceleration, f"{event.hand}_wrist")
                continue
            decode = cast("partial[Picture]", event.decode)
            data, compressed = decode.args
            try:
                cdr = ros1.image_to_cdr(data, compressed) if decode.func is ros1.decode_ros1 else data
            except UserError:
                continue  # it would give no picture either
            yield event, COMPRESSED_IMAGE if compressed else IMAGE, restamp(cdr, event.stamp)

    def _names(self, cameras: bool) -> dict[str, Hand]:
        return {name: hand for hand, name in (*self._imus.items(), *(self._cameras.items() if cameras else ()))}

    def _events(self, cameras: bool) -> Iterator[Event]:
        hands, calibration, clocks = self._names(cameras), self.calibration, copy.deepcopy(self._clocks)
        correct, stamped = clocks.correct, self._source.span is not None
        shown: dict[str, int] = {}
        for name, stamp, arrival, value in self._source.readings(hands):
            if stamped:
                stamp = correct(name, stamp, arrival)
                if abs(stamp) >= MAX_STAMP_NS:
                    continue
            if isinstance(value, tuple):
                sample = Sample(hands[name], stamp, value)
                yield calibration.apply(sample) if calibration else sample
            elif shown.get(name) != stamp:
                shown[name] = stamp
                yield Frame(hands[name], stamp, value)
        self._note_clocks(clocks)

    def _study_head(self) -> None:
        head = self._read_head()
        samples = [reading for reading in head if isinstance(reading[3], tuple)]
        if not samples:
            raise UserError("No sample can be read: check the sensor's driver, and record again.")
        leader, stamp, arrival, _ = samples[0]
        led = [reading for reading in samples if reading[0] == leader]
        self._real_time = _arrived_in_real_time(led)
        _check_rate([reading[1] for reading in led])
        stamp = stamp or arrival
        self.start = stamp - (arrival - self._source.span[0] if self._source.span else 0)
        """The first message of any topic, in nanoseconds on the events' clock."""
        self._clocks = Clocks(continuous=self._real_time)
        self._clocks.refer(stamp, arrival, leader)
        if self._source.span:
            trial = Clocks()
            trial.refer(stamp, arrival, leader)
            for reading in head:
                trial.correct(*reading[:3])
            self._clocks.adopt(trial)
            self._note_clocks(trial)
        self._check_gravity(samples)

    def _read_head(self) -> list[Reading]:
        """Return the first seconds, counted from the first sample, without the frames' bytes."""
        head: list[Reading] = []
        first = None
        for name, stamp, arrival, value in self._source.readings(self._names(True)):
            if isinstance(value, tuple):
                first = arrival if first is None else first
            if first is not None:
                head.append((name, stamp, arrival, value if isinstance(value, tuple) else _UNREAD))
                if arrival - first > HEAD_NS or len(head) >= HEAD_READINGS:
                    break
        return head

    def _check_gravity(self, samples: Iterable[Reading]) -> None:
        if not self._gravity_faults(samples):
            return
        faults = self._gravity_faults(islice(self._source.readings(self._imus.values()), 10 * HEAD_READINGS))
        if len(faults) == len(self._imus):
            raise UserError(faults[0])
        self.problems += faults

    def _gravity_faults(self, samples: Iterable[Reading]) -> list[str]:
        vectors: dict[str, list[Vector]] = {}
        for name, _, _, value in samples:
            vectors.setdefault(name, []).append(cast(Vector, value))
        faults = {name: gravity_fault(median_norm(values), name) for name, values in vectors.items()}
        return [f"{printable(name)} {fault}." for name, fault in faults.items() if fault]

    def _note_clocks(self, clocks: Clocks) -> None:
        for name, fault in clocks.faults.items():
            note(self.problems, f"{printable(name)}: {fault}.")


def _arrived_in_real_time(readings: list[Reading]) -> bool:
    """False for a bag that was written faster or slower than it happened, whose arrival times say nothing."""
    steps = [(b[1] - a[1], b[2] - a[2]) for a, b in pairwise(readings) if 0 <= b[1] - a[1] < TOLERANCE_NS]
    stamped, arrived = sum(step for step, _ in steps), sum(step for _, step in steps)
    return stamped < TOLERANCE_NS or 0.75 < arrived / stamped < 1.5


def _check_rate(stamps: list[int]) -> None:
    rate = (len(stamps) - 1) * SECOND_NS / max(max(stamps) - min(stamps), 1)
    if len(set(stamps)) > 50 and rate > MAX_RATE_HZ * 1.05:
        raise UserError(f"Its {rate:.0f} Hz is above the limit of {MAX_RATE_HZ}: check the unit of its times.")


def own_calibration(source: Source) -> Calibration | None:
    """`record` leaves it beside a bag's file, in a folder that is named as that file is."""
    file = source.files[0].resolve()
    own = (file.parent / METADATA).exists() or file.name.startswith(file.parent.name)
    path = file.parent / FILE_NAME
    return Calibration.load(path) if isinstance(source, Bag) and own and path.exists() else None


def _in_order(events: Iterable[Event]) -> Iterator[Event]:
    """Sort events that are late by no more than the clocks' tolerance."""
    pending: list[Event] = []
    by_stamp, mark = itemgetter(1), 0
    for event in events:
        stamp = event[1]
        if not -2 * TOLERANCE_NS < stamp - mark < TOLERANCE_NS or len(pending) > MAX_PENDING:
            pending.sort(key=by_stamp)
            onward = stamp > mark and len(pending) <= MAX_PENDING
            due = bisect_right(pending, stamp - TOLERANCE_NS, key=by_stamp) if onward else len(pending)
            yield from pending[:due]
            del pending[:due]
            mark = stamp
        pending.append(event)
    yield from sorted(pending, key=by_stamp)
