"""Variances, and other reductions that are built from the plain ones.

A variance is the mean square of the distances from the mean. The shorter `mean(x²) - mean(x)²`
subtracts two nearly equal numbers, and in float32 may leave nothing but rounding error.
"""

from typing import Any

from minitf import ops
from minitf.core import Axis, DTypeLike, Tensor, TensorLike, convert_to_tensor, dtypes
from minitf.ops.composite import composite


@composite
def moments(
    x: TensorLike,
    axes: Any,
    shift: TensorLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along `axes`. `shift` is a hint, and changes nothing."""
    x = convert_to_tensor(x)
    mean = ops.reduce_mean(x, axes, keepdims=True)
    variance = ops.reduce_mean(ops.square(x - mean), axes, keepdims)
    return mean if keepdims else ops.reshape(mean, ops.shape_of(variance)), variance


@composite
def reduce_variance(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The variance along `axis`, or of everything. It divides by n, not by n - 1."""
    x = convert_to_tensor(input_tensor)
    if not x.dtype.is_floating:
        raise TypeError(f"A variance needs floats, not {x.dtype.name}. Use tf.cast.")
    squares = ops.squared_difference(x, ops.reduce_mean(x, axis, keepdims=True))
    return ops.reduce_mean(squares, axis, keepdims)


@composite
def reduce_std(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The standard deviation along `axis`, or of everything."""
    return ops.sqrt(reduce_variance(input_tensor, axis, keepdims))


@composite
def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """log(sum(exp(x))). The maximum is taken out first, so that no exponential overflows."""
    x = convert_to_tensor(input_tensor)
    top = ops.stop_gradient(ops.reduce_max(x, axis, keepdims=True))
    top = ops.where(ops.is_finite(top), top, 0)
    rest = ops.log(ops.reduce_sum(ops.exp(x - top), axis, keepdims))
    return rest + ops.reshape(top, ops.shape_of(rest))


@composite
def count_nonzero(
    input: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not zero, or not false, along `axis` or in all."""
    ones = ops.cast(ops.cast(input, dtypes.bool), dtypes.int64)
    return ops.cast(ops.reduce_sum(ones, axis, keepdims), dtype)


@composite
def zero_fraction(value: TensorLike, name: str | None = None) -> Tensor:
    """The share of the elements that are zero, such as of a layer's dead relus."""
    return ops.reduce_mean(ops.cast(~ops.cast(value, dtypes.bool), dtypes.float32))
