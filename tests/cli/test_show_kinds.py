"""`minitf show` says what a file is, if it holds no graph."""

import zipfile

import pytest

import minitf as tf
from minitf.cli import main


@pytest.fixture
def files(tmp_path):
    (tmp_path / "old.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    (tmp_path / "w.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    with zipfile.ZipFile(tmp_path / "theirs.keras", "w") as archive:
        archive.writestr("config.json", "{}")
    tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1)]).save(tmp_path / "m.keras")
    (tmp_path / "cut.keras").write_bytes((tmp_path / "m.keras").read_bytes()[:50])
    tf.train.Checkpoint(v=tf.Variable(1.0)).save(tmp_path / "ckpt")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("old.h5", "an HDF5 file"),
        ("w.safetensors", "a safetensors file"),
        ("theirs.keras", "a Keras model"),
        ("m.keras", "a Keras model"),
        ("cut.keras", "a zip archive"),
        ("ckpt-1", "a checkpoint"),
        ("ckpt-1.index", "part of a checkpoint"),
        ("ckpt-1.data-00000-of-00001", "part of a checkpoint"),
        ("checkpoint", "part of a checkpoint"),
    ],
)
def test_it_names_the_kind_of_file(files, capsys, name, kind):
    assert main(["show", str(files / name)]) == 2
    assert f"is {kind}" in capsys.readouterr().err
