"""Functions that make a tensor, or describe one."""

from typing import Any

from minitf import ops
from minitf.core import DTypeLike, Shape, TensorLike, as_dtype, convert_to_tensor as _tensor
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.ops.operands import alike, as_sizes

__all__ = [
    "arange",
    "array",
    "eye",
    "full",
    "linspace",
    "ndim",
    "ones",
    "ones_like",
    "size",
    "tri",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def array(x: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """`x` as a tensor."""
    return _tensor(x) if dtype is None else ops.cast(_tensor(x, dtype_hint=as_dtype(dtype)), dtype)


def zeros(shape: Shape, dtype: DTypeLike | None = None) -> Any:
    """Zeros, as float32 unless told otherwise."""
    return ops.zeros(as_sizes(shape), dtype or "float32")


def ones(shape: Shape, dtype: DTypeLike | None = None) -> Any:
    """Ones."""
    return ops.ones(as_sizes(shape), dtype or "float32")


def full(shape: Shape, fill_value: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """One value, repeated."""
    return ops.broadcast_to(array(fill_value, dtype or "float32"), as_sizes(shape))


def arange(start: Any, stop: Any = None, step: Any = None, dtype: DTypeLike | None = None) -> Any:
    """Numbers from `start` up to `stop`, or from 0 up to `start`."""
    ends = (0, start) if stop is None else (start, stop)
    return array(ops.range(*alike(*ends, 1 if step is None else step)), dtype)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike | None = None
) -> Any:
    """Evenly spaced numbers."""
    first, last = alike(start, stop, floats=True)
    points = ops.linspace(first, last, num + (not endpoint))
    return array(points if endpoint else points[:-1], dtype)


def tri(N: Any, M: Any = None, k: int = 0, dtype: DTypeLike | None = None) -> Any:
    """Ones on and below the diagonal `k`."""
    return ops.cast(
        ops.range(N)[:, None] + k >= ops.range(N if M is None else M), dtype or "float32"
    )


def eye(N: Any, M: Any = None, k: int = 0, dtype: DTypeLike | None = None) -> Any:
    """Ones on the diagonal `k`."""
    return tri(N, M, k, dtype) - tri(N, M, k - 1, dtype)


@symbolic_too
def tril(x: TensorLike, k: int = 0) -> Any:
    """Zeros above the diagonal `k`."""
    x = _tensor(x)
    return ops.where(tri(sizes_of(x)[-2], sizes_of(x)[-1], k, bool), x, ops.zeros_like(x))


@symbolic_too
def triu(x: TensorLike, k: int = 0) -> Any:
    """Zeros below the diagonal `k`."""
    x = _tensor(x)
    return ops.where(tri(sizes_of(x)[-2], sizes_of(x)[-1], k - 1, bool), ops.zeros_like(x), x)


@symbolic_too
def zeros_like(x: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """Zeros in the shape of `x`."""
    return ops.zeros_like(x, dtype)


@symbolic_too
def ones_like(x: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """Ones in the shape of `x`."""
    return ops.ones_like(x, dtype)


def ndim(x: Any) -> Any:
    """The number of axes."""
    return len(x.shape)


def size(x: TensorLike) -> Any:
    """The number of elements."""
    return ops.size(x)
