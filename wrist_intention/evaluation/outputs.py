"""The files that `evaluate` writes. They replace only earlier files of their own kind."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from wrist_intention.errors import UserError
from wrist_intention.evaluation.results import Result
from wrist_intention.evaluation.tables import as_csv
from wrist_intention.progress import say
from wrist_intention.recordings.labels import Labelled
from wrist_intention.storage import write_atomically

CSV_ENCODING = "utf-8-sig"
"""Excel takes a file for UTF-8 only with the byte order mark."""
REPORT_START = b"<!doctype html>\n<!-- wrist-intention evaluate -->"


def check(labelled: Iterable[Labelled], csv: Path | None, report: Path | None, lines: Sequence[int]) -> None:
    """Refuse, before any long work, what could not be written."""
    if csv and report and csv.resolve() == report.resolve():
        raise UserError(f"--csv and --report both name {csv}: give each its own file.")
    for path, start in ((csv, as_csv([]).encode(CSV_ENCODING)), (report, REPORT_START)):
        if path is None:
            continue
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise UserError(f"{path} cannot be written: give a file in a folder that exists and is yours.")
        if path.exists() and not _replaceable(path, start):
            raise UserError(f"{path} exists, and `evaluate` did not write it: give another file.")
    if wrong := set(lines) - {episode.line for entry in labelled for episode in entry.episodes}:
        raise UserError(f"Line {min(wrong)} of the labels holds no episode: count lines from 1, at the header.")


def write_csv(path: Path, results: Sequence[Result]) -> None:
    write_atomically(path, as_csv(results).encode(CSV_ENCODING))


def write_report(path: Path, title: str, results: Sequence[Result], lines: Sequence[int], frames: bool) -> None:
    from wrist_intention.evaluation.report import render  # matplotlib is slow to load

    page = render(title, results, lines, frames)
    write_atomically(path, page.encode())
    private = " It holds camera frames: give --no-frames for a page to pass on." if "data:image/jpeg" in page else ""
    say(f"Wrote {path}.{private}")


def _replaceable(path: Path, start: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(start)) in (start, b"")
