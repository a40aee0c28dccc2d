"""Decides at each step which cameras are worth the CNN, and asks object_features for them."""

import copy
from collections import deque

from rclpy.task import Future

from wrist_intention.msg import MotionFeatures, ObjectFeatures, Observation, RecurrentState, Step
from wrist_intention.nodes import convert, topics
from wrist_intention.nodes.base import OK, WARN
from wrist_intention.nodes.lateness import Lateness
from wrist_intention.nodes.running import run_node
from wrist_intention.nodes.stage import StageNode
from wrist_intention.srv import Look
from wrist_intention.streaming.steps import Memory
from wrist_intention.streaming.trigger import TriggerPolicy

STATE_WAIT_S = 0.1
REPLAY_WAIT_S = 3.0
"""The player lifts the deadlines, but a node that has died is not waited for longer than this."""


class TriggerPolicyNode(StageNode):
    """Steps leave in the order in which they came. The first in the queue may wait for the state or for its looks."""

    def __init__(self) -> None:
        super().__init__("trigger_policy")
        self._deadline = self.parameter(
            "look_deadline", 0.4, "Seconds after which a step goes on without its look.", limits=(0.01, 10)
        )
        self._policy = TriggerPolicy(self.model)
        self._memory: Memory | None = None
        self._queue: deque[MotionFeatures] = deque(maxlen=topics.RELIABLE.depth)
        self._lateness = Lateness()
        self._sent = Step(model_hash=self.model.hash)
        self._state_due = False
        self._asked: tuple[Observation, Future] | None = None
        self._answering = True
        self._started = not self.model.spec.cameras
        self._counts = {"steps": 0, "looks": 0, "looks_missed": 0}

        self._publisher = self.create_publisher(Observation, topics.OBSERVATION, topics.RELIABLE)
        self._client = self.create_client(Look, topics.LOOK, qos_profile=topics.NEWEST)
        self.create_subscription(RecurrentState, topics.STATE, self._receive_state, topics.LATCHED)
        self.create_subscription(MotionFeatures, topics.MOTION, self._receive_motion, topics.RELIABLE)
        self._state_alarm = self.alarm(self._stop_waiting_for_state)
        self._look_alarm = self.alarm(self._end_look)

    def _receive_motion(self, motion: MotionFeatures) -> None:
        if not self.same_model(motion.step.model_hash, "motion_features"):
            return
        if motion.step.pulse and self._asked:
            alive = copy.copy(self._sent)
            alive.replay, alive.pulse, alive.mark, alive.flowing = True, True, 0, motion.step.flowing
            self._publisher.publish(Observation(motion=MotionFeatures(step=alive)))
        self._queue.append(motion)
        self._advance()

    def _receive_state(self, state: RecurrentState) -> None:
        if self.same_model(state.step.model_hash, "anticipation"):
            self._memory = convert.memory_from_message(state) if state.values else None
        if (state.step.epoch, state.step.number) == (self._sent.epoch, self._sent.number):
            self._stop_waiting_for_state()

    def _stop_waiting_for_state(self) -> None:
        self._state_due = False
        self._state_alarm.cancel()
        self._advance()

    def _advance(self) -> None:
        while self._queue and not self._asked and (self._queue[0].step.pulse or not self._state_due):
            observation = Observation(motion=self._queue.popleft())
            if not observation.motion.step.pulse:
                self._decide(observation)
            elif self._started:
                self._publisher.publish(observation)
            else:  # the player starts when its mark comes back, which must not be before object_features answers
                self._ask(observation, STATE_WAIT_S * 5)

    def _decide(self, observation: Observation) -> None:
        step = observation.motion.step
        hands = self._policy.decide(convert.motion_from_message(observation.motion), self._memory)
        observation.looks = [ObjectFeatures(hand=hand) for hand in hands]
        if step.replay:
            seconds = REPLAY_WAIT_S if self._answering else self._deadline
        else:
            seconds = self._deadline - self._lateness.measure(step.taken)
        self._started = True
        self._counts["steps"] += 1
        self._counts["looks"] += len(hands)
        if not (hands and self._ask(observation, seconds)):
            self._counts["looks_missed"] += len(hands)
            self._send(observation)

    def _ask(self, observation: Observation, seconds: float) -> bool:
        if seconds <= 0 or not self._client.service_is_ready():
            return False
        request = Look.Request(step=observation.motion.step, hands=[look.hand for look in observation.looks])
        future = self._client.call_async(request)
        self._asked = observation, future
        future.add_done_callback(lambda done: self._end_look() if self._asked and self._asked[1] is done else None)
        self._look_alarm.set(seconds)
        return True

    def _end_look(self) -> None:
        assert self._asked
        (observation, future), self._asked = self._asked, None
        self._look_alarm.cancel()
        self._answering = future.done()
        if not future.done():
            self._client.remove_pending_request(future)
            self._counts["looks_missed"] += len(observation.looks)
        elif self.same_model(future.result().model_hash, "object_features"):
            observation.looks, self._started = future.result().looks, True
        if not observation.motion.step.pulse:
            self._send(observation)
        elif self._started:
            self._publisher.publish(observation)
        self._advance()

    def _send(self, observation: Observation) -> None:
        self._sent, self._state_due = observation.motion.step, True
        self._state_alarm.set(REPLAY_WAIT_S if self._sent.replay else STATE_WAIT_S)
        self._publisher.publish(observation)

    def diagnose(self) -> None:
        super().diagnose()
        if self._answering and (self._client.service_is_ready() or not self._counts["looks"]):
            self.report("looks", OK, "answered in time", **self._counts)
        else:
            message = "object_features is absent or too slow, so steps go on without looks: see `wrist-intention check`"
            self.report("looks", WARN, message, **self._counts)


def main() -> None:
    run_node(TriggerPolicyNode)
