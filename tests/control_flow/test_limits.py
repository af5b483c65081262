"""Deep nesting, long chains of cases and huge arrays work, or are refused in plain words."""

import numpy as np
import pytest

import minitf as tf


def nested_conds(x, levels):
    if levels == 0:
        return x * x
    return tf.cond(x > 0, lambda: nested_conds(x, levels - 1), lambda: x)


def nested_loops(x, levels):
    if levels == 0:
        return x * x
    body = lambda i, h: (i + 1, nested_loops(h, levels - 1))  # noqa: E731
    return tf.while_loop(lambda i, h: i < 1, body, (0, x))[1]


@pytest.mark.parametrize(("nest", "levels"), [(nested_conds, 128), (nested_loops, 20)])
def test_deep_nesting_has_its_gradient(session, nest, levels):
    x = tf.placeholder(tf.float32, [])
    assert session.run(tf.gradients(nest(x, levels), x), {x: 3.0}) == [6.0]


@pytest.mark.parametrize("nest", [nested_conds, nested_loops])
def test_nesting_beyond_the_limit_is_refused(session, nest):
    with pytest.raises(ValueError, match="nested 128 deep"):
        nest(tf.placeholder(tf.float32, []), 129)


def test_a_case_of_many_branches_takes_the_first_that_holds(session):
    x = tf.placeholder(tf.float32, [])
    y = tf.case([(x < k, lambda k=k: x * k) for k in range(400)], lambda: -x)
    (slope,) = tf.gradients(y, x)
    assert [session.run(slope, {x: at}) for at in (-1.0, 250.5, 398.5, 500.0)] == [0, 251, 399, -1]


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
class TestTensorArray:
    @pytest.mark.parametrize("size", [-1, 2**31 - 1, 2**62])
    def test_an_impossible_size_is_refused(self, wrap, size):
        with pytest.raises(ValueError, match="from 0 to 100,000,000 elements"):
            wrap(lambda: tf.TensorArray(tf.float32, size).size())()

    def test_a_stack_beyond_all_memory_is_refused(self, wrap):
        array = lambda: tf.TensorArray(tf.float32, 2**20, element_shape=[2**22])  # noqa: E731
        with pytest.raises(tf.errors.ResourceExhaustedError, match="1048576, 4194304"):
            wrap(lambda: array().stack())()

    def test_unwritten_elements_are_zeros_like_the_written_ones(self, wrap):
        @wrap
        def stacked(x):
            return tf.TensorArray(tf.float32, 3, infer_shape=False).write(1, x * x).stack()

        x = tf.constant([2.0, 3.0])
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = stacked(x)
        np.testing.assert_array_equal(y, [[0, 0], [4, 9], [0, 0]])
        np.testing.assert_array_equal(tape.gradient(y, x), [4, 6])

    def test_unwritten_strings_are_empty(self, wrap):
        stacked = wrap(lambda: tf.TensorArray(tf.string, 2).write(1, "a").stack())()
        assert stacked.numpy().tolist() == [b"", b"a"]


def test_recursion_under_a_tensors_control_is_told_to_use_a_loop():
    def factorial(n):
        if n <= 1:
            return 1
        return n * factorial(n - 1)

    with pytest.raises(ValueError, match="Use tf.while_loop for recursion"):
        tf.function(factorial)(tf.constant(5))
