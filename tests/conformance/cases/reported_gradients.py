"""Faults that users have met in custom gradients, forward mode and Jacobians."""

import numpy as np
from kit import data, right

X, Y = data(7, 3), data(7, 1, seed=1)


def _arrays(tf, values):
    return tf.nest.map_structure(lambda value: None if value is None else np.asarray(value), values)


def custom_gradient_leaves_python_arguments_alone_in_eager_mode(tf):
    @tf.custom_gradient
    def quantize(x, bits):
        return tf.round(x * 2**bits) / 2**bits, lambda g: (g, None)

    x = tf.Variable([0.3, -0.8])
    with tf.GradientTape() as tape:
        y = quantize(x, 2)
    return _arrays(tf, [y, tape.gradient(y, x)])


def custom_gradient_passes_variables_to_any_keyword_catcher(tf):
    w = tf.Variable(2.0)

    @tf.custom_gradient
    def scale(x):
        return x * w, lambda g, **extra: (g, [5 * g for _ in extra["variables"]])

    with tf.GradientTape() as tape:
        y = scale(tf.constant(1.0))
    return tape.gradient(y, w).numpy()


def a_variable_that_is_an_argument_needs_no_variables_keyword(tf):
    w = tf.Variable(2.0)

    @tf.custom_gradient
    def square(_):
        return w * w, lambda g: 7 * g

    with tf.GradientTape() as tape:
        y = square(w)
    return tape.gradient(y, w).numpy()


def recompute_grad_reaches_inputs_and_variables(tf):
    w, x = tf.Variable(data(3, 3)), tf.constant(X)
    block = tf.recompute_grad(lambda h: tf.tanh(h @ w))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = block(block(x))
    return _arrays(tf, tape.gradient(y, [x, w]))


def batch_jacobian_of_a_constant_is_zero_in_its_dtype(tf):
    x = tf.constant(data(2, 3, dtype=np.float64))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = 3 * tf.ones([2, 1], tf.float64)
    return _arrays(tf, tape.batch_jacobian(y, x))


@right([0.75, 3.0])
def forward_over_forward_with_a_reused_value(tf):
    x, one = tf.constant(0.5), tf.constant(1.0)
    with tf.autodiff.ForwardAccumulator(x, one) as outer:
        with tf.autodiff.ForwardAccumulator(x, one) as inner:
            same = tf.identity(x)
            cube = same * same * same
        slope = inner.jvp(cube)
    return [float(slope), float(outer.jvp(slope))]
