"""Small helpers for tensors whose sizes may be unknown until they run."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Operand, TensorSpec, convert_to_tensor, dtypes, nest
from minitf.keras.engine.side_tables import MASKS


def sizes_of(x: Any) -> list[Any]:
    """The size of each axis: a number where it is known now, and a tensor where it is not."""
    return [ops.shape(x)[i] if size is None else size for i, size in enumerate(x.shape)]


def as_floats(x: Any, dtype: Any = None) -> Any:
    """`x` as a tensor of `dtype`; without one, as it is if it has floats, and else as float32."""
    x = convert_to_tensor(x, dtype_hint=dtype)
    dtype = dtype or (x.dtype if x.dtype.is_floating else dtypes.float32)
    return x if x.dtype == dtype else ops.cast(x, dtype)


def widened(x: Any) -> Any:
    """`x`, as float32 if it is float16, in which a square of 256 is already infinite."""
    is_half = getattr(x, "dtype", None) is dtypes.float16
    return with_mask_of(x, ops.cast(x, dtypes.float32)) if is_half else x


def with_rank(x: Any, rank: int) -> Any:
    """`x` with axes of size 1 added at the end, until it has `rank` axes."""
    while x.shape.rank is not None and x.shape.rank < rank:
        x = ops.expand_dims(x, -1)
    return x


def is_plain_data(value: Any) -> bool:
    """Whether `value` is a list of numbers, at any depth: one tensor, not a list of several."""
    if not isinstance(value, (list, tuple)):
        return False
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return isinstance(value, (int, float, str, bytes, np.generic))


def as_inputs(value: Any, dtype: Any) -> Any:
    """What a layer was called on, with data turned into tensors and floats cast to `dtype`."""
    if nest.is_nested(value) and not is_plain_data(value):
        return nest.map_structure(lambda x: as_inputs(x, dtype), value)
    if not isinstance(value, Operand):
        if not hasattr(value, "__array__") and not is_plain_data(value):
            return value
        value = convert_to_tensor(np.asarray(value) if hasattr(value, "__array__") else value)
    is_other_float = value.dtype != dtype and value.dtype.is_floating
    return with_mask_of(value, ops.cast(value, dtype)) if is_other_float else value


def shapes_of(structure: Any) -> Any:
    """The shape of each tensor in `structure`, as a tuple."""
    return nest.map_structure(
        lambda x: getattr(getattr(x, "shape", None), "sizes", None), structure
    )


def batch_specs(structure: Any) -> Any:
    """The dtype and shape of each tensor in `structure`, for a batch of any size."""

    def spec(x: Any) -> TensorSpec | None:
        if not isinstance(x, Operand):
            return None
        return TensorSpec(x.shape.dims and (None, *x.shape.dims[1:]), x.dtype)

    return nest.map_structure(spec, structure)


def mask_of(x: Any) -> Any:
    """Which time steps of `x` are not padding, if a layer has said so."""
    return MASKS.get(x)


def masks_of(structure: Any) -> Any:
    """The mask of each tensor in `structure`, or just None if none of them has one."""
    masks = [mask_of(x) for x in nest.flatten(structure)]
    return None if all(mask is None for mask in masks) else nest.pack_sequence_as(structure, masks)


def attach_masks(structure: Any, masks: Any) -> None:
    """The reverse of `masks_of`."""
    for x, mask in zip(nest.flatten(structure), nest.flatten(masks)):
        if mask is not None:
            MASKS.set(x, mask)


def with_mask_of(old: Any, new: Any) -> Any:
    """`new`, which has taken the place of `old`, with its mask."""
    attach_masks(new, mask_of(old))
    return new


def affine(x: Any, kernel: Any, bias: Any = None) -> Any:
    """`x @ kernel + bias` along the last axis of `x`, as one product of two matrices."""
    if x.shape.rank in (2, None):
        product = ops.matmul(x, kernel)
        return product if bias is None else product + bias
    rows = affine(ops.reshape(x, [-1, kernel.shape[0]]), kernel, bias)
    return ops.reshape(rows, [*sizes_of(x)[:-1], kernel.shape[1]])
