"""What an earlier minitf saved opens whole, and what a later one may save is refused."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.io.checkpoint import bundle, table
from minitf.io.proto import schema
from minitf.io.proto.messages import read_message

HERE = Path(__file__).parent
recipe = SimpleNamespace(**runpy.run_path(str(HERE / "record_minitf_files.py")))
FOLDERS = sorted(path.parent for path in HERE.glob("from_minitf/*/expected.json"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


def assert_as_recorded(values, folder, key):
    recorded = json.loads((folder / "expected.json").read_text())[key]
    np.testing.assert_allclose(values, recorded, atol=1e-4)


def test_the_first_formats_are_among_those_tested():
    assert "1" in [folder.name for folder in FOLDERS]


def test_a_keras_model_predicts_and_trains_on(folder):
    model = keras.models.load_model(folder / "model.keras")
    assert_as_recorded(recipe.predict(model), folder, "keras")
    assert_as_recorded(recipe.train_keras(model), folder, "keras, a step later")


def test_keras_weights_fit_a_model_that_is_made_anew(folder):
    model = recipe.keras_model()
    model.load_weights(folder / "model.weights.h5")
    assert_as_recorded(recipe.predict(model), folder, "keras")


def test_an_object_checkpoint_is_consumed_and_trains_on(folder):
    checkpoint = recipe.objects()
    checkpoint.module.parts["text"].assign("")
    status = checkpoint.restore(tf.train.latest_checkpoint(folder / "objects"))
    assert_as_recorded(recipe.train_objects(checkpoint), folder, "objects, a step later")
    assert checkpoint.module.parts["text"].numpy() == "é".encode()
    status.assert_consumed()


def test_a_meta_graph_and_its_checkpoint_train_on(folder, session):
    prefix = tf.train.latest_checkpoint(folder / "session")
    tf.train.import_meta_graph(f"{prefix}.meta").restore(session, prefix)
    assert_as_recorded(session.run("y:0", recipe.FEED), folder, "graph")
    assert_as_recorded(recipe.train_graph(session), folder, "graph, a step later")


def test_a_savers_checkpoint_fits_a_graph_that_is_built_anew(folder, session):
    recipe.build_graph()
    tf.train.Saver().restore(session, folder / "session/model-1")
    assert_as_recorded(recipe.train_graph(session), folder, "graph, a step later")


@pytest.mark.parametrize("name", ["frozen.pb", "frozen.pbtxt"])
def test_a_frozen_graph_predicts(folder, name, session):
    tf.import_graph_def(read_message(folder / name, schema.GraphDef), name="")
    assert_as_recorded(session.run("y:0", recipe.FEED), folder, "graph")


def test_a_graph_is_refused_only_if_it_needs_a_newer_reader(session):
    tf.constant(1.0, name="one")
    message = tf.train.export_meta_graph()
    versions = message.graph_def.versions
    assert versions.producer == schema.GRAPH_VERSION
    versions.producer += 1
    assert tf.import_graph_def(message.graph_def, return_elements=["one:0"])[0].eval() == 1
    versions.min_consumer = versions.producer
    with pytest.raises(tf.errors.UnimplementedError, match="version 1206.*Upgrade minitf"):
        tf.train.import_meta_graph(message)


def test_a_checkpoint_that_needs_a_newer_reader_is_refused(tmp_path):
    index = Path(bundle.write_bundle(tmp_path / "model", {"w": 1.0}) + ".index")
    rows = table.decode(index.read_bytes())
    header = schema.BundleHeaderProto.FromString(rows[b""])
    assert header.version.producer == 1
    header.version.min_consumer = 2
    index.write_bytes(table.encode({**rows, b"": header.SerializeToString()}))
    with pytest.raises(tf.errors.UnimplementedError, match="model.index.*version 2.*Upgrade"):
        tf.train.list_variables(index)
