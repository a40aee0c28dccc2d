"""Fuses each step's features, publishes the estimate, and says so when steps stay away."""

import time
from dataclasses import replace

from std_msgs.msg import Bool, Empty
from std_srvs.srv import Trigger

from wrist_intention.msg import Observation, RecurrentState
from wrist_intention.nodes import convert, topics
from wrist_intention.nodes.base import OK, WARN
from wrist_intention.nodes.estimates import EstimateOutlet
from wrist_intention.nodes.lateness import Lateness
from wrist_intention.nodes.running import run_node
from wrist_intention.nodes.session import unique_number
from wrist_intention.nodes.stage import StageNode
from wrist_intention.streaming.anticipator import Anticipator
from wrist_intention.streaming.samples import STEP_NS, STEP_S
from wrist_intention.streaming.steps import Ending, State, Step

REQUIRED = "required_confidence."
RESET_S = 1.0
"""How long after a reset the steps of the old epoch are taken to have been on their way."""


class AnticipationNode(StageNode):
    def __init__(self) -> None:
        super().__init__("anticipation")
        self._timeout = self.parameter(
            "timeout", 1.2, "Seconds after a step's last sample at which it is too old to act on.", limits=(0.6, 600)
        )
        self._required = {
            name.removeprefix(REQUIRED): self.parameter(name, 0.0, "The confidence that this intention needs.")
            for name in self.given_parameters()
            if name.startswith(REQUIRED)
        }
        self._outlet = EstimateOutlet(self, self.model)
        self._anticipator = Anticipator(self.model, self._required, unique_number())
        self._lateness = Lateness()
        self._overdue = Step(0, 0, 0)
        self._old_epoch = (0, 0.0)

        self._states = self.create_publisher(RecurrentState, topics.STATE, topics.LATCHED)
        self._resets = self.create_publisher(Empty, topics.RESET, topics.RELIABLE)
        self._pauses = self.create_publisher(Bool, topics.PAUSED, topics.LATCHED)
        self.recall_pause()
        self._pauses.publish(Bool(data=self.paused))
        self.create_subscription(Observation, topics.OBSERVATION, self._receive, topics.RELIABLE)
        self.create_service(Trigger, "intention/pause", self._pause)
        self.create_service(Trigger, "intention/resume", self._resume)
        self.create_service(Trigger, "intention/reset", self._reset)
        self.create_service(Trigger, "intention/reject", self._reject)
        self._watchdog = self.every(STEP_S, self._interrupt)
        self._watchdog.set(STEP_S if self.paused or self._outlet.restarted else self._timeout)

    def _receive(self, observation: Observation) -> None:
        step = observation.motion.step
        if not self.same_model(step.model_hash, "trigger_policy"):
            return
        fresh_for = self._timeout - (0 if step.replay else self._lateness.measure(step.taken))
        abandoned = step.epoch == self._old_epoch[0] and time.monotonic() < self._old_epoch[1]
        if fresh_for > 0 and not (self.paused or abandoned):
            if not step.pulse:
                looks = [convert.look_from_message(look) for look in observation.looks]
                self._outlet.publish(self._anticipator.step(convert.motion_from_message(observation.motion), looks))
                self._overdue = Step(step.epoch, step.number + 1, step.stamp + STEP_NS)
            if step.flowing or not step.pulse:
                self._watchdog.set(fresh_for)
        if time.monotonic() < self.discovered_at:
            step.mark = 0  # the player must not start before the subscribers are found
        state = convert.memory_to_message(self._anticipator.memory, step)
        self._states.publish(state if self._anticipator.memory.step.epoch == step.epoch else RecurrentState(step=step))

    def _interrupt(self, ending: Ending = Ending.DATA_LOST) -> None:
        self._outlet.publish(replace(self._anticipator.interrupt(ending), step=self._overdue))

    def _start_afresh(self, ending: Ending) -> None:
        self._interrupt(ending)
        self._anticipator = Anticipator(self.model, self._required, unique_number())
        self._old_epoch = self._overdue.epoch, time.monotonic() + RESET_S
        self._watchdog.set(STEP_S)

    def _pause(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.set_paused(True)
        self._pauses.publish(Bool(data=True))
        self._start_afresh(Ending.PAUSED)
        return Trigger.Response(success=True, message="Paused.")

    def _resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.set_paused(False)
        self._pauses.publish(Bool(data=False))
        return Trigger.Response(success=True, message="Resumed.")

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._resets.publish(Empty())
        self._start_afresh(Ending.WITHDRAWN)
        return Trigger.Response(success=True, message="What came before is forgotten.")

    def _reject(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        estimate = self._anticipator.reject()
        if estimate is None or estimate.commitment is None:
            return Trigger.Response(success=False, message="There is no commitment to reject.")
        self._outlet.publish(estimate)
        return Trigger.Response(success=True, message=f"Rejected: {estimate.commitment.intention}")

    def diagnose(self) -> None:
        super().diagnose()
        latest = self._outlet.latest
        if self.paused or latest is None:
            self.report("estimates", OK, "paused" if self.paused else "starting")
        elif latest.state is State.NO_DATA:
            self.report("estimates", WARN, "no data: the IMUs, motion_features or trigger_policy give no usable step")
        else:
            self.report("estimates", OK, latest.state.value, missing=", ".join(latest.missing))

    def close(self) -> None:
        self._interrupt()
        self._outlet.flush()


def main() -> None:
    run_node(AnticipationNode)
