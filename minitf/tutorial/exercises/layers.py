"""Checkers for the lessons on convolution, depth and attention. A tape gives the right answers."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import exercise, fresh, fresh_sizes, given
from minitf.tutorial.exercises.comparing import expect, in_numpy, parts_of, pulled_back


def _convolve(x: Any, k: Any) -> Any:
    return ops.conv2d(x[None, :, :, None], k[:, :, None, None], 1, "VALID")[0, :, :, 0]


@exercise
def convolution_gradients(answer: Callable[..., Any]) -> None:
    """`answer(x, k, g)` gives ∂x and ∂k of a convolution of two matrices."""
    a, b, c, d = fresh_sizes(2, 6, 4)
    for kernel, result in [((2, 2), (3, 3)), ((a, b), (c, d)), ((1, c), (a, 1)), ((d, a), (1, 1))]:
        k, g = fresh(-3, 3, *kernel), fresh(-3, 3, *result)
        x = fresh(-3, 3, *np.add(kernel, result) - 1)
        dx, dk = pulled_back(_convolve, g, x, k)
        got = parts_of(in_numpy(answer, x, k, g), "∂x", "∂k")
        case = f"For an image of {x.shape} and a kernel of {k.shape}"
        flipped = {
            "The kernel is the wrong way round. Stamping and sliding differ by a flip.": (
                pulled_back(_convolve, g, x, k[::-1, ::-1])[0]
            )
        }
        expect(f"{case}, ∂x", got[0], dx, "Where windows overlap, gradients add up.", flipped)
        hint = "Which pixels did each weight meet, and for which outputs?"
        expect(f"{case}, ∂k", got[1], dk, hint, {"It is flipped.": dk[::-1, ::-1]})


def _pool(x: Any, size: int, stride: int) -> Any:
    return ops.max_pool2d(x[None, :, :, None], size, stride, "VALID")[0, :, :, 0]


@exercise
def pooling_gradient(answer: Callable[..., Any]) -> None:
    """`answer(x, g, size, stride)` is the gradient of max pooling a matrix."""
    cases: list[Any] = [
        (2, 2, 0, "Only the largest pixel of a window gets a gradient: that window's."),
        (2, 2, -200, "All the pixels are negative here. Each window still has a winner."),
        (3, 1, -50, "A pixel may win several windows. What happens to its gradients?"),
        (*fresh_sizes(1, 4, 2), -50, "Windows start `stride` apart, and are `size` wide."),
        (2, 3, -50, "Pixels that are in no window get 0."),
    ]
    for size, stride, lowest, hint in cases:
        shape = fresh_sizes(7, 11, 2)
        x = (
            lowest
            + fresh(0, 1, shape[0] * shape[1]).argsort().reshape(shape)
            + fresh(0, 0.5, *shape)
        )
        pool = functools.partial(_pool, size=size, stride=stride)
        g = fresh(-9, 9, *pool(ops.constant(x)).shape)
        case = f"For an image of {x.shape}, size {size} and stride {stride}, the gradient"
        expect(case, in_numpy(answer, x, g, size, stride), pulled_back(pool, g, x)[0], hint)


@exercise
def leaky_stddev(answer: Callable[..., Any]) -> None:
    """`answer(n, leak)` is the σ at which a layer of leaky Relus keeps the gradient's size."""
    leaks = [0.0, 1.0, float(fresh(0.01, 0.3)), float(fresh(0.3, 0.7)), float(fresh(0.7, 1))]
    for n, leak in zip(fresh_sizes(1, 2000, 5), leaks):
        want = (2 / (n * (1 + leak**2))) ** 0.5
        mistakes = {
            "That is σ², the variance.": want**2,
            "That is for a plain Relu. The negative half now passes something too.": (2 / n) ** 0.5,
            "It is the squares that add up. What does the leak do to a square?": (
                (2 / (n * (1 + leak))) ** 0.5
            ),
        }
        hint = "Half of the terms pass whole, and half are scaled. What is their mean square?"
        got = given(answer(n, leak))
        expect(f"For n = {n} and leak = {leak:.2g}, σ", got, want, hint, mistakes)


def _normalize(h: Any) -> Any:
    return h / ops.sqrt(ops.reduce_mean(h * h, -1, keepdims=True))


@exercise
def normalize_gradient(answer: Callable[..., Any]) -> None:
    """`answer(h, g)` is the gradient of dividing each row by its root mean square."""
    for scale in (1, 0.2, 30, 1e-4):
        shape = fresh_sizes(3, 9, 2)
        h, g = scale * fresh(1, 3, *shape) * np.sign(fresh(-1, 1, *shape)), fresh(-3, 3, *shape)
        size = np.sqrt(np.mean(h * h, -1, keepdims=True))
        (want,) = pulled_back(_normalize, g, h)
        mistakes = {
            "h is used twice: the divisor depends on it too.": g / size,
            "The direction is right. Should a long row get as much as a short one?": want * size,
        }
        hint = "Each row has its own divisor, which was broadcast along that row."
        hint = "The rows are tiny here. Add nothing under the root." if scale < 0.1 else hint
        expect("The gradient", in_numpy(answer, h, g), want, hint, mistakes)


@exercise
def attention_gradients(answer: Callable[..., Any]) -> None:
    """`answer(q, k, v, weights, g)` gives ∂q, ∂k and ∂v of scaled dot-product attention."""
    for queries, keys, d, width in [(3, 3, 3, 3), *(fresh_sizes(2, 9, 4) for _ in range(3))]:
        q, k = fresh(-2, 2, queries, d), fresh(-2, 2, keys, d)
        v, g = fresh(-2, 2, keys, width), fresh(-2, 2, queries, width)
        weights = np.asarray(_weights(q, k))
        dq, dk, dv = pulled_back(lambda q, k, v: _weights(q, k) @ v, g, q, k, v)
        got = parts_of(in_numpy(answer, q, k, v, weights, g), "∂q", "∂k", "∂v")
        expect("∂v", got[2], dv, "A value collects from every query that gave it weight.")
        uncentred = weights * (g @ v.T) / d**0.5
        for name, mine, want, raw in [
            ("∂q", got[0], dq, uncentred @ k),
            ("∂k", got[1], dk, uncentred.T @ q),
        ]:
            mistakes = {
                "The division by √d has a gradient too.": want * d**0.5,
                "The gradients of one query's scores must add up to 0.": raw,
            }
            hint = "Find the gradient of the weights, then of the scores, and mind the transposes."
            expect(name, mine, want, hint, mistakes)


def _weights(q: Any, k: Any) -> Any:
    return ops.softmax(ops.matmul(q, k, transpose_b=True) / q.shape[1] ** 0.5)
