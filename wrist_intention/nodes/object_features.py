"""Keeps each camera's recent frames undecoded, and runs the CNN when trigger_policy asks."""

import time
from collections import deque

from wrist_intention.errors import UserError
from wrist_intention.msg import MotionFeatures, Playback
from wrist_intention.nodes import convert, topics
from wrist_intention.nodes.base import OK, WARN
from wrist_intention.nodes.camera_feed import SILENT_S, CameraFeed
from wrist_intention.nodes.debug_image import DebugImage
from wrist_intention.nodes.feeds import RELIABILITIES
from wrist_intention.nodes.running import run_node
from wrist_intention.nodes.stage import StageNode
from wrist_intention.srv import Look
from wrist_intention.streaming.clocks import Clocks
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.objects import ObjectEncoder
from wrist_intention.streaming.samples import HANDS, STEP_S, Hand

POLL_S = 0.25
NO_FRAME = "the last look found no recent frame: the camera lags, or its images are lost; publish JPEG, or reliably"
FRAME_WAIT_S = 1.0
"""How long a look waits for a frame that the player says it has sent."""


class ObjectFeaturesNode(StageNode):
    def __init__(self) -> None:
        super().__init__("object_features")
        hands = [hand for hand in self.chosen_hands() if hand in self.model.spec.cameras]
        provider = self.parameter(
            "provider", CPU, "ONNX Runtime's provider for the CNN, such as CUDAExecutionProvider."
        )
        threads = self.parameter("threads", 1, "Threads for the CNN.", limits=(1, 64))
        reliability = self.parameter(
            "reliability",
            "auto",
            "How the image topics are read. auto is reliable unless a publisher is best effort.",
            choices=RELIABILITIES,
        )
        self._encoder = ObjectEncoder(self.model, threads, provider)
        self._clocks: Clocks | None = None
        self._stamps: dict[Hand, deque[int]] = {hand: deque(maxlen=4 * topics.IMAGE_DEPTH) for hand in hands}
        self._faults: dict[Hand, str] = {}
        self._replay = False

        self._cameras = {hand: CameraFeed(self, hand, reliability) for hand in hands}
        self._debug = DebugImage(self, self._encoder.frames)
        self.follow_pause(self._forget)
        self.create_subscription(MotionFeatures, topics.MOTION, self._follow_clock, topics.NEWEST)
        self.create_service(Look, topics.LOOK, self._look, qos_profile=topics.NEWEST)
        self._poll = self.every(POLL_S, self._read)

    def _forget(self) -> None:
        for camera in self._cameras.values():
            deque(camera.take(), maxlen=0)
        self._encoder.clear()

    def _follow_clock(self, motion: MotionFeatures) -> None:
        """Steps tell the IMUs' time, to which the cameras' is set. The player's stamps are on one clock already."""
        self._replay = motion.step.replay
        self._clocks = None if self._replay else self._clocks or Clocks()
        if self._clocks:
            self._clocks.refer(motion.step.stamp, time.time_ns())
        self._read()
        self._poll.set(STEP_S + POLL_S)  # while steps come, they do the polling

    def _read(self) -> None:
        if self.paused:
            self._forget()
            return
        for hand, camera in self._cameras.items():
            for frame, received in camera.take():
                self._stamps[hand].append(frame.stamp)
                stamp = self._clocks.correct(hand, frame.stamp, received) if self._clocks else frame.stamp
                self._encoder.frames.add(frame._replace(stamp=stamp))

    def _look(self, request: Look.Request, response: Look.Response) -> Look.Response:
        response.model_hash = self.model.hash
        if not self.same_model(request.step.model_hash, "trigger_policy"):
            return response
        self._read()
        for hand in request.hands:
            if request.step.replay and hand in self._cameras and not self.paused:
                self._await_frame(hand, int(request.step.last_frame[HANDS.index(hand)]))
            look = self._encoder.look(hand, convert.step_from_message(request.step))
            self._faults[hand] = self._explain(hand, request.step.stamp) if look.features is None else ""
            response.looks.append(convert.look_to_message(look))
        return response

    def _await_frame(self, hand: Hand, stamp: int) -> None:
        if stamp == Playback.NONE:
            return
        stamps, deadline = self._stamps[hand], time.monotonic() + FRAME_WAIT_S
        while stamp not in stamps:
            time.sleep(0.002)
            self._read()
            if time.monotonic() > deadline:
                stamps.append(stamp)
        while stamps[0] != stamp:  # the next lap repeats these stamps, and its frames must be waited for too
            stamps.popleft()

    def _explain(self, hand: Hand, stamp: int) -> str:
        """Say why a look saw nothing."""
        frames = self._encoder.frames.select(hand, stamp)
        if not frames:
            return "" if self.paused else NO_FRAME
        try:
            frames[-1].decode(1)
        except UserError as error:
            return str(error)
        return "the last look saw a blank picture: uncover the lens"

    def diagnose(self) -> None:
        super().diagnose()
        self._debug.follow_subscribers()
        for hand, camera in self._cameras.items():
            feed = camera.feed
            if self.paused:
                level, message = OK, "paused"
            elif feed.silence() > SILENT_S:
                level, message = (OK, "not being played") if self._replay else (WARN, camera.advice())
            else:
                fault = (self._clocks.faults.get(hand) if self._clocks else "") or self._faults.get(hand)
                level, message = (WARN, fault) if fault else (OK, "receiving" if feed.count else "waiting")
            self.report(f"{hand} camera", level, message, topic=feed.name, rate_hz=f"{feed.rate():.1f}")


def main() -> None:
    run_node(ObjectFeaturesNode)
