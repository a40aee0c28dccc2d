import base64
import csv
import io
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from support.colours import COLOURS, save_colour_model
from typer.testing import CliRunner

from wrist_intention.cli.main import build_app
from wrist_intention.errors import UserError
from wrist_intention.evaluation.metrics import Row, score
from wrist_intention.recordings.labels import read_labels
from wrist_intention.recordings.recording import Recording
from wrist_intention.recordings.writing import Jpeg, write_bag
from wrist_intention.streaming.model import save_model
from wrist_intention.streaming.samples import SECOND_NS, Sample
from wrist_intention.streaming.spec import Source

HEADER = "recording,start,end,intention,wearer\n"
ODD = "=1+1 <script>alert(1)</script> $\\frac$ 茶"


def shaking(colours):
    """The hand shakes from 2 to 5 s of every 8, and its camera shows a colour meanwhile."""
    random = np.random.default_rng(0)
    for tick in range(len(colours) * 8 * 30 + 1):
        stamp, busy = 10**18 + tick * SECOND_NS // 30, 2 <= tick / 30 % 8 < 5
        yield Sample("right", stamp, tuple(random.normal([0, 0, 9.8], 2 if busy else 0.01).tolist()))
        if tick % 5 == 0:
            picture = random.integers(0, 30, (32, 32, 3), np.uint8)
            picture[..., COLOURS.index(colours[tick // 240 % len(colours)])] += 220 * busy
            yield Jpeg("right", stamp, cv2.imencode(".jpg", picture)[1].tobytes())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The last episode is labelled blue and shows red."""
    folder = tmp_path_factory.mktemp("evaluate")
    write_bag(folder / "one", shaking(["red", "green"]))
    write_bag(folder / "two", shaking(["blue", "red"]))
    (folder / "labels.csv").write_text(
        f"{HEADER}one,2,5,red,ann\none,10,13,Green,ann\ntwo,2,5,blue,bo\ntwo,10,13,blue,bo\n"
    )
    save_colour_model(folder / "model")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def run(*words):
    result = CliRunner().invoke(build_app(), [*map(str, words), "--model", "model"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def measure(*words):
    return json.loads(run("evaluate", *words, "--json").stdout)["models"]


def variant(folder, **changes):
    model = save_colour_model(folder)
    return save_model(
        folder, model.spec.model_copy(update=changes), {role: model.read(role) for role in model.spec.files}
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.links = set(), "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def images(self, kind):
        return [
            base64.b64decode(link.partition(",")[2]) for link in self.links if link.startswith(f"data:image/{kind}")
        ]


def test_the_figures_are_those_of_what_predict_prints(folder):
    printed = list(csv.DictReader(io.StringIO(run("predict", "one", "two").stdout)))
    rows = {"one": [], "two": []}
    for step in printed:
        rows[step["recording"]].append(
            Row(float(step["time"]), step["intention"], 0, step["state"], int(step["frames"]))
        )
    labelled = read_labels(folder / "labels.csv")
    episodes = {entry.name: [e._replace(intention=e.intention.lower()) for e in entry.episodes] for entry in labelled}
    expected = score([(episodes[name], rows[name]) for name in rows])
    (found,) = measure("labels.csv")
    for name in ("accuracy_50", "frames_share_overall", "commit_precision", "stale_share", "median_lead_s"):
        assert found["figures"][name] == expected[name]
    assert (found["figures"]["accuracy_100"], found["intervals"]["accuracy_100"]) == (0.75, [0.5, 1])
    assert found["wearers"]["bo"]["commit_precision"] == 0.5
    assert found["warnings"] == []


def test_models_stand_side_by_side(tmp_path):
    save_colour_model(tmp_path / "timid", commit_at=1)
    table = run("evaluate", "labels.csv", "--model", tmp_path / "timid").stdout.splitlines()
    (recall,) = [line.split()[2:] for line in table if line.startswith("Commit recall")]
    assert recall == ["0.0%", "(0.0–0.0)", "75.0%", "(50.0–100.0)"]
    assert "over 2 wearers, too narrow" in table[-1]


def test_a_cut_clip_knows_nothing_of_what_came_before(folder):
    (folder / "after.csv").write_text(f"{HEADER}one,2,5,red,\none,5,7.5,red,\n")
    assert measure("after.csv")[0]["figures"]["accuracy_25"] == 1
    assert measure("after.csv", "--cut")[0]["figures"]["accuracy_25"] == 0.5


def test_recordings_without_episodes(folder, tmp_path):
    (folder / "idle.csv").write_text(f"{HEADER}one,,,,\n")
    figures = measure("idle.csv", "--report", tmp_path / "idle.html")[0]["figures"]
    assert (figures["accuracy_100"], figures["false_commits_per_hour"]) == (None, 2 * 3600 / 16)
    assert "450.0/h" in Page(tmp_path / "idle.html").text


def test_it_warns_of_training_data_under_any_name(folder, tmp_path):
    variant(tmp_path / "m", trained_on=(Source(name="old name", fingerprint=Recording(folder / "two").fingerprint),))
    (warning,) = run("evaluate", "labels.csv", "--model", tmp_path / "m").stderr.splitlines()
    assert "was trained on two:" in warning


@pytest.mark.parametrize("options", [(), ("--cut",)])
def test_one_row_an_episode_in_the_labels_seconds(tmp_path, options):
    for _ in range(2):
        run("evaluate", "labels.csv", "--csv", tmp_path / "out.csv", *options)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert [(row["line"], row["guess_100"]) for row in rows] == [
        ("2", "red"),
        ("3", "green"),
        ("4", "blue"),
        ("5", "red"),
    ]
    assert 10 < float(rows[1]["committed_at"]) == 13 - float(rows[1]["lead_s"])
    assert (rows[3]["committed_at"], rows[3]["ends_committed_to"]) == ("", "red")


def test_the_report_shows_the_frames_that_were_looked_at(tmp_path):
    said = run("evaluate", "labels.csv", "--report", tmp_path / "r.html", "--episode", 3).stderr
    page = Page(tmp_path / "r.html")
    assert all(link.startswith("data:") for link in page.links)
    assert "“blue” taken for “red”: 1 of 2" in page.text
    assert "holds camera frames" in said
    frames = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in page.images("jpeg")]
    assert [frame.mean((0, 1)).argmax() for frame in frames] == [COLOURS.index("green")] * 6
    run("evaluate", "labels.csv", "--report", tmp_path / "r.html", "--episode", 3, "--no-frames")
    assert (len(Page(tmp_path / "r.html").images("svg")), Page(tmp_path / "r.html").images("jpeg")) == (3, [])


def test_names_stay_text_in_the_page_the_terminal_and_the_spreadsheet(folder, tmp_path):
    model = variant(tmp_path / "\x1b[2J<b>", intentions=("blue", "green", ODD)).folder
    (folder / "odd.csv").write_text(f"{HEADER}one,2,5,{ODD},@<i>ann\n")
    result = run("evaluate", "odd.csv", "--model", model, "--report", tmp_path / "r.html", "--csv", tmp_path / "e.csv")
    assert "\x1b" not in result.output
    assert "model was not taught =1+1" in result.stderr
    page = Page(tmp_path / "r.html")
    assert ODD in page.text
    assert not page.tags & {"script", "b", "i"}
    assert any("$\\frac$ 茶" in "".join(ElementTree.fromstring(svg).itertext()) for svg in page.images("svg"))
    row = next(csv.DictReader(io.StringIO((tmp_path / "e.csv").read_text("utf-8-sig"))))
    assert (row["intention"], row["wearer"]) == (f"'{ODD}", "'@<i>ann")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("", (), "lists no recording"),
        ("one,,,,", ("--cut",), "no episode to cut"),
        ("one,2,50,red,", (), "past the end"),
        ("one,2,5,red,", ("--csv", "labels.csv"), "did not write it"),
        ("one,2,5,red,", ("--report", "one"), "did not write it"),
        ("one,2,5,red,", ("--report", "nowhere/r.html"), "cannot be written"),
        ("one,2,5,red,", ("--report", "r.html", "--episode", 9), "Line 9"),
        ("one,2,5,red,", ("--set", "seed=1"), "give --folds"),
    ],
)
def test_mistakes_are_named(folder, labels, options, message):
    (folder / "bad.csv").write_text(HEADER + labels)
    with pytest.raises(UserError, match=message):
        run("evaluate", "bad.csv", *options)
