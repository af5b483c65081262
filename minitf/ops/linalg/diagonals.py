"""Diagonals and bands. Each works on the last two axes, and any before them are a batch."""

from typing import Any

from minitf import ops
from minitf.core import DTypeLike, Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.ops.array.shapes import as_sizes
from minitf.ops.composite import composite


def _offsets(rows: Any, columns: Any) -> Tensor:
    """For each element of a matrix, how far it lies to the right of the diagonal."""
    return ops.range(columns) - ops.expand_dims(ops.range(rows), 1)


def _sizes(x: Tensor) -> tuple[Any, Any]:
    x.shape.with_rank_at_least(2)
    shape = ops.shape_of(x)
    return shape[-2], shape[-1]


def _zero(x: Tensor) -> Any:
    return x.dtype.numpy.type(0)


@composite
def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Ones on the diagonal and zeros elsewhere."""
    rows, columns = as_sizes(num_rows), as_sizes(num_rows if num_columns is None else num_columns)
    zeros, places = ops.zeros([rows, columns], dtype), ops.range(ops.minimum(rows, columns))
    diagonal = ops.stack([places, places], axis=1)
    matrix = ops.tensor_scatter_nd_update(zeros, diagonal, ops.ones_like(places, dtype))
    if batch_shape is None:
        return matrix
    batch_shape = convert_to_tensor(batch_shape, dtypes.int32)
    return ops.broadcast_to(matrix, ops.concat([batch_shape, ops.shape(matrix)], 0))


@composite
def diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """Square matrices with these vectors on their diagonals, and zeros elsewhere."""
    x = convert_to_tensor(diagonal)
    x.shape.with_rank_at_least(1)
    return ops.where(eye(ops.shape_of(x)[-1], dtype=dtypes.bool), ops.expand_dims(x, -1), _zero(x))


@composite
def diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The diagonal of each matrix."""
    x = convert_to_tensor(input)
    rows, columns = _sizes(x)
    flat = ops.reshape(x, ops.concat([ops.shape(x)[:-2], [rows * columns]], 0))
    return ops.gather(flat, ops.range(ops.minimum(rows, columns)) * (columns + 1), axis=-1)


@composite
def set_diag(input: TensorLike, diagonal: TensorLike, name: str | None = None) -> Tensor:
    """The matrices, with other diagonals."""
    x = convert_to_tensor(input)
    rows, columns = _sizes(x)
    diagonal = ops.reshape(convert_to_tensor(diagonal, x.dtype), ops.shape_of(diag_part(x)))
    by_column = ops.gather(diagonal, ops.minimum(ops.range(columns), rows - 1), axis=-1)
    return ops.where(eye(rows, columns, dtype=dtypes.bool), ops.expand_dims(by_column, -2), x)


@composite
def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    return ops.reduce_sum(diag_part(x), -1)


@composite
def band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    """Keep the diagonal and that many below and above it, -1 meaning all; zero the rest."""
    x = convert_to_tensor(input)
    offsets = _offsets(*_sizes(x))
    lower, upper = ops.cast(num_lower, dtypes.int32), ops.cast(num_upper, dtypes.int32)
    inside = ((lower < 0) | (-offsets <= lower)) & ((upper < 0) | (offsets <= upper))
    return ops.where(inside, x, _zero(x))
