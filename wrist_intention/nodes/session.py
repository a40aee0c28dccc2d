"""What outlives a node's process, for as long as the launch that started it runs."""

import os
import time
from pathlib import Path

VARIABLE = "WRIST_INTENTION_SESSION"
"""Names a folder that `run` or the launch file made, and removes at its end. A node started by hand has none."""
FATAL = 2
"""The exit status of a node that it is no use starting again."""


def folder() -> Path | None:
    return Path(os.environ[VARIABLE]) if VARIABLE in os.environ else None


def is_over() -> bool:
    path = folder()
    return path is not None and not path.exists()


def doom() -> None:
    """Say that a node cannot start, so that the launch is about to end."""
    is_first("doomed")


def is_doomed() -> bool:
    path = folder()
    return path is not None and (path / "doomed").exists()


def remember(key: str, text: str) -> None:
    if (path := folder()) and path.exists():
        partial = path / f"{key}.partial"
        partial.write_text(text, "utf-8")
        partial.replace(path / key)


def recall(key: str) -> str:
    path = folder()
    return (path / key).read_text("utf-8") if path and (path / key).exists() else ""


def recall_all(pattern: str) -> list[str]:
    path = folder()
    return [recall(file.name) for file in path.glob(pattern)] if path else []


def is_first(key: str) -> bool:
    """True for only the first of the launch's nodes that asks."""
    try:
        if path := folder():
            (path / key).touch(exist_ok=False)
    except OSError:
        return False
    return True


def unique_number() -> int:
    """A start for epochs, ids and marks that lies above all that were counted from an earlier start."""
    return time.time_ns() // 1000
