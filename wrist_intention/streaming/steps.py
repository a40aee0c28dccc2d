"""What the stages hand to each other. Per-hand arrays have two rows, in the order of `HANDS`."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from wrist_intention.streaming.samples import Flags, Floats, Hand


class Step(NamedTuple):
    """Half a second of sensor time. Numbers start at 0 in each epoch, an unbroken run of data."""

    epoch: int
    number: int
    stamp: int


@dataclass(frozen=True)
class Window:
    """The recent acceleration of both hands, at the model's rate."""

    step: Step
    samples: Floats
    """(2, samples, 3) in m/s², the left hand mirrored; zero for a hand that is not present."""
    present: Flags
    stirred: Flags
    """Whether the hand moved at all during the window."""
    faults: dict[Hand, str]
    """Why each of the model's hands that is not present was left out."""


@dataclass(frozen=True)
class Motion:
    """The paper's f_m for both hands."""

    step: Step
    features: Floats
    """(2, motion features)."""
    present: Flags
    stirred: Flags
    verbs: tuple[str, ...]
    """The motion recognised in each hand, or an empty string."""


@dataclass(frozen=True)
class Look:
    """The answer to a request for one hand's camera."""

    hand: Hand
    features: Floats | None = None
    """The paper's f_o, or None when there was no usable frame in time."""
    frames: int = 0
    """Frames that went through the CNN for the first time."""
    name: str = ""
    """The object recognised, or an empty string."""


@dataclass(frozen=True)
class Memory:
    """The recurrent state after a step, which the policy reads at the next one."""

    step: Step
    values: Floats


class State(str, Enum):
    IDLE = "idle"
    ANTICIPATING = "anticipating"
    COMMITTED = "committed"
    NO_DATA = "no_data"


class Ending(str, Enum):
    """Why a commitment ended."""

    COMPLETED = "completed"
    WITHDRAWN = "withdrawn"
    REJECTED = "rejected"
    PAUSED = "paused"
    DATA_LOST = "data_lost"


class Commitment(NamedTuple):
    """A commitment. `ending` is set in the one estimate that ends it."""

    id: int
    intention: str
    ending: Ending | None = None


@dataclass(frozen=True)
class Estimate:
    """What the wearer is about to do, as of one step."""

    step: Step
    state: State
    intention: str
    """The best guess, also when idle; empty without data."""
    confidence: float
    """The probability that `intention` is under way."""
    probabilities: Floats
    """Over the model's intentions, given that one of them is under way."""
    commitment: Commitment | None = None
    seconds_to_go: float = float("nan")
    frames: int = 0
    looked: tuple[Hand, ...] = ()
    objects: tuple[str, ...] = ("", "")
    """The object lately seen at each hand."""
    verbs: tuple[str, ...] = ("", "")
    next_object: str = ""
    missing: tuple[str, ...] = ()
    """Sensors that the model would use and that gave nothing, such as `left camera`."""
