"""rosbag2's SQLite files, whole or cut short."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from wrist_intention.recordings.chunks import Channel, Message, Storage, is_packed, open_unpacked, read_up_to, zstd
from wrist_intention.recordings.sources import Unreadable

MAGIC = b"SQLite format 3\0"
MAX_UNPACKED_BYTES = 2**30
_DAMAGE = (apsw.Error, UnicodeDecodeError)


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
        except _DAMAGE:
            self._whole = False
        if not self._whole:
            self.note_cut()

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        typed = "typeof(data) = 'blob' AND typeof(timestamp) = 'integer'"
        query = f"SELECT timestamp, topic_id, data FROM messages WHERE topic_id IN ({','.join('?' * len(channels))})"
        try:
            with self._connect() as database:
                order = "timestamp, id" if self._whole else "id"
                yield from database.execute(f"{query} AND {typed} ORDER BY {order}", list(channels))
        except _DAMAGE:
            if self._whole:
                self.note_damage()

    def _survey(self, database: Any) -> None:
        try:
            query = "SELECT topic_id, min(timestamp), max(timestamp) FROM messages GROUP BY topic_id"
            self._count(database.execute(query).fetchall())
        except _DAMAGE:
            self._whole = False
            self._count(database.execute("SELECT topic_id, timestamp, timestamp FROM messages ORDER BY id"))

    def _count(self, rows: Iterable[tuple[int, object, object]]) -> None:
        for channel, first, last in rows:
            if channel in self.channels and isinstance(first, int) and isinstance(last, int):
                self.used.add(channel)
                self.first, self.last = min(self.first, first), max(self.last, last)

    @contextmanager
    def _connect(self) -> Iterator[Any]:
        with closing(_open_packed(self.path) if is_packed(self.path) else _open(self.path)) as database:
            try:
                database.execute("SELECT count(*) FROM sqlite_master").fetchall()
            except _DAMAGE:
                self._whole = False
                database.execute("PRAGMA writable_schema = ON")  # lets it read a file that is shorter than it says
            yield database


def _open(path: Path) -> apsw.Connection:
    """Open without writing anything, unless a killed recorder left its last messages in a write-ahead log."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return apsw.Connection(f"{path.resolve().as_uri()}?{mode}", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)


def _open_packed(path: Path) -> apsw.Connection:
    """Unpack into memory: SQLite cannot read a stream, and a temporary file would put pictures on the disk."""
    content = bytearray()
    with open_unpacked(path) as file, suppress(zstd.ZstdError):  # what is missing shows when it is queried
        while part := read_up_to(file, 2**20):
            content += part
            if len(content) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"{path} unpacks to over 1 GiB: unpack it with `zstd -d`, and give that file.")
    content[18:20] = b"\1\1"  # a database in memory cannot be in write-ahead mode
    database = apsw.Connection(":memory:")
    database.deserialize("main", content)
    return database
