import json

import numpy as np
import onnx
import onnx.parser
import pytest
from support.colours import save_colour_model

from wrist_intention.errors import UserError
from wrist_intention.streaming import model as model_module
from wrist_intention.streaming.model import Model, save_model


@pytest.fixture
def model(tmp_path):
    return save_colour_model(tmp_path / "model")


def edit(model, **fields):
    path = model.folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def files_of(model):
    return {role: model.read(role) for role in model.spec.files}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda m: (m.folder / "model.json").unlink(), "holds no model.json"),
        (lambda m: (m.folder / "model.json").write_text("[" * 100_000), "not a wrist_intention manifest"),
        (lambda m: next(m.folder.glob("core*")).write_bytes(b"cut"), "core-.* does not match"),
        (lambda m: next(m.folder.glob("core*")).unlink(), "core-.* is missing"),
        (lambda m: edit(m, format_version=99, novelty=1), "format 99.*upgrade"),
        (lambda m: edit(m, files={"core": "../../other"}), "files.core"),
        (lambda m: edit(m, state_size=10**12), "state_size"),
    ],
)
def test_a_damaged_model_is_refused_by_name(model, spoil, message):
    spoil(model)
    with pytest.raises(UserError, match=message):
        Model.load(model.folder)


def test_a_link_out_of_the_folder_is_refused(model, tmp_path):
    path = next(model.folder.glob("core*"))
    path.symlink_to(path.rename(tmp_path / "outside"))
    with pytest.raises(UserError, match="leaves the model folder"):
        Model.load(model.folder)


@pytest.mark.parametrize("location", ["secret", "./secret", "{folder}/secret", "../..{folder}/secret"])
def test_a_graph_cannot_read_its_weights_from_another_file(model, tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_bytes(np.ones(64, np.float32).tobytes())
    graph = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> graph (float[64] x) => (float[64] y) { y = Add(x, w) }'
    )
    weights = graph.graph.initializer.add(name="w", data_type=1, dims=[64], data_location=onnx.TensorProto.EXTERNAL)
    weights.external_data.add(key="location", value=location.format(folder=tmp_path))
    stranger = save_model(model.folder, model.spec, {"core": graph.SerializeToString()})
    with pytest.raises(UserError, match="core graph does not load"):
        stranger.graph("core")


def test_graphs_that_do_not_fit_the_manifest_are_refused_in_a_line(model):
    edit(model, state_size=7)
    with pytest.raises(UserError, match="core graph does not fit"):
        Model.load(model.folder).graph("core")


def test_an_interrupted_save_leaves_the_previous_model_whole(model, monkeypatch):
    write = model_module.write_atomically

    def interrupted(path, content):
        if path.name == "model.json":
            raise KeyboardInterrupt
        write(path, content)

    monkeypatch.setattr(model_module, "write_atomically", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_model(model.folder, model.spec, files_of(model) | {"core": b"new"})
    assert Model.load(model.folder).hash == model.hash


def test_saving_replaces_the_old_model_and_nothing_else(model):
    (model.folder / "notes.txt").write_text("mine")
    save_model(model.folder, model.spec, files_of(model) | {"core": b"new"})
    assert [path.read_bytes() for path in model.folder.glob("core*")] == [b"new"]
    assert (model.folder / "notes.txt").read_text() == "mine"
