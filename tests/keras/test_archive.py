"""Saved models that were cut short, edited or zipped again."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras.files import archive


@pytest.fixture
def path(tmp_path):
    layer = keras.layers.Dense(777, kernel_initializer="ones", name="wide")
    keras.Sequential([keras.Input((2,)), layer]).save(tmp_path / "model.keras")
    return tmp_path / "model.keras"


@pytest.fixture
def old(tmp_path):
    """A file of format 1."""
    pinned = Path(__file__).parents[1] / "io/from_minitf/1/model.keras"
    return shutil.copy(pinned, tmp_path / "model.keras")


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


def test_an_array_is_not_allocated_on_the_word_of_its_header(old):
    header, claim = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(header, claim)
    zip_again(old, {"0.npy": lambda _: header.getvalue()})
    with pytest.raises(ValueError, match="the shape it claims"):
        keras.models.load_model(old)


def test_a_layer_is_not_built_far_larger_than_the_saved_weights(path):
    zip_again(path, {"config.json": lambda text: text.replace(b"777", b"10000000")})
    with pytest.raises(ValueError, match="'wide/kernel' would have shape"):
        keras.models.load_model(path)


@pytest.mark.parametrize("depth", [1100, 100_000])
def test_deep_nesting_is_refused(path, depth):
    def nested(text):
        marked = json.dumps({**json.loads(text), "config": "here"})
        return marked.replace('"here"', "[" * depth + "]" * depth)

    zip_again(path, {"config.json": nested})
    with pytest.raises(ValueError, match="nested too deeply"):
        keras.models.load_model(path)


def test_a_newer_version_is_named_even_if_its_arrays_cannot_be_read(path):
    def newer(text):
        return json.dumps({**json.loads(text), "minitf_version": 3})

    zip_again(path, {"metadata.json": newer, "model.weights.h5": lambda _: b"another encoding"})
    with pytest.raises(ValueError, match="version 3 .* Upgrade minitf"):
        keras.models.load_model(path)


def test_a_save_that_fails_midway_leaves_the_old_file(path, monkeypatch):
    def fail(root):
        raise MemoryError

    before, model = path.read_bytes(), keras.models.load_model(path)
    monkeypatch.setattr(archive, "to_hdf5", fail)
    with pytest.raises(tf.errors.ResourceExhaustedError):
        model.save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_save_keeps_a_symbolic_link_and_the_mode(path):
    link = path.with_name("latest.keras")
    link.symlink_to(path)
    path.chmod(0o600)
    model = keras.models.load_model(path)
    model.layers[0].bias.assign(np.ones(777))
    model.save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert keras.models.load_model(path).get_weights()[1].sum() == 777


@pytest.fixture
def weights(path):
    keras.models.load_model(path).save_weights(found := path.with_name("model.weights.h5"))
    return found


def test_a_weights_file_that_is_cut_short_or_altered_is_refused(path, weights):
    model, whole = keras.models.load_model(path), weights.read_bytes()
    altered = whole.replace(np.ones(8, np.float32).tobytes(), bytes(32), 1)
    for content in [altered, *(whole[:size] for size in range(0, len(whole), 1999))]:
        weights.write_bytes(content)
        with pytest.raises(ValueError, match="model.weights.h5 is damaged"):
            model.load_weights(weights)


@pytest.mark.parametrize("how", ["link", "storage", "size"])
def test_a_weights_file_reads_no_other_file_and_claims_no_vast_array(path, weights, how):
    with h5py.File(weights, "a") as file:
        if how == "link":
            file["more"] = h5py.ExternalLink(str(path), "/")
        elif how == "storage":
            file.create_dataset("more", (4,), "u1", external=[(str(path), 0, 4)])
        else:
            file.create_dataset("more", (10**6, 10**6), "f4", chunks=(10, 10))
    with pytest.raises((ValueError, tf.errors.ResourceExhaustedError), match="'more'|unpacked"):
        keras.models.load_model(path).load_weights(weights)


def test_all_that_is_missing_is_named_at_once_and_nothing_is_imported(path):
    def exotic(text):
        config = json.loads(text)
        more = [("keras.layers", "Conv3D"), ("os", "system"), ("keras.models", "load_model")]
        config["config"]["layers"] += [
            {"module": m, "class_name": n, "config": {}} for m, n in more
        ]
        code = {"class_name": "__lambda__", "config": {"code": "4wEAAAA="}}
        config["config"]["layers"] += [{"class_name": "Lambda", "config": {"function": code}}]
        return json.dumps(config)

    zip_again(path, {"config.json": exotic})
    with pytest.raises(ValueError, match="'<lambda>', 'Conv3D', 'load_model', 'system', which"):
        keras.models.load_model(path, safe_mode=False)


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
    assert (layer.scale, layer.units, layer.activation) == (0.5, 3, keras.activations.tanh)
