"""Functions that few programs call. They are made of other ops, and loaded on first use."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Axis,
    Operand,
    Tensor,
    TensorLike,
    convert_to_tensor,
    dtypes,
    known_ints,
    known_value,
)
from minitf.ops.composite import composite


@composite
def reduce_euclidean_norm(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of the sum of squares. That of integers is rounded down."""
    x = convert_to_tensor(input_tensor)
    total = ops.reduce_sum(x * x, axis, keepdims)
    if x.dtype.is_floating:
        return ops.sqrt(total)
    return ops.cast(ops.sqrt(ops.cast(total, dtypes.float64)), x.dtype)


@composite
def segment_prod(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The product of each segment's rows; 1 if it has none."""
    data, ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
    order = ops.argsort(ids, stable=True)
    counts = ops.segment_sum(ops.ones_like(order), ids)
    # A table with a row of factors for each segment. Its gaps point at a row of ones.
    columns = ops.range(ops.maximum(ops.reduce_max(counts), 0))
    places = ops.cumsum(counts, exclusive=True)[:, None] + columns
    places = ops.where(columns < counts[:, None], places, ops.size(ids))
    ones = ops.ones(ops.concat([[1], ops.shape(data)[1:]], 0), data.dtype)
    product = ops.reduce_prod(ops.gather(ops.concat([ops.gather(data, order), ones], 0), places), 1)
    product.set_shape([None] + data.shape[1:])
    return product


@composite
def xdivy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, but 0 where x is 0."""
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, x.dtype)
    is_undefined = ops.equal(x, 0) & (ops.equal(y, 0) | ops.is_nan(y))
    return ops.where(is_undefined, 0, x) / ops.where(is_undefined, 1, y)


@composite
def xlog1py(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * log(1 + y), but 0 where x is 0."""
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, x.dtype)
    return x * ops.log1p(ops.where(ops.equal(x, 0) & ~((y > -1) & ops.is_finite(y)), 0, y))


@composite
def nextafter(x1: TensorLike, x2: TensorLike, name: str | None = None) -> Tensor:
    """The float next to `x1` on the side of `x2`. Its slope is 1 in `x1`, and 0 in `x2`."""
    x = convert_to_tensor(x1)
    goal, info = convert_to_tensor(x2, x.dtype), np.finfo(x.dtype.numpy)
    start, way = ops.stop_gradient(x), ops.cast(goal > x, x.dtype) - ops.cast(goal < x, x.dtype)
    finite = ops.clip_by_value(start, info.min, info.max)
    # Just over half the gap between two floats here, so that the sum rounds to the neighbour.
    # Small numbers are scaled up for that, or the nudge itself would be rounded.
    scale = ops.where(ops.abs(finite) < info.tiny / info.eps**2, 1 / info.eps**2, ops.ones_like(x))
    nudge = ops.abs(finite * scale) * (info.eps / 2 * (1 + info.eps))
    moved = (finite * scale + way * nudge) / scale
    moved = ops.where(ops.abs(finite) <= info.tiny, finite + way * info.smallest_subnormal, moved)
    moved = ops.where(ops.is_inf(start), ops.where(ops.equal(way, 0), start, finite), moved)
    carrier = ops.where(ops.is_finite(start), x - start, 0) + ops.where(False, goal, 0)
    return ops.where(ops.is_nan(goal), ops.stop_gradient(goal), moved) + carrier


@composite
def tensor_diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i]` at `[i, i]` and zeros elsewhere."""
    x = convert_to_tensor(diagonal)
    result = ops.reshape(ops.diag(ops.reshape(x, [-1])), ops.tile(ops.shape(x), [2]))
    result.set_shape(x.shape + x.shape)
    return result


def _scatter_extreme(
    extreme: Any, tensor: TensorLike, indices: TensorLike, updates: TensorLike
) -> Tensor:
    """Each element is a segment, which holds its old value and the updates that land on it."""
    x = convert_to_tensor(tensor)
    numbers = ops.range(ops.size(x))
    targets = ops.gather_nd(ops.reshape(numbers, ops.shape(x)), indices)
    updates = ops.ensure_shape(convert_to_tensor(updates, x.dtype), targets.shape)
    values = ops.concat([ops.reshape(x, [-1]), ops.reshape(updates, [-1])], 0)
    segments = ops.concat([numbers, ops.reshape(targets, [-1])], 0)
    return ops.reshape(extreme(values, segments, ops.size(x)), ops.shape_of(x))


@composite
def tensor_scatter_nd_max(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` at the positions, where they are larger."""
    return _scatter_extreme(ops.unsorted_segment_max, tensor, indices, updates)


@composite
def tensor_scatter_nd_min(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, *, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` at the positions, where they are smaller."""
    return _scatter_extreme(ops.unsorted_segment_min, tensor, indices, updates)


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of `tensor` if it is known without a run, or else None.

    With `partial`, a vector of integers may have None for those that are unknown.
    """
    if not isinstance(tensor, Tensor):
        return None if isinstance(tensor, Operand) else tensor
    if (value := known_value(tensor)) is not None:
        return np.array(value)[()]
    some = (
        known_ints(tensor)
        if partial and tensor.dtype.is_integer and tensor.shape.rank == 1
        else None
    )
    return np.array(some, object) if some and set(some) != {None} else None
