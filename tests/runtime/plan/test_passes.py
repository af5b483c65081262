"""A plan with its passes computes what the plan without them does."""

import numpy as np
import pytest

import minitf as tf
from minitf.runtime.plan.compiler import Plan

LAYERS = {
    "bias and relu": lambda y, b, x: tf.nn.relu(y + b),
    "bias first": lambda y, b, x: tf.nn.relu(b + y),
    "bias_add alone": lambda y, b, x: tf.nn.bias_add(y, b),
    "one bias for all": lambda y, b, x: tf.nn.relu(y + b[:1]),
    "residual": lambda y, b, x: tf.nn.relu(y + x) * b,
    "relu after the pool": lambda y, b, x: y * b,
}


def network(layer, window, stride, channels=16):
    """A loss and its gradients, on whole numbers, whose sums are exact in any order."""
    rng = np.random.default_rng(0)
    shapes = [(3, 7, 6, channels), (3, 3, channels, channels), (channels,)]
    x, w, b = inputs = [tf.placeholder(tf.float32, [None, *shape[1:]]) for shape in shapes]
    pooled = tf.nn.max_pool2d(layer(tf.nn.conv2d(x, w, 1, "SAME"), b, x), window, stride, "SAME")
    loss = tf.reduce_sum(tf.nn.relu(pooled) * np.arange(channels, dtype="float32"))
    feeds = {x: rng.integers(-2, 3, shape) for x, shape in zip(inputs, shapes)}
    return [loss, *tf.gradients(loss, inputs)], feeds


@pytest.mark.parametrize("window, stride", [(2, 2), (3, 2), (2, 1), (2, 3)])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_fused_convolutional_layer_gives_the_same_gradients(layer, window, stride):
    with tf.Graph().as_default():
        fetches, feeds = network(LAYERS[layer], window, stride)
        fused, plain = (tf.Session(passes=p).run(fetches, feeds) for p in (None, []))

    for found, expected in zip(fused, plain):
        assert np.any(expected)
        np.testing.assert_array_equal(found, expected)


def test_a_convolutional_layer_is_one_step_forwards_and_its_pool_one_step_backwards():
    with tf.Graph().as_default():
        fetches, feeds = network(LAYERS["bias and relu"], 2, 2)
        fetches = fetches[:3]  # With an unknown size, the bias's gradient asks for more shapes.
        plan = Plan(list(feeds), fetches, [], tf.Session().resources, passes=None)

    types = {step.type for step in plan.steps}
    assert {"Conv2D+AddV2+Relu", "MaxPoolGrad+ReluGrad"} <= types


@pytest.mark.parametrize("rows", [4096, 4098, 4099])
def test_a_long_sum_in_parts_is_the_whole_sum(rows):
    x = np.random.default_rng(0).integers(-9, 10, (rows, 40)).astype("float32")

    np.testing.assert_array_equal(tf.reduce_sum(x, 0), x.sum(0))
    np.testing.assert_array_equal(tf.reduce_max(x, 0), x.max(0))
    np.testing.assert_allclose(tf.reduce_mean(x), x.mean(dtype="float64"), rtol=1e-6)
