import gzip
import runpy
from pathlib import Path

import numpy as np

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


def test_it_reads_idx_files_gzipped_or_not(tmp_path):
    pixels = np.arange(12, dtype=np.uint8).reshape(2, 3, 2)
    data = bytes([0, 0, 8, 3]) + np.array(pixels.shape, ">u4").tobytes() + pixels.tobytes()
    (tmp_path / "plain").write_bytes(data)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(data))
    for name in ("plain", "packed"):
        np.testing.assert_array_equal(script["read_idx"](tmp_path, name), pixels)
