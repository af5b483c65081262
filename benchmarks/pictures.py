"""Check the visualizer's promises for big graphs and for pages. Exits with 1 if one is broken.

python benchmarks/pictures.py
"""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import minitf as tf
from minitf import viz

SECONDS = 5
BOXES = 40
PAGE_KILOBYTES = 500


def chain(length: int) -> tuple[Any, Any, dict[Any, Any]]:
    """One op after another: y, x and a feed."""
    with tf.Graph().as_default():
        y = x = tf.placeholder(tf.float32, [], name="x")
        for _ in range(length):
            y = tf.sin(y)
    return y, x, {x: 1.0}


def unrolled_rnn(steps: int) -> tuple[Any, Any, dict[Any, Any]]:
    """A scope for each time step, all sharing two weights."""
    with tf.Graph().as_default():
        xs = tf.placeholder(tf.float32, [steps, 4, 8], name="xs")
        w, u = (tf.Variable(0.1 * tf.random.normal([8, 8]), name=name) for name in "WU")
        h = tf.zeros([4, 8])
        for x in tf.unstack(xs):
            with tf.name_scope("cell"):
                h = tf.tanh(h @ w + x @ u)
        return tf.reduce_sum(h), [w, u], {xs: np.ones([steps, 4, 8])}


def loop(trips: int) -> tuple[Any, Any, dict[Any, Any]]:
    """A while_loop."""
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], name="x")
        _, y = tf.while_loop(lambda i, h: i < trips, lambda i, h: (i + 1, h * x), (0, x))
    return y, x, {x: 1.001}


def holds(what: str, make: Callable[[], viz.Picture], seconds: float | None = SECONDS) -> bool:
    """Time one picture, from the call to its SVG."""
    started = time.perf_counter()
    picture = make()
    kilobytes = len(picture.svg) / 1000
    took, boxes = time.perf_counter() - started, len(picture.scene.boxes)
    is_kept = boxes <= BOXES and (seconds is None or took < seconds)
    print(
        f"{what:<44}{took:6.2f} s{boxes:4} boxes{kilobytes:5.0f} kB  {'' if is_kept else 'BROKEN'}"
    )
    return is_kept


def page_holds() -> bool:
    """The traversal of 10 ops and 11 inputs has more than twenty steps."""

    def product(*xs: Any) -> Any:
        return functools.reduce(tf.multiply, xs)

    started = time.perf_counter()
    steps = viz.trace(product, *range(1, 12))
    kilobytes, took = len(steps.html.encode()) / 1000, time.perf_counter() - started
    print(f"{f'page of {len(steps)} steps, 10 ops':<44}{took:6.2f} s{kilobytes:15.0f} kB")
    return kilobytes < PAGE_KILOBYTES


def check(name: str, y: Any, x: Any, feed: Any, backprop_seconds: float | None) -> list[bool]:
    """The forward and the backward picture of one program."""
    return [
        holds(f"draw, {name}", lambda: viz.draw(y)),
        holds(
            f"backprop with values, {name}", lambda: viz.backprop(y, x, feed=feed), backprop_seconds
        ),
    ]


if __name__ == "__main__":
    results = [
        *check("100,000-op chain", *chain(100_000), backprop_seconds=None),
        *check("1,000-step RNN", *unrolled_rnn(1000), backprop_seconds=SECONDS),
        *check("1,000-trip loop", *loop(1000), backprop_seconds=SECONDS),
        page_holds(),
    ]
    sys.exit(not all(results))
