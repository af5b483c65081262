import sys

import numpy as np
import pytest

import minitf as tf
from minitf.control_flow.copying import copy_graph


def define_softplus(slope):
    op = tf.define_op("MySoftplus", "x", lambda x: np.logaddexp(0, x))
    op.gradient("x", formula="g * sigmoid(x)")(lambda node, g: slope(g, node.inputs[0]))
    return op


def test_a_students_op_runs_and_differentiates_in_every_mode():
    softplus = define_softplus(lambda g, x: g * tf.sigmoid(x))
    assert tf.test.check_gradients(lambda x: softplus(x) * x, [-1.0, 0.0, 2.0], order=2) < 1e-7
    assert tf.function(lambda x: softplus(x))(tf.constant(0.0)) == pytest.approx(np.log(2))
    with tf.Graph().as_default(), tf.Session():
        x = tf.constant(0.0)
        assert tf.gradients(softplus(x), x)[0].eval() == 0.5


def test_the_checker_names_the_input_and_the_element_that_disagree():
    softplus = define_softplus(lambda g, x: g * tf.where(x > 2, 0.0 * x, tf.sigmoid(x)))
    with pytest.raises(AssertionError, match=r"weights\[1, 0\] = 3.*gives 0 .*give 0.95"):
        tf.test.check_gradients(
            lambda bias, weights: softplus(weights) + bias, 1.0, [[0, 1], [3, 1]]
        )


def test_the_checker_finds_a_mistake_that_only_the_second_order_shows():
    softplus = define_softplus(lambda g, x: g * tf.stop_gradient(tf.sigmoid(x)))
    tf.test.check_gradients(softplus, [0.5])
    with pytest.raises(AssertionError, match="the gradient of the result for x"):
        tf.test.check_gradients(softplus, [0.5], order=2)


def test_a_rule_that_returns_the_wrong_shape_is_reported():
    softplus = define_softplus(lambda g, x: tf.reduce_sum(g))
    with pytest.raises(ValueError, match=r"MySoftplus: it has shape \(\)"):
        tf.test.check_gradients(softplus, [1.0, 2.0])


def test_an_op_that_breaks_its_shape_rule_or_takes_a_taken_name_is_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape rule"):
        tf.define_op("Total", "x", np.sum)([1.0, 2.0])
    assert tf.define_op("Total", "x", np.sum, shape=lambda shape: [])([1.0, 2.0]) == 3
    with pytest.raises(ValueError, match="MyMul"):
        tf.define_op("Mul", "x y", np.add)


def test_an_op_without_a_gradient_says_so():
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = tf.define_op("Opaque", "x", np.exp)(x)
    with pytest.raises(LookupError, match="Opaque.*no gradient"):
        tape.gradient(y, x)


@tf.custom_gradient
def square_with_tenfold_slope(x):
    inner = x * 10
    return x * x, lambda g: g * inner


def test_a_custom_gradient_in_a_loop_sees_the_values_of_each_trip(session):
    x = tf.constant(2.0)
    _, y = tf.while_loop(
        lambda i, _: i < 2, lambda i, h: (i + 1, square_with_tenfold_slope(h)), (0, x)
    )
    assert tf.gradients(y, x)[0].eval() == 20 * 40


def test_a_custom_gradient_works_in_a_copy_of_its_graph(session):
    x = tf.constant(2.0)
    y = square_with_tenfold_slope(x)
    before = session.graph.version
    twin, copies = copy_graph(session.graph)
    assert tf.Session(graph=twin).run(tf.gradients(copies[y], copies[x])) == [20]
    assert session.graph.version == before


def test_a_jacobian_in_a_function_works_for_any_size():
    @tf.function(input_signature=[tf.TensorSpec([None])])
    def jacobian(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x * x[::-1]
        return tape.jacobian(y, x)

    np.testing.assert_array_equal(jacobian([1, 2, 3]), [[3, 0, 1], [0, 4, 0], [3, 0, 1]])


def test_nested_accumulators_give_a_second_derivative():
    x = tf.constant(2.0)
    with (
        tf.autodiff.ForwardAccumulator(x, 1.0) as outer,
        tf.autodiff.ForwardAccumulator(x, 1.0) as inner,
    ):
        y = x**3
    assert (inner.jvp(y), outer.jvp(inner.jvp(y))) == (12, 12)


def test_forward_mode_passes_through_a_function_with_a_loop_over_a_variable():
    w, x = tf.Variable(2.0), tf.constant(5.0)
    power = tf.function(lambda x: tf.foldl(lambda h, _: h * w, tf.range(3), x))
    with tf.autodiff.ForwardAccumulator(w, 1.0) as accumulator:
        y = power(x)
    assert accumulator.jvp(y) == 60


def test_py_function_runs_on_every_call_and_has_a_gradient():
    calls = []

    def cube(x):
        calls.append(float(x))
        return x**3

    f, x = tf.function(lambda x: tf.py_function(cube, [x], tf.float32)), tf.Variable(2.0)
    assert [f(x * 1), f(x * 2), calls] == [8, 64, [2, 4]]
    with tf.GradientTape() as tape:
        y = f(x * 1)
    assert tape.gradient(y, x) == 12


def test_print_shows_values_in_each_run_in_program_order(capsys):
    @tf.function
    def report(x):
        for i in tf.range(2):
            tf.print("trip", i, {"x": x}, output_stream=sys.stdout)
        tf.print(tf.reshape(tf.range(16), [2, 8]), output_stream=sys.stdout)

    report(tf.constant([1.0, 2.5]))
    lines = [
        "trip 0 {'x': [1 2.5]}",
        "trip 1 {'x': [1 2.5]}",
        "[[0 1 2 ... 5 6 7]",
        " [8 9 10 ... 13 14 15]]",
    ]
    assert capsys.readouterr().out.splitlines() == lines
