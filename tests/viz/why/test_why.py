import numpy as np
import pytest

import minitf as tf
from minitf import viz
from minitf.core import OPS, Spec, define_op


def loop(body, trips=3):
    return lambda x: tf.while_loop(lambda i, h: i < trips, lambda i, h: (i + 1, body(h)), (0, x))[1]


@pytest.mark.parametrize(
    ("f", "x", "verdict", "cause", "op"),
    [
        (lambda x: tf.constant(2.0) * 3, 1, "None", "no path", "Mul"),
        (lambda x: tf.stop_gradient(x * 2) * 3, 1, "None", "stop_gradient", "StopGradient"),
        (lambda x: tf.cast(tf.cast(x, tf.int32), tf.float32), 1, "None", "integer cast", "Cast"),
        (lambda x: tf.cast(tf.argmax(x), tf.float32), [1, 2], "None", "no gradient", "ArgMax"),
        (lambda x: tf.sqrt(x * x), 0, "NaN", "NaN", "Sqrt"),
        (lambda x: tf.sqrt(x) * 2, 0, "Inf", "Inf", "Sqrt"),
        (lambda x: tf.square(tf.math.log(x)), -1, "NaN", "NaN", "Log"),
        (lambda x: tf.square(tf.exp(x)), 100, "Inf", "Inf", "Exp"),
        (lambda x: x * x, [1, np.nan], "NaN", "NaN", "Placeholder"),
        (loop(lambda h: tf.sqrt(h - 1) * 1.0, 2), 2, "Inf", "Inf", "Sqrt"),
        (loop(lambda h: tf.square(tf.math.log(h) - 2) - 9), 2, "NaN", "NaN", "Log"),
        (lambda x: tf.nn.relu(x * 2 - 9) * 3, [1, 2], "zero", "dead Relu", "Relu"),
        (lambda x: tf.tanh(x * 100), 1, "zero", "saturation", "Tanh"),
        (lambda x: tf.sigmoid(x * 30), -1, "nearly zero", "saturation", "Sigmoid"),
        (lambda x: tf.where(x > 5, x * x, 1.0), 1, "zero", "untaken branch", "SelectV2"),
        (
            lambda x: tf.cond(x > 5, lambda: x * x, lambda: 1.0),
            1,
            "zero",
            "untaken branch",
            "Switch",
        ),
        (lambda x: tf.cond(x > 5, lambda: x, lambda: x * 0), 1, "zero", "zero factor", "Mul"),
        (loop(lambda h: tf.nn.relu(h - 3)), 4, "zero", "dead Relu", "Relu"),
        (lambda x: tf.sin(x) * 0, 1, "zero", "zero factor", "Mul"),
        (lambda x: x - x, 1, "zero", "cancellation", "Placeholder"),
        (lambda x: tf.cos(x), 0, "zero", "flat", "Cos"),
    ],
)
def test_it_names_the_cause_and_the_op(f, x, verdict, cause, op):
    answer = viz.why(f, x)
    assert (answer.verdict, answer.cause, answer.op.type) == (verdict, cause, op)
    assert [box.kind for box in answer.scene.boxes].count("fault") == 1


def test_a_masked_log_is_explained_with_its_line_element_and_remedy():
    answer = viz.why(lambda x: tf.where(x > 0, tf.math.log(x), 0.0), [4, 0])
    assert answer.text.startswith("NaN starts in the gradient of Log (test_why.py:")
    assert "element 1: 0 / 0" in answer.text and "Mask the input of Log too" in answer.text
    assert "tf.math.log(x)" in answer.line


def test_a_healthy_gradient_is_called_healthy():
    answer = viz.why(lambda x: tf.nn.relu(x) * x, [-1, 2])
    assert (answer.cause, answer.op) == ("healthy", None) and "[0, 4]" in answer.text


def test_an_op_without_a_rule_is_named(monkeypatch):
    monkeypatch.setitem(OPS, "Cube", None)  # So that it leaves the registry again.
    cube = define_op("Cube", "x", infer=lambda x: Spec(x.dtype, x.shape), reference=lambda x: x**3)
    answer = viz.why(lambda x: cube(x) * 2, 1)
    assert (answer.cause, answer.op.type) == ("no gradient", "Cube")


def test_an_unwatched_tensor_is_named():
    x, w = tf.constant(1.0), tf.Variable(2.0)
    with tf.GradientTape() as tape:
        y = x * w
    answer = viz.why(y, x, tape=tape)
    assert answer.cause == "unwatched" and "tape.watch(x)" in answer.text


def test_a_last_op_outside_the_tape_is_noticed():
    w = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        h = w * w
    assert viz.why(h * 2, w, tape=tape).cause == "outside the tape"


def test_a_detour_through_numpy_is_noticed():
    w, v = tf.Variable([2.0, 1.0]), tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = v * np.sin((w * w).numpy())
    answer = viz.why(y, w, tape=tape)
    assert (answer.cause, answer.op.type) == ("outside the tape", "Mul")


def test_a_fault_stays_visible_in_a_folded_graph():
    def deep(x):
        for i in range(200):
            with tf.name_scope("cell"):
                x = tf.sqrt(x) if i == 120 else x * 1.0
        return x

    boxes = viz.why(deep, 0).scene.boxes
    assert len(boxes) <= 40
    assert ["∂#121 Sqrt" in box.lines[0] for box in boxes if box.kind == "fault"] == [True]
