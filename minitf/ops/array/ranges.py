"""Evenly spaced numbers."""

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    DTypeLike,
    Operand,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
    known_value,
    to_eager,
)
from minitf.ops.array.shapes import as_sizes
from minitf.ops.composite import composite


def _steps(start: Any, limit: Any, delta: Any) -> int:
    if delta == 0 or (limit != start and (limit > start) != (delta > 0)):
        raise ValueError(f"steps of {delta} never lead from {start} to {limit}")
    if start.dtype.kind != "f":
        return -((int(start) - int(limit)) // int(delta))
    if not np.isfinite(limit - start):
        raise ValueError(f"the range from {start} to {limit} has no end")
    return math.ceil(abs((limit - start) / delta))


def _infer_range(start: Spec, limit: Spec, delta: Spec) -> Spec:
    for bound in (start, limit, delta):
        bound.shape.with_rank(0)
    values = [known_value(bound) for bound in (start, limit, delta)]
    return Spec(start.dtype, [None if any(v is None for v in values) else _steps(*values)])


Range = define_op(
    "Range",
    "start limit delta",
    infer=_infer_range,
    reference=lambda start, limit, delta: start + np.arange(_steps(start, limit, delta)) * delta,
    accepts=NUMBERS,
    static="start limit delta",
    differentiable=False,
)


def range(
    start: TensorLike,
    limit: TensorLike | None = None,
    delta: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: str = "range",
) -> Tensor:
    """The numbers from `start` up to, but not including, `limit`. `range(n)` starts at 0."""
    bounds = [0, start, delta] if limit is None else [start, limit, delta]
    if dtype is None:
        found = [x.dtype if isinstance(x, Operand) else to_eager(x, None).dtype for x in bounds]
        dtype = max(found, key=lambda dtype: (dtype.is_floating, dtype.size))
    bounds = [
        ops.cast(x, dtype) if isinstance(x, Operand) else to_eager(x, as_dtype(dtype)).numpy()
        for x in bounds
    ]
    return Range(*bounds, name=name)


@composite
def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None, axis: int = 0
) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`, both included, along a new `axis`."""
    start = convert_to_tensor(start)
    if start.dtype.is_integer:
        start, stop = ops.cast(start, dtypes.float64), ops.cast(stop, dtypes.float64)
    stop = convert_to_tensor(stop, start.dtype)
    ends = [end + ops.zeros_like(other) for end, other in [(start, stop), (stop, start)]]
    start, stop = (ops.expand_dims(end, axis) for end in ends)
    num, axes = as_sizes(num), ops.range(ops.rank(start))
    steps = ops.reshape(ops.range(num), ops.where(ops.equal(axes, axes[axis]), num, 1))
    last = ops.maximum(num - 1, 1)
    spaced = start + ops.cast(steps, start.dtype) * ((stop - start) / ops.cast(last, start.dtype))
    return ops.where(ops.equal(steps, last), stop, spaced)  # Rounding must not move the end.


@composite
def meshgrid(*vectors: Any, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Each vector, spread over the grid of all. With "xy", the first runs along the columns."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'tf.meshgrid takes the indexing "xy" or "ij", not {indexing!r}.')
    axes = [axis for axis, _ in enumerate(vectors)]
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grid = [ops.size(vectors[axis]) for axis in axes]
    return [
        ops.broadcast_to(ops.reshape(vector, [-1] + [1] * (len(axes) - 1 - axis)), grid)
        for vector, axis in zip(vectors, axes)
    ]
