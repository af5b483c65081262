import numpy as np
import pytest

import minitf as tf


def value_and_gradient(pool, values, *options):
    x = tf.reshape(tf.constant(values, tf.float32), [1, -1, 1])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = pool(x, *options)
    return y.numpy().ravel(), tape.gradient(y, x).numpy().ravel()


def test_a_tie_goes_to_the_first_element_and_overlaps_add_up():
    y, slope = value_and_gradient(tf.nn.max_pool, [1, 5, 5, 0], 2, 1, "VALID")
    np.testing.assert_array_equal(y, [5, 5, 5])
    np.testing.assert_array_equal(slope, [0, 2, 1, 0])


def test_padding_does_not_win_even_against_minus_infinity():
    y, slope = value_and_gradient(tf.nn.max_pool1d, [-np.inf, -np.inf, -2], 3, 2, "SAME")
    np.testing.assert_array_equal(y, [-np.inf, -2])
    np.testing.assert_array_equal(slope, [1, 0, 1])


def test_nan_wins_wherever_it_stands():
    y, _ = value_and_gradient(tf.nn.max_pool1d, [np.nan, 1, 1, np.nan, 2, 3], 2, 2, "VALID")
    np.testing.assert_array_equal(y, [np.nan, np.nan, 3])


def test_the_mean_does_not_count_the_padding():
    y, slope = value_and_gradient(tf.nn.avg_pool, [2, 4, 8], 2, 2, "SAME")
    np.testing.assert_array_equal(y, [3, 8])
    np.testing.assert_array_equal(slope, [0.5, 0.5, 1])


def test_integers_can_be_max_pooled():
    y = tf.nn.max_pool2d(np.int32([-7, -3, -9]).reshape(1, 1, 3, 1), 2, 2, "SAME")
    np.testing.assert_array_equal(y.numpy().ravel(), [-3, -9])


@pytest.mark.parametrize("pool", [tf.nn.max_pool2d, tf.nn.avg_pool2d])
def test_an_empty_batch_stays_empty(pool):
    assert pool(tf.ones([0, 4, 6, 3]), 2, 2, "VALID").shape == (0, 2, 3, 3)


def test_a_window_that_would_hold_only_padding_is_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="smaller than the window"):
        tf.nn.max_pool2d(tf.ones([1, 4, 4, 1]), 2, 1, [[0, 0], [2, 0], [0, 0], [0, 0]])
