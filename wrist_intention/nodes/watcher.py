"""The node behind `wrist-intention watch`."""

import math
import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticArray
from rich.console import Group, RenderableType
from rich.text import Text

from wrist_intention.msg import IntentionEstimate as Estimate
from wrist_intention.nodes import topics
from wrist_intention.nodes.base import ERROR, OK, BaseNode
from wrist_intention.nodes.inputs import Health
from wrist_intention.nodes.screen import Screen, grid, health_table, plain
from wrist_intention.streaming.samples import HANDS

STATES = {
    Estimate.NO_DATA: ("NO DATA", "bold white on red"),
    Estimate.IDLE: ("IDLE", "bold reverse"),
    Estimate.ANTICIPATING: ("ANTICIPATING", "bold black on yellow"),
    Estimate.COMMITTED: ("COMMITTED", "bold black on green"),
}
ENDINGS = {
    Estimate.COMPLETED: "completed",
    Estimate.WITHDRAWN: "withdrawn",
    Estimate.REJECTED: "rejected",
    Estimate.PAUSED: "paused",
    Estimate.DATA_LOST: "data lost",
}
TOP, BAR, STEPS = 5, 24, 30
SILENT_S = 1.5
UNHEARD_S = 3.0
FORGET_S = 60.0


class Watcher(BaseNode):
    """Reads only the estimates and the diagnostics, so no picture travels for its sake."""

    def __init__(self, screen: Screen) -> None:
        super().__init__("watcher")
        self._screen = screen
        self._recent: deque[Estimate] = deque(maxlen=STEPS)
        self._heard = -math.inf
        self._ended = "none yet"
        self._said = ""
        self._health: dict[str, tuple[float, Health]] = {}
        self.create_subscription(Estimate, topics.INTENTION, self._receive, topics.RELIABLE)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._receive_health, topics.RELIABLE)
        self.every(0.25, self._refresh)

    def _receive(self, estimate: Estimate) -> None:
        self._recent.append(estimate)
        self._heard = time.monotonic()
        if estimate.ending:
            self._ended = f"{estimate.commitment_intention}, {ENDINGS[estimate.ending]}"
        self._refresh()

    def _receive_health(self, array: DiagnosticArray) -> None:
        for status in array.status:
            node, separator, part = status.name.partition(": ")
            if separator and node.rpartition("/")[0] == self.get_namespace().strip("/"):
                self._health[status.name] = time.monotonic(), Health(part, status.level, status.message)

    def _refresh(self) -> None:
        now = time.monotonic()
        if now - self._heard > SILENT_S:
            topic = self.resolve_topic_name(topics.INTENTION)
            line = f"No estimates on {topic}: start `wrist-intention run`, or give its --namespace and ROS_DOMAIN_ID."
            above: list[RenderableType] = [plain(line, "bold red")]
        else:
            line, above = self._describe(self._recent[-1])
        if line != self._said and not self._screen.console.is_terminal:
            self._screen.say(line)
        self._said = line
        self._screen.view = Group(*above, "", health_table(self._health_rows(now)))

    def _describe(self, estimate: Estimate) -> tuple[str, list[RenderableType]]:
        """Return one line for a log, and the view for a terminal."""
        state, style = ("PAUSED", "bold white on blue") if estimate.paused else STATES[estimate.state]
        under_way = estimate.state in (Estimate.ANTICIPATING, Estimate.COMMITTED)
        guess = estimate.intention if under_way else ""
        head = Text.assemble((f" {state} ", style), "  ", plain(guess, "bold"))
        if under_way:
            head.append(f"  {estimate.confidence:.0%}")
            if math.isfinite(estimate.seconds_to_go):
                head.append(f", {estimate.seconds_to_go:.0f} s to go")
        notes = {
            "next object": estimate.next_object if under_way else "",
            "last commitment": self._ended,
            "missing": ", ".join(estimate.missing),
        }
        footer = grid((Text(name, "dim"), plain(value)) for name, value in notes.items() if value)
        return f"{state} {guess}".strip(), [head, "", _top(estimate, under_way), "", self._hands(estimate), "", footer]

    def _hands(self, estimate: Estimate) -> RenderableType:
        rows = [[Text(title, "dim") for title in ("hand", f"looks, last {STEPS // 2} s", "object", "motion")]]
        for hand, thing, verb in zip(HANDS, estimate.objects, estimate.verbs, strict=True):
            looks = "".join("█" if hand in step.looked else "·" for step in self._recent).rjust(STEPS)
            rows.append([Text(hand), Text(looks, "cyan"), plain(thing or "-"), plain(verb or "-")])
        return grid(rows)

    def _health_rows(self, now: float) -> list[Health]:
        """Show each part once, by its worst report: a driver's cure says more than a reader's silence."""
        self._health = {name: entry for name, entry in self._health.items() if now - entry[0] < FORGET_S}
        worst: dict[str, Health] = {}
        for name, (when, row) in sorted(self._health.items()):
            if now - when > UNHEARD_S:
                row = Health(row.name, ERROR, f"{name.partition(':')[0]} has stopped reporting")
            if row.name not in worst or row.level > worst[row.name].level:
                worst[row.name] = row
        rows = [
            row for row in worst.values() if (row.name, row.level) != ("estimates", OK)
        ]  # it repeats the state, late
        return sorted(rows, key=lambda row: (not row.name.startswith(HANDS), row.name))


def _top(estimate: Estimate, under_way: bool) -> RenderableType:
    ranked = sorted(zip(estimate.probabilities, estimate.labels, strict=False), reverse=True)[:TOP]
    style = "" if under_way else "dim"
    return grid(
        (
            Text(f"{share:4.0%}", style),
            Text(("█" * round(share * BAR)).ljust(BAR, "·"), style or "green"),
            plain(label, style),
        )
        for share, label in ranked
    )
