"""The part of `keras.ops` that follows NumPy."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import DTypeLike, Shape, TensorLike, as_dtype, convert_to_tensor as _tensor, nest
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.ops.operands import alike, binary, reduction, unary

__all__ = [
    "abs",
    "absolute",
    "add",
    "all",
    "amax",
    "amin",
    "any",
    "arange",
    "arccos",
    "arcsin",
    "arctan",
    "arctan2",
    "argmax",
    "argmin",
    "argsort",
    "array",
    "broadcast_to",
    "ceil",
    "clip",
    "concatenate",
    "copy",
    "cos",
    "cosh",
    "cumprod",
    "cumsum",
    "divide",
    "divide_no_nan",
    "dot",
    "einsum",
    "equal",
    "exp",
    "expand_dims",
    "expm1",
    "eye",
    "flip",
    "floor",
    "floor_divide",
    "full",
    "greater",
    "greater_equal",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "linspace",
    "log",
    "log1p",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "matmul",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "mod",
    "multiply",
    "ndim",
    "negative",
    "not_equal",
    "ones",
    "ones_like",
    "outer",
    "pad",
    "power",
    "prod",
    "ravel",
    "reciprocal",
    "repeat",
    "reshape",
    "roll",
    "round",
    "sign",
    "sin",
    "sinh",
    "size",
    "sort",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "transpose",
    "tri",
    "tril",
    "triu",
    "true_divide",
    "var",
    "where",
    "zeros",
    "zeros_like",
]

exp = unary("exp", ops.exp)
expm1 = unary("expm1", ops.expm1)
log = unary("log", ops.log)
log1p = unary("log1p", ops.log1p)
sqrt = unary("sqrt", ops.sqrt)
sin = unary("sin", ops.sin)
cos = unary("cos", ops.cos)
tan = unary("tan", ops.tan)
sinh = unary("sinh", ops.sinh)
cosh = unary("cosh", ops.cosh)
tanh = unary("tanh", ops.tanh)
floor = unary("floor", ops.floor)
ceil = unary("ceil", ops.ceil)
reciprocal = unary("reciprocal", ops.reciprocal)
arcsin = unary("arcsin", ops.asin)
arccos = unary("arccos", ops.acos)
arctan = unary("arctan", ops.atan)
isnan = unary("isnan", ops.is_nan)
isinf = unary("isinf", ops.is_inf)
isfinite = unary("isfinite", ops.is_finite)
abs = unary("abs", ops.abs, floats=False)
absolute = unary("absolute", ops.abs, floats=False)
negative = unary("negative", ops.negative, floats=False)
sign = unary("sign", ops.sign, floats=False)
square = unary("square", ops.square, floats=False)
copy = unary("copy", ops.identity, floats=False)
add = binary("add", ops.add)
subtract = binary("subtract", ops.subtract)
multiply = binary("multiply", ops.multiply)
maximum = binary("maximum", ops.maximum)
minimum = binary("minimum", ops.minimum)
equal = binary("equal", ops.equal)
not_equal = binary("not_equal", ops.not_equal)
less = binary("less", ops.less)
less_equal = binary("less_equal", ops.less_equal)
greater = binary("greater", ops.greater)
greater_equal = binary("greater_equal", ops.greater_equal)
logical_and = binary("logical_and", ops.logical_and)
logical_or = binary("logical_or", ops.logical_or)
logical_xor = binary("logical_xor", ops.logical_xor)
logical_not = unary("logical_not", ops.logical_not, floats=False)
power = binary("power", ops.pow)
mod = binary("mod", ops.floormod)
floor_divide = binary("floor_divide", ops.floordiv)
divide = binary("divide", ops.divide, floats=True)
true_divide = binary("true_divide", ops.divide, floats=True)
divide_no_nan = binary("divide_no_nan", ops.divide_no_nan, floats=True)
arctan2 = binary("arctan2", ops.atan2, floats=True)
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


def array(x: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """`x` as a tensor."""
    return _tensor(x) if dtype is None else ops.cast(_tensor(x, dtype_hint=as_dtype(dtype)), dtype)


def zeros(shape: Shape, dtype: DTypeLike | None = None) -> Any:
    """Zeros, as float32 unless told otherwise."""
    return ops.zeros(_sizes(shape), dtype or "float32")


def ones(shape: Shape, dtype: DTypeLike | None = None) -> Any:
    """Ones."""
    return ops.ones(_sizes(shape), dtype or "float32")


def full(shape: Shape, fill_value: TensorLike, dtype: DTypeLike | None = None) -> Any:
    """One value, repeated."""
    return ops.broadcast_to(array(fill_value, dtype or "float32"), _sizes(shape))


def _sizes(shape: Any) -> Any:
    return [shape] if isinstance(shape, int) else shape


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


@symbolic_too
def clip(x: TensorLike, x_min: TensorLike, x_max: TensorLike) -> Any:
    """`x`, kept between two bounds."""
    x, low, high = alike(x, x_min, x_max)
    return ops.clip_by_value(x, low, high)


@symbolic_too
def round(x: TensorLike, decimals: int = 0) -> Any:
    """The nearest number with so many decimals; the even one at a tie."""
    scale = 10.0**decimals
    return ops.round(multiply(x, scale)) / scale if decimals else ops.round(x)


@symbolic_too
def where(condition: TensorLike, x1: Any = None, x2: Any = None) -> Any:
    """`x1` where the condition holds and else `x2`; or with neither, the places where it holds."""
    chosen = ops.cast(condition, bool)
    if x1 is None and x2 is None:
        return ops.cast(ops.transpose(ops.where(chosen)), "int32")
    return ops.where(chosen, *alike(x1, x2))


def _along(x: TensorLike, axis: int | None) -> tuple[Any, int]:
    """No axis means all elements in a row."""
    return (ops.reshape(x, [-1]), 0) if axis is None else (_tensor(x), axis)


def _place_of(op: Any, x: TensorLike, axis: int | None, keepdims: bool) -> Any:
    places = ops.cast(op(*_along(x, axis)), "int32")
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
    return ops.sort(*_along(x, axis))


@symbolic_too
def argsort(x: TensorLike, axis: int | None = -1) -> Any:
    """The places that would sort `x`."""
    return ops.argsort(*_along(x, axis))


@symbolic_too
def cumsum(x: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Any:
    """Running sums."""
    return ops.cumsum(*_along(alike(array(x, dtype), 0)[0], axis))


@symbolic_too
def cumprod(x: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Any:
    """Running products."""
    return ops.cumprod(*_along(alike(array(x, dtype), 0)[0], axis))


@symbolic_too
def reshape(x: TensorLike, newshape: Shape) -> Any:
    """The same elements in another shape."""
    return ops.reshape(x, _sizes(newshape))


@symbolic_too
def ravel(x: TensorLike) -> Any:
    """All elements in a row."""
    return ops.reshape(x, [-1])


@symbolic_too
def transpose(x: TensorLike, axes: Any = None) -> Any:
    """The axes in another order; backwards if none is given."""
    return ops.transpose(x, axes and [axis % len(axes) for axis in axes])


@symbolic_too
def swapaxes(x: TensorLike, axis1: int, axis2: int) -> Any:
    """`x` with two axes exchanged."""
    order = list(range(_tensor(x).ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return ops.transpose(x, order)


@symbolic_too
def expand_dims(x: TensorLike, axis: Any) -> Any:
    """`x` with new axes of size 1."""
    x, axes = _tensor(x), nest.flatten(axis)
    for place in sorted(a % (x.ndim + len(axes)) for a in axes) if len(axes) > 1 else axes:
        x = ops.expand_dims(x, place)
    return x


@symbolic_too
def squeeze(x: TensorLike, axis: Any = None) -> Any:
    """`x` without axes of size 1."""
    return ops.squeeze(x, axis)


@symbolic_too
def broadcast_to(x: TensorLike, shape: Shape) -> Any:
    """`x`, repeated to fill a shape."""
    return ops.broadcast_to(x, shape)


@symbolic_too
def concatenate(xs: Any, axis: int = 0) -> Any:
    """Tensors joined along an axis that they have."""
    return ops.concat(alike(*xs), axis)


@symbolic_too
def stack(x: Any, axis: int = 0) -> Any:
    """Tensors joined along a new axis."""
    return ops.stack(alike(*x), axis)


@symbolic_too
def split(x: TensorLike, indices_or_sections: Any, axis: int = 0) -> Any:
    """So many equal parts, or the parts between these places."""
    if isinstance(indices_or_sections, int):
        return ops.split(x, indices_or_sections, axis)
    return ops.split(x, [*np.diff([0, *indices_or_sections]).tolist(), -1], axis)


@symbolic_too
def tile(x: TensorLike, repeats: Any) -> Any:
    """Copies of `x`, side by side."""
    x, counts = _tensor(x), nest.flatten(repeats)
    x = ops.reshape(x, [*[1] * (len(counts) - x.ndim), *sizes_of(x)])
    return ops.tile(x, [*[1] * (x.ndim - len(counts)), *counts])


@symbolic_too
def repeat(x: TensorLike, repeats: Any, axis: int | None = None) -> Any:
    """Each element, several times."""
    return ops.repeat(x, repeats, axis)


@symbolic_too
def flip(x: TensorLike, axis: Any = None) -> Any:
    """`x` backwards, along some axes or all."""
    return ops.reverse(x, list(range(_tensor(x).ndim)) if axis is None else nest.flatten(axis))


@symbolic_too
def roll(x: TensorLike, shift: Any, axis: Any = None) -> Any:
    """`x` moved along, with what falls off put back at the start."""
    if axis is None:
        return ops.reshape(ops.roll(ravel(x), shift, 0), ops.shape(x))
    return ops.roll(x, shift, axis)


@symbolic_too
def pad(x: TensorLike, pad_width: Any, mode: str = "constant", constant_values: Any = None) -> Any:
    """`x` with margins."""
    widths = np.broadcast_to(pad_width, (_tensor(x).ndim, 2)).tolist()
    return ops.pad(x, widths, mode.upper(), 0 if constant_values is None else constant_values)


@symbolic_too
def take(x: TensorLike, indices: TensorLike, axis: int | None = None) -> Any:
    """The slices at these places. Negative ones count from the end."""
    x, axis = _along(x, axis)
    places, size = ops.cast(indices, "int32"), sizes_of(_tensor(x))[axis]
    return ops.gather(x, ops.where(places < 0, places + size, places), axis=axis)


@symbolic_too
def take_along_axis(x: TensorLike, indices: TensorLike, axis: int | None = None) -> Any:
    """In each row along `axis`, the elements at that row's places."""
    x, axis = _along(x, axis)
    rows, places = swapaxes(x, axis, -1), swapaxes(ops.cast(indices, "int32"), axis, -1)
    rows, places = (
        rows + ops.zeros_like(places[..., :1], rows.dtype),
        places + ops.zeros_like(rows[..., :1], "int32"),
    )
    places = ops.where(places < 0, places + sizes_of(rows)[-1], places)
    return swapaxes(ops.gather(rows, places, axis=-1, batch_dims=rows.ndim - 1), axis, -1)


def ndim(x: Any) -> Any:
    """The number of axes."""
    return len(x.shape)


def size(x: TensorLike) -> Any:
    """The number of elements."""
    return ops.size(x)
