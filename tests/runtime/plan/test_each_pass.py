"""Each pass alone: what it takes out of a plan, and what it must leave in."""

import numpy as np
import pytest

import minitf as tf
from minitf.core import OPS, observing


def run(fetches, feeds, passes):
    """The results, and the types of the steps that ran."""
    session, types = tf.Session(passes=passes), []
    session.run(tf.global_variables_initializer())
    with observing(lambda event, *step: event == "step" and step[1] and types.append(step[0].type)):
        return session.run(fetches, feeds), types


@pytest.fixture
def x(session):
    return tf.placeholder(tf.float32, [3])


def test_identities_are_bypassed_and_then_dropped(x):
    y = tf.stop_gradient(tf.identity(x)) + 1
    assert run(y, {x: [1, 2, 3]}, ["skip_identities"])[1] == ["Identity", "StopGradient", "AddV2"]
    result, types = run(y, {x: [1, 2, 3]}, ["skip_identities", "drop_unused"])
    assert (result.tolist(), types) == ([2, 3, 4], ["AddV2"])


def test_a_bypassed_identity_still_keeps_its_reader_on_its_own_branch(x):
    count = tf.Variable(0)
    y = tf.cond(x[0] > 0, lambda: count.assign_add(tf.identity(1)), lambda: count + 0)
    for first, expected in [(1, 1), (-1, 0)]:
        result, types = run(y, {x: [first, 0, 0]}, ["skip_identities", "drop_unused"])
        assert (result, types.count("AssignAddVariableOp")) == (expected, expected)


def test_an_unread_computation_is_not_dropped_since_it_may_fail(x):
    with tf.control_dependencies([tf.gather(x, 7 + tf.cast(x[0], tf.int32))]):
        y = x + 1
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(y, {x: [0, 0, 0]}, ["drop_unused"])


def test_constants_are_folded(x):
    result, types = run(x * (tf.sqrt(4.0) + 1), {x: [1, 2, 3]}, ["fold_constants"])
    assert (result.tolist(), types) == ([3, 6, 9], ["Mul"])


def test_random_numbers_large_results_and_errors_are_not_folded(session):
    assert "RandomUniform" in run(tf.random.uniform([2]), {}, ["fold_constants"])[1]
    assert run(tf.ones([300, 300]), {}, ["fold_constants"])[1] == ["Fill"]
    with pytest.raises(tf.errors.InvalidArgumentError, match="'quotient'"):
        run(tf.math.floordiv(1, 0, "quotient"), {}, ["fold_constants"])


def test_equal_steps_are_merged_and_others_are_not(x):
    fetches = [x * 2 + x * 2, x * 3, tf.cumsum(x), tf.cumsum(x, reverse=True)]
    results, types = run(fetches, {x: [1, 2, 3]}, ["merge_duplicates"])
    np.testing.assert_array_equal(results, [[4, 8, 12], [3, 6, 9], [1, 3, 6], [6, 5, 3]])
    assert sorted(types) == ["AddV2", "Cumsum", "Cumsum", "Mul", "Mul"]


def test_reads_are_merged_up_to_an_assignment_and_draws_never(session):
    v = tf.Variable(1.0)
    fetches = [v + v, v.assign(5.0), tf.random.normal([], seed=1), tf.random.normal([], seed=1)]
    results, types = run(fetches, {}, ["merge_duplicates"])
    assert results[:2] == [2, 5]
    assert (types.count("ReadVariableOp"), types.count("RandomStandardNormal")) == (2, 2)


def test_an_elementwise_chain_is_one_step_that_gives_each_fetched_value(x):
    inner, values = x * 2 + 1, np.float32([-1, 0, 0.5])
    results, types = run([inner, tf.tanh(inner)], {x: values}, ["fuse_elementwise"])
    np.testing.assert_allclose(results, [values * 2 + 1, np.tanh(values * 2 + 1)], rtol=1e-6)
    assert types == ["Mul+AddV2+Tanh"]


def test_a_chain_ends_where_the_shape_changes(x):
    result, types = run(tf.exp(x * 0) + tf.ones([2, 3]), {x: [1, 2, 3]}, ["fuse_elementwise"])
    assert result.tolist() == [[2] * 3] * 2 and "Mul+Exp" in types


def test_an_error_in_a_fused_step_names_the_users_op(session):
    a, b = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    with pytest.raises(tf.errors.InvalidArgumentError, match="'culprit'"):
        run(tf.exp(tf.add(-a, b, "culprit")), {a: [1, 2], b: [1, 2, 3]}, ["fuse_elementwise"])


def test_later_passes_see_what_a_users_pass_has_made(x):
    def subtract_instead(steps):
        for step in steps:
            if step.is_a(OPS["AddV2"]):
                step.become(OPS["Sub"], step.inputs)
        return steps

    result, types = run(-(x + 1), {x: [1, 2, 3]}, [subtract_instead, "fuse_elementwise"])
    assert (result.tolist(), types) == ([0, -1, -2], ["Sub+Neg"])


@pytest.mark.parametrize(
    "bad, message", [(lambda steps: None, "returned None"), (lambda steps: steps[1:], "'mul:0'")]
)
def test_a_pass_that_loses_a_step_is_told_so(x, bad, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tf.Session(passes=[bad]).run(x * 2 + 1, {x: [1, 2, 3]})


def test_the_gradient_of_a_variance_broadcasts_and_negates_no_whole_tensor(session):
    x = tf.placeholder(tf.float32, [2, 3])
    slopes = tf.gradients(tf.reduce_sum(tf.reduce_mean(tf.sin(x - x[:, :1]), 1) ** 2), x)
    feeds = {x: [[1, 2, 4], [0, 5, 3]]}
    (expected, before), (found, after) = (run(slopes, feeds, p) for p in ([], ["stay_small"]))
    np.testing.assert_array_equal(found, expected)
    assert after.count("BroadcastTo") < before.count("BroadcastTo")
    assert (before[before.index("Neg") + 1], after[after.index("Neg") - 1]) == ("Sum", "Sum")


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64])
def test_the_gradient_of_a_loop_adds_each_row_in_place(session, dtype):
    xs = tf.placeholder(dtype, [3, 2])
    start = 0, tf.ones([2], dtype)
    _, y = tf.while_loop(lambda t, h: t < 4, lambda t, h: (t + 1, h * tf.gather(xs, t % 3)), start)
    feeds = {xs: [[1, 2], [3, 4], [5, 6]]}
    (slopes,), types = run(
        tf.gradients(y, xs), feeds, ["skip_identities", "drop_unused", "fuse_row_updates"]
    )
    assert slopes.tolist() == [[30, 96], [5, 24], [3, 16]]
    assert types.count("UnsortedSegmentSum+AddN") == 4


def test_a_chain_in_the_body_of_a_loop_may_have_several_results(x):
    def body(i, a, b):
        i, a = i + 1, a * a
        return i, a, a + b

    results = tf.while_loop(lambda i, a, b: i < 2, body, (0, x, x))[1:]
    (a, b), types = run(results, {x: [1, 2, 3]}, ["fuse_elementwise"])
    assert (a.tolist(), b.tolist(), types.count("Mul+AddV2")) == ([1, 16, 81], [3, 22, 93], 2)


@pytest.mark.parametrize("depth", [40, 300, 600])
def test_a_product_added_to_a_spent_value_overwrites_neither_factor(session, depth):
    random = np.random.RandomState(0)
    arrays = [random.randn(*shape) for shape in [(40, depth), (depth, 300), (40, 300)]]
    inputs = [tf.placeholder(tf.float64, array.shape) for array in arrays]
    a, b, c = (-x for x in inputs)
    result, types = run(a @ b + c, dict(zip(inputs, arrays)), ["fuse_products"])
    assert "MatMul+AddV2" in types
    np.testing.assert_allclose(result, arrays[0] @ arrays[1] - arrays[2], atol=1e-10)
