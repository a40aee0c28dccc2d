"""What MCAP files and ROS 1 bags share: messages in compressed chunks, and an index that a crash leaves out.

They are read here because rosbags refuses a file without its index, and keeps a ROS 1 bag's whole index in memory.
"""

import bz2
import io
import struct
import sys
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import lz4.frame
import numpy as np

from wrist_intention.recordings.sources import note

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_CHUNK_BYTES = 2**29
DAMAGE = (struct.error, ValueError, KeyError, EOFError, OSError, RuntimeError, OverflowError, zstd.ZstdError)
"""What parsing and the three decompressors raise for bad bytes."""
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Channel(NamedTuple):
    topic: str
    type: str
    encoding: str
    """Of its messages: "cdr" or "ros1", if they can be read."""


Message = tuple[int, int, bytes]
"""Arrival, the channel's number, and the serialised message."""


class Storage(ABC):
    """One file of a bag."""

    def __init__(self, path: Path, problems: list[str]) -> None:
        self.path, self.problems = path, problems
        self.channels: dict[int, Channel] = {}
        self.used: set[int] = set()
        """The channels that have messages."""
        self.first, self.last = 2**64, 0

    @abstractmethod
    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        """Yield the messages of these channels in the order of arrival."""

    def note_damage(self) -> None:
        note(self.problems, f"{self.path.name} is damaged, and the messages in that part are missing: copy it again.")

    def note_cut(self) -> None:
        read = f"its first {(self.last - self.first) / 1e9:.1f} s are read" if self.used else "no message is whole"
        note(
            self.problems,
            f"{self.path.name} is truncated: {read}, and whatever followed is missing. "
            "Copy it again, unless its recorder was killed.",
        )


class ChunkedStorage(Storage):
    def __init__(self, path: Path, problems: list[str]) -> None:
        super().__init__(path, problems)
        self._chunks = array("Q")
        with open_unpacked(path) as file:
            try:
                indexed = isinstance(file, io.BufferedReader) and self.read_index(file)
            except DAMAGE:
                indexed = False
            if not indexed:
                self._scan(file)

    @abstractmethod
    def read_index(self, file: IO[bytes]) -> bool:
        """Fill in the channels and the chunks from the index, if it is there."""

    @abstractmethod
    def find_chunks(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        """Yield the offset and the records of each chunk. Raises EOFError where the file is cut."""

    @abstractmethod
    def read_chunk(self, file: IO[bytes]) -> bytes:
        """Return the records of the chunk at the file's position."""

    @abstractmethod
    def parse(self, records: bytes, channels: Collection[int] | None) -> list[Message]:
        """Return the whole messages of these channels; for None, of all, while learning the channels."""

    def add_chunk(self, offset: int, first: int, last: int) -> None:
        self._chunks.extend((first, offset))
        self.first, self.last = min(self.first, first), max(self.last, last)

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        chunks = np.frombuffer(self._chunks, np.uint64).reshape(-1, 2)
        pending: list[Message] = []
        with open_unpacked(self.path) as file:
            for first, offset in chunks[np.argsort(chunks[:, 0], kind="stable")]:
                due = bisect_right(pending, int(first), key=itemgetter(0))
                yield from pending[:due]
                del pending[:due]
                try:
                    file.seek(int(offset))
                    pending += self.parse(self.read_chunk(file), channels)
                except DAMAGE:
                    self.note_damage()
                pending.sort(key=itemgetter(0))
        yield from pending

    def _scan(self, file: IO[bytes]) -> None:
        self._chunks, self.first, self.last = array("Q"), 2**64, 0
        try:
            for offset, records in self.find_chunks(file):
                if messages := self.parse(records, None):
                    self.add_chunk(offset, min(messages)[0], max(messages)[0])
                    self.used.update(channel for _, channel, _ in messages)
        except DAMAGE:
            self.note_cut()

    def salvage_chunk(self, file: IO[bytes]) -> bytes:
        try:
            return self.read_chunk(file)
        except DAMAGE:
            self.note_damage()
            return b""


def is_packed(path: Path) -> bool:
    return path.suffix in (".zstd", ".zst")


def open_unpacked(path: Path) -> IO[bytes]:
    """Open a file, through zstd if rosbag2 compressed it whole."""
    return cast(IO[bytes], zstd.open(path) if is_packed(path) else path.open("rb"))


def read_up_to(file: IO[bytes], size: int) -> bytes:
    if size > MAX_CHUNK_BYTES:
        raise ValueError("a record is larger than the limit")
    if isinstance(file, io.BufferedReader):
        return file.read(size)
    parts = []
    with suppress(EOFError):  # zstd raises it for a file that is cut, and would drop what it has unpacked
        while size and (part := cast(io.BufferedReader, file).read1(size)):
            parts.append(part)
            size -= len(part)
    return b"".join(parts)


def decompress(data: bytes, compression: str, size: int = MAX_CHUNK_BYTES) -> bytes:
    """Return what can be had of data that may be cut short, and no more than `size` bytes."""
    if compression in ("", "none"):
        return data
    return bytes(_DECOMPRESSORS[compression]().decompress(data, max_length=min(size, MAX_CHUNK_BYTES)))
