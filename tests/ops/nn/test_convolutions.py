import numpy as np
import pytest

import minitf as tf


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def test_conv2d_is_the_sum_in_its_definition():
    x, w = normal(2, 7, 8, 3), normal(2, 3, 3, 4)
    padded = np.pad(x, [(0, 0), (1, 0), (0, 2), (0, 0)])
    expected = np.zeros((2, 4, 6, 4))
    for row, column, i, j in np.ndindex(4, 6, 2, 3):
        expected[:, row, column] += padded[:, 2 * row + i, column + 2 * j] @ w[i, j]

    y = tf.nn.conv2d(x, w, [2, 1], [[0, 0], [1, 0], [0, 2], [0, 0]], dilations=[1, 2])

    np.testing.assert_allclose(y, expected)


def test_channels_first_gives_the_transposed_result():
    x, w = normal(2, 7, 8, 3), normal(2, 3, 3, 4)
    last = tf.nn.conv2d(x, w, [1, 2, 3, 1], [[0, 0], [1, 0], [0, 2], [0, 0]])
    padding = [[0, 0], [0, 0], [1, 0], [0, 2]]
    first = tf.nn.conv2d(x.transpose(0, 3, 1, 2), w, [1, 1, 2, 3], padding, "NCHW")
    np.testing.assert_array_equal(first.numpy().transpose(0, 2, 3, 1), last)


@pytest.mark.parametrize("function", [tf.nn.conv1d, tf.nn.convolution])
def test_a_sequence_is_correlated_with_the_filter(function):
    x, w = normal(9), normal(3)
    y = function(x.reshape(1, 1, 9), w.reshape(3, 1, 1), 2, "VALID", "NCW")
    np.testing.assert_allclose(y, np.correlate(x, w)[None, None, ::2])


def test_conv2d_transpose_is_the_adjoint_of_conv2d():
    x, w, g = normal(2, 5, 6, 3), normal(3, 2, 3, 4), normal(2, 3, 3, 4)
    forward = tf.nn.conv2d(x, w, 2, "SAME").numpy()
    backward = tf.nn.conv2d_transpose(g, w, x.shape, 2).numpy()
    assert np.vdot(forward, g) == pytest.approx(np.vdot(x, backward))


def test_separable_conv2d_is_conv2d_with_the_product_of_its_filters():
    x, depthwise, pointwise = normal(1, 5, 5, 3), normal(2, 2, 3, 2), normal(1, 1, 6, 4)
    whole = np.einsum("ijcm,cmk->ijck", depthwise, pointwise.reshape(3, 2, 4))
    y = tf.nn.separable_conv2d(x, depthwise, pointwise, 1, "SAME")
    np.testing.assert_allclose(y, tf.nn.conv2d(x, whole, 1, "SAME"))


@pytest.mark.parametrize("function", [tf.nn.conv2d, tf.nn.depthwise_conv2d])
@pytest.mark.parametrize("shape", [(0, 4, 4, 2), (2, 0, 4, 2), (2, 4, 4, 0)])
def test_empty_images_give_the_filter_a_zero_gradient(function, shape):
    x, w = tf.ones(shape), tf.ones([3, 3, shape[3], 5])
    with tf.GradientTape() as tape:
        tape.watch([x, w])
        y = function(x, w, 1, "SAME")
    dx, dw = tape.gradient(y, [x, w])
    assert dx.shape == shape and not y.numpy().any()
    np.testing.assert_array_equal(dw, np.zeros(w.shape))


def test_sizes_that_are_unknown_in_the_graph_are_found_when_it_runs():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, None, 6, 1])
        y = tf.nn.conv2d(x, tf.ones([2, 2, 1, 3]), 2, "VALID")
        (slope,) = tf.gradients(y, x)
        assert y.shape.as_list() == [None, None, 3, 3]
        result = session.run(slope, {x: np.ones((2, 3, 6, 1))})
    np.testing.assert_array_equal(result[1, :, 0, 0], [3, 3, 0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"filters": normal(2, 2, 5, 1)}, "3 channels, and the filter expects 5"),
        ({"filters": normal(6, 2, 3, 1)}, "spans 6 does not fit an axis of 4"),
        ({"input": normal(4, 4, 3)}, "batch, rows, columns, channels"),
        ({"strides": 0}, "must be positive"),
        ({"strides": [2, 1, 1, 1]}, "must be 1 for the batch"),
        ({"strides": [1, 1, 1]}, "must be one number"),
        ({"padding": "same"}, '"SAME", "VALID"'),
        ({"padding": [[0, 0], [-1, 0], [0, 0], [0, 0]]}, "must not be negative"),
        ({"data_format": "HWCN"}, "'NHWC' or 'NCHW'"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    good = dict(input=normal(1, 4, 4, 3), filters=normal(2, 2, 3, 1), strides=1, padding="VALID")
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=cause):
        tf.nn.conv2d(**good | change)


def test_an_output_shape_that_the_strides_cannot_give_is_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"gives the shape \(1, 5, 5, 1\)"):
        tf.nn.conv2d_transpose(normal(1, 2, 2, 1), normal(3, 3, 1, 1), [1, 9, 9, 1], 2)


@pytest.mark.parametrize("convolve", [tf.nn.conv2d, tf.nn.depthwise_conv2d])
@pytest.mark.parametrize("pool", [tf.nn.max_pool2d, tf.nn.avg_pool2d])
def test_three_orders_of_derivatives_agree_with_finite_differences(convolve, pool):
    x0, w0 = normal(2, 5, 6, 2), normal(2, 3, 2, 2)
    x_direction, w_direction = np.cos(7 * x0), np.cos(7 * w0)
    with tf.Graph().as_default(), tf.Session() as session:
        t = tf.placeholder(tf.float64, [])
        y = convolve(x0 + t * x_direction, w0 + t * w_direction, [2, 1], "SAME", dilations=[1, 2])
        value = tf.reduce_sum(tf.sin(pool(tf.sin(y), 2, 1, "SAME")))
        for _ in range(3):
            (slope,) = tf.gradients(value, t)
            rise = session.run(value, {t: 1e-6}) - session.run(value, {t: -1e-6})
            assert session.run(slope, {t: 0.0}) == pytest.approx(rise / 2e-6, rel=1e-5)
            value = slope
