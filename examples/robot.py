#!/usr/bin/env python3
"""A robot that helps with what the wearer is about to do. Put your own motions in the four methods at the top."""

import contextlib
import signal
import time

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from wrist_intention.msg import IntentionEstimate as Estimate

SILENCE_S = 1.5
"""An estimate comes every half second, also without data. Silence means that the node or the network has gone."""
REASONS = {
    Estimate.WITHDRAWN: "withdrawn",
    Estimate.REJECTED: "rejected",
    Estimate.PAUSED: "paused",
    Estimate.DATA_LOST: "data lost",
}


class Robot(Node):
    def prepare(self, intention: str) -> None:
        """Plan or look, but do not move towards the wearer: this guess may well change."""
        self.get_logger().info(f"preparing for {intention}")

    def start(self, intention: str) -> None:
        """Send the goal of a slow action, and return at once."""
        self.get_logger().info(f"starting to help with {intention}")

    def carry_on(self, intention: str) -> None:
        """The guess was right, so let the action run to its end."""
        self.get_logger().info(f"carrying on with {intention}")

    def cancel(self, intention: str, reason: str) -> None:
        """Cancel the goal."""
        self.get_logger().info(f"cancelling {intention}: {reason}")

    def __init__(self) -> None:
        super().__init__("robot")
        self._prepared = ""
        self._acting_on: Estimate | None = None
        self._last_started = 0
        self._heard = time.monotonic()
        self.create_subscription(Estimate, "intention", self._receive, 10)
        self.create_timer(0.1, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _receive(self, estimate: Estimate) -> None:
        self._heard = time.monotonic()
        if self._acting_on and estimate.commitment_id != self._acting_on.commitment_id:
            self.give_up("its end was not heard")
        elif self._acting_on and estimate.ending == Estimate.COMPLETED:
            self._acting_on = None
            self.carry_on(estimate.commitment_intention)
        elif estimate.ending:
            self.give_up(REASONS.get(estimate.ending, "ended"))

        if estimate.state == Estimate.COMMITTED and estimate.commitment_id != self._last_started:
            self._acting_on, self._last_started = estimate, estimate.commitment_id
            self.start(estimate.commitment_intention)
        guess = estimate.intention if estimate.state == Estimate.ANTICIPATING else ""
        if guess and guess != self._prepared:
            self.prepare(guess)
        self._prepared = guess

    def _watch(self) -> None:
        if time.monotonic() - self._heard > SILENCE_S:
            self.give_up("the anticipation node is silent")

    def give_up(self, reason: str) -> None:
        if self._acting_on:
            self.cancel(self._acting_on.commitment_intention, reason)
        self._acting_on = None


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # ROS stays up for the last cancellation
    robot = Robot()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            rclpy.spin(robot)
    finally:
        robot.give_up("the robot's node is stopping")
        rclpy.shutdown()


if __name__ == "__main__":
    main()
