"""The batch rules of the convolutions.

While all examples share the filter, their images simply join one batch. A filter for each example,
as in gradients for each example, needs the convolution spelled out: copy out the windows, and
multiply. The einsum formulas are those of `convolution_ops.py`, with b for the example.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Dims, Node, Tensor
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.nn.sliding import Sliding


class ConvolutionBatches:
    """The rules for the three ops of one kind of convolution, whose result has `y_axes`."""

    def __init__(self, sliding: Callable[..., Sliding], y_axes: str) -> None:
        self._sliding, self._y = sliding, "b" + y_axes

    def forward(self, op: Node, batch: Batch) -> Any:
        """The convolution itself."""
        x, w = (x.dims for x in op.inputs)
        if not batch.batched[1]:
            return _with_shared_filter(op, batch, 0, [])
        if None in (*x[1:], *w):
            return NotImplemented
        windows = self._windows(op, batch.spread(0), x, w)
        y = ops.einsum(f"bnrsijc,bijck->{self._y}", windows, batch.inputs[1])
        return ops.reshape(y, [*batching.sizes(y)[:4], op.outputs[0].shape[3]])

    def for_input(self, op: Node, batch: Batch) -> Any:
        """Its gradient for the images."""
        x, w = op.outputs[0].dims, op.inputs[1].dims
        if not batch.batched[1]:
            images = batch.size * batch.sizes(2)[0]
            sizes = batching.prefixed(images, batch.inputs[0][1:])
            return _with_shared_filter(op, batch, 2, [sizes])
        if None in (*x[1:], *w):
            return NotImplemented
        g = self._unfolded(batch.spread(2), w)
        windows = ops.einsum(f"{self._y},bijck->rsijbnc", g, batch.inputs[1])
        pixels = ops.unsorted_segment_sum(windows, self._pixels(op, x, w, -1), x[1] * x[2])
        return ops.reshape(ops.transpose(pixels, [1, 2, 0, 3]), [*batching.sizes(g)[:2], *x[1:]])

    def for_filter(self, op: Node, batch: Batch) -> Any:
        """Its gradient for the filter."""
        x, w = op.inputs[0].dims, op.outputs[0].dims
        if None in (*x[1:], *w):
            return NotImplemented
        windows, g = self._windows(op, batch.spread(0), x, w), self._unfolded(batch.spread(2), w)
        if self._y != "bnrsk":
            return ops.einsum(f"bnrsijc,{self._y}->bijck", windows, g)
        places = math.prod(batching.sizes(g)[1:4])  # The flag spares the windows a transpose.
        windows = ops.reshape(windows, [batch.size, places, math.prod(w[:3])])
        sums = ops.matmul(windows, ops.reshape(g, [batch.size, places, w[3]]), transpose_a=True)
        return ops.reshape(sums, batch.before(w))

    def _pixels(self, op: Node, x: Dims, w: Dims, padding: int) -> np.ndarray:
        """The number of the pixel under each tap of each window."""
        sliding = self._sliding((1, *x[1:]), w, op.attrs)._replace(channels=1)
        numbers = np.arange(x[1] * x[2], dtype=np.int32).reshape(1, x[1], x[2], 1)
        return sliding.windows(numbers, padding)[0, ..., 0]

    def _windows(self, op: Node, images: Tensor, x: Dims, w: Dims) -> Tensor:
        rows = ops.reshape(images, [*batching.sizes(images)[:2], x[1] * x[2], x[3]])
        with_zeros = ops.pad(rows, [[0, 0], [0, 0], [0, 1], [0, 0]])
        return ops.gather(with_zeros, self._pixels(op, x, w, x[1] * x[2]), axis=2)

    def _unfolded(self, y: Tensor, w: Dims) -> Tensor:
        return y if self._y == "bnrsk" else ops.reshape(y, [*batching.sizes(y)[:4], *w[2:]])


def _with_shared_filter(op: Node, batch: Batch, at: int, first: list[Any]) -> Tensor:
    images = batching.folded(batch.inputs[at])
    inputs = [*first, batch.inputs[1], images] if first else [images, batch.inputs[1]]
    result = op.op_def(*inputs, **op.attrs)
    return ops.reshape(result, [batch.size, batch.sizes(at)[0], *batching.sizes(result)[1:]])
