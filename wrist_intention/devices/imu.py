"""The IMU driver: a link's bytes in, regularly stamped readings out."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal

from pydantic import Field

from wrist_intention.devices.driver import Driver
from wrist_intention.devices.lines import TextLines
from wrist_intention.devices.links import BluetoothLink, Link, SerialLink, UdpLink, udp_address
from wrist_intention.devices.stamps import Metronome
from wrist_intention.devices.witmotion import Reading, StandardFrames, WearableFrames
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import GRAVITY, SECOND_NS
from wrist_intention.streaming.spec import Section

Parser = StandardFrames | WearableFrames | TextLines

PATIENCE_S = 1.0
REOPEN_S = 3.0
"""A link that worked and has given no reading for this long is opened anew."""
CONVINCING = 3
SLOW_HZ = 15


class ImuSettings(Section):
    source: str = Field(default="", description="A serial port, ble://ADDRESS, or udp://ADDRESS:PORT to listen on.")
    baud: int = Field(default=0, ge=0, le=12_000_000, description="The serial port's rate; 0 tries the usual ones.")
    protocol: Literal["auto", "witmotion", "witmotion_ble", "text"] = Field(
        default="auto", description="auto, witmotion (11-byte frames), witmotion_ble (20-byte frames) or text."
    )
    columns: str = Field(
        default="ax,ay,az", description="A name for each number in a line of text: ax ay az, gx gy gz, or any to skip."
    )
    units: str = Field(default="m/s^2", description="Of ax, ay and az: m/s^2, g, mg, or raw counts as in g/16384.")
    gyro_units: str = Field(default="rad/s", description="Of gx, gy and gz: rad/s, deg/s, or counts as in deg/s/131.")
    prefix: str = Field(default="", description="Read only the lines of text that begin with this.")
    characteristic: str = Field(
        default="", description="The Bluetooth characteristic's UUID; empty finds WitMotion's or the Nordic UART's."
    )


class Decoder:
    """Tries every allowed protocol, and keeps to the first that gives several readings."""

    def __init__(self, settings: ImuSettings) -> None:
        text = TextLines(
            settings.columns, settings.units, settings.gyro_units, settings.prefix, packets="://" in settings.source
        )
        parsers: dict[str, Parser] = {"witmotion": StandardFrames(), "witmotion_ble": WearableFrames(), "text": text}
        self._parsers = {name: parser for name, parser in parsers.items() if settings.protocol in ("auto", name)}
        self._found: dict[str, list[Reading]] = {name: [] for name in self._parsers}
        self.protocol = ""

    @property
    def complaint(self) -> str:
        """What is wrong with data that was recognised and gave no reading."""
        return next((parser.complaint for parser in self._parsers.values() if parser.complaint), "")

    def feed(self, data: bytes) -> list[Reading]:
        if self.protocol:
            return self._parsers[self.protocol].feed(data)
        for name, parser in self._parsers.items():
            self._found[name] += parser.feed(data)
        best = max(self._found, key=lambda name: len(self._found[name]))
        if len(self._found[best]) < CONVINCING:
            return []
        self.protocol, self._parsers = best, {best: self._parsers[best]}
        return self._found.pop(best)


class ImuDriver(Driver):
    """Calls `deliver(stamp, reading)` from its own thread. Stamps are nanoseconds of system time."""

    def __init__(self, settings: ImuSettings, deliver: Callable[[int, Reading], None]) -> None:
        super().__init__()
        scheme, separator, address = settings.source.partition("://")
        if not scheme or (separator and not (scheme in ("udp", "ble") and address)):
            raise UserError(
                f"The IMU's source is {settings.source!r}: "
                "give a serial port such as /dev/ttyUSB0, ble://ADDRESS or udp://ADDRESS:PORT."
            )
        if scheme == "udp":
            udp_address(settings.source)
        self._settings = settings
        self._deliver = deliver
        self._norm = GRAVITY
        self._metronome = Metronome()
        self.decoder = Decoder(settings)

    @property
    def warning(self) -> str:
        """What looks wrong with the readings that are delivered."""
        source, period = self._settings.source, self._metronome.period
        if not GRAVITY / 2 < self._norm < 3 * GRAVITY:
            return (
                f"{source} reads {self._norm:.1f} where gravity is 9.8 m/s²: "
                "check `units` and `columns`, and that the sensor does not remove gravity."
            )
        if period * SLOW_HZ > SECOND_NS:
            return f"{source} sends at {SECOND_NS / period:.0f} Hz and misses quick motion: set the sensor to 50 Hz."
        return ""

    def _open(self) -> Link:
        source = self._settings.source
        if source.startswith("udp://"):
            return UdpLink(source)
        if source.startswith("ble://"):
            return BluetoothLink(source.removeprefix("ble://"), self._settings.characteristic)
        return SerialLink(source, self._settings.baud)

    def _serve(self) -> None:
        with closing(self._open()) as link:
            self.connections += 1
            self.decoder, self._metronome = Decoder(self._settings), Metronome()
            heard, read_at, judged_at = False, time.monotonic(), time.monotonic()
            while not self._stopping.is_set():
                packets = link.read()
                arrival, now = time.time_ns(), time.monotonic()
                heard = heard or bool(packets)
                if readings := [reading for packet in packets for reading in self.decoder.feed(packet)]:
                    self._pass_on(self._metronome.stamp(len(readings), arrival), readings)
                    heard, read_at, judged_at = False, now, now
                elif now - judged_at > PATIENCE_S:
                    self.problem = self._diagnose(heard)
                    held = self.decoder.protocol or (heard and isinstance(link, UdpLink))
                    if held and now - read_at > REOPEN_S:
                        return
                    if isinstance(link, SerialLink) and heard and not (held or self.decoder.complaint):
                        link.try_next_baud()
                    heard, judged_at = False, now

    def _pass_on(self, stamps: list[int], readings: list[Reading]) -> None:
        for stamp, reading in zip(stamps, readings, strict=False):
            self._deliver(stamp, reading)
            self._norm += (min(math.hypot(*reading.acceleration), 1e6) - self._norm) / 50
            self.delivered += 1
            self.problem = ""

    def _diagnose(self, heard: bool) -> str:
        source = self._settings.source
        if not heard:
            return f"{source} sends nothing: switch the sensor on, and check its wiring or where it sends to."
        return f"{source} {self.decoder.complaint or 'sends bytes that are no readings: check `baud` and `protocol`'}."
