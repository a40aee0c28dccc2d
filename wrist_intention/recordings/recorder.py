"""Write live messages into an MCAP bag that is readable whenever the program ends."""

import contextlib
import ctypes
import itertools
import os
import platform
import shutil
import threading
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple, cast

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.rosbag2.storage_mcap import McapWriter

from wrist_intention.errors import UserError

MAX_QUEUED_BYTES = 2**28
"""What may wait for the disk. Large messages get only half, so that pictures never crowd out samples."""
LARGE_BYTES = 2**12
OVERHEAD_BYTES = 200
RESERVE_BYTES = 2**25
"""Recording stops while there is still room for the bag's index and the labels."""
FLUSH_S = 0.5


class Topic(NamedTuple):
    name: str
    type: str
    definition: str
    type_hash: str


class Recorder:
    """`add` never waits for the disk: a thread writes, and puts the file on the disk twice a second."""

    def __init__(self, folder: Path) -> None:
        """Make a bag of a new name, the date and time, in `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        _require_room(folder)
        name = time.strftime("session_%Y-%m-%d_%H-%M-%S")
        for number in itertools.count(1):
            self.path = folder / (name if number == 1 else f"{name}_{number}")
            with contextlib.suppress(WriterError):  # it exists
                self._writer = Writer(self.path, version=8, storage_plugin=StoragePlugin.MCAP)
                self._writer.open()
                break
        self._storage = cast(McapWriter, self._writer.storage)
        self._connections: dict[str, Connection] = {}
        self._queue: deque[tuple[Topic, int, bytes]] = deque()
        self._bytes_in = self._bytes_out = self._flushed = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self.first: int | None = None
        """The arrival of the first message, from which the labels count."""
        self.dropped = 0
        self.failure = ""
        """Why recording has stopped."""
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def size(self) -> int:
        return self._bytes_out

    def add(self, topic: Topic, arrival: int, data: bytes) -> None:
        """Queue a serialised message, or count it as dropped. Call this from one thread only."""
        room = MAX_QUEUED_BYTES // 2 if len(data) > LARGE_BYTES else MAX_QUEUED_BYTES
        if self._bytes_in - self._bytes_out + len(self._queue) * OVERHEAD_BYTES > room:
            self.dropped += 1
            return
        self.first = self.first or arrival
        self._bytes_in += len(data)
        self._queue.append((topic, max(arrival, self.first), data))

    def note(self, key: str, value: str) -> None:
        """Keep a value in the bag's metadata."""
        self._writer.set_custom_data(key, value)

    def secure(self) -> int:
        """Put all that was added on the disk, and return the arrival of the last message that is there."""
        self._write(flush=True)
        return self._flushed

    def close(self) -> None:
        """Finish the bag with its index. One that has no message is removed."""
        self._closing.set()
        self._thread.join()
        self._write(flush=True)
        try:
            if not self._storage.bio.closed:
                self._writer.close()
        except OSError as error:
            self._fail(error)
        if self.first is None:
            shutil.rmtree(self.path)

    def _work(self) -> None:
        flushed_at = time.monotonic()
        while not (self._closing.wait(0.05) or self.failure):
            if flush := time.monotonic() - flushed_at >= FLUSH_S:
                flushed_at = time.monotonic()
            self._write(flush)

    def _write(self, flush: bool) -> None:
        with self._lock:
            if self.failure:
                return
            try:
                for _ in range(len(self._queue)):
                    self._write_one(*self._queue.popleft())
            except UserError as error:
                self.failure, flush = str(error), True
            except OSError as error:
                self._fail(error)
                return
            if flush:
                self._flush()

    def _write_one(self, topic: Topic, arrival: int, data: bytes) -> None:
        if (self._bytes_out + len(data)) >> 20 != self._bytes_out >> 20:  # once a mebibyte
            _require_room(self.path, len(data))
        if topic.name not in self._connections:
            self._connections[topic.name] = self._writer.add_connection(
                topic.name, topic.type, msgdef=topic.definition, rihs01=topic.type_hash
            )
        self._writer.write(self._connections[topic.name], arrival, data)
        self._bytes_out += len(data)

    def _flush(self) -> None:
        try:
            if self._storage.chunk.msgs:
                self._storage.close_chunk()
            self._storage.bio.flush()
            os.fsync(self._storage.bio.fileno())
            self._flushed = self._writer.max_timestamp
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self.failure = f"Cannot write to {self.path} ({error.strerror}): free some space, or record elsewhere."
        with contextlib.suppress(OSError):
            self._storage.abort()


def reuse_freed_memory() -> None:
    """Call this first in a process that records. glibc would have the system map and zero each copy of a raw image."""
    trim_threshold, mmap_threshold, arena_max = -1, -3, -8
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((trim_threshold, MAX_QUEUED_BYTES), (mmap_threshold, 2**25), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def _require_room(folder: Path, needed: int = 0) -> None:
    if shutil.disk_usage(folder).free < RESERVE_BYTES + needed:
        raise UserError(f"The disk of {folder} is full: free some space, or record elsewhere.")
