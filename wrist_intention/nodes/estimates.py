"""Everywhere that an estimate goes: the two topics, ROS4HRI's intents and the terminal."""

import json
import os
import time
from typing import Any

from rclpy.duration import Duration

from wrist_intention.errors import UserError
from wrist_intention.msg import IntentionEstimate
from wrist_intention.nodes import convert, session, topics
from wrist_intention.nodes.base import BaseNode
from wrist_intention.nodes.discovery import ANNOUNCEMENT_S
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import STEP_S
from wrist_intention.streaming.steps import Commitment, Ending, Estimate, State

STDOUT = 1


class EstimateOutlet:
    def __init__(self, node: BaseNode, model: Model) -> None:
        self._node, self._model = node, model
        self._prints = node.parameter("print_changes", True, "Print a line on stdout whenever the estimate changes.")
        intents = node.parameter("intents", False, "Also publish commitments on /intents. Needs hri_actions_msgs.")
        self._person = node.parameter("person", "__unknown_agent__", "The wearer's ROS4HRI person id, for /intents.")
        self._intents = node.create_publisher(_intent_type(), "/intents", 10) if intents else None
        self._estimates = node.create_publisher(IntentionEstimate, topics.INTENTION, topics.RELIABLE)
        self._commitments = node.create_publisher(IntentionEstimate, topics.COMMITTED, topics.RELIABLE)
        self._key = f"{node.get_name()}.commitment"
        self._orphan = json.loads(session.recall(self._key) or "null")
        """The id and the intention of a commitment that held when this node was killed, and how many had heard it."""
        self._orphan_deadline = time.monotonic() + 2 * ANNOUNCEMENT_S
        self.latest: Estimate | None = None
        self._shown = ""

    @property
    def restarted(self) -> bool:
        return self._orphan is not None

    def publish(self, estimate: Estimate) -> None:
        if self._orphan:
            number, intention, listeners = self._orphan
            found = self._commitments.get_subscription_count() >= listeners
            if found or estimate.commitment or time.monotonic() > self._orphan_deadline:
                self._orphan, ended = None, Commitment(number, intention, Ending.DATA_LOST)
                self._send(Estimate(estimate.step, State.NO_DATA, "", 0.0, estimate.probabilities, ended))
        self._send(estimate)

    def _send(self, estimate: Estimate) -> None:
        message = convert.estimate_to_message(
            estimate, self._model.spec.intentions, self._model.hash, self._node.paused
        )
        commitment = estimate.commitment
        changed = commitment and commitment != (self.latest and self.latest.commitment)
        self.latest = estimate
        if commitment and changed:
            held = commitment.id, commitment.intention, self._commitments.get_subscription_count()
            session.remember(self._key, "" if commitment.ending else json.dumps(held))
            self._commitments.publish(message)
            if self._intents and not commitment.ending:
                self._intents.publish(_intent_type()(**intent_fields(message, self._person)))
        self._estimates.publish(message)
        if self._prints:
            self._print(estimate)

    def flush(self) -> None:
        """Give the last messages a moment to arrive."""
        self._estimates.wait_for_all_acked(Duration(seconds=0.2))

    def _print(self, estimate: Estimate) -> None:
        busy = estimate.state in (State.ANTICIPATING, State.COMMITTED)
        shown = f"{'PAUSED' if self._node.paused else estimate.state.name:<12}  {estimate.intention if busy else ''}"
        line = f"{shown}  {estimate.confidence:.2f}" if busy else shown
        if (commitment := estimate.commitment) and commitment.ending:
            line = f"{line.rstrip()}  ({commitment.intention}: {commitment.ending.value.replace('_', ' ')})"
        elif shown == self._shown:
            return
        self._shown = shown
        line = "".join(character if character.isprintable() else "?" for character in line.rstrip())
        try:
            os.write(STDOUT, f"{(estimate.step.number + 1) * STEP_S:7.1f} s  {line}\n".encode())
        except BrokenPipeError as error:
            self._prints = False
            raise UserError("Whatever read the estimates from stdout has gone.") from error


def intent_fields(estimate: IntentionEstimate, person: str) -> dict[str, Any]:
    """A commitment as the fields of a `hri_actions_msgs/Intent`."""
    return {
        "intent": "__intent_start_activity__",
        "data": json.dumps(
            {"object": estimate.commitment_intention, "other_data": {"commitment_id": estimate.commitment_id}}
        ),
        "source": person,
        "modality": "__modality_motion__",
        "priority": 128,
        "confidence": estimate.confidence,
    }


def _intent_type() -> Any:
    try:
        from hri_actions_msgs.msg import Intent
    except ImportError as error:
        raise UserError("The parameter intents needs hri_actions_msgs: install it, or set intents to false.") from error
    return Intent
