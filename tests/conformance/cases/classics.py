"""The first programs of a lesson on graphs, with the names that lessons print."""

import numpy as np
from kit import right, tolerance


def ops_are_named_after_what_they_do(tf):
    with tf.Graph().as_default():
        a = tf.constant(0.0)
        b = 2.0 * a
        return [a.name, b.name, b.op.inputs[0].name, (a + b).name]


@right(["gradients/Fill:0", "gradients/Fill:0"])
def addition_passes_the_seed_through(tf):
    with tf.Graph().as_default():
        a = tf.constant(0.0)
        b = 2.0 * a
        return [g.name for g in tf.gradients(a + b, [a, b], stop_gradients=[a, b])]


def square_sums_its_two_paths(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session() as sess:
        x = tf.constant(7.0)
        (grad,) = tf.gradients(x * x * tf.constant(0.1), x)
        return [grad.name, sess.run(grad)]


def cube_sums_its_three_paths(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session() as sess:
        x = tf.constant(7.0)
        (grad,) = tf.gradients(x * x * x * tf.constant(0.1), x)
        return [grad.name, len(grad.op.inputs), sess.run(grad)]


@tolerance(1e-4)
def a_line_is_fitted_one_point_at_a_time(tf):
    xs = np.linspace(1.0, 9.0, 12)
    ys = 0.3 * xs + 0.8 + 0.1 * np.sin(5 * xs)
    with tf.Graph().as_default(), tf.compat.v1.Session() as sess:
        x, y = tf.compat.v1.placeholder(tf.float32), tf.compat.v1.placeholder(tf.float32)
        w, b = tf.Variable(-0.06, name="weight"), tf.Variable(-0.73, name="bias")
        cost = tf.reduce_sum(tf.pow(tf.add(tf.multiply(x, w), b) - y, 2.0)) / (2.0 * len(xs))
        step = tf.compat.v1.train.GradientDescentOptimizer(0.01).minimize(cost)
        sess.run(tf.compat.v1.global_variables_initializer())
        for _ in range(100):
            for point in zip(xs, ys):
                sess.run(step, dict(zip((x, y), point)))
        return [step.name, w.name, sess.run([w, b]), sess.run(cost, {x: xs, y: ys})]
