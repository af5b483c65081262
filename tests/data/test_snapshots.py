"""The function of `map` or `filter` sees the Python values of the moment when it was given."""

import functools
import types

import numpy as np
import pytest

import minitf as tf

ZERO = tf.data.Dataset.range(1)
OFFSET = CALLS = 0


def firsts(datasets):
    return [int(next(iter(dataset))) for dataset in datasets]


def add_offset(x):
    return x + OFFSET


def test_a_loop_variable():
    numbers = tf.data.Dataset.range(3)
    assert firsts([ZERO.map(lambda x: x + k) for k in range(3)]) == [0, 1, 2]  # noqa: B023
    assert firsts([numbers.filter(lambda x: x == k) for k in range(3)]) == [0, 1, 2]  # noqa: B023


@pytest.mark.parametrize(
    "function", [add_offset, lambda x: add_offset(x), functools.partial(add_offset)]
)
def test_a_global_also_of_a_function_that_it_calls(function, monkeypatch):
    datasets = []
    for k in range(3):
        monkeypatch.setitem(globals(), "OFFSET", k)
        datasets.append(ZERO.map(function))
    assert firsts(datasets) == [0, 1, 2]


def test_attributes_and_items_that_it_only_reads():
    class Shift:
        def apply(self, x):
            return x + self.by

    shift, options, config, datasets = Shift(), types.SimpleNamespace(), {}, []
    for k in range(3):
        shift.by, options.by, config["by"] = k, 10 * k, 100 * k
        datasets.append(ZERO.map(shift.apply).map(lambda x: x + options.by + config["by"]))
    assert firsts(datasets) == [0, 111, 222]


def test_side_effects_reach_the_caller_for_each_element(monkeypatch):
    monkeypatch.setitem(globals(), "CALLS", 0)
    count, seen, tally, state = 0, [], {"n": 0}, types.SimpleNamespace(n=0)

    def bump():
        global CALLS
        nonlocal count
        CALLS, count = CALLS + 1, count + 1
        tally["n"] += 1
        state.n += 1

    def watch(x):
        bump()
        seen.append((CALLS, count, tally["n"], state.n))
        return x

    list(ZERO.repeat(2).map(watch))
    assert seen == [(1,) * 4, (2,) * 4] and (CALLS, count, tally["n"], state.n) == (2,) * 4


def test_numpy_draws_anew_for_each_element():
    generator = np.random.default_rng(0)
    noise = ZERO.repeat(3).map(lambda _: generator.normal())
    assert len({float(x) for x in noise}) == 3


def test_variables_and_py_function_see_later_values():
    variable, k = tf.Variable(0, dtype=tf.int64), 0
    dataset = ZERO.map(lambda x: tf.py_function(lambda y: y + k, [x + variable], tf.int64))
    k = 10
    variable.assign(5)
    assert firsts([dataset]) == [15]


def test_a_placeholder_whose_value_it_does_not_read_needs_no_feed():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.int64, [1])
        parts, three = {"input": x, "by": 2}, tf.constant(3, tf.int64)
        dataset = ZERO.map(lambda n: tf.reshape(n + parts["by"] * three, x.shape))
        assert session.run(dataset.make_one_shot_iterator().get_next()).tolist() == [6]


def test_a_tf_function_and_a_callable_object():
    class Shift:
        def __call__(self, x):
            return x + self.by

    shift, datasets = Shift(), []
    for k in range(3):
        shift.by = 10 * k
        datasets.append(ZERO.map(shift).map(tf.function(lambda x: x + k)))  # noqa: B023
    assert firsts(datasets) == [0, 11, 22]
