"""Put every sensor's stamps on one clock: that of the first sensor heard."""

from dataclasses import dataclass

from wrist_intention.streaming.samples import SECOND_NS

TOLERANCE_NS = SECOND_NS // 2
"""Stamps that arrive together may differ by this much through latency alone."""
CONFIRM_NS = SECOND_NS
CONFIRM_COUNT = 3
"""A clock is corrected once it has disagreed for that long and this often, and never agreed in between."""
OBVIOUS_NS = 5 * SECOND_NS
"""A sensor that starts this far off is corrected at once."""
JUMP_NS = SECOND_NS


@dataclass(slots=True)
class _Sensor:
    stamp: int
    arrival: int
    offset: int = 0
    ticks: bool = False
    """Its stamps have advanced by fractions of a second, so a repeated one means repeated data."""
    stuck: bool = False
    compared: tuple[int, int] | None = None
    doubted_since: int = 0
    doubts: int = 0


class Clocks:
    """Compares stamps with their arrival. Stamps that agree with each other are left alone, however old they are
    and however fast they come, so a bag may be played at any rate, paused, looped or sought.

    With `continuous`, for recordings, a jump in a sensor's stamps that their arrival does not share is closed.
    """

    def __init__(self, continuous: bool = False) -> None:
        self.faults: dict[str, str] = {}
        """What is being corrected, by source."""
        self._continuous = continuous
        self._sensors: dict[str, _Sensor] = {}
        self._known: dict[str, int] = {}
        self._leader: str | None = None
        self._reference: tuple[int, int] | None = None

    @property
    def lag(self) -> int | None:
        """Arrival minus stamp on the reference clock."""
        return None if self._reference is None else self._reference[1] - self._reference[0]

    def refer(self, stamp: int, arrival: int, leader: str = "") -> None:
        """Say that the reference clock read `stamp` at `arrival`. From now on no source but `leader` sets it.

        A process that does not hear the IMUs calls this with each step's stamp and its own time of arrival.
        """
        self._leader, self._reference = leader, (stamp, arrival)

    def adopt(self, other: "Clocks") -> None:
        """Start from the offsets that `other` has found, so that they hold from the first message on."""
        self._known = {source: sensor.offset for source, sensor in other._sensors.items()}

    def correct(self, source: str, stamp: int, arrival: int) -> int:
        """Return the stamp on the reference clock."""
        sensor = self._sensors.get(source)
        if sensor is None:
            sensor = self._meet(source, stamp, arrival)
        elif not sensor.ticks:
            self._watch_ticks(source, sensor, stamp)
        elif self._continuous and stamp and not -JUMP_NS < stamp - sensor.stamp < JUMP_NS + arrival - sensor.arrival:
            self._set_offset(source, sensor, sensor.offset + (arrival - sensor.arrival) - (stamp - sensor.stamp))
        if stamp == 0 or sensor.stuck:
            corrected = arrival - (self.lag or 0)
        else:
            repeated = sensor.ticks and stamp == sensor.stamp
            if source != self._leader and sensor.compared is not self._reference and not repeated:
                self._compare(source, sensor, stamp, arrival)
            corrected = stamp + sensor.offset
        if stamp or not sensor.ticks:
            sensor.stamp, sensor.arrival = stamp, arrival
        if source == self._leader:
            self._reference = corrected, arrival
        return corrected

    def _meet(self, source: str, stamp: int, arrival: int) -> _Sensor:
        if self._leader is None:
            self._leader = source
        sensor = self._sensors[source] = _Sensor(stamp, arrival, self._known.get(source, 0))
        return sensor

    def _watch_ticks(self, source: str, sensor: _Sensor, stamp: int) -> None:
        if stamp == sensor.stamp:
            sensor.stuck = True
            self.faults[source] = f"its stamps {'do not advance' if stamp else 'are zero'}, so arrival time is used"
        elif stamp % SECOND_NS:
            sensor.ticks, sensor.stuck = True, False
            self._set_offset(source, sensor, sensor.offset)

    def _compare(self, source: str, sensor: _Sensor, stamp: int, arrival: int) -> None:
        """The reference was heard between this message and the one before, so its stamp should lie between theirs."""
        if self._reference is None:
            return
        reference, heard = self._reference
        first, sensor.compared = sensor.compared is None, self._reference
        earliest = (stamp - abs(arrival - heard) if sensor.arrival == arrival else sensor.stamp) - TOLERANCE_NS
        latest = stamp + TOLERANCE_NS + max(heard - arrival, 0)
        if earliest <= reference <= latest and abs(sensor.offset) > latest - earliest - TOLERANCE_NS:
            self._set_offset(source, sensor, 0)
        if earliest <= reference - sensor.offset <= latest:
            sensor.doubts = 0
            return
        if sensor.doubts == 0:
            sensor.doubted_since = arrival
        sensor.doubts += 1
        offset = reference + arrival - heard - stamp
        confirmed = sensor.doubts >= CONFIRM_COUNT and arrival - sensor.doubted_since >= CONFIRM_NS
        if confirmed or (first and abs(offset) > OBVIOUS_NS):
            self._set_offset(source, sensor, offset)

    def _set_offset(self, source: str, sensor: _Sensor, offset: int) -> None:
        sensor.offset, sensor.doubts = (offset if abs(offset) > TOLERANCE_NS else 0), 0
        if sensor.offset:
            way = "behind" if offset > 0 else "ahead"
            self.faults[source] = f"its clock is {spoken(abs(offset))} {way}, so arrival time is used to set it"
        else:
            self.faults.pop(source, None)


def spoken(nanoseconds: int) -> str:
    """Give a length of time in the unit that suits it."""
    seconds = nanoseconds / SECOND_NS
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.1f} s"
