"""Gradients at the edges: no op at all, an untaken side, a blocked path."""

import copy
import pickle

import numpy as np
import pytest

import minitf as tf
from minitf.control_flow.primitives import Switch

MODES = pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "function"])


@MODES
def test_a_variable_is_its_own_target(mode):
    v = tf.Variable([3.0, 4.0])

    def derivatives():
        with tf.GradientTape(persistent=True) as tape:
            y = v * 2
        with tf.autodiff.ForwardAccumulator(v, [1.0, 5.0]) as accumulator:
            pass
        return (
            tape.gradient(v, v),
            tape.gradient([y, v], v),
            tape.jacobian(v, v),
            accumulator.jvp(v),
        )

    found = [x.numpy().tolist() for x in mode(derivatives)()]
    assert found == [[1, 1], [3, 3], [[1, 0], [0, 1]], [1, 5]]


def test_nothing_comes_back_through_the_untaken_side_of_a_switch():
    with tf.Graph().as_default(), tf.Session() as session:
        x, pred = tf.constant(2.0), tf.placeholder(tf.bool, [])
        (slope,) = tf.gradients(Switch(x, pred)[1], x)
        assert [session.run(slope, {pred: side}) for side in (False, True)] == [0, 1]


def test_a_loop_input_that_is_only_read_through_stop_gradient_gets_zeros():
    with tf.Graph().as_default(), tf.Session() as session:
        x, w = tf.constant(2.0), tf.constant(3.0)
        (y,) = tf.while_loop(lambda y: y < 10, lambda y: [y * tf.stop_gradient(w)], [x])
        assert session.run(tf.gradients(y, [x, w])) == [9, 0]


def test_no_rule_is_needed_behind_stop_gradient():
    no_rule = tf.define_op("HasNoRule", "x", np.sin)
    f, w = tf.function(lambda x: no_rule(x)), tf.Variable(1.0)
    with tf.GradientTape(persistent=True) as tape:
        blocked, open_ = f(tf.stop_gradient(w)) * w, f(w * 1)
    assert tape.gradient(blocked, w).numpy() == pytest.approx(np.sin(1))
    with pytest.raises(LookupError, match="HasNoRule"):
        tape.gradient(open_, w)


def test_the_checker_notices_a_rule_that_ignores_g():
    careless = tf.define_op("IgnoresG", "x", np.sin)
    careless.gradient("x", formula="cos(x)")(lambda op, g: tf.cos(op.inputs[0]))
    with pytest.raises(AssertionError):
        tf.test.check_gradients(careless, 0.5)


def test_watched_variables_come_in_order_of_creation():
    first, second = tf.Variable(1.0), tf.Variable(2.0)
    with tf.GradientTape() as tape:
        _ = second * first
    assert [float(v) for v in tape.watched_variables()] == [1, 2]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_a_copied_variable_has_its_own_value(clone):
    v = tf.Variable([1.0], trainable=False)
    twin = clone(v)
    v.assign([2.0])
    assert (twin.numpy().tolist(), twin.trainable) == ([1], False)
