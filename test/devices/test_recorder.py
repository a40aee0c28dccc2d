import shutil
import types

import pytest
from rosbags.rosbag2 import Reader

from wrist_intention.errors import UserError
from wrist_intention.recordings import recorder as module
from wrist_intention.recordings.labels import read_labels
from wrist_intention.recordings.recorder import Recorder, Topic
from wrist_intention.recordings.recorder_labels import LabelsFile, Session
from wrist_intention.recordings.recording import Recording
from wrist_intention.recordings.ros1 import typestore
from wrist_intention.streaming.messages import IMU, write_imu
from wrist_intention.streaming.samples import SECOND_NS

START = 1_800_000_000 * SECOND_NS
TOPIC = Topic("/wrist/right/imu", IMU, typestore().generate_msgdef(IMU, 2)[0], typestore().hash_rihs01(IMU))


def at(seconds):
    return START + round(seconds * SECOND_NS)


def fill(recorder, first, last):
    for tick in range(first * 50, last * 50 + 1):
        recorder.add(TOPIC, at(tick / 50), write_imu(at(tick / 50), (tick / 500, 0, 9.8), "wrist"))


def episode(session, start, end):
    session.begin(at(start))
    return session.end(at(end))


def rows(folder):
    return [(each.wearer, *e[:3]) for each in read_labels(folder / "labels.csv") for e in each.episodes]


def test_prompts_go_round_and_a_second_session_adds_to_the_first(tmp_path):
    first, second = Recorder(tmp_path), Recorder(tmp_path)
    for recorder in (first, second):
        fill(recorder, 0, 10)
    session = Session(first, LabelsFile(tmp_path), ["tea, milk", "thé"], "ann")
    for start in (1, 3, 5, 7):
        episode(session, start, start + 1)
    assert (session.discard(), session.prompt, session.counts) == ("Discarded thé.", "thé", {"tea, milk": 2, "thé": 1})
    assert "Not saved" in episode(session, 9, 9.1)
    first.close()
    before = rows(tmp_path)
    assert before == [("ann", 1, 2, "tea, milk"), ("ann", 3, 4, "thé"), ("ann", 5, 6, "tea, milk")]

    session = Session(second, LabelsFile(tmp_path), [], "ann")
    assert session.discard() == "There is nothing to discard."
    episode(session, 8, 30)
    second.close()
    assert rows(tmp_path) == [*before, ("ann", 8, 10, "thé")]
    for recorder in (first, second):
        with Reader(recorder.path) as reader:
            assert len(list(reader.messages())) == 501


def test_recording_stops_in_good_order_before_the_disk_is_full(tmp_path, monkeypatch):
    recorder = Recorder(tmp_path)
    session = Session(recorder, LabelsFile(tmp_path), ["tea"], "")
    fill(recorder, 0, 3)
    episode(session, 1, 2)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=2**24))
    fill(recorder, 4, 100)
    assert episode(session, 5, 99) == "Not saved: the episode's end is missing."
    assert "is full" in recorder.failure
    recorder.close()
    recording = Recording(recorder.path)
    assert (recording.problems, rows(tmp_path)) == ([], [("", 1, 2, "tea")])
    assert recording.duration > 3


def test_a_stalled_disk_costs_pictures_before_samples_and_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_QUEUED_BYTES", 2**20)
    recorder = Recorder(tmp_path)
    with recorder._lock:
        for _ in range(100):
            recorder.add(TOPIC._replace(name="/large"), START, bytes(2**16))
        fill(recorder, 0, 10)
    recorder.close()
    with Reader(recorder.path) as reader:
        assert {c.topic: c.msgcount for c in reader.connections} == {"/large": 8, TOPIC.name: 501}
    assert recorder.dropped == 92


@pytest.mark.parametrize(
    ("labels", "intentions"), [("notes;of;mine\n", ["tea"]), ("", ["=1+1"]), ("", ["a\x1b[2J"]), ("", [])]
)
def test_a_session_that_cannot_start_changes_nothing(tmp_path, labels, intentions):
    (tmp_path / "labels.csv").write_text(labels)
    recorder = Recorder(tmp_path)
    with pytest.raises(UserError):
        Session(recorder, LabelsFile(tmp_path), intentions, "")
    recorder.close()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"labels.csv": labels}
