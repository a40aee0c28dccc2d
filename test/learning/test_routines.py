from pathlib import Path

import numpy as np
import pytest

from wrist_intention.errors import UserError
from wrist_intention.learning.object_head import head_for
from wrist_intention.learning.remarks import remarks_on
from wrist_intention.learning.routines import parse_routines, perform, read_routines
from wrist_intention.learning.settings import Settings
from wrist_intention.streaming.model import Model


def ways(text):
    rng, routine = np.random.default_rng(0), next(iter(parse_routines(text).intentions.values()))
    return {" ".join(action.object or action.verb for action in perform(routine, rng)) for _ in range(200)}


def test_groups_give_every_way_and_no_other():
    text = "tea:\n- any_order: [take: a, take: b]\n- optional: [walk]\n- one_of: [take: c, [take: d, take: e]]"
    assert ways(text) == {f"{x}{y} {z}" for x in ("a b", "b a") for y in ("", " walk") for z in ("c", "d e")}


def test_a_file_as_people_type_it_reads_as_a_clean_one(tmp_path):
    path = tmp_path / "routines.yaml"
    path.write_bytes(
        "\ufeff# Mine\r\n\r\ntea:\r\n  - Any Order: [Take:  MUG , take: Tea  Bag]\r\n  - Walk:\r\n".encode()
    )
    clean = parse_routines("tea: [any_order: [take: mug, take: tea bag], walk]")
    assert read_routines(path).intentions == clean.intentions


def test_names_stay_text_in_any_script():
    names = ["お茶を飲む", "شرب الشاي", "no", "1.0", "=1+1"]
    assert list(parse_routines("".join(f"{name}: [take: mug]\n" for name in names)).intentions) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: there is no intention"),
        ("a:\n- take: mug\nA:\n- take: pen", "line 3: 'A' comes twice"),
        ("a:\n- take: mug\nb:", "line 3: there are no steps"),
        ("a:\n- walk\n- take:mug", "line 3: .*space after the colon"),
        ("a:\n- walk\n- take the mug", "line 3: .*`verb: object`"),
        ("a:\n- take: mug\n  drink: mug", "line 2: a step has one verb"),
        ("a:\n- any_ordr: [take: mug, take: pen]", "line 2: .*any_order"),
        ("a:\n- optional: [take: mug]", "line 1: every step is optional"),
        ("a:\n- walk\n\t- take: mug", "line 3: this is not YAML"),
        ("a: [take: mug]\nphotos:\n  cup: here", "line 3: no step has the object 'cup'"),
        ("a: " + "[" * 50_000, "nested deeper"),
        ("a: &x [*x]", "limit of 50 steps"),
        ("a: &a [walk, walk, walk, walk]\nb: &b [*a, *a, *a, *a]\nc: [*b, *b, *b, *b]", "limit of 50 steps"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_its_line_and_cure(text, message):
    with pytest.raises(UserError, match=message):
        parse_routines(text)


def test_remarks_name_clashes_beginnings_and_plain_verbs():
    routines = parse_routines("a: [lift: mug]\nb: [shake: mug]\nc: [take: pen]\nd: [take: pen, write: pen]")
    handling, same, beginning = remarks_on(routines, head_for(routines.objects))
    assert handling.endswith("handling: lift, shake, take.")
    assert same.startswith("Cannot tell 'a' from 'b'")
    assert beginning.startswith("'c' is the beginning of 'd'")


def test_the_default_model_is_taught_from_the_shipped_routines():
    routines, spec = read_routines(Path(__file__).parents[2] / "config/routines.yaml"), Model.load().spec
    assert spec.settings["routines"] == routines.text
    assert (len(spec.intentions), len(spec.objects.names)) == (34, 49)  # the paper's fiftieth is the free hand


def test_the_manual_lists_every_setting_with_its_default():
    page = (Path(__file__).parents[2] / "docs/training.md").read_text()
    for name, field in Settings.model_fields.items():
        assert f"| `{name}` | {str(field.default).lower()} " in page
