"""Saved models that were cut short, edited or zipped again."""

import io
import json
import zipfile

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras.engine import archive


@pytest.fixture
def path(tmp_path):
    layer = keras.layers.Dense(777, kernel_initializer="ones", name="wide")
    keras.Sequential([keras.Input((2,)), layer]).save(tmp_path / "model.keras")
    return tmp_path / "model.keras"


def zip_again(path, changes):
    """Compress the file, and pass the members named in `changes` through their functions."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, changes.get(name, bytes)(content))


def test_a_file_that_was_zipped_again_opens_unless_it_grows_too_much(path, monkeypatch):
    zip_again(path, {})
    assert keras.models.load_model(path)(np.ones((1, 2))).numpy().sum() == 2 * 777
    monkeypatch.setattr(archive, "MOST_GROWTH", 1000)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="once it is unpacked"):
        keras.models.load_model(path)


def test_a_file_that_is_cut_short_or_altered_is_refused(path):
    whole = path.read_bytes()
    altered = whole[:1000] + b"?" + whole[1001:]
    for content in [altered, *(whole[:size] for size in range(0, len(whole), 997))]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="model.keras is damaged"):
            keras.models.load_model(path)


def test_an_array_is_not_allocated_on_the_word_of_its_header(path):
    header, claim = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(header, claim)
    zip_again(path, {"0.npy": lambda _: header.getvalue()})
    with pytest.raises(ValueError, match="the shape it claims"):
        keras.models.load_model(path)


def test_a_layer_is_not_built_far_larger_than_the_saved_weights(path):
    zip_again(path, {"minitf.json": lambda text: text.replace(b"777", b"10000000")})
    with pytest.raises(ValueError, match="'wide/kernel' would have shape"):
        keras.models.load_model(path)


@pytest.mark.parametrize("depth", [1100, 100_000])
def test_deep_nesting_is_refused(path, depth):
    def nested(text):
        marked = json.dumps({**json.loads(text), "model": "here"})
        return marked.replace('"here"', "[" * depth + "]" * depth)

    zip_again(path, {"minitf.json": nested})
    with pytest.raises(ValueError, match="nested too deeply"):
        keras.models.load_model(path)


def test_a_newer_version_is_named_even_if_its_arrays_cannot_be_read(path):
    def newer(text):
        return json.dumps({**json.loads(text), "version": 2})

    zip_again(path, {"minitf.json": newer, "0.npy": lambda _: b"another encoding"})
    with pytest.raises(ValueError, match="version 2 .* Upgrade minitf"):
        keras.models.load_model(path)


def test_a_save_that_fails_midway_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        archive.write(path, {"weights": [np.ones(3), np.array([None])]})
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_model_inside_another_may_share_its_input(tmp_path):
    x = keras.Input((2,))
    inner = keras.Model(x, keras.layers.Dense(2)(x))
    outer = keras.Model(x, inner(x * 2.0) + x)
    outer.save(tmp_path / "model.keras")
    rows = np.float32([[1, 2]])
    assert np.array_equal(keras.models.load_model(tmp_path / "model.keras")(rows), outer(rows))


def test_a_layer_that_passes_its_arguments_on_by_position_is_made_again(tmp_path):
    class Scaled(keras.layers.Dense):
        def __init__(self, scale, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.scale = scale

    keras.Sequential([keras.Input((2,)), Scaled(0.5, 3, "tanh")]).save(tmp_path / "model.keras")
    (layer,) = keras.models.load_model(tmp_path / "model.keras", {"Scaled": Scaled}).layers
    assert (layer.scale, layer.units, layer.activation) == (0.5, 3, tf.tanh)
