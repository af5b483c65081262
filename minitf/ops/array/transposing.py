"""Reordering axes, and reversing them. The gradient of each is the way back."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Axis,
    Native,
    Node,
    Spec,
    Tensor,
    TensorLike,
    axis_from_start,
    convert_to_tensor,
    define_op,
    known_ints,
)
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.composite import composite
from minitf.ops.math.reductions import reduced_axes
from minitf.ops.native.moves import Window, copy_of


def _permutation(x: Spec, perm: Spec) -> list[Any] | None:
    perm.shape.with_rank(1)
    axes = known_ints(perm)
    if axes is None or None in axes:
        return None
    axes = [axis_from_start(axis, len(axes)) for axis in axes]
    if len(set(axes)) != len(axes) or x.shape.rank not in (None, len(axes)):
        raise ValueError(f"{axes} does not name each axis of the shape {x.shape} once")
    return axes


def _infer_transpose(x: Spec, perm: Spec) -> Spec:
    axes = _permutation(x, perm)
    if axes is None:
        return Spec(x.dtype, x.dims and [None] * len(x.dims))
    return Spec(x.dtype, [x.shape[axis] for axis in axes])


Transpose = define_op(
    "Transpose",
    "x perm:int",
    infer=_infer_transpose,
    reference=np.transpose,
    native=lambda x, perm: copy_of(Window.of(x.dims).transpose(_permutation(x, perm) or ())),
    static="perm",
    linear_in="x",
)


@Transpose.gradient("x", formula="transpose(g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, perm = op.inputs
    if (axes := _permutation(x, perm)) is not None:
        return transpose(g, np.argsort(axes).tolist())
    rank = ops.size(perm)
    way_back = ops.unsorted_segment_sum(ops.range(rank), ops.cast(perm, "int32") % rank, rank)
    return transpose(g, way_back)


@Transpose.batch
def _(op: Node, batch: Batch) -> Any:
    return Transpose(batch.inputs[0], batching.prefixed(0, batching.shifted(batch.inputs[1])))


def transpose(
    a: TensorLike, perm: TensorLike | None = None, conjugate: bool = False, name: str = "transpose"
) -> Tensor:
    """Reorder the axes; by default, reverse them. Real numbers are their own conjugates."""
    a = convert_to_tensor(a)
    if perm is None:
        perm = list(range(a.ndim))[::-1] if a.shape else ops.range(ops.rank(a) - 1, -1, -1)
    return Transpose(a, perm, name=name)


def swap_with_last(x: TensorLike, axis: int, name: str = "transpose") -> Tensor:
    """Exchange `axis` and the last axis. Doing it twice undoes it."""
    x = convert_to_tensor(x)
    if axis == -1:
        return x
    if x.dims is None:
        axes = ops.range(ops.rank(x))
        chosen, last = axes[axis], axes[-1]
        swapped = ops.where(ops.equal(axes, last), chosen, axes)
        return Transpose(x, ops.where(ops.equal(axes, chosen), last, swapped), name=name)
    order, axis = list(range(x.ndim)), axis_from_start(axis, x.ndim)
    order[axis], order[-1] = order[-1], axis
    return x if axis == x.ndim - 1 else Transpose(x, order, name=name)


def matrix_transpose(
    a: TensorLike, name: str = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Transpose each matrix of a batch: exchange the last two axes."""
    return swap_with_last(a, -2, name)


def _infer_reverse(x: Spec, axis: Spec) -> Spec:
    axis.shape.with_rank(1)
    reduced_axes(x, axis)
    return Spec(x.dtype, x.shape)


def _native_reverse(x: Spec, axis: Spec) -> Native:
    window = Window.of(x.dims)
    for at in reduced_axes(x, axis) or ():
        window = window.along(at, slice(None, None, -1))
    return copy_of(window)


ReverseV2 = define_op(
    "ReverseV2",
    "x axis:int",
    infer=_infer_reverse,
    reference=lambda x, axis: np.flip(x, axis.tolist()),
    native=_native_reverse,
    static="axis",
    moves_elements=True,
    linear_in="x",
    batch_rule=batching.shifting("axis"),
)


@ReverseV2.gradient("x", formula="reverse(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return ReverseV2(g, op.inputs[1])


def reverse(tensor: TensorLike, axis: Axis, name: str | None = None) -> Tensor:
    """The elements in the opposite order along each axis of the list `axis`."""
    return ReverseV2(tensor, axis, name=name)


@composite
def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: int,
    batch_axis: int = 0,
    name: str | None = None,
) -> Tensor:
    """Reverse the first `seq_lengths[i]` steps of each sequence, and leave its padding in place."""
    x = convert_to_tensor(input)
    pair = [axis_from_start(axis, len(x.shape)) for axis in (batch_axis or 0, seq_axis)]
    order = pair + [axis for axis in range(x.ndim) if axis not in pair]
    steps = ops.range(ops.shape(x)[seq_axis])
    lengths = ops.expand_dims(ops.cast(seq_lengths, steps.dtype), 1)
    origins = ops.where((steps < lengths) | (lengths < 0), lengths - 1 - steps, steps)
    return transpose(ops.gather(transpose(x, order), origins, batch_dims=1), np.argsort(order))
