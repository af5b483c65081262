import pytest

import minitf as tf
from minitf import viz


def test_a_function_that_fails_is_called_once():
    calls = []

    def broken(x):
        calls.append(x)
        return len(3)

    with pytest.raises(TypeError, match="has no len"):
        viz.draw(broken, 1)
    assert len(calls) == 1


def test_a_function_that_needs_values_is_called_once_and_drawn_as_it_went():
    calls, v = [], tf.Variable(1.0)

    def doubled(x):
        calls.append(x)
        while x * v < 20:
            x = x * 2
            v.assign_add(1.0)
        return x * float(v.numpy())

    assert "36" in str(viz.draw(doubled, 3))  # Two trips leave x = 12 and v = 3.
    assert (len(calls), v.numpy()) == (1, 1)


def test_values_inside_a_loop_come_from_an_eager_call_that_is_undone():
    v = tf.Variable(0.0)
    bump = tf.function(lambda: v.assign_add(1.0))

    def body(i, h):
        bump()
        return i + 1, h * 2 if h > 0 else h

    picture = viz.draw(lambda x: tf.while_loop(lambda i, h: i < 2, body, (0, x))[1], 3)
    assert "12" in str(picture) and v.numpy() == 0
