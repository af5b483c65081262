import numpy as np
import pytest
from matplotlib.figure import Figure

import minitf as tf
from minitf import viz


@pytest.fixture
def ax():
    return Figure().subplots()


def test_history_gives_each_curve_a_style_of_its_own(ax):
    assert viz.plot.history({"loss": [3, 2], "val_loss": [4, 3]}, ax=ax) is ax
    assert [list(line.get_ydata()) for line in ax.lines] == [[3, 2], [4, 3]]
    assert len({line.get_linestyle() for line in ax.lines}) == 2
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("epoch", "loss")


def test_derivative_draws_each_order_and_finite_differences(ax):
    curves = viz.plot.derivative(tf.sin, -3, 3, order=2, ax=ax).lines
    for line, truth in zip(curves, [np.sin, np.cos, lambda x: -np.sin(x), np.cos], strict=True):
        np.testing.assert_allclose(line.get_ydata(), truth(line.get_xdata()), atol=1e-7)


def test_derivative_takes_a_function_with_float32_variables(ax):
    w = tf.Variable(3.0)
    np.testing.assert_allclose(
        viz.plot.derivative(lambda x: w * x, 0, 1, ax=ax).lines[1].get_ydata(), 3
    )


def test_gradients_are_normed_by_layer_on_a_log_scale(ax):
    with tf.name_scope("first"):
        w, b = tf.Variable(1.0, name="w"), tf.Variable(1.0, name="b")
    with tf.name_scope("second"):
        v = tf.Variable(1.0, name="w")
    viz.plot.gradients(lambda x: 3 * w + 4 * b + x * v, 7.0, ax=ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["first", "second"]
    assert (list(ax.lines[0].get_ydata()), ax.get_yscale()) == ([5, 7], "log")


def test_gradients_over_time_show_the_decay(ax):
    with tf.GradientTape() as tape:
        states = [tf.Variable(1.0) * 1]
        for _ in range(3):
            states.append(states[-1] * 0.5)
    viz.plot.gradients_over_time(states[-1], states, tape=tape, ax=ax)
    assert list(ax.lines[0].get_ydata()) == [0.125, 0.25, 0.5, 1]


def test_descent_follows_the_optimizer(ax):
    optimizer = tf.train.GradientDescentOptimizer(0.25)
    viz.plot.descent(lambda x, y: x * x + 2 * y * y, (4, 1), optimizer, steps=2, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[4, 1], [2, 0], [1, 0]]


def test_boundary_lies_where_the_logit_is_zero(ax):
    points = np.array([[0.0, 0.0], [3.0, 1.0]])
    viz.plot.boundary(lambda x: x[:, 0] - 2, points, [0, 1], ax=ax)
    line = next(contours for contours in ax.collections if not contours.filled)
    np.testing.assert_allclose(line.get_paths()[0].vertices[:, 0], 2, atol=1e-5)
