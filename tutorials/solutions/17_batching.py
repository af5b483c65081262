"""Solutions for lesson 17."""

import minitf as tf
from minitf.tutorial import check


def batched_add(xs, ys):
    while xs.ndim < ys.ndim:
        xs = xs[:, None]
    while ys.ndim < xs.ndim:
        ys = ys[:, None]
    return xs + ys


def clipped_mean(loss, w, xs, limit):
    def clipped(x):
        with tf.GradientTape() as tape:
            value = loss(w, x)
        g = tape.gradient(value, w)
        return g * limit / tf.maximum(tf.norm(g), limit)

    return tf.reduce_mean(tf.vectorized_map(clipped, xs), axis=0)


print(check("batched_add", batched_add))
print(check("clipped_mean", clipped_mean))
