"""Undo a broadcast that did stretch something: find the stretched axes, and sum over them."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Dims,
    Node,
    Spec,
    Tensor,
    TensorShape,
    broadcast_shapes,
    define_op,
    known_ints,
)


def sum_stretched_axes(g: Tensor, like: Tensor, op: Node | None) -> Tensor:
    """Sum `g` down to the shape of `like`, an input of the broadcasting `op`."""
    dims = like.dims
    if dims == ():
        return ops.reduce_sum(g)
    others = (g.dims,) if op is None else tuple([x.dims for x in op.inputs if x is not like])
    found = _stretched_axes(dims, g.dims, others)
    if found is None:  # Equal ranks do not mean equal shapes: (None,) may be (1,) against (5,).
        shape = ops.shape(like)
        return ops.reshape(ops.reduce_sum(g, BroadcastGradientArgs(shape, ops.shape(g))[0]), shape)
    stretched, added = found
    if stretched:
        g = ops.reduce_sum(g, stretched, keepdims=True)
    return ops.reduce_sum(g, added) if added else g


@functools.lru_cache(maxsize=1024)
def _stretched_axes(dims: Any, full: Any, others: tuple[Any, ...]) -> tuple[Dims, Dims] | None:
    """The axes of `full` that a size of 1 in `dims` may have been stretched to, and the new ones.

    None if that depends on sizes that are not known yet.
    """
    if all(other == () for other in others):
        return (), ()
    if dims is None or full is None or None in others:
        return None
    axes = []
    for back in range(len(dims), 0, -1):
        if any(len(other) >= back and other[-back] != 1 for other in others):
            if dims[-back] is None:
                return None
            if dims[-back] == 1:
                axes.append(len(full) - back)
    return tuple(axes), tuple(range(len(full) - len(dims)))


def _summed_axes(first: Sequence[int], second: Sequence[int]) -> list[np.ndarray]:
    rank = len(broadcast_shapes(TensorShape(first), TensorShape(second)))
    padded = [[1] * (rank - len(dims)) + list(dims) for dims in (first, second)]
    return [np.flatnonzero(np.equal(dims, 1)) for dims in padded]


def _infer_summed_axes(s0: Spec, s1: Spec) -> list[Spec]:
    shapes = [known_ints(s0), known_ints(s1)]
    if any(dims is None or None in dims for dims in shapes):
        return [Spec(s0.dtype, [None])] * 2
    return [Spec(s0.dtype, axes.shape, axes) for axes in _summed_axes(*shapes)]  # type: ignore


BroadcastGradientArgs = define_op(
    "BroadcastGradientArgs",
    "s0:int s1:int",
    infer=_infer_summed_axes,
    reference=_summed_axes,
    static="s0 s1",
    differentiable=False,
)
