"""ROS 1 bags (format 2.0), whole or cut short, and their messages."""

import struct
from collections.abc import Collection, Iterator
from functools import cache
from typing import IO, Any

from wrist_intention.recordings.chunks import MAX_CHUNK_BYTES, Channel, ChunkedStorage, Message, decompress, read_up_to
from wrist_intention.recordings.sources import Unreadable, Vector
from wrist_intention.streaming.messages import BEFORE_ACCELERATION, COMPRESSED_IMAGE, IMAGE, decode_cdr, malformed
from wrist_intention.streaming.samples import SECOND_NS, Picture

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CHUNK_INFO, CONNECTION = b"\2", b"\5", b"\6", b"\7"

_SIZE = struct.Struct("<I")
_HEADER = struct.Struct("<4xIII")

Fields = dict[bytes, bytes]


class Ros1Bag(ChunkedStorage):
    def read_index(self, file: IO[bytes]) -> bool:
        header = self._read_bag_header(file)
        if not (index := _number(header[b"index_pos"])):
            return False
        file.seek(index)
        for _ in range(_number(header[b"conn_count"]) + _number(header[b"chunk_count"])):
            fields, size = _read_header(file)
            data = read_up_to(file, size)
            if len(data) < size:
                return False
            if fields[b"op"] == CONNECTION:
                self._learn(fields, data)
            elif fields[b"op"] == CHUNK_INFO and data:
                self.add_chunk(_number(fields[b"chunk_pos"]), _time(fields[b"start_time"]), _time(fields[b"end_time"]))
                self.used.update(channel for channel, count in struct.iter_unpack("<II", data) if count)
        return True

    def find_chunks(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        self._read_bag_header(file)
        while True:
            offset = file.tell()
            fields, size = _read_header(file)
            end = file.tell() + size
            if fields[b"op"] in (CONNECTION, CHUNK_INFO):
                return
            if fields[b"op"] == CHUNK:
                file.seek(offset)
                yield offset, self.salvage_chunk(file)
            file.seek(max(end, file.tell()))

    def read_chunk(self, file: IO[bytes]) -> bytes:
        fields, size = _read_header(file)
        data = read_up_to(file, size or MAX_CHUNK_BYTES)  # rosbag fills in the sizes when it closes a chunk
        return decompress(data, fields[b"compression"].decode(), _number(fields[b"size"]) or MAX_CHUNK_BYTES)

    def parse(self, records: bytes, channels: Collection[int] | None) -> list[Message]:
        messages, end, length = [], 0, len(records)
        while (header := end + 4) <= length and (data := header + _SIZE.unpack_from(records, end)[0] + 4) <= length:
            if (end := data + _SIZE.unpack_from(records, data - 4)[0]) > length:
                break
            fields = _fields(records[header : data - 4])
            if fields[b"op"] == MESSAGE:
                channel = _number(fields[b"conn"])
                if channels is None or channel in channels:
                    messages.append((_time(fields[b"time"]), channel, records[data:end]))
            elif channels is None and fields[b"op"] == CONNECTION:
                self._learn(fields, records[data:end])
        return messages

    def _read_bag_header(self, file: IO[bytes]) -> Fields:
        file.seek(len(MAGIC))
        fields, padding = _read_header(file)
        if fields.get(b"encryptor", b"rosbag/NoEncryptor") not in (b"", b"rosbag/NoEncryptor"):
            raise Unreadable(f"{self.path} is encrypted: run `rosbag decrypt` on it.")
        file.seek(file.tell() + padding)
        return fields

    def _learn(self, fields: Fields, data: bytes) -> None:
        channel = Channel(fields[b"topic"].decode(), _fields(data)[b"type"].decode(), "ros1")
        self.channels[_number(fields[b"conn"])] = channel


def _read_header(file: IO[bytes]) -> tuple[Fields, int]:
    """Read a record's header and the size of its data."""
    header = read_up_to(file, _SIZE.unpack(file.read(4))[0])
    return _fields(header), _SIZE.unpack(file.read(4))[0]


def _fields(header: bytes) -> Fields:
    fields, end = {}, 0
    while end < len(header):
        start, end = end + 4, end + 4 + _SIZE.unpack_from(header, end)[0]
        name, value = header[start:end].split(b"=", 1)
        fields[name] = value
    return fields


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")


def _time(field: bytes) -> int:
    return _number(field[:4]) * SECOND_NS + _number(field[4:])


def read_stamp(data: bytes) -> int:
    if len(data) < _HEADER.size:
        raise malformed()
    return _time(data[4:12])


def read_imu(data: bytes) -> tuple[int, Vector]:
    try:
        seconds, nanoseconds, length = _HEADER.unpack_from(data)
        acceleration = struct.unpack_from("<3d", data, _HEADER.size + length + BEFORE_ACCELERATION)
    except struct.error as error:
        raise malformed() from error
    return seconds * SECOND_NS + nanoseconds, acceleration


def decode_ros1(data: bytes, compressed: bool, side: int) -> Picture:
    return decode_cdr(image_to_cdr(data, compressed), compressed, side)


def image_to_cdr(data: bytes, compressed: bool) -> bytes:
    try:
        return bytes(typestore().ros1_to_cdr(data, COMPRESSED_IMAGE if compressed else IMAGE))
    except Exception as error:  # rosbags' generated converters raise whatever the bytes lead to
        raise malformed() from error


@cache
def typestore() -> Any:
    """ROS 2's message types. Building them is slow, and most recordings are read without."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)
