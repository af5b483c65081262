import runpy
from pathlib import Path

import numpy as np
import pytest

import minitf as tf

script = runpy.run_path(str(Path(__file__).parents[2] / "tutorials/scripts/rnn_rows.py"))


def test_it_learns_the_shipped_digits(session):
    assert script["train"](None, 400) > 0.9


def test_rows_past_an_images_length_are_not_read(session):
    images = tf.placeholder(tf.float32, [None, 4, 3])
    (slope,) = tf.gradients(script["last_state"](images, tf.constant([1, 3])), images)
    tf.global_variables_initializer().run()
    used = slope.eval({images: np.ones((2, 4, 3))}).any(axis=2)
    assert used.tolist() == [[True, False, False, False], [True, True, True, False]]


def test_it_reads_a_folder_of_idx_files_and_refuses_one_without(tmp_path):
    with pytest.raises(SystemExit, match="no idx files"):
        script["load"](tmp_path)
    for part in ("train", "t10k"):
        sizes = np.array([1, 1, 2], ">u4").tobytes()
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(b"\0\0\x08\x03" + sizes + b"\0\xff")
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(b"\0\0\x08\x01\0\0\0\x01\x07")
    (images, labels), _ = script["load"](tmp_path)
    assert (images.tolist(), labels.tolist()) == ([[[0, 1]]], [7])
