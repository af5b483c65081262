"""Functions that put the same numbers in other places."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Shape, TensorLike, convert_to_tensor as _tensor, nest
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.engine.tensors import sizes_of
from minitf.keras.ops.operands import alike, along, as_sizes

__all__ = [
    "broadcast_to",
    "concatenate",
    "expand_dims",
    "flip",
    "pad",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "split",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "transpose",
]


@symbolic_too
def reshape(x: TensorLike, newshape: Shape) -> Any:
    """The same elements in another shape."""
    return ops.reshape(x, as_sizes(newshape))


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
    x, axis = along(x, axis)
    places, size = ops.cast(indices, "int32"), sizes_of(_tensor(x))[axis]
    return ops.gather(x, ops.where(places < 0, places + size, places), axis=axis)


@symbolic_too
def take_along_axis(x: TensorLike, indices: TensorLike, axis: int | None = None) -> Any:
    """In each row along `axis`, the elements at that row's places."""
    x, axis = along(x, axis)
    rows, places = swapaxes(x, axis, -1), swapaxes(ops.cast(indices, "int32"), axis, -1)
    rows, places = (
        rows + ops.zeros_like(places[..., :1], rows.dtype),
        places + ops.zeros_like(rows[..., :1], "int32"),
    )
    places = ops.where(places < 0, places + sizes_of(rows)[-1], places)
    return swapaxes(ops.gather(rows, places, axis=-1, batch_dims=rows.ndim - 1), axis, -1)
