"""Where the package keeps files, and how it writes them."""

import hashlib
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


def feature_file(fingerprint: str, wearer: str, backbone: str) -> Path:
    return cache_folder("features") / f"{fingerprint}.{_tag(wearer)}.{backbone}.safetensors"


def forget_features(fingerprint: str = "", wearer: str | None = None) -> int:
    """Delete the cached features of a recording, of a wearer or of all, and return how many files that was.

    Checkpoints of interrupted trainings go too, as they may have learnt from the same recordings.
    """
    pattern = f"*{fingerprint}.{'*' if wearer is None else _tag(wearer)}.*"
    files = [*cache_folder("features").glob(pattern), *cache_folder("checkpoints").iterdir()]
    for file in files:
        file.unlink(missing_ok=True)
    return len(files)


def _tag(wearer: str) -> str:
    return hashlib.sha256(wearer.casefold().encode()).hexdigest()[:12]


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
