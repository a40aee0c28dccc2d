"""Small bags written by rosbags, so that our readers are held against another program's writers."""

import math

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

EPOCH = 1_700_000_000 * 10**9


class Bags:
    """A message is (topic, arrival in ns, stamp in ns, payload): three numbers for an Imu, an array for an Image."""

    def __init__(self, folder):
        self.folder = folder
        self.epoch = EPOCH

    def imu(self, topic="/wrist/right/imu", seconds=4, hertz=50, stamp=lambda ns: ns, scale=1.0):
        times = [EPOCH + index * 10**9 // hertz for index in range(round(seconds * hertz))]
        vectors = [(math.sin(index) * scale, 0.5 * scale, 9.8 * scale) for index in range(len(times))]
        return [(topic, time, stamp(time), vector) for time, vector in zip(times, vectors, strict=True)]

    def camera(self, topic="/wrist/right/image", seconds=4, stamp=lambda ns: ns, picture=None):
        picture = np.arange(144, dtype=np.uint8).reshape(6, 8, 3) if picture is None else picture
        times = [EPOCH + index * 10**9 // 5 for index in range(seconds * 5)]
        return [(topic, time, stamp(time), picture) for time in times]

    def write(self, messages, storage="mcap", compression=None, name="bag", in_order=True):
        ros1 = storage == "ros1"
        path, store = self.folder / (f"{name}.bag" if ros1 else name), STORES[ros1]
        if ros1:
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = 2**13
            if compression:
                writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
            if compression:
                writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        connections = {}
        with writer:
            for topic, arrival, stamp, payload in sorted(messages, key=lambda m: m[1]) if in_order else messages:
                message = self.message(stamp, payload, ros1)
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
                writer.write(connections[topic], arrival, serialize(message, kind))
        return path

    def message(self, stamp, payload, ros1=False, frame_id="wrist"):
        types = STORES[ros1].types
        time = types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        header = types["std_msgs/msg/Header"](*[7] * ros1, time, frame_id)
        if isinstance(payload, str):
            return types["std_msgs/msg/String"](payload)
        if isinstance(payload, np.ndarray):
            height, width, _ = payload.shape
            return types["sensor_msgs/msg/Image"](header, height, width, "bgr8", 0, 3 * width, payload.ravel())
        vector, unknown = types["geometry_msgs/msg/Vector3"], np.zeros(9)
        rotation = types["geometry_msgs/msg/Quaternion"](0, 0, 0, 1)
        fields = rotation, unknown, vector(1, 2, 3), unknown, vector(*payload), unknown
        return types["sensor_msgs/msg/Imu"](header, *fields)


STORES = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)


@pytest.fixture
def bags(tmp_path):
    return Bags(tmp_path)


@pytest.fixture
def store():
    return STORES[0]
