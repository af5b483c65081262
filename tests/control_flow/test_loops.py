import os
import signal
import threading

import numpy as np
import pytest
import random_programs

import minitf as tf
from minitf.control_flow import close_loop, lists, stacking
from minitf.ops.math.arithmetic import AddN
from minitf_c.tensor import list_items


def repeat(times, step, start):
    return tf.while_loop(lambda i, _: i < times, lambda i, h: (i + 1, step(h)), (0, start))[1]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_equals_its_eager_run_to_second_order(seed):
    random_programs.check(seed)


@pytest.mark.parametrize("seed", range(100, 106))
def test_a_random_program_equals_its_eager_run_to_third_order(seed):
    random_programs.check(seed, order=3)


def test_loop_gradient_uses_each_iterations_own_value(session):
    x = tf.placeholder(tf.float64, [])
    (slope,) = tf.gradients(repeat(2, lambda h: h * h, x), x)
    # y = x**4. Reusing the last iteration's h = 9 for both steps would give 324.
    assert session.run(slope, {x: 3.0}) == 4 * 3.0**3


def test_third_derivative_of_a_cond_in_nested_loops(session):
    x = tf.placeholder(tf.float64, [])
    orders = [
        repeat(
            2,
            lambda h: repeat(2, lambda v: tf.cond(v > 0, lambda: v * x, lambda: tf.sqrt(-v)), h),
            x,
        )
    ]
    for _ in range(3):
        orders += tf.gradients(orders[-1], x)
    assert session.run(orders, {x: 2}) == [32, 80, 160, 240]  # x**5, and no NaN from the sqrt.


def test_a_loop_saves_what_changes_and_not_its_invariants(session):
    x, w, saved = tf.constant(5.0), tf.constant(2.0), []
    y = repeat(3, lambda h: h * w, x)
    grads = tf.gradients(
        y,
        [x, w],
        observer=lambda event, *details: saved.append(details) if event == "save" else None,
    )
    assert [tensor.op.type for tensor, _, _ in saved] == ["Switch"]
    assert session.run(grads) == [8, 60]


def test_a_loops_switch_is_visited_twice_and_after_all_its_exits(session):
    x, popped = tf.constant(2.0), []
    _, a, b = tf.while_loop(lambda i, *_: i < 2, lambda i, a, b: (i + 1, a * b, b), (0, x, x))
    tf.gradients(
        a + tf.exp(b),
        x,
        observer=lambda event, *details: popped.append(details[0].type) if event == "pop" else None,
    )
    assert popped[:6] == ["AddV2", "Exp", "Exit", "Exit", "Switch", "Switch"]
    assert popped.count("Switch") == 4


def test_a_variable_assigned_in_a_loop_is_differentiated_at_the_values_that_were_read(session):
    w, x = tf.Variable(2.0), tf.constant(1.0)

    def step(h):
        product = h * w
        with tf.control_dependencies([w.assign_add(1.0)]):
            return tf.identity(product)

    slopes = tf.gradients(repeat(3, step, x), [x, w])
    w.initializer.run()
    assert session.run(slopes) == [2 * 3 * 4, 3 * 4 + 2 * 4 + 2 * 3]


def test_a_countdown_can_be_built_from_the_primitives(session):
    start = tf.placeholder(tf.int32, [])
    entered = tf.raw_ops.Enter(data=start, frame_name="down", is_constant=False)
    three = tf.raw_ops.Enter(data=tf.constant(3), frame_name="down", is_constant=True)
    value, _ = tf.raw_ops.Merge(inputs=[entered, entered])
    done, going = tf.raw_ops.Switch(data=value, pred=tf.raw_ops.LoopCond(input=value >= three))
    close_loop(value.op, tf.raw_ops.NextIteration(data=going - three))
    assert session.run(tf.raw_ops.Exit(data=done), {start: 11}) == 2
    with pytest.raises(ValueError, match="through an Enter"):
        session.run(tf.raw_ops.Exit(data=done + 1), {start: 11})
    with pytest.raises(ValueError, match="inside"):
        session.run(going, {start: 11})


def test_ctrl_c_stops_an_endless_loop_and_the_session_still_works(session):
    limit = tf.placeholder(tf.float64, [])
    (count,) = tf.while_loop(lambda n: n < limit, lambda n: [n + 1], [np.float64(0)])
    assert session.run(count, {limit: 3}) == 3
    # A process that was started in the background ignores Ctrl-C until it is told otherwise.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        session.run(count, {limit: 2e9})  # Minutes, if nothing stops it.
    signal.signal(signal.SIGINT, before)
    assert session.run(count, {limit: 5}) == 5


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda i, s: (i + 1, {"h": tf.cast(s["h"], tf.int32)}), TypeError, "is float32 before"),
        (lambda i, s: (i + 1, {"h": s["h"][None]}), ValueError, r"\[1\]\['h'\] has shape \(\)"),
        (lambda i, s: (i + 1, {"g": s["h"]}), ValueError, r"keys \['h'\] at \[1\]"),
    ],
)
def test_a_body_that_changes_a_variables_form_says_which_one(session, body, kind, words):
    with pytest.raises(kind, match=words):
        tf.while_loop(lambda i, _: i < 3, body, (0, {"h": 1.0}))


def test_branches_that_disagree_say_where(session):
    with pytest.raises(TypeError, match=r"result\[1\] is float32 in the true branch and int32"):
        tf.cond(tf.constant(True), lambda: (1, tf.ones([])), lambda: (1, tf.constant(1)))


def test_a_tensor_of_a_loop_says_why_it_cannot_leave(session):
    leaked = []
    y = repeat(2, lambda h: leaked.append(h * 2) or leaked[0], 1.0)
    for use in [lambda: leaked[0] + 1, leaked[0].eval, lambda: tf.gradients(y, leaked)]:
        with pytest.raises(ValueError, match="another value on each trip"):
            use()


def test_outside_a_graph_the_constructs_are_plain_python():
    assert tf.cond(tf.constant(2) > 1, lambda: "yes", lambda: 1 / 0) == "yes"
    assert tf.while_loop(lambda n: n < 9, lambda n: n * 2, [1], maximum_iterations=3)[0] == 8
    assert tf.switch_case(tf.constant(7), [lambda: 0, lambda: 1]) == 1
    assert tf.case([(tf.constant(False), lambda: 0)], default=lambda: 5) == 5
    assert tf.foldr(lambda a, b: a * 10 + b, [1, 2, 3]) == 321
    np.testing.assert_array_equal(tf.map_fn(lambda row: row[::-1], tf.eye(2)), [[0, 1], [1, 0]])


def test_a_tensor_array_scatters_splits_and_differentiates(session):
    x = tf.constant([1.0, 2.0, 3.0])
    scattered = tf.TensorArray(tf.float32, 4).scatter([3, 0, 1], x * x).stack()
    parts = tf.TensorArray(tf.float32, 2).split(x * x, [1, 2])
    slopes = [tf.gradients(y, x)[0] for y in (scattered[:2], parts.read(1))]
    np.testing.assert_array_equal(scattered.eval(), [4, 9, 0, 1])
    np.testing.assert_array_equal(session.run(slopes), [[0, 4, 6], [0, 4, 6]])


def test_the_list_kernels_agree_with_their_references():
    def plain(value):
        return (
            [x if x is None else plain(x) for x in list_items(value)]
            if value.dtype.is_list
            else value.numpy().tolist()
        )

    def both(op, *inputs, **attrs):
        tensors = [tf.convert_to_tensor(x) for x in inputs]
        native = tf.nest.flatten(op(*tensors, **attrs))
        reference = op.routine(attrs, len(tensors)).reference(tensors)
        assert list(map(plain, native)) == list(map(plain, reference))
        return native[0]

    random, kind = np.random.RandomState(0), {"element_dtype": tf.float32}
    items = both(stacking.TensorListFromTensor, tf.ones([3, 2]), [2])
    for _ in range(200):
        length, item = (
            int(both(lists.TensorListLength, items)),
            tf.constant(random.randint(9, size=2), tf.float32),
        )
        sparse = both(lists.TensorListReserve, [2], length, **kind)
        sparse = both(
            lists.TensorListSetItem,
            sparse,
            random.randint(length + 3),
            item,
            resize_if_index_out_of_bounds=True,
        )
        items = both(AddN, items, sparse)
        both(lists.TensorListGetItem, items, random.randint(length), [2], **kind)
        both(stacking.TensorListStack, items, [2], num_elements=-1, **kind)
        items = both(lists.TensorListResize, items, random.randint(2, 12))
        items = both(
            lists.TensorListPopBack, both(lists.TensorListPushBack, items, item), [2], **kind
        )


def test_a_value_of_the_condition_can_be_used_in_the_body_but_not_differentiated(session):
    x, made = tf.constant(2.0), []

    def goes_on(h):
        made.append(h * x)
        return made[0] < 10

    (y,) = tf.while_loop(goes_on, lambda h: made, [x])
    assert y.eval() == 8
    with pytest.raises(LookupError, match="again in the body"):
        tf.gradients(y, x)
