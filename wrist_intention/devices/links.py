"""The ways in which an IMU's bytes arrive: a serial port, UDP or Bluetooth LE."""

import asyncio
import contextlib
import itertools
import socket
from typing import Protocol
from urllib.parse import urlsplit

import serial

from wrist_intention.devices.driver import cannot_open
from wrist_intention.errors import UserError

WAIT_S = 0.1
BAUD_RATES = (115200, 9600, 230400, 460800, 921600, 57600, 38400, 19200)
NOTIFYING = ("0000ffe4-", "6e400003-")
"""How the UUIDs of WitMotion's and of the Nordic UART service's outgoing characteristics begin."""


class Link(Protocol):
    """A link is open once it is made. Its faults are `UserError`s."""

    def read(self) -> list[bytes]:
        """Return all that has arrived, waiting up to `WAIT_S` for the first of it."""

    def close(self) -> None: ...


class SerialLink:
    def __init__(self, path: str, baud: int) -> None:
        """A `baud` of 0 stands for all the usual rates, which `try_next_baud` goes through."""
        self._bauds = itertools.cycle((baud,) if baud else BAUD_RATES)
        try:
            self.port = serial.Serial(path, next(self._bauds), timeout=WAIT_S, exclusive=True)
        except OSError as error:
            patterns = ("serial/by-id/*", "ttyUSB*", "ttyACM*", "rfcomm*")
            raise cannot_open(path, error, "dialout", patterns) from error
        except ValueError as error:
            raise UserError(f"{path} refuses {baud} baud: set `baud` to the sensor's rate, or to 0.") from error

    def try_next_baud(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # not every adapter has every rate
            self.port.baudrate = next(self._bauds)

    def read(self) -> list[bytes]:
        try:
            data = self.port.read(1)
            while data and len(data) < 2**16 and (waiting := self.port.in_waiting):
                data += self.port.read(waiting)
        except OSError as error:
            raise UserError(f"{self.port.port} was unplugged: plug it in again.") from error
        return [data] if data else []

    def close(self) -> None:
        self.port.close()


def udp_address(source: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(source)
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise UserError(f"{source} lacks an address to listen on: write udp://ADDRESS:PORT, with this computer's address.")


class UdpLink:
    """Listens on the named address, to the first host that sends, so that two sensors are never mixed."""

    def __init__(self, source: str) -> None:
        host, port = udp_address(source)
        self._socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        self._sender: str | None = None
        try:
            self._socket.bind((host, port))
        except OSError as error:
            self.close()
            raise UserError(
                f"Cannot listen on {source} ({error.strerror}): name an address of this computer, "
                "not the sensor's, and a free port for each sensor."
            ) from error

    def read(self) -> list[bytes]:
        packets = []
        self._socket.settimeout(WAIT_S)
        with contextlib.suppress(TimeoutError, BlockingIOError):
            for _ in range(1000):
                packet, (sender, *_port) = self._socket.recvfrom(2**16)
                self._socket.settimeout(0)
                self._sender = self._sender or sender
                if sender == self._sender:
                    packets.append(packet)
        return packets

    def close(self) -> None:
        self._socket.close()


class BluetoothLink:
    """Takes the notifications of one characteristic. Its event loop runs only inside these methods."""

    def __init__(self, address: str, characteristic: str) -> None:
        from bleak import BleakClient
        from bleak.exc import BleakError

        self._address = address
        self._errors = (BleakError, OSError, EOFError, asyncio.TimeoutError)
        self._loop = asyncio.new_event_loop()
        self._packets: list[bytes] = []
        self._arrived = asyncio.Event()
        self._client = BleakClient(address, timeout=10)
        try:
            self._loop.run_until_complete(self._connect(characteristic))
        except self._errors as error:
            self.close()
            raise UserError(
                f"Cannot connect to {address} ({str(error) or 'no answer'}): switch the sensor on, disconnect any "
                "phone from it, and see that `bluetoothctl scan le` lists it."
            ) from error

    async def _connect(self, characteristic: str) -> None:
        await self._client.connect()
        offered = [each for each in self._client.services.characteristics.values() if "notify" in each.properties]
        wanted = (characteristic.lower(), f"0000{characteristic.lower()}-") if characteristic else NOTIFYING
        chosen = [each for each in offered if each.uuid.lower().startswith(wanted)]
        if not chosen:
            raise OSError(f"set `characteristic` to one of: {', '.join(each.uuid for each in offered)}")
        await self._client.start_notify(chosen[0], self._notified)

    def _notified(self, _characteristic: object, data: bytearray) -> None:
        self._packets.append(bytes(data))
        self._arrived.set()

    def read(self) -> list[bytes]:
        with contextlib.suppress(asyncio.TimeoutError):
            self._loop.run_until_complete(asyncio.wait_for(self._arrived.wait(), WAIT_S))
        if not self._client.is_connected:
            raise UserError(f"{self._address} has disconnected: charge the sensor, or bring it nearer.")
        self._arrived.clear()
        packets, self._packets = self._packets, []
        return packets

    def close(self) -> None:
        with contextlib.suppress(*self._errors):
            self._loop.run_until_complete(asyncio.wait_for(self._client.disconnect(), 5))
        self._loop.close()
