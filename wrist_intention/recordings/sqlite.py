"""rosbag2's SQLite files, whole or cut short."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from wrist_intention.recordings.chunks import Channel, Message, Storage, open_unpacked, zstd

MAGIC = b"SQLite format 3\0"


class Sqlite(Storage):
    """A file that is cut is read in the order of its rows, as its index of times is incomplete."""

    def __init__(self, path: Path, problems: list[str]) -> None:
        super().__init__(path, problems)
        self._whole = True
        try:
            with self._connect() as database:
                for number, *channel in database.execute("SELECT id, name, type, serialization_format FROM topics"):
                    self.channels[number] = Channel(*map(str, channel))
                self._survey(database)
        except sqlite3.DatabaseError:
            self._whole = False
        if not self._whole:
            self.note_cut()

    def _survey(self, database: sqlite3.Connection) -> None:
        try:
            rows = database.execute("SELECT topic_id, min(timestamp), max(timestamp) FROM messages GROUP BY 1")
            self._count(iter(rows.fetchall()))
        except sqlite3.DatabaseError:
            self._whole = False
            self._count(database.execute("SELECT topic_id, timestamp, timestamp FROM messages ORDER BY id"))

    def _count(self, rows: Iterator[tuple[int, int, int]]) -> None:
        for channel, first, last in rows:
            if channel in self.channels:
                self.used.add(channel)
                self.first, self.last = min(self.first, first), max(self.last, last)

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        wanted = f"topic_id IN ({','.join('?' * len(channels))}) AND data IS NOT NULL"
        order = "timestamp, id" if self._whole else "id"
        try:
            with self._connect() as database:
                query = f"SELECT timestamp, topic_id, data FROM messages WHERE {wanted} ORDER BY {order}"
                yield from database.execute(query, list(channels))
        except sqlite3.DatabaseError:
            if self._whole:
                self.note_damage()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if self.path.suffix in (".zstd", ".zst"):
            with tempfile.NamedTemporaryFile() as unpacked, open_unpacked(self.path) as packed:
                with suppress(EOFError, zstd.ZstdError):  # what is missing shows when it is queried
                    shutil.copyfileobj(packed, unpacked)
                unpacked.flush()
                database = _open(Path(unpacked.name))  # and the copy has no name from here on
        else:
            database = _open(self.path)
        with closing(database):
            try:
                database.execute("SELECT count(*) FROM sqlite_master")
            except sqlite3.DatabaseError:
                self._whole = False
                database.execute("PRAGMA writable_schema = ON")  # lets it read a file that is shorter than it says
            yield database


def _open(path: Path) -> sqlite3.Connection:
    """Open without writing anything, unless a killed recorder left its last messages in a write-ahead log."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False)
