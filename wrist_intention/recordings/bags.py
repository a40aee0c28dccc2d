"""ROS 2 and ROS 1 bags: one file or a folder of splits, compressed in any of rosbag2's ways."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

import yaml

from wrist_intention.errors import UserError
from wrist_intention.recordings import mcap, ros1, sqlite
from wrist_intention.recordings.chunks import DAMAGE, Channel, Storage, decompress, open_unpacked
from wrist_intention.recordings.sources import Reading, Unreadable, Vector, listed, note, printable
from wrist_intention.streaming import messages
from wrist_intention.streaming.messages import COMPRESSED_IMAGE, IMAGE, IMU
from wrist_intention.streaming.samples import Picture

METADATA = "metadata.yaml"
MAX_METADATA_BYTES = 2**24
MAX_METADATA_DEPTH = 32
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
STORAGES: dict[bytes, type[Storage]] = {mcap.MAGIC: mcap.Mcap, sqlite.MAGIC: sqlite.Sqlite, ros1.MAGIC: ros1.Ros1Bag}
STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3|bag)(\.active|\.zstd?)?", re.IGNORECASE)

Parser = Callable[[bytes], tuple[int, "Vector | partial[Picture]"]]


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or bool(STORAGE_NAME.fullmatch(path.name) or _storage_type(path))


class Bag:
    """A `Source`. `scale` turns its accelerations into m/s²."""

    def __init__(self, path: Path, scale: float = 1.0) -> None:
        self.problems: list[str] = []
        self._scale = scale
        folder = path.parent if path.name == METADATA else path
        self.files = self._find_files(folder) if folder.is_dir() else [path]
        storages = [storage for file in self.files if (storage := self._open(file))]
        self._storages = [storage for storage in storages if storage.used]
        if not storages or (self.problems and not self._storages):
            raise Unreadable(f"{path} cannot be read. {self.problems[-1]}")
        self.span: tuple[int, int] | None = (
            min((storage.first for storage in self._storages), default=0),
            max((storage.last for storage in self._storages), default=0),
        )
        used = {s.channels[number] for s in self._storages for number in s.used & s.channels.keys()}
        self.imus = sorted({channel.topic for channel in used if _type(channel) == IMU})
        self.cameras = sorted({channel.topic for channel in used if _type(channel) in (IMAGE, COMPRESSED_IMAGE)})
        others = {c for s in storages for c in s.channels.values() if c.topic not in self.imus + self.cameras}
        self.others = sorted({f"{c.topic} ({_type(c)}{'' if c in used else ', empty'})" for c in others})

    def readings(self, names: Collection[str]) -> Iterator[Reading]:
        for storage in self._storages:
            parsers = {
                number: (channel.topic, parser)
                for number, channel in storage.channels.items()
                if channel.topic in names and (parser := self._parser(channel))
            }
            for arrival, number, data in storage.messages(parsers) if parsers else ():
                topic, parse = parsers[number]
                try:
                    stamp, value = parse(decompress(data, "zstd") if data[:4] == ZSTD_MAGIC else data)
                except (UserError, *DAMAGE):
                    note(self.problems, f"Malformed messages on {printable(topic)} are left out: check its driver.")
                else:
                    yield topic, stamp, arrival, value

    def _parser(self, channel: Channel) -> Parser | None:
        kind, cdr = _type(channel), channel.encoding == "cdr"
        if kind == IMU:
            read = messages.read_imu if cdr else ros1.read_imu
            return read if self._scale == 1 else partial(_scaled, read, self._scale)
        if kind not in (IMAGE, COMPRESSED_IMAGE):
            return None
        stamp, decode = (messages.read_stamp, messages.decode_cdr) if cdr else (ros1.read_stamp, ros1.decode_ros1)
        return lambda data: (stamp(data), partial(decode, data, kind == COMPRESSED_IMAGE))

    def _open(self, file: Path) -> Storage | None:
        if storage := _storage_type(file):
            return storage(file, self.problems)
        self.problems.append(f"{file.name} is empty, or is no MCAP, SQLite or ROS 1 bag file: copy it again.")
        return None

    def _find_files(self, folder: Path) -> list[Path]:
        """The files say what they hold, so the metadata, which a killed recorder never writes, only names them."""
        present = {file.name for file in folder.iterdir() if STORAGE_NAME.fullmatch(file.name) and file.is_file()}
        expected = self._read_metadata(folder / METADATA) if (folder / METADATA).exists() else []
        if missing := [name for name in expected if name not in present]:
            self.problems.append(
                f"{len(missing)} of {len(expected)} splits are missing ({listed(missing, 2)}): copy the whole folder."
            )
        names = [name for name in expected if name in present]
        if not names:
            names = sorted((name for name in present if name.rpartition(".zst")[0] not in present), key=_natural)
            if len({re.sub(r"(_[\d-]{19})?(_\d+)?\..*", "", name) for name in names}) > 1:
                raise Unreadable(f"{folder} holds several recordings ({listed(names, 3)}): give one of them.")
        if not names:
            cure = self.problems[-1] if missing else "Give a bag's own folder, or a .mcap, .db3, .bag or CSV file."
            raise Unreadable(f"{folder} holds no bag file. {cure}")
        return [folder / name for name in names]

    def _read_metadata(self, path: Path) -> list[str]:
        try:
            names = _load_yaml(path)["rosbag2_bagfile_information"]["relative_file_paths"]
            return list(dict.fromkeys(Path(name).name for name in names))
        except (yaml.YAMLError, ValueError, KeyError, TypeError):
            self.problems.append(f"{METADATA} is damaged, so missing splits go unnoticed: run `ros2 bag reindex`.")
            return []


def _load_yaml(path: Path) -> dict[str, dict[str, list[str]]]:
    if path.stat().st_size > MAX_METADATA_BYTES:
        raise ValueError("too large")
    text, depth = path.read_bytes(), 0
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_METADATA_DEPTH:
            raise ValueError("nested too deeply")
    return dict(yaml.load(text, loader))


def _storage_type(path: Path) -> type[Storage] | None:
    with open_unpacked(path) as file:
        try:
            head = file.read(16)
        except DAMAGE:
            return None
    return next((storage for magic, storage in STORAGES.items() if head.startswith(magic)), None)


def _type(channel: Channel) -> str:
    if channel.encoding not in ("cdr", "ros1"):
        return f"{channel.type} as {channel.encoding}"
    return channel.type if "/msg/" in channel.type else channel.type.replace("/", "/msg/", 1)


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def _scaled(read: Callable[[bytes], tuple[int, Vector]], scale: float, data: bytes) -> tuple[int, Vector]:
    stamp, (x, y, z) = read(data)
    return stamp, (x * scale, y * scale, z * scale)
