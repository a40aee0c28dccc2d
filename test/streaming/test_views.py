import cv2
import numpy as np
import pytest
from support.colours import save_colour_model

from wrist_intention.api import Frame
from wrist_intention.simulation.views import view
from wrist_intention.streaming import objects
from wrist_intention.streaming.samples import SECOND_NS
from wrist_intention.streaming.steps import Step
from wrist_intention.streaming.views import View, ViewMemory

MOUSE, NOTHING, UNSURE = np.float32([[0.96, 0, 0.04], [0.02, 0.02, 0.96], [0.5, 0.3, 0.2]])


def at(seconds, epoch=1):
    return Step(epoch=epoch, number=round(2 * seconds), stamp=round(seconds * SECOND_NS))


def picture(thing):
    return cv2.resize(view(thing), (144, 112), interpolation=cv2.INTER_AREA)


def shifted(image, pixels):
    return cv2.warpAffine(image, np.float32([[1, 0, pixels], [0, 1, 0]]), (144, 112), borderMode=cv2.BORDER_REPLICATE)


def remembering(thing, scores):
    memory = ViewMemory(30, objects=2)
    memory.keep(at(10), View.of(picture(thing)), scores)
    return memory


@pytest.mark.parametrize(("thing", "scores"), [("mouse", MOUSE), (None, NOTHING)])
def test_a_view_is_known_again_when_shaken_blurred_and_dimmer(thing, scores):
    again = (0.9 * cv2.blur(shifted(picture(thing), 3), (3, 1))).astype(np.uint8)
    assert remembering(thing, scores).recall(at(12), View.of(again)) is scores


@pytest.mark.parametrize("thing", ["keyboard", "phone", "pen", None])
def test_another_object_or_none_is_a_new_view(thing):
    assert remembering("mouse", MOUSE).recall(at(12), View.of(picture(thing))) is None


def test_a_thin_object_in_a_known_place_is_a_new_view():
    with_pen = cv2.line(picture(None), (60, 80), (85, 30), (150, 30, 10), 4)
    assert remembering(None, NOTHING).recall(at(12), View.of(with_pen)) is None


def test_an_unsure_answer_is_not_repeated():
    assert remembering("mouse", UNSURE).recall(at(12), View.of(picture("mouse"))) is None


@pytest.mark.parametrize("step", [at(40), at(9), at(12, epoch=2)], ids=["too old", "from the future", "another epoch"])
def test_an_answer_expires(step):
    assert remembering("mouse", MOUSE).recall(step, View.of(picture("mouse"))) is None


def test_frames_counts_the_runs_of_the_cnn_and_a_view_that_stays_is_checked_again(tmp_path, monkeypatch):
    runs, embed = [], objects.embed
    monkeypatch.setattr(objects, "embed", lambda *arguments: runs.append(1) or embed(*arguments))
    encoder, red = objects.ObjectEncoder(save_colour_model(tmp_path, memory_s=4)), picture(None) // 8
    red[..., 2] = 255

    def look(seconds):
        encoder.frames.add(Frame("right", at(seconds - 0.1).stamp, lambda _: red))
        return encoder.look("right", at(seconds))

    looks = [look(seconds) for seconds in range(1, 8)]
    encoder.clear()
    looks.append(look(8))
    assert [one.frames for one in looks] == [1, 0, 0, 0, 1, 0, 0, 1]
    assert len(runs) == 3
    assert {one.name for one in looks} == {"red"}
