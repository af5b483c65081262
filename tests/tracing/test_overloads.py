"""Builtins and functional ops in a converted function."""

import pytest

import minitf as tf


def larger(a, b):
    if a > b:
        return a
    return b


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda xs: tf.scan(larger, xs), [1, 5, 5]),
        (lambda xs: tf.foldl(larger, xs), 5),
        (lambda xs: tf.foldr(fn=larger, elems=xs), 5),
        (lambda xs: tf.nest.map_structure(larger, xs[0], xs[2]), 2),
        (lambda xs: tf.stack(list(map(larger, [xs[0]], [xs[1]]))), [5]),
        (lambda xs: max(xs[0], xs[2], 0) * min([xs[1], 9]), 10),
        (lambda xs: bool(xs[0] - 1), False),
    ],
)
def test_it_gives_what_eager_code_gives(function, expected):
    assert tf.function(function)(tf.constant([1, 5, 2])).numpy().tolist() == expected


def test_int_of_an_eager_tensor_is_still_a_python_number():
    count = tf.constant(2)
    assert tf.function(lambda: [7] * int(count) + [int("11", 2)])() == [7, 7, 3]


def test_float_of_a_variable_follows_it():
    step = tf.Variable(1)
    half = tf.function(lambda: float(step) / 2)
    assert float(half()) == 0.5
    step.assign(3)
    assert float(half()) == 1.5
