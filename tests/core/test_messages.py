"""A mistake is reported with its cause, its op, the user's line and a way out."""

import numpy as np
import pytest

import minitf as tf


def message_of(kind, action):
    with pytest.raises(kind) as caught:
        action()
    return str(caught.value)


def test_a_wrong_shape_is_reported_when_the_op_is_built(session):
    images = tf.placeholder(tf.float32, [32, 784], name="images")
    w = tf.Variable(tf.zeros([128, 784]), name="w")
    with tf.name_scope("hidden"):
        message = message_of(ValueError, lambda: images @ w)
    for part in ["MatMul 'hidden/matmul'", "784 columns", "128 rows", "'images'", "'w'"]:
        assert part in message
    assert "test_messages.py" in message and "images @ w" in message
    assert "transpose_b=True" in message


def test_a_shape_that_only_the_run_knows_is_reported_with_the_line_that_built_the_op(session):
    x = tf.placeholder(tf.float32, [None])
    total = tf.tanh(x + tf.ones([3])) * 2
    message = message_of(tf.errors.InvalidArgumentError, lambda: session.run(total, {x: [1, 2]}))
    assert message.startswith("AddV2 'add'")  # Not the fused step that it became part of.
    assert "(2,) and (3,)" in message and "total = tf.tanh" in message


def test_an_eager_failure_names_the_op_and_the_line():
    message = message_of(tf.errors.InvalidArgumentError, lambda: tf.ones([2]) + tf.ones([3]))
    assert "AddV2" in message and "tf.ones([2]) + tf.ones([3])" in message


def test_a_missing_feed_names_the_placeholder(session):
    doubled = tf.placeholder(tf.float32, [2], name="pixels") * 2
    message = message_of(tf.errors.InvalidArgumentError, doubled.eval)
    assert "'pixels'" in message and "feed_dict" in message


def test_an_uninitialised_variable_says_how_to_initialise_it(session):
    doubled = tf.Variable(1.0, name="weight") * 2
    message = message_of(tf.errors.FailedPreconditionError, doubled.eval)
    assert "'weight'" in message and "global_variables_initializer" in message


def test_a_tensor_of_another_graph_says_where_it_was_made(session):
    with tf.Graph().as_default():
        stranger = tf.constant(1.0, name="stranger")
    message = message_of(ValueError, lambda: tf.constant(1.0) + stranger)
    assert "another graph" in message and 'name="stranger"' in message


def test_if_on_a_graph_tensor_points_to_cond(session):
    assert "tf.cond" in message_of(TypeError, lambda: bool(tf.constant(1) > 0))


def test_a_failure_in_a_gradient_op_points_at_the_forward_line(session):
    x, weights = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    y = tf.exp(x)
    (slope,) = tf.gradients(y, x, weights)
    feeds = {x: [1, 2], weights: [1, 2, 3]}
    assert "y = tf.exp(x)" in message_of(tf.errors.InvalidArgumentError, lambda: slope.eval(feeds))


def test_a_tensor_too_large_for_memory_is_refused_with_its_size():
    message = message_of(tf.errors.ResourceExhaustedError, lambda: tf.zeros([10**6, 10**6, 100]))
    assert "(1000000, 1000000, 100)" in message and "400,000.0 GB" in message


def test_too_many_axes_are_refused():
    assert "12" in message_of(ValueError, lambda: tf.constant(np.zeros([1] * 13)))
    assert "12" in message_of(tf.errors.InvalidArgumentError, lambda: tf.reshape(1, [1] * 13))


def test_a_constant_that_decided_a_shape_cannot_be_fed(session):
    shape = tf.constant([2, 3])
    assert "placeholder" in message_of(ValueError, lambda: tf.zeros(shape).eval({shape: [1, 1]}))


@pytest.mark.parametrize("value", [0.5, 300, [1, 2.5], np.array([0.5])])
def test_an_operand_that_would_lose_data_is_refused(value):
    with pytest.raises(TypeError):
        tf.constant([1], tf.uint8) + value
