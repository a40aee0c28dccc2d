"""What the person who runs `wrist-intention record` sees and presses."""

import math
import re
import time

from rich.console import Group, RenderableType
from rich.text import Text

from wrist_intention.errors import UserError
from wrist_intention.nodes.base import ERROR, OK
from wrist_intention.nodes.recorder import RecorderNode
from wrist_intention.nodes.screen import Screen, grid, health_table, plain, pressed_keys
from wrist_intention.recordings.recorder import Recorder
from wrist_intention.recordings.recorder_labels import Session
from wrist_intention.streaming.samples import SECOND_NS

KEYS = "space: start or end   d: discard the last   n: next intention   q: quit"
SHOWN = 8
SETTLE_S = 4.0
"""Publishers are still being found for this long, so their absence is no news."""


class Prompter:
    """Without a `session`, as in a study, it only shows the health."""

    def __init__(self, node: RecorderNode, recorder: Recorder, session: Session | None, screen: Screen) -> None:
        self._node, self._recorder, self._session, self._screen = node, recorder, session, screen
        self._started = time.monotonic()
        self._shown: dict[str, tuple[bytes, str]] = {}
        self._troubled: dict[str, None] = {}
        self._announced = False
        node.every(0.2, self._refresh)
        if session:
            node.every(0.02, lambda: self._read_keys(session))

    def _read_keys(self, session: Session) -> None:
        keys = pressed_keys()
        for key in "q" if keys is None else keys:
            if key in " \r\n":
                self._screen.say(self._begin(session) if session.began is None else self._end(session))
            elif key in "d\x7f":
                try:
                    self._screen.say(session.discard())
                except UserError as error:
                    self._screen.say(str(error))
            elif key == "n" and session.began is None:
                session.skip()
                self._screen.say(f"Next: {session.prompt}.")
            elif key == "q":
                self._node.finish()
                return

    def _begin(self, session: Session) -> str:
        if not any(each.is_imu and each.health().level == OK for each in self._node.sensors):
            return "Not started: no IMU works. Start the sensors with `wrist-intention run`."
        if not self._node.privacy.allows:
            return "Not started: the wearer has paused, or may have, so no picture would be stored."
        session.begin(time.time_ns())
        self._troubled = {}
        return f"Started {session.prompt}."

    def _end(self, session: Session) -> str:
        now = time.time_ns()
        self._node.store()
        outcome = session.end(now)
        if self._troubled and outcome.startswith("Saved"):
            outcome += f" It had trouble with {', '.join(self._troubled)}: press d to discard it."
        return f"{outcome} Next: {session.prompt}."

    def _refresh(self) -> None:
        rows = self._node.health()
        decided = self._node.paused or self._node.privacy.allows
        if not self._announced and decided and any(each.is_imu and each.is_live for each in self._node.sensors):
            self._announced = True
            first = f" Next: {self._session.prompt}." if self._session else ""
            self._screen.say(f"Recording into {self._recorder.path}.{first}")
        for name, level, text in rows:
            before, now = self._shown.get(name), (level, re.sub(r"[\d.]+", "", text))
            if level == ERROR or (level != OK and before and before[0] == OK):
                self._troubled[name] = None
            if level == OK or time.monotonic() - self._started > SETTLE_S:
                self._shown[name] = now
                if now != before and not self._screen.console.is_terminal:
                    self._screen.say(f"{name}: {text}")
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        title = plain(f"{self._recorder.path}   {minutes}:{seconds:02}   {self._recorder.size / 1e6:.1f} MB", "dim")
        below = self._prompt(self._session) if self._session else [Text("Ctrl-C ends the recording.", "dim")]
        self._screen.view = Group("", title, health_table(rows), "", *below)

    def _prompt(self, session: Session) -> list[RenderableType]:
        page = session.intentions.index(session.prompt) // SHOWN
        names = session.intentions[page * SHOWN : (page + 1) * SHOWN]
        counts = [(plain(name, "bold" if name == session.prompt else ""), str(session.counts[name])) for name in names]
        if len(session.intentions) > SHOWN:
            counts.append((Text(f"page {page + 1} of {math.ceil(len(session.intentions) / SHOWN)}", "dim"), ""))
        if session.began is None:
            call = plain(f" Next: {session.prompt} ", "bold reverse")
        else:
            seconds = (time.time_ns() - session.began) / SECOND_NS
            call = plain(f" Now: {session.prompt}, {seconds:.0f} s ", "bold white on red")
        return [grid(counts), "", call, Text(KEYS, "dim")]
