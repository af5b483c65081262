"""Lab 5: patches, their transpose, convolution and max pooling."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes
from minitf.tutorial.labs.checkers.trying import on_copies, own, partials_of, same, truth_of, try_op
from minitf.tutorial.labs.records import Op


def _cases() -> Iterator[tuple[np.ndarray, int, int, int]]:
    """Images, the height and width of a window, and a stride."""
    yield fresh(-2, 2, 1, 3, 3, 1), 2, 2, 1
    for stride, extra in itertools.product((1, 2, 3), (0, 1)):
        (count, channels), (kh, kw) = fresh_sizes(2, 4, 2), fresh_sizes(1, 4, 2)
        rows, columns = fresh_sizes(1, 3, 2)
        height, width = kh + rows * stride + extra, kw + columns * stride + extra
        yield fresh(-2, 2, count, height, width, channels), kh, kw, stride


def _patches(kh: int, kw: int, channels: int, stride: int) -> Op:
    """A convolution with a filter for each place in the window copies the windows out."""
    filters = np.eye(kh * kw * channels).reshape(kh, kw, channels, -1)

    def function(x: Any) -> Any:
        flat = ops.conv2d(x, filters, stride, "VALID")
        return ops.reshape(flat, [*flat.shape[:3], kh, kw, channels])

    return truth_of(function, 1)


@exercise
def lab5_patches(answer: Any) -> None:
    """`answer(x, kh, kw, stride)` has the axes image, row, column, kh, kw and channel."""
    for x, kh, kw, stride in _cases():
        same(
            f"For {x.shape}, a window of {kh} × {kw} and stride {stride}, the result",
            on_copies("It", answer, x, kh, kw, stride),
            _patches(kh, kw, x.shape[3], stride).forward(x),
            "Window (r, c) starts at pixel (r * stride, c * stride), and must fit in the image.",
        )


@exercise
def lab5_unpatch(answer: Any) -> None:
    """`answer(g, shape, stride)` is the gradient of taking patches from images of `shape`."""
    for x, kh, kw, stride in _cases():
        truth = _patches(kh, kw, x.shape[3], stride)
        g = fresh(-2, 2, *truth.forward(x).shape)
        same(
            f"For {x.shape}, a window of {kh} × {kw} and stride {stride}, the result",
            on_copies("It", answer, g, x.shape, stride),
            truth.backward(g, None, x)[0],
            "A pixel in several windows collects from all of them, and one in none gets 0.",
        )


def _convolve(stride: int, pad: int, x: Any, w: Any) -> Any:
    return ops.conv2d(ops.pad(x, [[0, 0], [pad, pad], [pad, pad], [0, 0]]), w, stride, "VALID")


@exercise
def lab5_conv(answer: Any) -> None:
    """`answer(stride, pad)` is the op of images and filters."""
    for pad in (0, 1, 2):
        for x, kh, kw, stride in _cases():
            try_op(
                own(answer, stride, pad),
                functools.partial(_convolve, stride, pad),
                [x, fresh(-2, 2, kh, kw, x.shape[3], *fresh_sizes(1, 5, 1))],
                "Go back through the product, the patches and the padding. Mind `[0:-0]`.",
                "Pad only the height and the width, and do not flip the filter.",
                f" with stride {stride} and pad {pad}",
            )


@exercise
def lab5_pool(answer: Any) -> None:
    """`answer(size)` is the op that keeps the largest of each square. Ties may go either way."""
    for size, extra in itertools.product((2, 3), (0, 1)):
        count, rows, columns, channels = fresh_sizes(1, 4, 4)
        x = fresh(1, 3, count, rows * size + extra, columns * size + extra, channels)
        pool = functools.partial(ops.max_pool2d, ksize=size, strides=size, padding="VALID")
        op, hint = own(answer, size), "Only the largest of a window, in each channel, gets its g."
        try_op(op, pool, [x], hint, "The stride is the size.", f" of size {size}")
        negative = "All the pixels are negative here. Each window still has a largest."
        try_op(op, pool, [-x], negative, negative, f" of size {size}")
        ranks, near = (
            fresh(0, 1, size**2).argsort(),
            "Nearly equal pixels do not tie.",
        )
        for window in (1e-9 * ranks, 1 + 1e-6 * ranks):
            try_op(op, pool, [window.reshape(1, size, size, 1)], near, near, f" of size {size}")
        x, g = np.zeros((1, size, size, channels)), fresh(1, 2, 1, 1, 1, channels)
        (partial,) = partials_of("On a tie,", op, g, 0 * g, x)
        if not close(np.sum(partial, (1, 2), keepdims=True), g):
            raise Wrong("On a tie, a window's partials must still add up to its g. Pick or share.")
