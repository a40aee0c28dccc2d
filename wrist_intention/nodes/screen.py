"""The terminal of `record` and `watch`. What others wrote is shown as text, never as markup or control codes."""

import contextlib
import os
import re
import select
import sys
import termios
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from wrist_intention.nodes.base import OK, WARN
from wrist_intention.nodes.inputs import Health

MAX_TEXT = 400


def plain(text: str, style: str = "") -> Text:
    return Text("".join(letter if letter.isprintable() else "?" for letter in text[:MAX_TEXT]), style)


def grid(rows: Iterable[Iterable[RenderableType]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    return table


def health_table(rows: Iterable[Health]) -> Table:
    marks = {OK: Text("ok", "green"), WARN: Text("warning", "yellow")}
    table = Table.grid(padding=(0, 2))
    for wraps in (False, False, True):
        table.add_column(no_wrap=not wraps, overflow="fold")
    for name, level, text in rows:
        table.add_row(plain(name[:32]), marks.get(level, Text("error", "bold red")), plain(text))
    return table


class Screen:
    """Redraws from a thread of its own, so that a slow terminal never holds up the messages.

    Where the output is no terminal, only what is said is written.
    """

    def __init__(self) -> None:
        self.console = Console()
        self.view: RenderableType = ""
        self._live = Live(console=self.console, get_renderable=lambda: self.view, refresh_per_second=5, transient=True)

    def __enter__(self) -> "Screen":
        if self.console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, sentence: str) -> None:
        self.console.print(plain(sentence), soft_wrap=True)


@contextlib.contextmanager
def single_keys() -> Iterator[None]:
    """Have a terminal hand over each key at once, without echo, and without freezing on Ctrl-S."""
    if not sys.stdin.isatty():
        yield
        return
    before, mode = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    mode[0] &= ~termios.IXON
    mode[3] &= ~(termios.ICANON | termios.ECHO)
    mode[6][termios.VMIN], mode[6][termios.VTIME] = 1, 0
    termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def pressed_keys() -> str | None:
    """Return the keys pressed since the last call, or None once the input has ended."""
    if not select.select([sys.stdin], [], [], 0)[0]:
        return ""
    keys = os.read(sys.stdin.fileno(), 256).decode(errors="replace")
    return re.sub(r"\x1b[\[O][\d;]*.", "", keys).lower() if keys else None  # the left arrow ends in D
