"""All the stages in one object, for programs without ROS."""

from collections.abc import Iterable, Iterator, Mapping

from wrist_intention.streaming.anticipator import Anticipator
from wrist_intention.streaming.graphs import CPU
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.motion import MotionEncoder
from wrist_intention.streaming.objects import ObjectEncoder
from wrist_intention.streaming.samples import Frame, Sample
from wrist_intention.streaming.steps import Estimate, Window
from wrist_intention.streaming.trigger import TriggerPolicy
from wrist_intention.streaming.windows import Windower


class Pipeline:
    """Samples and frames in, in the order of their stamps; one estimate a step out."""

    def __init__(
        self, model: Model, required: Mapping[str, float] | None = None, threads: int = 1, provider: str = CPU
    ) -> None:
        self._model, self._required = model, required
        self._motion = MotionEncoder(model)
        self._policy = TriggerPolicy(model)
        self._objects = ObjectEncoder(model, threads, provider)
        self._windower = Windower(model.spec.motion, model.spec.hands)
        self.anticipator = Anticipator(model, required)

    def add(self, event: Sample | Frame) -> list[Estimate]:
        """Take one sample or frame, and return the estimates that it completes."""
        if isinstance(event, Frame):
            self._objects.frames.add(event)
            return []
        windows = self._windower.add(event)
        return [self._step(window) for window in windows] if windows else []

    def run(self, events: Iterable[Sample | Frame]) -> Iterator[Estimate]:
        """Yield the estimates for a whole recording, whatever the pipeline has seen before."""
        self._windower.reset()
        yield from self.run_windows(self._windower.cut(events, self._objects.frames.add))

    def run_windows(self, windows: Iterable[Window]) -> Iterator[Estimate]:
        """As `run`, for a recording that is being cut into windows elsewhere."""
        self._objects.clear()
        self.anticipator = Anticipator(self._model, self._required)
        yield from map(self._step, windows)

    def _step(self, window: Window) -> Estimate:
        motion = self._motion.encode(window)
        hands = self._policy.decide(motion, self.anticipator.memory)
        return self.anticipator.step(motion, [self._objects.look(hand, motion.step) for hand in hands])
