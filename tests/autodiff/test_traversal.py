import numpy as np
import pytest

import minitf as tf


def diamond(x):
    a = x * x
    return a * 5 + a * x


def test_the_gradient_of_a_square_is_the_sum_of_two_paths(session):
    x = tf.constant(7.0)
    (slope,) = tf.gradients(x * x * 0.1, x)
    assert slope.name == "gradients/AddN:0"
    assert session.run(list(slope.op.inputs) + [slope]) == pytest.approx([0.7, 0.7, 1.4])


def test_pending_counts_count_edges_and_an_op_waits_for_all_of_them(session):
    x, counts, popped = tf.constant(3.0, name="x"), {}, []

    def observer(event, *details):
        if event == "mark":
            counts.update({op.name: count for op, count in details[0].pending.items()})
        elif event == "pop":
            popped.append(details[0].name)

    (slope,) = tf.gradients(diamond(x), x, observer=observer)
    assert counts == {"x": 3, "mul": 2, "mul_1": 1, "mul_2": 1, "add": 0}
    assert popped == ["add", "mul_1", "mul_2", "mul", "x"]
    assert slope.eval() == 57


def test_a_tape_takes_the_same_steps_as_a_graph():
    on_tape, in_graph = [], []
    x = tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = diamond(x)
    tape.gradient(y, x, observer=lambda event, *_: on_tape.append(event))
    with tf.Graph().as_default():
        x = tf.constant(3.0)
        tf.gradients(diamond(x), x, observer=lambda event, *_: in_graph.append(event))
    assert on_tape == in_graph and on_tape.count("sum") == 2


def test_a_gradient_adds_only_the_nodes_that_it_needs(session):
    x, w, b = tf.placeholder(tf.float32, [None, 3]), tf.ones([3, 2]), tf.ones([2])
    y, seed = x @ w + b, tf.placeholder(tf.float32, [None, 2])
    before = session.graph.version
    tf.gradients(y, [w, b], seed)
    added = [op for op in session.graph.get_operations()[before:] if op.type != "Const"]
    assert [(op.type, op.forward_op.type) for op in added] == [
        ("Sum", "AddV2"),
        ("MatMul", "MatMul"),
    ]


def test_partial_gradients_are_summed_on_each_device_first(session):
    x, ys = tf.constant(2.0), []
    for device in ["/cpu:0", "/cpu:1"]:
        with tf.device(device):
            ys.append(x * x)
    (slope,) = tf.gradients(ys, x, colocate_gradients_with_ops=True)
    sums = [(g.op.type, g.device, len(g.op.inputs)) for g in slope.op.inputs]
    assert sums == [("AddN", "/device:CPU:0", 2), ("AddN", "/device:CPU:1", 2)]
    assert slope.eval() == 8


def test_gated_gradients_wait_for_each_other(session):
    a, b = tf.constant(2.0), tf.constant(3.0)
    da, db = tf.gradients(a * b, [a, b], gate_gradients=True, name="back")
    (gate,) = da.op.control_inputs
    assert set(gate.control_inputs) == {da.op.inputs[0].op, db.op.inputs[0].op}
    assert da.name.startswith("back/") and session.run([da, db]) == [3, 2]


def test_the_exponent_gets_a_finite_gradient_at_zero_and_negative_bases():
    exponent = tf.Variable([2.0, 3.0, 2.0])
    with tf.GradientTape() as tape:
        y = tf.pow([0.0, -2.0, 3.0], exponent)
    np.testing.assert_allclose(tape.gradient(y, exponent), [0, 0, 9 * np.log(3)], rtol=1e-6)


def test_a_chain_of_100_000_ops_works_on_a_tape():
    x = y = tf.constant(1.5)
    with tf.GradientTape() as tape:
        tape.watch(x)
        for _ in range(100_001):
            y = -y
    assert tape.gradient(y, x) == -1


def test_a_chain_of_100_000_ops_works_in_a_graph(session):
    x = y = tf.placeholder(tf.float32, [])
    for _ in range(100_001):
        y = -y
    assert session.run([y, *tf.gradients(y, x)], {x: 1.5}) == [-1.5, -1]
