"""The description of the graph, which needs no ROS."""

import json
from pathlib import Path

import pytest

from wrist_intention.errors import UserError
from wrist_intention.nodes import lateness
from wrist_intention.nodes.graph import STAGES, Options, describe


@pytest.fixture
def graph(tmp_path):
    """Return each node's parameters for these options and this parameters file."""

    def graph(text=None, **options):
        if text is not None:
            (tmp_path / "given").write_bytes(text if isinstance(text, bytes) else text.encode())
            options["params_file"] = str(tmp_path / "given")
        processes = describe(Options(**options), tmp_path)
        return {p.name: json.loads(p.params_file.read_text())["/**"]["ros__parameters"] for p in processes}

    return graph


def test_a_driver_starts_only_with_a_source(graph):
    sources = {"right_imu": "/dev/ttyUSB0", "left_camera": "0"}
    assert list(graph()) == list(graph(sources=sources, sensors=False)) == list(STAGES)
    assert list(graph(sources=sources)) == [*STAGES, "imu_right", "camera_left"]
    assert list(graph(sources=sources, hands=["left"], nodes=["camera", "anticipation"])) == [STAGES[3], "camera_left"]
    assert graph("camera_left: {ros__parameters: {source: 0}}")["camera_left"]["hand"] == "left"


def test_a_player_paces_only_its_own_graph_and_alone_applies_the_calibration(graph):
    whole = graph(bag="day", calibration="wrist.yaml")
    assert whole["player"]["paced"] and whole["player"]["calibration"] == "wrist.yaml"
    assert "calibration" not in whole["motion_features"]
    assert not graph(bag="day", nodes=["player", "object_features"])["player"]["paced"]


def test_the_shipped_parameters_change_nothing_that_was_asked_for(graph):
    text = (Path(__file__).parents[2] / "config/params.yaml").read_text()
    nodes = graph(text, model="mine", bag="day", rate=4, hands=["left"], namespace="ann")
    assert {nodes[name]["model"] for name in STAGES} == {"mine"}
    assert (nodes["player"]["rate"], nodes["player"]["hands"]) == (4, ["left"])
    assert nodes["motion_features"]["reliability"] == "reliable"


@pytest.mark.parametrize("section", ["anticipation", "/anticipation", "/ann/anticipation", "/**/anticipation", "/**"])
def test_a_section_finds_its_node_in_a_namespace(graph, section):
    text = f"{section}:\n  ros__parameters:\n    required_confidence: {{take a pill: 0.99}}\n"
    nodes = graph(text.replace("\n", "\r\n").encode("utf-8-sig"), namespace="ann")
    assert nodes["anticipation"]["required_confidence.take a pill"] == 0.99


def test_a_section_of_another_node_is_accepted_and_named(graph, capsys):
    assert "timeout" not in graph("anticipator: {ros__parameters: {timeout: 3}}")["anticipation"]
    assert "'anticipator' is none of this graph's nodes" in capsys.readouterr().err


BOMB = "\n".join(
    ["n:\n ros__parameters:\n  a0: &a0 {x: 1}"]
    + [f"  a{n}: &a{n} {{{', '.join(f'k{k}: *a{n - 1}' for k in range(9))}}}" for n in range(1, 9)]
)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hands": ["both"]}, "no hand 'both'"),
        ({"nodes": ["policy"]}, "no node 'policy'"),
        ({"nodes": ["imu"]}, "give it a source"),
        ({"namespace": "1 a"}, "no namespace"),
        ({"bag": "day", "sources": {"right_imu": "x"}}, "either the bag or the devices"),
        ({"params_file": "absent.yaml"}, "No such file"),
        ({"text": "anticipation: {timeout: 3}"}, "not below a node's name and ros__parameters"),
        ({"text": "a: &a {b: *a}"}, "nested"),
        ({"text": "#" * 300_000}, "larger than"),
        ({"text": BOMB}, "entries"),
    ],
)
def test_what_cannot_be_meant_is_refused(graph, options, words):
    with pytest.raises(UserError, match=words):
        graph(**options)


def test_lateness_ignores_the_senders_clock_and_follows_when_that_is_set(monkeypatch):
    now = 0.0
    monkeypatch.setattr(lateness.time, "monotonic", lambda: now)
    monkeypatch.setattr(lateness.time, "time_ns", lambda: int(now * 1e9))
    meter = lateness.Lateness()

    def measure(at, sent):
        nonlocal now
        now = at
        return meter.measure(int(sent * 1e9))

    assert [round(measure(0, sent)) for sent in (-3, -2, 0)] == [3, 2, 0]  # a backlog at the start
    assert measure(1, 501) == 0
    assert [round(measure(11, sent)) for sent in (502, 507, 511)] == [9, 4, 0]  # a backlog after a stall
    assert [round(measure(at, at + 400)) for at in range(12, 17)] == [100, 100, 100, 0, 0]
    assert [round(measure(at, 416 + (at - 16) / 2)) for at in range(18, 27, 2)] == [1, 2, 3, 4, 5]  # an overload
