"""The peak memory of a derivative, counted in activations of one layer.

    python benchmarks/activations.py

The model is 49 dense layers with a sigmoid. The memory pool counts the bytes.
"""

from collections.abc import Callable
from typing import Any

import minitf as tf
from minitf_c import pool

ROWS, WIDTH = 8192, 32
ACTIVATION = 4 * ROWS * WIDTH
x = tf.random.normal([ROWS, WIDTH])
weights = [(tf.Variable(tf.eye(WIDTH)), tf.Variable(tf.zeros(WIDTH))) for _ in range(49)]


def layers(h: Any, some: list[Any] = weights) -> Any:
    """A dense layer for each of `some` weights."""
    for w, b in some:
        h = tf.sigmoid(h @ w + b)
    return h


def in_blocks(h: Any) -> Any:
    """The same, recomputed seven layers at a time."""
    for first in range(0, 49, 7):
        h = tf.recompute_grad(layers)(h, weights[first : first + 7])
    return h


def loop(every: int | None) -> Callable[[Any], Any]:
    """100 trips through the first layer."""

    def trip(i: Any, h: Any) -> Any:
        return i + 1, layers(h, weights[:1])

    return lambda h: tf.while_loop(lambda i, _: i < 100, trip, (0, h), checkpoint_every=every)[1]


def backward(model: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The gradients of all the weights."""

    def gradients(x: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model(x))
        return tape.gradient(loss, weights)

    return gradients


def forward(x: Any) -> Any:
    """The tangent of the loss, for a change of the input."""
    with tf.autodiff.ForwardAccumulator(x, x) as accumulator:
        loss = tf.reduce_sum(layers(x))
    return accumulator.jvp(loss)


def peak(derivative: Callable[[Any], Any]) -> float:
    """The most activations that one call holds, beside its input."""
    before = pool.used_bytes()
    pool.peak_bytes()
    derivative(x)
    return (pool.peak_bytes() - before) / ACTIVATION


if __name__ == "__main__":
    print("| derivative | eager | `tf.function` |\n|---|---|---|")
    for name, derivative in {
        "49 layers, backward": backward(layers),
        "with `recompute_grad` on every 7": backward(in_blocks),
        "49 layers, forward": forward,
        "a loop of 100 trips, backward": backward(loop(None)),
        "with `checkpoint_every=10`": backward(loop(10)),
    }.items():
        print(f"| {name} | {peak(derivative):.1f} | {peak(tf.function(derivative)):.1f} |")
