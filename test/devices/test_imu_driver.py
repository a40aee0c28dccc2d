import asyncio
import contextlib
import errno
import socket
import types

import bleak
import pytest
from support.simulated import SerialImu, text_line, wait_until, wearable

from wrist_intention.devices.driver import cannot_open
from wrist_intention.devices.imu import ImuDriver, ImuSettings
from wrist_intention.errors import UserError
from wrist_intention.streaming.samples import GRAVITY


@contextlib.contextmanager
def driving(source, **settings):
    readings = []
    driver = ImuDriver(ImuSettings(source=str(source), **settings), lambda _, reading: readings.append(reading))
    driver.start()
    try:
        yield driver, readings
    finally:
        driver.stop()


def test_a_serial_sensor_is_waited_for_and_found_again(tmp_path):
    port = tmp_path / "imu"
    with driving(port) as (driver, readings):
        wait_until(lambda: "plug it in" in driver.problem)
        for sensor in (SerialImu(port, baud=9600), SerialImu(port, text_line)):
            readings.clear()
            with sensor:
                wait_until(lambda: len(readings) > 10)
                assert driver.problem == ""
                assert readings[-1].acceleration[1:] == pytest.approx((0.5, GRAVITY), abs=0.01)
            wait_until(lambda: "plug it in" in driver.problem)


def test_a_port_is_not_shared_and_wrong_units_are_named(tmp_path):
    with SerialImu(tmp_path / "imu", text_line, lambda _: (0, 0, 1), 200) as imu, driving(imu.path) as (first, _):
        wait_until(lambda: "check `units`" in first.warning)
        with driving(imu.path) as (second, readings):
            wait_until(lambda: "in use" in second.problem)
            assert not readings


def test_a_sensor_left_at_its_factory_rate_is_named(tmp_path):
    with SerialImu(tmp_path / "imu", rate=10) as imu, driving(imu.path) as (driver, readings):
        wait_until(lambda: "set the sensor to 50 Hz" in driver.warning)
        assert wait_until(lambda: readings)


def test_lines_that_do_not_fit_the_columns_are_quoted(tmp_path):
    with SerialImu(tmp_path / "imu", lambda _: b"1,2,3,4\n") as imu, driving(imu.path) as (driver, readings):
        wait_until(lambda: "4 numbers a line, as in '1,2,3,4'" in driver.problem)
        assert not readings


def test_denied_permission_names_the_group():
    assert "usermod -aG dialout" in str(cannot_open("/dev/ttyUSB0", OSError(errno.EACCES, ""), "dialout", ()))


def test_udp_takes_one_sender_on_the_named_address():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    sensor, stranger = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
    with sensor, stranger, driving("udp://{}:{}".format(*address), units="g") as (driver, readings):
        stranger.bind(("127.0.0.2", 0))
        wait_until(lambda: driver.connections)

        def send():
            sensor.sendto(b"0,0,1", address)
            stranger.sendto(b"5,5,5", address)
            return len(readings) > 10

        wait_until(send)
    assert {reading.acceleration for reading in readings} == {(0, 0, GRAVITY)}


@pytest.mark.parametrize("source", ["", "udp://:9000", "udp://127.0.0.1", "udp://127.0.0.1:port", "ble://", "x://y"])
def test_a_source_without_an_address_is_refused(source):
    with pytest.raises(UserError, match="udp://ADDRESS:PORT"):
        ImuDriver(ImuSettings(source=source), print)


class WearableClient:
    """Stands for bleak's client and a sensor that is out of range at first, and drops each connection."""

    attempts = 0
    UUID = "0000ffe4-0000-1000-8000-00805f9a34fb"

    def __init__(self, address, timeout):
        self.is_connected = False
        offered = [("00002a19-0000-1000-8000-00805f9b34fb", ["notify"]), (self.UUID, ["notify"])]
        found = {n: types.SimpleNamespace(uuid=uuid, properties=can) for n, (uuid, can) in enumerate(offered)}
        self.services = types.SimpleNamespace(characteristics=found)

    async def connect(self):
        WearableClient.attempts += 1
        if self.attempts == 1:
            raise bleak.exc.BleakDeviceNotFoundError("AA", "not found")
        self.is_connected = True

    async def start_notify(self, characteristic, callback):
        async def notify():
            for _ in range(15):
                await asyncio.sleep(0.04)
                callback(characteristic, bytearray(wearable((0, 0, 9)) * 2))
            self.is_connected = False

        assert characteristic.uuid == self.UUID
        self._task = asyncio.ensure_future(notify())

    async def disconnect(self):
        if self.is_connected:
            self._task.cancel()


def test_bluetooth_reconnects(monkeypatch):
    monkeypatch.setattr(bleak, "BleakClient", WearableClient)
    with driving("ble://AA:BB:CC:DD:EE:FF") as (driver, readings):
        wait_until(lambda: driver.connections >= 2 and readings)
    assert readings[0].acceleration == pytest.approx((0, 0, 9), abs=0.01)
