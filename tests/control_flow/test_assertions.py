import numpy as np
import pytest

import minitf as tf


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("equal", ([2, 2], 2), ([2, 3], 2)),
        ("none_equal", ([1, 3], 2), ([1, 2], 2)),
        ("less", (1, 2), (2, 2)),
        ("less_equal", (2, 2), (3, 2)),
        ("greater", (3, 2), (2, 2)),
        ("greater_equal", (2, 2), (1, 2)),
        ("near", (1.0, 1.0000001), (1.0, 1.0001)),
        ("positive", ([0.5],), ([0.0],)),
        ("negative", ([-1],), ([0],)),
        ("non_negative", ([0.0],), ([np.nan],)),
        ("non_positive", ([0],), ([1],)),
        ("all_finite", ([1.0],), ([np.inf],)),
    ],
)
def test_a_check_fails_just_past_its_boundary_with_the_users_message(name, good, bad):
    check = getattr(tf.debugging, f"assert_{name}")
    check(*good, message="my words")
    with pytest.raises(tf.errors.InvalidArgumentError, match="my words"):
        check(*bad, message="my words")


def test_a_named_size_must_be_the_same_in_every_shape():
    x = tf.zeros([2, 3])
    tf.debugging.assert_shapes([(x, ("N", 3)), (x[:, 0], ("N",)), (x, (..., None))])
    with pytest.raises(ValueError, match="3 is not 2"):
        tf.debugging.assert_shapes([(x, ("N", 3)), (x[0], ("N",))])


@pytest.mark.parametrize("shape", [(2, 3), (2, 2, 2)])
def test_shapes_that_are_unknown_are_checked_in_the_run(shape):
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32)
        check = tf.debugging.assert_shapes([(x, ("N", "N"))])
        session.run(check, {x: np.zeros((2, 2))})
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(check, {x: np.zeros(shape)})


def test_check_numerics_also_watches_the_backward_pass():
    x = tf.constant([1.0, 0.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.sqrt(tf.debugging.check_numerics(x, "x"))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"gradient of: x.*Inf.*\[1\]"):
        tape.gradient(y, x)
