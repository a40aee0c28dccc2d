"""What the two driver nodes share."""

import time

from wrist_intention.devices.addresses import redact
from wrist_intention.devices.driver import Driver, Settings, checked
from wrist_intention.nodes.base import ERROR, OK, WARN, BaseNode
from wrist_intention.streaming.samples import HANDS


class DriverNode(BaseNode):
    """Its driver publishes from a thread of its own, so that no device can hold up the diagnostics or the exit."""

    driver: Driver

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.hand = self.parameter("hand", "right", "The wrist that wears it: right or left.", choices=HANDS)
        self._part = f"{self.hand} {kind}"
        self._counted = 0, time.monotonic()

    def settings(self, kind: type[Settings]) -> Settings:
        """Declare a parameter for each of the driver's settings."""
        values = {
            name: self.parameter(name, field.default, field.description or "", show=lambda value: redact(repr(value)))
            for name, field in kind.model_fields.items()
        }
        return checked(kind, values)

    def report_driver(self, warning: str = "", **values: object) -> None:
        driver = self.driver
        if not driver.is_alive():
            raise RuntimeError("The driver's thread has failed.")  # so that the node is started again
        (count, then), self._counted = self._counted, (driver.delivered, time.monotonic())
        rate = (driver.delivered - count) / (self._counted[1] - then)
        if driver.problem:
            level, message = ERROR, driver.problem
        elif warning:
            level, message = WARN, warning
        else:
            level, message = OK, f"{rate:.0f} Hz" if driver.delivered else "connecting"
        self.report(self._part, level, message, rate_hz=round(rate, 1), connections=driver.connections, **values)

    def close(self) -> None:
        self.driver.stop()
