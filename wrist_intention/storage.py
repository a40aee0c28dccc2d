"""Where the package keeps files, and how it writes them."""

import os
import uuid
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return a folder in the user's cache, readable by that user only."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("WRIST_INTENTION_CACHE") or base / "wrist_intention")
    folder = root / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file, so that a reader or a crash sees all of the old content or all of the new."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
