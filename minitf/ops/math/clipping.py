"""Measuring how large a tensor is, and keeping it within bounds.

Clipping by norm shortens a vector and keeps its direction, which is what an exploding gradient
needs. Clipping by value cuts each element on its own.

>>> clip_by_norm([6.0, 8.0], 5).numpy(), clip_by_value([6.0, 8.0], 0, 5).numpy()
(array([3., 4.], dtype=float32), array([5., 5.], dtype=float32))
"""

import math
from collections.abc import Iterable
from typing import Any

from minitf import ops
from minitf.core import Axis, Tensor, TensorLike, convert_to_tensor
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.composite import composite


@composite
def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The length of the vectors along `axis`, or of all elements as one vector.

    `ord` is the p of a p-norm. With two axes it is a matrix norm: "fro", 1, 2 or infinity.
    """
    x = convert_to_tensor(tensor)
    is_matrix = isinstance(axis, (list, tuple)) and len(axis) == 2
    if ord == "euclidean" or ord == ("fro" if is_matrix else 2):
        return ops.sqrt(ops.reduce_sum(ops.square(x), axis, keepdims))
    if isinstance(ord, str) or ord <= 0 or (is_matrix and ord not in (1, 2, math.inf)):
        raise ValueError(f"A {'matrix' if is_matrix else 'vector'} has no norm of order {ord!r}.")
    if is_matrix:
        return ops.reduce_max(_matrix_sizes(x, ord, *axis), axis, keepdims)
    if ord == math.inf:
        return ops.reduce_max(ops.abs(x), axis, keepdims)
    if ord == 1:
        return ops.reduce_sum(ops.abs(x), axis, keepdims)
    return ops.reduce_sum(ops.abs(x) ** ord, axis, keepdims) ** (1 / ord)


def _matrix_sizes(x: Tensor, ord: float, rows: int, columns: int) -> Tensor:
    """The numbers, along the matrices' own axes, of which the largest is the norm."""
    if ord != 2:
        return ops.reduce_sum(ops.abs(x), rows if ord == 1 else columns, keepdims=True)
    pair = [rows % x.ndim, columns % x.ndim]
    order = [axis for axis in range(x.ndim) if axis not in pair] + pair
    values = ops.svd(ops.transpose(x, order), compute_uv=False)
    return ops.transpose(values[..., None], [order.index(axis) for axis in range(x.ndim)])


@composite
def l2_normalize(
    x: TensorLike, axis: Axis | None = None, epsilon: Any = 1e-12, name: str | None = None
) -> Tensor:
    """Scale the vectors along `axis` to length 1. `epsilon` keeps a zero vector zero."""
    x = convert_to_tensor(x)
    return x * ops.rsqrt(ops.maximum(ops.reduce_sum(ops.square(x), axis, keepdims=True), epsilon))


def _holds_zero(low: Any, high: Any) -> bool:
    """Whether clipping is sure to leave the other rows of a sparse gradient as they are."""
    return isinstance(low, (int, float)) and isinstance(high, (int, float)) and low <= 0 <= high


@composite
def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Tensor:
    """Move each element that lies outside the bounds onto the nearer one."""
    if isinstance(t, IndexedSlices) and _holds_zero(clip_value_min, clip_value_max):
        t = t.summed()
        return t.with_values(clip_by_value(t.values, clip_value_min, clip_value_max))
    x = convert_to_tensor(t)
    clipped = ops.maximum(ops.minimum(x, clip_value_max), clip_value_min)
    if not x.shape.is_compatible_with(clipped.shape):
        raise ValueError(f"The bounds would stretch the shape {x.shape} to {clipped.shape}.")
    return clipped


@composite
def clip_by_norm(
    t: TensorLike, clip_norm: TensorLike, axes: Any = None, name: str | None = None
) -> Tensor:
    """Scale `t`, or its vectors along `axes`, down to the length `clip_norm` if longer."""
    if isinstance(t, IndexedSlices) and axes is None:
        t = t.summed()
        return t.with_values(clip_by_norm(t.values, clip_norm))
    x = convert_to_tensor(t)
    return x * _shrinkage(ops.sqrt(ops.reduce_sum(ops.square(x), axes, keepdims=True)), clip_norm)


def _shrinkage(length: Tensor, limit: Any) -> Tensor:
    short = length <= limit
    return ops.where(short, 1, limit / ops.where(short, 1, length))


@composite
def global_norm(t_list: Iterable[Any], name: str | None = None) -> Tensor:
    """The length of all the tensors' elements as one vector. A None is left out."""
    squares = [ops.reduce_sum(ops.square(_elements(t))) for t in t_list if t is not None]
    return ops.sqrt(ops.add_n(squares or [0.0]))


@composite
def clip_by_global_norm(
    t_list: Iterable[Any], clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """The tensors, all scaled alike to a global norm of at most `clip_norm`; and their old norm."""
    tensors = list(t_list)
    length = global_norm(tensors) if use_norm is None else convert_to_tensor(use_norm)
    # An infinite norm gives NaN, so that the trouble shows.
    scale = _shrinkage(length, clip_norm) + ops.stop_gradient(length - length)
    return [None if t is None else _scaled(t, scale) for t in tensors], length


def _elements(t: Any) -> Any:
    return t.summed().values if isinstance(t, IndexedSlices) else t


def _scaled(t: Any, scale: Tensor) -> Tensor:
    return (
        t.with_values(t.values * scale) if isinstance(t, IndexedSlices) else ops.multiply(t, scale)
    )
