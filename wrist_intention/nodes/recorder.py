"""The node behind `wrist-intention record`."""

import time
from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path

from rcl_interfaces.srv import GetParameters
from rclpy.task import Future

from wrist_intention.errors import UserError
from wrist_intention.msg import IntentionEstimate
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import ERROR, OK, WARN, BaseNode
from wrist_intention.nodes.inputs import Health, Input, find_publishers, sensor_inputs
from wrist_intention.nodes.privacy import Privacy
from wrist_intention.recordings.recorder import Recorder
from wrist_intention.streaming.calibration import FILE_NAME, Calibration
from wrist_intention.streaming.samples import HANDS

STUDY_TOPICS = (topics.INTENTION, topics.COMMITTED, topics.PAUSED, topics.DIAGNOSTICS)
TAKE_S = 0.02
IN_FLIGHT_S = 0.3
"""Pictures that arrive this soon after a pause may have been taken during it."""


class RecorderNode(BaseNode):
    """Hands the wrist topics to `recorder` under their standard names, and `keep` under their own."""

    def __init__(
        self, recorder: Recorder, given: Mapping[str, str], keep: Sequence[str], calibration: Calibration | None
    ) -> None:
        super().__init__("recorder")
        self._recorder = recorder
        self.privacy = Privacy(self)
        self.sensors = sensor_inputs(self, given)
        standard = [topics.imu(h) for h in HANDS] + [topics.image(h, c) for h in HANDS for c in (True, False)]
        names = dict.fromkeys(map(self.resolve_topic_name, keep))
        others = [name for name in names if name not in map(self.resolve_topic_name, standard)]
        self.inputs = self.sensors + [Input(self, name, [name]) for name in others]
        self.warnings: list[str] = []
        """What the bag lacks, once the node is closed."""
        self._hashes: dict[str, None] = {}
        if self.resolve_topic_name(topics.INTENTION) in names:
            self.create_subscription(IntentionEstimate, topics.INTENTION, self._note_model, topics.NEWEST)
        self._calibration = Health("calibration", OK, "none: the sensors are taken to sit as a watch does")
        self._graph_parameters = self.create_client(GetParameters, "motion_features/get_parameters")
        self._asking = self.every(0.5, self._ask_for_calibration)
        if calibration:
            self._keep_calibration(calibration, "the one given")
        self.every(0.2, lambda: find_publishers(self, self.inputs))
        self.every(TAKE_S, self.store)

    def store(self) -> None:
        """Pass on all that has arrived."""
        private = not self.privacy.allows or time.monotonic() - self.privacy.resumed < IN_FLIGHT_S
        messages = [
            (each.tap.topic, arrival, data)
            for each in self.inputs
            for arrival, data in each.take()
            if each.tap and not (private and each.tap.may_hold_pictures)
        ]
        for message in sorted(messages, key=itemgetter(1)):
            self._recorder.add(*message)
        if self._recorder.failure:
            self.finish()

    def health(self) -> list[Health]:
        rows = [each.health() for each in self.inputs]
        if not self.privacy.allows:
            reason = "paused" if self.paused else "waiting to hear whether the wearer has paused"
            rows = [Health(r.name, WARN, f"{reason}: not stored") if r.name.endswith(" camera") else r for r in rows]
        if dropped := self._recorder.dropped:
            rows.append(Health("disk", ERROR, f"too slow, {dropped} messages are lost: record compressed images"))
        if lost := [f"{each.tap.lost} of {each.label}" for each in self.inputs if each.tap and each.tap.lost]:
            cure = "publish them reliably and with a deeper queue, or send compressed images"
            rows.append(Health("DDS", WARN, f"messages did not arrive ({', '.join(lost)}): {cure}"))
        return [*rows, self._calibration]

    def close(self) -> None:
        self.store()
        absent = [each.health() for each in self.inputs if not (each.is_sensor or each.tap)]
        own = [row for row in self.health()[len(self.inputs) :] if row.level != OK]
        self.warnings = [f"{row.name}: {row.text}." for row in absent + own]

    def _note_model(self, estimate: IntentionEstimate) -> None:
        if estimate.model_hash and estimate.model_hash not in self._hashes:
            self._hashes[estimate.model_hash] = None
            self._recorder.note("model_hash", ",".join(self._hashes))

    def _ask_for_calibration(self) -> None:
        """The bag holds raw readings, so it needs the calibration that the running graph applies to them."""
        if self._graph_parameters.service_is_ready():
            request = GetParameters.Request(names=["calibration"])
            self._graph_parameters.call_async(request).add_done_callback(self._receive_calibration)

    def _receive_calibration(self, future: Future) -> None:
        if not (values := future.result().values):
            return
        self._asking.cancel()
        if path := values[0].string_value:
            try:
                self._keep_calibration(Calibration.load(Path(path)), path)
            except UserError:
                cure = f"copy it to {self._recorder.path / FILE_NAME}"
                self._calibration = Health("calibration", ERROR, f"the graph's {path} cannot be read here: {cure}")

    def _keep_calibration(self, calibration: Calibration, name: str) -> None:
        self._asking.cancel()
        calibration.save(self._recorder.path / FILE_NAME)
        self._calibration = Health("calibration", OK, f"{name}, kept with the bag")
