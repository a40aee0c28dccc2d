import shutil
import struct
import tracemalloc

import numpy as np
import pytest
import yaml

from wrist_intention.errors import UserError
from wrist_intention.recordings import mcap
from wrist_intention.recordings.recording import Recording, Topics, fingerprint
from wrist_intention.streaming.calibration import FILE_NAME, Calibration
from wrist_intention.streaming.samples import GRAVITY, Frame, Sample

FORMS = [
    *(("mcap", compression) for compression in (None, "STORAGE", "FILE", "MESSAGE")),
    *(("sqlite3", compression) for compression in (None, "FILE", "MESSAGE")),
    *(("ros1", compression) for compression in (None, "BZ2", "LZ4")),
]


def samples(recording, hand="right"):
    return [(e.stamp, e.acceleration) for e in recording.events() if isinstance(e, Sample) and e.hand == hand]


def written(messages):
    return [(stamp, vector) for _, _, stamp, vector in messages]


def storage_file(path):
    return path if path.is_file() else next(file for file in path.iterdir() if file.name != "metadata.yaml")


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_of_bag_gives_what_was_written(bags, store, storage, compression):
    imu, camera = bags.imu(seconds=2), bags.camera(seconds=2)
    recording = Recording(bags.write(imu + camera, storage, compression))
    frames = [event for event in recording.events() if isinstance(event, Frame)]
    assert (recording.hands, recording.cameras, recording.problems) == (("right",), ("right",), [])
    assert (recording.start, recording.duration) == (bags.epoch, 1.98)
    assert samples(recording) == written(imu)
    assert len(frames) == 10
    assert np.array_equal(frames[3].decode(0), camera[3][3])
    replayed = [store.deserialize_cdr(cdr, kind) for _, kind, cdr in recording.messages()]
    assert [m.linear_acceleration.x for m in replayed if hasattr(m, "orientation")] == [m[3][0] for m in imu]
    assert [m.width for m in replayed if hasattr(m, "width")] == [8] * 10


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_a_truncated_bag_gives_its_beginning_and_says_so(bags, storage, compression):
    imu = bags.imu(seconds=30 if compression in ("STORAGE", "FILE") else 6)
    path = bags.write(imu, storage, compression)
    file = storage_file(path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3 if compression != "STORAGE" else 12_000])
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    recording = Recording(path)
    read = samples(recording)
    assert len(imu) // 5 < len(read) <= len(imu)
    assert read[:-30] == written(imu)[: len(read) - 30]  # SQLite fills a page from its end
    assert "truncated" in recording.problems[0]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_damage_anywhere_gives_data_or_one_line(bags, storage):
    file = storage_file(bags.write(bags.imu(seconds=1) + bags.camera(seconds=1), storage))
    whole, random, read = file.read_bytes(), np.random.default_rng(0), 0
    for at in random.integers(0, len(whole), 60).tolist():
        for content in (whole[:at], whole[:at] + random.bytes(12) + whole[at + 12 :]):
            file.write_bytes(content)
            try:
                read += len(list(Recording(file).messages())) > 0
            except UserError as error:
                assert "\n" not in str(error)
    assert read > 30


def test_a_damaged_chunk_costs_only_its_own_messages(bags):
    imu = bags.imu(seconds=6)
    path = bags.write(imu, "ros1", "BZ2")
    content = bytearray(path.read_bytes())
    content[content.index(b"BZh", len(content) // 2) + 40] ^= 0xFF
    path.write_bytes(content)
    recording = Recording(path)
    read = samples(recording)
    assert len(imu) - 30 < len(read) < len(imu)
    assert read[-1] == written(imu)[-1]
    assert "damaged" in recording.problems[0]


def test_an_unchunked_mcap_with_the_ros1_profile_is_read(bags, tmp_path):
    from rosbags.typesys import Stores, get_typestore

    def record(kind, *parts):
        body = b"".join(struct.pack("<I", len(p)) + p.encode() if isinstance(p, str) else p for p in parts)
        return struct.pack("<BQ", kind, len(body)) + body

    imu, serialize = bags.imu(seconds=20), get_typestore(Stores.ROS1_NOETIC).serialize_ros1
    records = [record(1, "ros1", ""), record(mcap.SCHEMA, b"\1\0", "sensor_msgs/Imu", "ros1msg", "")]
    records.append(record(mcap.CHANNEL, b"\0\0\1\0", "/imu", "ros1", ""))
    for _, arrival, stamp, vector in imu:
        data = bytes(serialize(bags.message(stamp, vector, ros1=True), "sensor_msgs/msg/Imu"))
        records.append(record(mcap.MESSAGE, struct.pack("<HIQQ", 0, 0, arrival, arrival), data))
    path = tmp_path / "old.mcap"
    path.write_bytes(mcap.MAGIC + b"".join(records) + record(mcap.DATA_END, bytes(4)))
    recording = Recording(path)
    assert (samples(recording), recording.problems) == (written(imu), [])


def test_splits_are_joined_and_missing_ones_counted(bags, tmp_path):
    imu, folder = bags.imu(seconds=11), tmp_path / "split"
    folder.mkdir()
    for part in range(11):
        storage_file(bags.write(imu[50 * part :][:50], name=f"p{part}")).rename(folder / f"split_{part}.mcap")
    assert samples(Recording(folder)) == written(imu)
    names = [f"split/split_{part}.mcap" for part in range(13)]
    (folder / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": {"relative_file_paths": names}}))
    recording = Recording(folder)
    assert samples(recording) == written(imu)
    assert recording.problems[0].startswith("2 of 13 splits are missing")


def test_metadata_that_is_nested_without_end_is_passed_over(bags):
    path = bags.write(bags.imu(seconds=1))
    (path / "metadata.yaml").write_text("[" * 100_000)
    assert "metadata.yaml is damaged" in Recording(path).problems[0]


def test_events_are_in_order_though_written_by_topic_and_late(bags):
    late = [(topic, arrival + 200_000_000, stamp, picture) for topic, arrival, stamp, picture in bags.camera()]
    path = bags.write(bags.imu() + bags.imu("/wrist/left/imu") + late, "ros1", in_order=False)
    stamps = [event.stamp for event in Recording(path).events()]
    assert len(stamps) == 420
    assert stamps == sorted(stamps)


def test_time_starts_at_the_first_message_of_any_topic(bags):
    old = bags.imu(stamp=lambda ns: ns - 10**17)
    recording = Recording(bags.write([("/note", bags.epoch - 10**9, 0, "go"), *old]))
    assert samples(recording)[0][0] - recording.start == 10**9
    assert recording.duration == 4.98


@pytest.mark.parametrize(
    ("stamp", "said"),
    [
        (lambda ns: 0, "are zero"),
        (lambda ns: ns + 10**9, "1.0 s ahead"),
        (lambda ns: ns - 10**9, "1.0 s behind"),
        (lambda ns: ns - 10**18, "31 years behind"),
    ],
)
def test_other_clocks_are_set_from_the_first_message_on(bags, stamp, said):
    messages = bags.imu("/imu/right") + bags.imu("/imu/left", stamp=stamp) + bags.camera(stamp=stamp)
    recording = Recording(bags.write(messages))
    assert samples(recording, "left") == samples(recording, "right") == written(bags.imu())
    assert [e.stamp for e in recording.events() if isinstance(e, Frame)] == [m[1] for m in bags.camera()]
    assert [said in problem for problem in recording.problems] == [True, True]


@pytest.mark.parametrize(
    "stamp", [lambda ns: 0, lambda ns: 12_345, lambda ns: ns % (5 * 10**9) + 1, lambda ns: ns // 10**9 * 10**9]
)
def test_a_lone_sensor_with_bad_stamps_keeps_the_time_of_the_labels(bags, stamp):
    recording = Recording(bags.write(bags.imu(seconds=8, stamp=stamp)))
    assert [stamp - recording.start for stamp, _ in samples(recording)] == list(range(0, 8 * 10**9, 20_000_000))
    assert "arrival time is used" in recording.problems[0]


def test_a_bag_that_was_written_in_a_hurry_goes_by_its_stamps(bags):
    imu = [
        (topic, bags.epoch + index, stamp, vector)
        for index, (topic, _, stamp, vector) in enumerate(bags.imu(seconds=9))
    ]
    recording = Recording(bags.write(imu))
    assert (samples(recording), recording.duration) == (written(imu), 8.98)


@pytest.mark.parametrize(
    ("imus", "cameras", "hands", "seeing"),
    [
        (["/imu/data", "/imu/data_raw"], ["/cam/image_raw", "/cam/depth/image"], ("right",), ("right",)),
        (["/LeftWrist/imu"], ["/usb_cam/image"], ("left",), ("left",)),
        (["/base/imu", "/ann/wrist/left/imu", "/ann/wrist/right/imu"], [], ("right", "left"), ()),
        (["/imu_l", "/imu_r"], ["/head/image", "/cam_left/image"], ("right", "left"), ("left",)),
    ],
)
def test_sensors_are_found_by_type_and_name(bags, imus, cameras, hands, seeing):
    messages = [m for topic in imus for m in bags.imu(topic, 1)] + [m for t in cameras for m in bags.camera(t, 1)]
    recording = Recording(bags.write(messages))
    assert (recording.hands, recording.cameras) == (hands, seeing)


def test_sensors_that_could_be_either_hand_must_be_named(bags):
    path = bags.write(bags.imu("/imu0", 1) + bags.imu("/imu1", 2) + bags.camera("/head", 1))
    with pytest.raises(UserError, match=r"/imu0, /imu1.*--topic right_imu="):
        Recording(path)
    with pytest.raises(UserError, match=r"no imu named /imu2.*/imu0, /imu1"):
        Recording(path, Topics(right_imu="/imu2"))
    recording = Recording(path, Topics(right_imu="imu1", left_imu="/imu0", right_camera="none"))
    assert (len(samples(recording)), len(samples(recording, "left")), recording.cameras) == (100, 50, ())


def test_acceleration_in_g_is_named_and_converted_on_request(bags):
    path = bags.write(bags.imu(scale=1 / GRAVITY))
    with pytest.raises(UserError, match="--units g"):
        Recording(path)
    assert samples(Recording(path, Topics(units="g")))[0][1] == pytest.approx((0, 0.5, 9.8))


def test_one_hand_without_gravity_is_named_and_the_other_goes_on(bags):
    recording = Recording(bags.write(bags.imu() + bags.imu("/wrist/left/imu", scale=0.03)))
    assert "/wrist/left/imu" in recording.problems[0]
    assert "gravity is removed" in recording.problems[0]


def test_the_calibration_in_a_bags_folder_is_applied(bags):
    path = bags.write(bags.imu(seconds=1))
    mounting = {"rotation": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]], "bias": [0, 0, 0], "scale": 1}
    Calibration.model_validate({"right": mounting}).save(path / FILE_NAME)
    assert samples(Recording(path))[0][1] == pytest.approx((0.5, 0, 9.8))


def test_the_fingerprint_follows_the_content(bags, tmp_path):
    path = bags.write(bags.imu(seconds=1))
    copy, other = shutil.copytree(path, tmp_path / "copy"), bags.write(bags.imu(seconds=1, scale=1.01), name="other")
    assert Recording(path).fingerprint == fingerprint(copy) != Recording(other).fingerprint


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_memory_does_not_grow_with_the_bag(bags, storage):
    def peak(seconds):
        camera = bags.camera(seconds=seconds, picture=np.zeros((150, 200, 3), np.uint8))
        path = bags.write(bags.imu(seconds=seconds, hertz=20) + camera, storage, name=f"bag{seconds}")
        tracemalloc.start()
        try:
            assert sum(1 for _ in Recording(path).events()) == 25 * seconds
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(48) < 1.3 * peak(12)


def test_what_is_no_recording_gets_one_line(bags, tmp_path):
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "folder").mkdir()
    chatter = bags.write([("/rosout", bags.epoch, 0, "hello")])
    for path, said in [
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "empty.mcap", "is empty"),
        (tmp_path / "folder", "holds no bag file"),
        (chatter, r"no sensor_msgs/Imu topic.*/rosout \(std_msgs/msg/String\)"),
    ]:
        with pytest.raises(UserError, match=said):
            Recording(path)
