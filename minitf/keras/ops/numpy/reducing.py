"""Functions that sum, multiply or search along axes."""

from typing import Any

from minitf import ops
from minitf.core import DTypeLike, TensorLike, convert_to_tensor as _tensor
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.ops.numpy.making import array
from minitf.keras.ops.operands import alike, along, reduction

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "cumprod",
    "cumsum",
    "dot",
    "einsum",
    "matmul",
    "max",
    "mean",
    "min",
    "outer",
    "prod",
    "sort",
    "std",
    "sum",
    "tensordot",
    "var",
]

sum = reduction("sum", ops.reduce_sum)
prod = reduction("prod", ops.reduce_prod)
max = reduction("max", ops.reduce_max)
min = reduction("min", ops.reduce_min)
amax = reduction("amax", ops.reduce_max)
amin = reduction("amin", ops.reduce_min)
mean = reduction("mean", ops.reduce_mean, float)
var = reduction("var", ops.reduce_variance, float)
std = reduction("std", ops.reduce_std, float)
all = reduction("all", ops.reduce_all, bool)
any = reduction("any", ops.reduce_any, bool)


@symbolic_too
def matmul(x1: TensorLike, x2: TensorLike) -> Any:
    """The matrix product. A vector counts as a row on the left and a column on the right."""
    a, b = alike(x1, x2)
    if b.ndim == 1 or a.ndim == 1:
        return dot(a, b)
    return ops.matmul(a, b)


@symbolic_too
def dot(x1: TensorLike, x2: TensorLike) -> Any:
    """Sums over the last axis of `x1` and the last but one of `x2`."""
    a, b = alike(x1, x2)
    if not a.ndim or not b.ndim:
        return a * b
    return ops.tensordot(a, b, [[a.ndim - 1], [b.ndim - 2 if b.ndim > 1 else 0]])


@symbolic_too
def tensordot(x1: TensorLike, x2: TensorLike, axes: Any = 2) -> Any:
    """Sums products over pairs of axes."""
    a, b = alike(x1, x2)
    return ops.tensordot(a, b, axes)


@symbolic_too
def outer(x1: TensorLike, x2: TensorLike) -> Any:
    """Each element of `x1` times each of `x2`."""
    a, b = alike(x1, x2)
    return ops.reshape(a, [-1, 1]) * ops.reshape(b, [1, -1])


@symbolic_too
def einsum(subscripts: str, *operands: TensorLike) -> Any:
    """A sum of products, by its indices."""
    return ops.einsum(subscripts, *alike(*operands))


def _place_of(op: Any, x: TensorLike, axis: int | None, keepdims: bool) -> Any:
    places = ops.cast(op(*along(x, axis)), "int32")
    if keepdims and axis is None:
        return ops.reshape(places, [1] * _tensor(x).ndim)
    return ops.expand_dims(places, axis) if keepdims and axis is not None else places


@symbolic_too
def argmax(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Any:
    """The place of the largest element."""
    return _place_of(ops.argmax, x, axis, keepdims)


@symbolic_too
def argmin(x: TensorLike, axis: int | None = None, keepdims: bool = False) -> Any:
    """The place of the smallest element."""
    return _place_of(ops.argmin, x, axis, keepdims)


@symbolic_too
def sort(x: TensorLike, axis: int | None = -1) -> Any:
    """The elements in rising order."""
    return ops.sort(*along(x, axis))


@symbolic_too
def argsort(x: TensorLike, axis: int | None = -1) -> Any:
    """The places that would sort `x`."""
    return ops.argsort(*along(x, axis))


@symbolic_too
def cumsum(x: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Any:
    """Running sums."""
    return ops.cumsum(*along(alike(array(x, dtype), 0)[0], axis))


@symbolic_too
def cumprod(x: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Any:
    """Running products."""
    return ops.cumprod(*along(alike(array(x, dtype), 0)[0], axis))
