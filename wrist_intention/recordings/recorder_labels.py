"""The episodes of a recording session, and the labels file that they are added to."""

import contextlib
import csv
import fcntl
import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from wrist_intention.errors import UserError
from wrist_intention.recordings.labels import COLUMNS, MAX_NAME, read_labels
from wrist_intention.recordings.recorder import Recorder
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.samples import SECOND_NS, STEP_S

LABELS = "labels.csv"


def plain_name(text: str) -> str:
    """Refuse a name that a spreadsheet would run as a formula, or a terminal as a command."""
    name = " ".join(text.split())
    if not name.isprintable() or name.startswith(tuple("=+-@")) or len(name) > MAX_NAME:
        raise UserError(
            f"{name[:40]!r} cannot be a name: begin it with a letter or digit, and keep it short and plain."
        )
    return name


def _row(*cells: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


class LabelsFile:
    """Adds and removes whole rows, atomically, and leaves every other row as it is."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / LABELS

    def episodes(self) -> list[tuple[str, str]]:
        """Return the wearer and the intention of each episode."""
        labelled = read_labels(self.path) if self._read().count(b"\n") > 1 else []
        return [(each.wearer, episode.intention) for each in labelled for episode in each.episodes]

    def add(self, row: bytes) -> None:
        with self._locked():
            write_atomically(self.path, self._read() + row)

    def remove(self, row: bytes) -> None:
        with self._locked():
            lines = self._read().splitlines(keepends=True)
            kept = [line for line in lines if line.rstrip() != row.rstrip()]
            if kept == lines:
                raise UserError(f"{self.path} was edited meanwhile: remove its row {row.decode().strip()} by hand.")
            write_atomically(self.path, b"".join(kept))

    def _read(self) -> bytes:
        header = _row(*COLUMNS)
        content = (self.path.read_bytes() if self.path.exists() else b"") or header
        if content.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0].rstrip() != header.rstrip():
            raise UserError(
                f"{self.path} does not begin with {','.join(COLUMNS)}, so rows cannot be added: "
                "save it that way, or record into another folder."
            )
        return content if content.endswith(b"\n") else content + b"\n"

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other recorders out, and put the renamed file on the disk."""
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
            os.fsync(folder)
        finally:
            os.close(folder)


class Session:
    """Prompts for each intention in turn. An episode counts only when its messages and its row are on the disk."""

    def __init__(self, recorder: Recorder, labels: LabelsFile, intentions: Sequence[str], wearer: str) -> None:
        self._recorder, self.labels, self._wearer = recorder, labels, plain_name(wearer)
        earlier = labels.episodes()
        names = [plain_name(name) for name in intentions or [name for _, name in earlier]]
        self.intentions = tuple({name.casefold(): name for name in names if name}.values())
        if not self.intentions:
            raise UserError('Name the intentions to prompt for, as in: record data "make tea" "brush teeth".')
        done = Counter(name.casefold() for whose, name in earlier if whose == self._wearer)
        self.counts = {name: done[name.casefold()] for name in self.intentions}
        self.prompt = min(self.counts, key=self.counts.__getitem__)
        self.began: int | None = None
        self.saved: list[tuple[str, bytes]] = []

    def begin(self, now: int) -> None:
        self.began = now

    def end(self, now: int) -> str:
        """Save the episode under way, and say what became of it."""
        began, self.began, first = self.began, None, self._recorder.first
        end = min(now, self._recorder.secure())
        if began is None or first is None or end - began < STEP_S * SECOND_NS:
            return f"Not saved: the episode has less than {STEP_S} s of data."
        if self._recorder.failure and end < now - STEP_S * SECOND_NS:
            return "Not saved: the episode's end is missing."
        seconds = (f"{max(time - first, 0) // 10**6 / 1000:.3f}" for time in (began, end))
        row = _row(self._recorder.path.name, *seconds, self.prompt, self._wearer)
        try:
            self.labels.add(row)
        except (OSError, UserError) as error:
            raise UserError(f"Add the row {row.decode().strip()} to {self.labels.path} by hand: {error}") from error
        self.saved.append((self.prompt, row))
        self.counts[self.prompt] += 1
        done = f"Saved {self.prompt}, {(end - began) / SECOND_NS:.1f} s."
        self.skip()
        return done

    def discard(self) -> str:
        """Give up the episode under way, or else the last one saved, and prompt for it again."""
        if self.began is not None:
            self.began = None
        elif self.saved:
            self.labels.remove(self.saved[-1][1])
            self.prompt = self.saved.pop()[0]
            self.counts[self.prompt] -= 1
        else:
            return "There is nothing to discard."
        return f"Discarded {self.prompt}."

    def skip(self) -> None:
        self.prompt = self.intentions[(self.intentions.index(self.prompt) + 1) % len(self.intentions)]
