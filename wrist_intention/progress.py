"""Progress of long work, on stderr."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
LOG_EVERY_S = 15.0


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield the items under a progress bar; where stderr is a log, write a line now and then instead."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            yield from progress.track(items, total, description=escape(description))
        return
    logged = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - logged > LOG_EVERY_S:
            logged = time.monotonic()
            say(f"{description}: {min(done / max(total, 1), 1):.0%}")
        yield item


def say(sentence: str) -> None:
    print(sentence, file=sys.stderr, flush=True)
