import pytest

from wrist_intention.errors import UserError
from wrist_intention.recordings.labels import Episode, read_labels

HEADER = "recording,start,end,intention,wearer\n"
CLEAN = HEADER + "day/1,1.5,4,make café,Ann\ndayb,,,read,Bob\nday/1,70,72.125,make café,Ann\n"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "labels.csv"
    path.write_bytes(text.encode(encoding))
    return read_labels(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=,\nKitchen study,,,,\n\n" + CLEAN + ",,,,\n",
        CLEAN.replace(HEADER, "Recording,Start (s),End time,INTENTION,Wearer,notes,\n"),
        CLEAN.replace("70,72.125,make café,Ann", "1:10,0:01:12.125,Make  cafe\u0301,ann"),
        CLEAN.replace("day/1,70", ".\\day\\1\\,70"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    first, second = read(tmp_path, text)
    assert (first.path, first.name, first.wearer) == (tmp_path / "day/1", "day/1", "Ann")
    assert [episode[:3] for episode in first.spans(80)] == [(1.5, 4, "make café"), (70, 72.125, "make café")]
    assert [episode[:3] for episode in second.spans(9.5)] == [(0, 9.5, "read")]


def test_the_wearer_is_optional_and_a_bare_recording_is_idle(tmp_path):
    busy, idle = read(tmp_path, "recording,start,end,intention\na,1,2,read\nb,,,\n")
    assert (busy.wearer, busy.episodes, idle.episodes) == ("", (Episode(1, 2, "read", 2),), ())


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("a,1,5,read\n\na,4,6,write", "line 4: the episode overlaps that of line 2"),
        ("a,,,read\na,4,6,write", "line 3: the episode overlaps"),
        ("a,1,2,read\na,5,4,read", "line 3: the episode is reversed"),
        ("a,-1,4,read", "line 2: '-1' is not a time"),
        ("a,1,nan,read", "line 2: 'nan' is not a time"),
        ('a,1,"1,234",read', "line 2: the comma in 1,234 could mark"),
        ("a,1,5,2,5,read,Ann", "line 2: it has more cells"),
        ("a,1,2,", "line 2: it has times but no intention"),
        (",1,2,read", "line 2: it names no recording"),
        ("a,1,2,read,Ann\na,3,4,read,Bob", "line 3: its recording has another wearer on line 2"),
        ("a,1,2,\x1b[31mread", r"line 2: \?\[31mread .* control character"),
    ],
)
def test_a_bad_row_is_named_by_line(tmp_path, rows, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, HEADER + rows)


@pytest.mark.parametrize("times", ["8,12", "11,"])
def test_an_episode_past_the_recordings_end_is_named_by_line(tmp_path, times):
    (labelled,) = read(tmp_path, f"{HEADER}a,1,2,read\na,{times},read\n")
    with pytest.raises(UserError, match=r"Line 3 .* lasts 10\.00 s"):
        labelled.spans(10)


def test_a_file_that_is_not_labels_in_utf8_is_named(tmp_path):
    with pytest.raises(UserError, match=r"line 2: .*save the file as CSV UTF-8"):
        read(tmp_path, CLEAN, "cp1252")
    with pytest.raises(UserError, match="no header"):
        read(tmp_path, "time,x,y,z\n0,1,2,3\n")
    with pytest.raises(UserError, match="lacks the column start or end"):
        read(tmp_path, "recording,from,to,intention\na,1,2,read\n")
