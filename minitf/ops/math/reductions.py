"""Sums, means and extremes along axes.

A sum uses every element once, so its gradient is `g` spread back over the summed axes. The others
are a variation: a mean shares `g` out, and a maximum hands it to the elements that won.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Axis,
    DType,
    DTypeLike,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    axis_from_start,
    convert_to_tensor,
    define_op,
    dtypes,
    known_int,
    known_ints,
)
from minitf.ops import batching

_SUM, _MAX, _MIN = range(3)
_LONG, _MOST_PARTS = 256, 8


def reduced_axes(x: Any, axes: Any) -> list[int] | None:
    """The axes of a reduction, sorted and counted from the start; None if they are not known."""
    given = known_ints(axes)
    if given is None or None in given or x.dims is None:
        return None
    found = sorted(axis_from_start(axis, len(x.dims)) for axis in given)
    if len(set(found)) != len(found):
        raise ValueError(f"the axes {given} name one axis twice")
    return found


def _infer_reduction(x: Spec, axes: Spec, *, keep_dims: bool) -> Spec:
    found = reduced_axes(x, axes)
    if found is None:
        return Spec(x.dtype, x.dims and [None] * len(x.dims) if keep_dims else None)
    if keep_dims:
        return Spec(x.dtype, [1 if axis in found else size for axis, size in enumerate(x.dims)])
    return Spec(x.dtype, [size for axis, size in enumerate(x.dims) if axis not in found])


def _in_parts(outer: int, count: int, inner: int) -> list[dict[str, int]]:
    """One pass; or for one long sum, a pass over parts that threads can share, then their total."""
    parts = math.gcd(count, _MOST_PARTS)
    if outer > 1 or parts == 1 or count < _LONG or count * inner < _LONG**2:
        return [dict(outer=outer, count=count, inner=inner)]
    by_parts = dict(outer=parts, count=count // parts, inner=inner)
    return [by_parts, dict(outer=1, count=parts, inner=inner)]


def _passes(reduction: int, x: Spec, axes: Spec, mean: bool = False) -> Native:
    """One pass of the kernel for each run of neighbouring axes, from the outermost in."""
    found = reduced_axes(x, axes) or []
    outer, passes = 1, []
    for reduced, run in itertools.groupby(range(len(x.dims)), found.__contains__):
        first, *_, last = [*run] * 2
        count = math.prod(x.dims[first : last + 1])
        if reduced:
            passes += _in_parts(outer, count, math.prod(x.dims[last + 1 :]))
        else:
            outer *= count
    passes = passes or [dict(outer=1, count=1, inner=math.prod(x.dims))]
    divisor = math.prod(sizes["count"] for sizes in passes) if mean else 1
    parameters = dict(reduction=reduction, divisor=divisor, pass_count=len(passes), passes=passes)
    return Native("reduce", parameters)


def define_reduction(type: str, reduce: Callable[..., Any], **more: Any) -> OpDef:
    """Define an op from `reduce(x, axis=, keepdims=)`, a function like `np.sum`."""

    def reference(x: np.ndarray, axes: np.ndarray, *, keep_dims: bool) -> Any:
        return reduce(x, axis=tuple(axes.ravel().tolist()), keepdims=keep_dims)

    more = {"accepts": NUMBERS, "batch_rule": batching.shifting("axes"), **more}
    return define_op(
        type, "x axes:int", infer=_infer_reduction, reference=reference, static="axes", **more
    )


def reduce(op: OpDef, x: Any, axis: Any, keepdims: bool | None, name: str | None) -> Tensor:
    """Apply a reduction; `axis=None` means all axes."""
    if axis is not None:
        return op(x, axis, keep_dims=bool(keepdims), name=name)
    x = x if isinstance(x, Tensor) else convert_to_tensor(x)
    if x.dims is not None:
        return op(x, _all_axes(len(x.dims)), keep_dims=bool(keepdims), name=name)
    result = op(x, ops.range(ops.rank(x)), keep_dims=bool(keepdims), name=name)
    if not keepdims:
        result.set_shape([])
    return result


@functools.cache
def _all_axes(rank: int) -> tuple[int, ...]:
    return tuple(range(rank))


def with_kept_axes(op: Node, reduced: Tensor) -> Tensor:
    """`reduced`, shaped like the result of `op`, made to broadcast against the input of `op`."""
    if op.attrs["keep_dims"] or reduced.dims == ():
        return reduced
    x, axes = op.inputs
    found = reduced_axes(x, axes)
    if found == list(range(len(found or ()))):  # Broadcasting adds leading axes by itself.
        return reduced
    if found is not None:
        for axis in found:
            reduced = ops.expand_dims(reduced, axis)
        return reduced
    return ops.reshape(reduced, ops.where(is_reduced(x, axes), 1, ops.shape(x)))


def is_reduced(x: Tensor, axes: Tensor) -> Tensor:
    """For each axis of `x`, whether `axes` names it."""
    rank = ops.rank(x)
    named = ops.reshape(ops.cast(axes, dtypes.int32) % ops.maximum(rank, 1), [-1, 1])
    return reduce_any(ops.equal(named, ops.range(rank)), 0)


def _wide(x: np.ndarray) -> Any:
    return np.float64 if x.dtype.kind == "f" else np.uint64 if x.dtype.kind == "u" else np.int64


Sum = define_reduction(
    "Sum",
    lambda x, **how: np.sum(x, dtype=_wide(x), **how),
    native=lambda x, axes, *, keep_dims: _passes(_SUM, x, axes),
    linear_in="x",
)


@Sum.gradient("x", formula="spread(g)")
def _spread(op: Node, g: Tensor) -> Tensor:
    return ops.broadcast_to(with_kept_axes(op, g), ops.shape_of(op.inputs[0]))


def reduce_sum(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sum along `axis`, or of everything."""
    return reduce(Sum, input_tensor, axis, keepdims, name)


def _mean(x: np.ndarray, axis: tuple[int, ...], keepdims: bool) -> Any:
    total, count = np.sum(x, axis, _wide(x), keepdims=keepdims), math.prod(x.shape[a] for a in axis)
    if x.dtype.kind == "f":
        return total / count
    divisor = total.dtype.type(max(count, 1))
    return (total - np.fmod(total, divisor)) // divisor  # Rounds towards zero.


Mean = define_reduction(
    "Mean",
    _mean,
    native=lambda x, axes, *, keep_dims: _passes(_SUM, x, axes, mean=True),
    linear_in="x",
)


@Mean.gradient("x", formula="spread(g / n)")
def _(op: Node, g: Tensor) -> Tensor:
    (x, axes), (z,) = op.inputs, op.outputs
    sizes = x.dims
    if z.dims != ():
        found = reduced_axes(x, axes)
        sizes = None if found is None else [x.dims[axis] for axis in found]
    if sizes is None or None in sizes:
        return _spread(op, g / ops.cast(ops.size(x) // ops.maximum(ops.size(z), 1), g.dtype))
    return _spread(op, g / math.prod(sizes))


def reduce_mean(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The mean along `axis`, or of everything. That of integers is an integer."""
    return reduce(Mean, input_tensor, axis, keepdims, name)


def _limit(x: np.ndarray, end: str) -> Any:
    if x.dtype.kind == "f":
        return np.inf if end == "max" else -np.inf
    return getattr(np.iinfo(x.dtype), end)


Max = define_reduction(
    "Max",
    lambda x, **how: np.max(x, initial=_limit(x, "min"), **how),
    native=lambda x, axes, *, keep_dims: _passes(_MAX, x, axes),
)
Min = define_reduction(
    "Min",
    lambda x, **how: np.min(x, initial=_limit(x, "max"), **how),
    native=lambda x, axes, *, keep_dims: _passes(_MIN, x, axes),
)


@Max.gradient("x", formula="g * (x == z) / ties")
@Min.gradient("x", formula="g * (x == z) / ties")
def _(op: Node, g: Tensor) -> Tensor:
    (x, axes), (z,) = op.inputs, op.outputs
    won = ops.cast(ops.equal(x, with_kept_axes(op, z)), g.dtype)
    return won / reduce_sum(won, axes, keepdims=True) * with_kept_axes(op, g)


@Max.tangent
@Min.tangent
def _(op: Node, dx: Tensor, _: None) -> Tensor:
    (x, axes), (z,) = op.inputs, op.outputs
    won = ops.cast(ops.equal(x, with_kept_axes(op, z)), dx.dtype)
    return Sum(won * dx, axes, **op.attrs) / Sum(won, axes, **op.attrs)


def reduce_max(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The maximum along `axis`, or of everything. Ties share the gradient."""
    return reduce(Max, input_tensor, axis, keepdims, name)


def reduce_min(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The minimum along `axis`, or of everything. Ties share the gradient."""
    return reduce(Min, input_tensor, axis, keepdims, name)


All = define_reduction("All", np.all, accepts=[dtypes.bool], differentiable=False)
Any_ = define_reduction("Any", np.any, accepts=[dtypes.bool], differentiable=False)


def reduce_all(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether all are true along `axis`, or everywhere."""
    return reduce(All, input_tensor, axis, keepdims, name)


def reduce_any(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether any is true along `axis`, or anywhere."""
    return reduce(Any_, input_tensor, axis, keepdims, name)


def _define_arg(type: str, find: Callable[..., Any], sign: int) -> OpDef:
    def infer(x: Spec, axis: Spec, *, output_type: DType) -> Spec:
        if output_type not in (dtypes.int32, dtypes.int64):
            raise TypeError(f"output_type must be int32 or int64, not {output_type.name}")
        if (
            x.dims
            and known_int(axis) is not None
            and x.dims[axis_from_start(known_int(axis), len(x.dims))] == 0
        ):
            raise ValueError("an axis of size 0 has no element to pick")
        return Spec(output_type, _infer_reduction(x, axis, keep_dims=False).shape)

    def native(x: Spec, axis: Spec, *, output_type: DType) -> Native:
        at = axis_from_start(known_int(axis), len(x.dims))
        inner = math.prod(x.dims[at + 1 :])
        return Native("arg_extreme", dict(count=x.dims[at], inner=inner, sign=sign))

    return define_op(
        type,
        "x axis:int",
        infer=infer,
        reference=lambda x, axis, *, output_type: find(x, axis.item()),
        native=native,
        static="axis",
        batch_rule=batching.shifting("axis"),
        differentiable=False,
    )


ArgMax, ArgMin = _define_arg("ArgMax", np.argmax, 1), _define_arg("ArgMin", np.argmin, -1)


def argmax(
    input: TensorLike,
    axis: Axis | None = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The index of the first maximum along `axis`, which is 0 by default."""
    return ArgMax(input, 0 if axis is None else axis, output_type=as_dtype(output_type), name=name)


def argmin(
    input: TensorLike,
    axis: Axis | None = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The index of the first minimum along `axis`, which is 0 by default."""
    return ArgMin(input, 0 if axis is None else axis, output_type=as_dtype(output_type), name=name)
