"""Ops at the largest rank, and sizes that no tensor can have."""

import numpy as np
import pytest

import minitf as tf


@pytest.mark.parametrize(
    "make",
    [
        lambda n: tf.eye(n),
        lambda n: tf.repeat([1.0], n),
        lambda n: tf.linspace(0.0, 1.0, n),
        lambda n: tf.scatter_nd([[0]], [1.0], [n]),
    ],
)
def test_a_size_beyond_int32_does_not_wrap_round(make):
    with pytest.raises(ValueError, match="4,294,967,299"):
        make(2**32 + 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tf.eye(2**31 - 1),
        lambda: tf.constant(1.0, shape=[2**31 - 1] * 3),
        lambda: tf.repeat(tf.ones([2**14]), [2**30] * 2**14),  # In int32 their sum is 0.
    ],
)
def test_a_result_beyond_all_memory_is_refused_with_its_size(make):
    with pytest.raises(tf.errors.ResourceExhaustedError, match="would take"):
        make()


@pytest.mark.parametrize("cut", [tf.unstack, lambda x: tf.split(x, x.shape[0])])
def test_cutting_into_millions_of_tensors_is_refused(cut):
    with pytest.raises(tf.errors.InvalidArgumentError, match="the limit is 1,000,000"):
        cut(tf.zeros([2**30, 0]))


def test_tile_has_a_gradient_at_rank_12():
    x = tf.reshape([1.0, 2.0], [2] + [1] * 11)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.square(tf.tile(x, [3] + [1] * 10 + [2]))
    assert tape.gradient(y, x).numpy().ravel().tolist() == [6 * 2 * 1, 6 * 2 * 2]


def test_a_mirror_on_twelve_axes_is_numpys():
    x = np.array([1, 2], np.int32).reshape([2] + [1] * 11)
    np.testing.assert_array_equal(tf.pad(x, [[1, 1]] * 12, "SYMMETRIC"), np.pad(x, 1, "symmetric"))
