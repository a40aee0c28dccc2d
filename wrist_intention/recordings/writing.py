"""Write samples and pictures as a ROS 2 bag on the standard topics."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from wrist_intention.errors import UserError
from wrist_intention.recordings.ros1 import typestore
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMU, write_imu
from wrist_intention.streaming.samples import SECOND_NS, Hand, Sample


class Jpeg(NamedTuple):
    hand: Hand
    stamp: int
    data: bytes


def write_bag(path: Path, events: Iterable[Sample | Jpeg]) -> None:
    """Write an MCAP bag into a new folder. Each message arrives at its stamp."""
    if path.exists():
        raise UserError(f"{path} exists already: give a new name for the bag.")
    writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for event in events:
            if isinstance(event, Sample):
                topic, kind = f"/wrist/{event.hand}/imu", IMU
                data = write_imu(event.stamp, event.acceleration, f"{event.hand}_wrist")
            else:
                topic, kind, data = f"/wrist/{event.hand}/image/compressed", COMPRESSED_IMAGE, write_jpeg(event)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(connections[topic], event.stamp, data)


def write_jpeg(jpeg: Jpeg) -> bytes:
    """Serialise a CompressedImage."""
    types = typestore().types
    time = types["builtin_interfaces/msg/Time"](*divmod(jpeg.stamp, SECOND_NS))
    header = types["std_msgs/msg/Header"](time, f"{jpeg.hand}_wrist")
    message = types[COMPRESSED_IMAGE](header, "bgr8; jpeg compressed bgr8", np.frombuffer(jpeg.data, np.uint8))
    return bytes(typestore().serialize_cdr(message, COMPRESSED_IMAGE))
