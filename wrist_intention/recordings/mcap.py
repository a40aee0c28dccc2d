"""MCAP files (https://mcap.dev/spec), whole or cut short."""

import os
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from wrist_intention.recordings.chunks import Channel, ChunkedStorage, Message, decompress, read_up_to

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, CHUNK_INDEX, STATISTICS, DATA_END = 2, 3, 4, 5, 6, 8, 11, 15
RUN_BYTES = 2**18
"""Messages outside chunks are read in runs of about this size."""

_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<H4xQ8x")
_CHUNK = struct.Struct("<16xQII")
_END = struct.Struct("<9xQ12x8s")


class Mcap(ChunkedStorage):
    def __init__(self, path: Path, problems: list[str]) -> None:
        self._types: dict[int, str] = {}
        super().__init__(path, problems)

    def read_index(self, file: IO[bytes]) -> bool:
        file.seek(-_END.size, os.SEEK_END)
        summary, magic = _END.unpack(file.read())
        if magic != MAGIC or not summary:
            return False
        file.seek(summary)
        while (record := _RECORD.unpack(file.read(_RECORD.size)))[0] != FOOTER:
            kind, body = record[0], read_up_to(file, record[1])
            self._learn(kind, body)
            if kind == CHUNK_INDEX:
                first, last, offset = struct.unpack_from("<3Q", body)
                if last or not self._chunks:  # a chunk without messages has no times
                    self.add_chunk(offset, first, last)
            elif kind == STATISTICS:
                self.used = {channel for channel, count in struct.iter_unpack("<HQ", _sized(body, 42)) if count}
        return bool(self.last and self._types and self.used) and self.used <= self.channels.keys()

    def find_chunks(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        offset = file.seek(len(MAGIC))
        while True:
            kind, size = _RECORD.unpack(file.read(_RECORD.size))
            if kind in (DATA_END, FOOTER):
                return
            if kind in (CHUNK, SCHEMA, CHANNEL, MESSAGE):
                file.seek(offset)
                yield offset, self.salvage_chunk(file)
            elif kind == 0:
                raise EOFError
            offset = file.seek(max(file.tell(), offset + _RECORD.size + size))

    def read_chunk(self, file: IO[bytes]) -> bytes:
        run = bytearray()
        while len(run) < RUN_BYTES and len(head := file.read(_RECORD.size)) == _RECORD.size:
            kind, size = _RECORD.unpack(head)
            if kind == CHUNK and not run:
                return _read_records(file, size)
            if kind not in (SCHEMA, CHANNEL, MESSAGE):
                file.seek(-_RECORD.size, os.SEEK_CUR)
                break
            run += head + read_up_to(file, size)
        return bytes(run)

    def parse(self, records: bytes, channels: Collection[int] | None) -> list[Message]:
        messages, end, length = [], 0, len(records)
        record, message = _RECORD.unpack_from, _MESSAGE.unpack_from
        while (body := end + 9) <= length:
            kind, size = record(records, end)
            if (end := body + size) > length:
                break
            if kind == MESSAGE:
                channel, arrival = message(records, body)
                if channels is None or channel in channels:
                    messages.append((arrival, channel, records[body + 22 : end]))
            elif channels is None:
                self._learn(kind, records[body:end])
        return messages

    def _learn(self, kind: int, body: bytes) -> None:
        if kind == SCHEMA:
            self._types[struct.unpack_from("<H", body)[0]] = _sized(body, 2).decode()
        elif kind == CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            topic = _sized(body, 4)
            encoding = _sized(body, 8 + len(topic)).decode()
            self.channels[channel] = Channel(topic.decode(), self._types.get(schema, "no type"), encoding)


def _sized(body: bytes, at: int) -> bytes:
    return body[at + 4 : at + 4 + struct.unpack_from("<I", body, at)[0]]


def _read_records(file: IO[bytes], chunk_size: int) -> bytes:
    """Read a chunk's body. Its fields are read apart from its records, which may be megabytes to copy."""
    head = read_up_to(file, min(_CHUNK.size, chunk_size))
    if len(head) < min(_CHUNK.size, chunk_size):
        return b""
    size, checksum, length = _CHUNK.unpack(head)
    stored_size = chunk_size - _CHUNK.size - length - 8
    if stored_size < 0:
        raise ValueError("a chunk is shorter than its fields")
    compression, stored = read_up_to(file, length + 8)[:length], read_up_to(file, stored_size)
    records = stored and decompress(stored, compression.decode(), size)
    if len(stored) == stored_size and (len(records) != size or (checksum and zlib.crc32(records) != checksum)):
        raise ValueError("a chunk does not match its size or checksum")
    return records
