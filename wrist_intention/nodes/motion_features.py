"""IMU samples in, motion features out, once a step."""

import time
from pathlib import Path

from std_msgs.msg import Empty

from wrist_intention.msg import MotionFeatures, Playback
from wrist_intention.nodes import convert, topics
from wrist_intention.nodes.base import ERROR, OK, WARN
from wrist_intention.nodes.imu_feeds import ImuFeeds
from wrist_intention.nodes.running import run_node
from wrist_intention.nodes.session import unique_number
from wrist_intention.nodes.stage import StageNode
from wrist_intention.streaming.calibration import Calibration
from wrist_intention.streaming.clocks import Clocks
from wrist_intention.streaming.motion import MotionEncoder
from wrist_intention.streaming.samples import SECOND_NS, STEP_NS, Hand
from wrist_intention.streaming.steps import Step, Window
from wrist_intention.streaming.windows import Windower

SHORTEST_POLL_S = 0.003
LONGEST_POLL_S = 0.25
SILENT_S = 2.0


class MotionFeaturesNode(StageNode):
    def __init__(self) -> None:
        super().__init__("motion_features")
        hands = self.chosen_hands()
        path = self.parameter("calibration", "", "The file that `wrist-intention calibrate` wrote. Empty: none.")
        reliability = self.parameter(
            "reliability",
            "best_effort",
            "How the IMU topics are read. best_effort hears every publisher, and never waits for a lost packet.",
            choices=("best_effort", "reliable"),
        )
        self._calibration = Calibration.load(Path(path).expanduser()) if path else Calibration()
        self._imus = ImuFeeds(self, hands, reliability)  # the first window fills while the network loads
        self._publisher = self.create_publisher(MotionFeatures, topics.MOTION, topics.RELIABLE)
        self._encoder = MotionEncoder(self.model)
        self._windower = Windower(self.model.spec.motion, hands, unique_number())
        self._step = Step(self._windower.epoch, 0, 0)
        self._due: int | None = None
        self._expected = 0
        self._faults: dict[Hand, str] = {}
        self._replay = self._lap_over = False

        self.create_subscription(Empty, topics.RESET, lambda _: self._reset(), topics.RELIABLE)
        self.follow_pause(self._reset)
        self.create_subscription(Playback, topics.PLAYBACK, self._receive_mark, topics.RELIABLE)
        self._poll = self.every(LONGEST_POLL_S, lambda: self._read_replay() if self._replay else self._read_live())

    def _reset(self) -> None:
        self._windower.reset()
        self._imus.clocks = Clocks()
        self._due = None

    def _read_live(self) -> None:
        samples, now = self._imus.take_live(), time.time_ns()
        if self.paused:
            return
        for sample, age in samples:
            for window in self._windower.add(self._calibration.apply(sample)):
                message = self._encode(window)
                message.step.taken = now - age - max(sample.stamp - window.step.stamp, 0)
                self._publisher.publish(message)
        # Sleep until the step's last sample is due, then look often, and less often the longer it is overdue.
        if samples:
            self._due = self._due or samples[0][0].stamp + STEP_NS
            self._expected = now - samples[-1][1] + self._due - samples[-1][0].stamp
        if self._due:
            left = (self._expected - time.time_ns()) / SECOND_NS
            self._poll.set(min(max(left, -left / 3, 0) + SHORTEST_POLL_S, LONGEST_POLL_S))

    def _receive_mark(self, mark: Playback) -> None:
        self._replay = True
        self._imus.marks.append(mark)
        self._read_replay()

    def _read_replay(self) -> None:
        """The player's samples are calibrated and on one clock already."""
        for mark, samples in self._imus.take_marked():
            windows = [] if self.paused else [window for sample in samples for window in self._windower.add(sample)]
            if mark.finished and not self._lap_over:  # the player repeats a mark that is slow to come back
                windows += self._windower.flush()
                self._reset()
            self._lap_over = mark.finished
            messages = [self._encode(window) for window in windows]
            if not messages:
                messages = [MotionFeatures(step=convert.step_to_message(self._step, self.model.hash))]
            messages[-1].step.mark, messages[-1].step.pulse = mark.mark, not windows
            for message in messages:
                message.step.replay, message.step.flowing, message.step.last_frame = True, mark.flowing, mark.last_frame
                self._publisher.publish(message)
        if self._imus.marks:
            self._poll.set(SHORTEST_POLL_S)

    def _encode(self, window: Window) -> MotionFeatures:
        self._step, self._due, self._faults = window.step, window.step.stamp + STEP_NS, window.faults
        return convert.motion_to_message(self._encoder.encode(window), self.model.hash)

    def diagnose(self) -> None:
        super().diagnose()
        self._replay &= self.count_publishers(self.resolve_topic_name(topics.PLAYBACK)) > 0
        for hand, feed in self._imus.feeds.items():
            if self.paused:
                level, message = OK, "paused"
            elif feed.silence() > SILENT_S:
                level, message = (OK, "not being played") if self._replay else (WARN, feed.advice())
            elif hand in self._faults:
                level, message = ERROR, self._faults[hand]
            else:
                fault = self._imus.clocks.faults.get(hand)
                level, message = (WARN, fault) if fault else (OK, "receiving" if feed.count else "waiting")
            self.report(f"{hand} imu", level, message, topic=feed.name, rate_hz=f"{feed.rate():.1f}")


def main() -> None:
    run_node(MotionFeaturesNode)
