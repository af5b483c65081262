"""Forward mode, batching and recomputation: what they refuse, and what a student's op gets."""

import numpy as np
import pytest

import minitf as tf

MODES = pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "function"])
ROWS = np.float32([[1, -2, 3], [-4, 5, -6]])


def cube_op(name):
    op = tf.define_op(name, "x", lambda x: x**3)
    op.gradient("x", formula="3 x² g")(lambda op, g: 3 * op.inputs[0] ** 2 * g)
    return op


def jvp(f, x, v):
    with tf.autodiff.ForwardAccumulator(x, v) as accumulator:
        y = f(x)
    return accumulator.jvp(y)


def gradient(f, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = f(x)
    return tape.gradient(y, x)


@MODES
def test_a_students_op_has_a_tangent_and_runs_in_a_loop(mode):
    cube, x = cube_op("PlainCube"), tf.constant(ROWS)
    np.testing.assert_allclose(mode(lambda x: jvp(cube, x, x))(x), 3 * ROWS**3)
    with pytest.warns(UserWarning, match="PlainCube once for each example"):
        slopes = mode(lambda x: gradient(lambda x: tf.vectorized_map(cube, x), x))(x)
    np.testing.assert_allclose(slopes, 3 * ROWS**2)
    with pytest.raises(
        ValueError, match=r"(?s)no batch rule.*test_transforms.py.*@PlainCube.batch"
    ):
        tf.vectorized_map(lambda x: cube(x), x, fallback_to_while_loop=False)


def test_a_students_own_rules_are_used():
    cube, x = cube_op("RuledCube"), tf.constant(ROWS)
    cube.tangent(lambda op, dx: 7 * dx)
    cube.batch(lambda op, batch: cube(*batch.inputs))
    np.testing.assert_allclose(jvp(cube, x, x), 7 * ROWS)
    np.testing.assert_allclose(tf.vectorized_map(cube, x, fallback_to_while_loop=False), ROWS**3)


def assigns(x):
    total = tf.Variable(tf.zeros(3))
    return tf.vectorized_map(lambda row: total.assign_add(row), x)


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda x: tf.vectorized_map(sum, (x, tf.ones(3))), "vectorized_map.*equally many.*close"),
        (lambda x: jvp(tf.sin, x, tf.ones(2)), "ForwardAccumulator.*shape.*ones_like"),
        (assigns, "AssignAddVariableOp.*at once.*map_fn"),
        (lambda x: tf.vectorized_map(lambda r: r[r > 0], x, warn=False), "differ in shape.*Pad"),
        (
            lambda x: tf.vectorized_map(lambda r: tf.cond(r[0] > 0, lambda: r, lambda: r[1:]), x),
            "Merge.*differ by example.*Pad",
        ),
        (lambda x: tf.scan(tf.add, x, checkpoint_every=0), "checkpoint_every.*at least 1"),
    ],
)
def test_a_mistake_names_its_cause_and_the_users_line(call, says):
    with pytest.raises((ValueError, tf.errors.OpError), match=f"(?s){says}") as caught:
        call(tf.constant(ROWS))
    assert "test_transforms.py" in str(caught.value)


@MODES
def test_shapes_may_differ_by_example_on_the_way(mode):
    with pytest.warns(UserWarning, match="may differ by example"):
        sums = mode(lambda x: tf.vectorized_map(lambda r: tf.reduce_sum(r[r > 0]), x))(ROWS)
    assert sums.numpy().tolist() == [4, 5]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_batch_may_have_any_size(count):
    def one(x):
        y = tf.cond(x[0] > 0, lambda: tf.nn.softmax(x), lambda: -x)
        return tf.reshape(gradient(tf.reduce_max, x) + y, [-1, 1])

    mapped = tf.function(lambda x: tf.vectorized_map(one, x), [tf.TensorSpec([None, 3])])
    expected = np.reshape([one(tf.constant(row)) for row in ROWS[:count]], (count, 3, 1))
    for found in (mapped(ROWS[:count]), tf.vectorized_map(one, ROWS[:count])):
        np.testing.assert_allclose(found, expected, rtol=1e-6, strict=False)
        assert found.shape == (count, 3, 1)


@MODES
def test_an_untaken_branch_makes_no_nan_in_a_map(mode):
    def root(x):
        return tf.cond(x > 0, lambda: tf.sqrt(x), lambda: -x)

    slopes = mode(lambda x: gradient(lambda x: tf.vectorized_map(root, x), x))
    assert slopes(tf.constant([4.0, -1.0])).numpy().tolist() == [0.25, -1]


@MODES
def test_recomputation_sees_the_same_draws_and_assigns_once(mode):
    calls = tf.Variable(0)

    @tf.recompute_grad
    def noisy(x):
        calls.assign_add(1)
        return x * tf.random.uniform([50])

    def both(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = noisy(x)
        return y, tape.gradient(y, x)

    y, slopes = mode(both)(tf.ones(50))
    np.testing.assert_array_equal(y, slopes)
    assert int(calls) == 1


@MODES
@pytest.mark.parametrize("every", [1, 3, 20])
def test_checkpoints_change_no_result(mode, every):
    w = tf.Variable(0.7)

    def results(xs, **more):
        with tf.GradientTape() as tape:
            tape.watch(xs)
            ys = tf.scan(lambda h, x: tf.sin(h * w + x), xs, 0.0, **more)
            z = tf.while_loop(
                lambda i, h: i < 7, lambda i, h: (i + 1, tf.tanh(h) * w), (0, ys), **more
            )[1]
        return [z, *tape.gradient(z, [xs, w])]

    xs = tf.range(8.0)
    for got, expected in zip(mode(lambda xs: results(xs, checkpoint_every=every))(xs), results(xs)):
        np.testing.assert_allclose(got, expected, rtol=1e-5)
