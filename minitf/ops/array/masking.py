"""From class numbers and lengths to masks, and from masks to the elements that they pick."""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DTypeLike,
    Native,
    Node,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    axis_from_start,
    common_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
    known_int,
)
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.composite import composite
from minitf.ops.math.selection import SelectV2


def _infer_one_hot(indices: Spec, depth: Spec, on: Spec, off: Spec, *, axis: int) -> Spec:
    if not indices.dtype.is_integer:
        raise TypeError(f"the indices must be integers, not {indices.dtype.name}.\nUse tf.cast.")
    on.shape.with_rank(0), off.shape.with_rank(0)
    if indices.dims is None:
        return Spec(on.dtype, None)
    at = axis_from_start(axis, len(indices.dims) + 1)
    return Spec(on.dtype, (*indices.dims[:at], known_int(depth), *indices.dims[at:]))


def _one_hot(indices: np.ndarray, depth: np.ndarray, on: Any, off: Any, *, axis: int) -> Any:
    hot = indices[..., None] == np.arange(depth.item())
    return np.where(np.moveaxis(hot, -1, axis), on, off)


OneHot = define_op(
    "OneHot",
    "indices:any depth:int on_value off_value",
    infer=_infer_one_hot,
    reference=_one_hot,
    static="depth",
    differentiable=False,
)


@OneHot.batch
def _(op: Node, batch: Batch) -> Any:
    axis, rank = batching.shifted(op.attrs["axis"]), op.outputs[0].ndim
    hot = OneHot(batch.spread(0), batch.inputs[1], True, False, axis=axis)
    on, off = (ops.reshape(x, [-1, *[1] * rank]) for x in batch.inputs[2:])
    return ops.where(hot, on, off)


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike | None = None,
    off_value: TensorLike | None = None,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """For each index, `depth` zeros with a one at that index. One out of range gives only zeros."""
    given = [value for value in (on_value, off_value) if value is not None]
    if dtype is None:
        dtype = (common_dtype(given) or convert_to_tensor(given[0]).dtype) if given else "float32"
    number = as_dtype(dtype).numpy.type
    on = number(1) if on_value is None else convert_to_tensor(on_value, dtype)
    off = number(0) if off_value is None else convert_to_tensor(off_value, dtype)
    return OneHot(
        indices, depth, on, off, axis=-1 if axis is None else axis, name=name or "one_hot"
    )


@composite
def sequence_mask(
    lengths: TensorLike,
    maxlen: TensorLike | None = None,
    dtype: DTypeLike = dtypes.bool,
    name: str | None = None,
) -> Tensor:
    """For each length, a row that is true in that many of its `maxlen` places."""
    lengths = convert_to_tensor(lengths)
    if maxlen is None:
        maxlen = ops.maximum(ops.reduce_max(lengths), 0)
    places = ops.cast(ops.range(maxlen), lengths.dtype)
    return ops.cast(places < ops.expand_dims(lengths, -1), dtype)


@composite
def boolean_mask(
    tensor: TensorLike, mask: TensorLike, axis: int | None = None, name: str | None = None
) -> Tensor:
    """The slices where `mask` is true. The axes that it covers, from `axis` on, become one."""
    x, mask = convert_to_tensor(tensor), convert_to_tensor(mask)
    if not mask.shape.rank:
        raise ValueError(f"A mask needs a known rank of at least 1, not the shape {mask.shape}.")
    first = axis_from_start(axis or 0, x.ndim) if x.shape else axis or 0
    end = first + mask.ndim
    if not x.shape[first:end].is_compatible_with(mask.shape):
        raise ValueError(f"A mask of shape {mask.shape} does not fit {x.shape} at axis {first}.")
    shape = ops.shape(x)
    if not (x.shape[first:end].is_fully_defined() and mask.shape.is_fully_defined()):
        mask = select(mask, mask, ops.zeros(shape[first:end], mask.dtype))  # Checks in the run.
    if mask.ndim > 1:
        joined = ops.reshape(ops.reduce_prod(shape[first:end]), [1])
        x = ops.reshape(x, ops.concat([shape[:first], joined, shape[end:]], 0))
    return ops.gather(x, ops.where(ops.reshape(mask, [-1]))[:, 0], axis=first)


def _infer_select(condition: Spec, t: Spec, e: Spec) -> Spec:
    hint = "\nThis form does not broadcast; the tf.where of TensorFlow 2 does."
    if not t.shape.is_compatible_with(e.shape):
        raise ValueError(f"the choices have the shapes {t.shape} and {e.shape}.{hint}")
    shape, rank = t.shape.merge_with(e.shape), condition.shape.rank
    if rank and not condition.shape.is_compatible_with(shape[:1] if rank == 1 else shape):
        raise ValueError(f"a condition of shape {condition.shape} does not fit {shape}.{hint}")
    return Spec(t.dtype, shape)


def _by_rows(dims: tuple[int, ...], rank: int) -> tuple[int, ...]:
    """The shape under which a condition broadcasts from the left."""
    return dims + (1,) * (rank - len(dims))


def _native_select(condition: Spec, t: Spec, e: Spec) -> Native | None:
    stood_up = Spec(condition.dtype, _by_rows(condition.dims, len(t.dims)))
    return SelectV2.native(stood_up, t, e)  # type: ignore[misc]


Select = define_op(
    "Select",
    "condition:bool t e",
    infer=_infer_select,
    reference=lambda c, t, e: np.where(c.reshape(_by_rows(c.shape, t.ndim)), t, e),
    native=_native_select,
    linear_in="t e",
)


@Select.gradient("t", formula="where(condition, g, 0)")
def _(op: Node, g: Tensor) -> Tensor:
    return Select(op.inputs[0], g, ops.zeros_like(g))


@Select.gradient("e", formula="where(condition, 0, g)")
def _(op: Node, g: Tensor) -> Tensor:
    return Select(op.inputs[0], ops.zeros_like(g), g)


@Select.batch
def _(op: Node, batch: Batch) -> Any:
    condition, t, e = map(batch.spread, range(3))
    added = [1] * (t.ndim - condition.ndim)
    return ops.where(ops.reshape(condition, batching.sizes(condition) + added), t, e)


def select(
    condition: TensorLike,
    x: TensorLike | None = None,
    y: TensorLike | None = None,
    name: str | None = None,
) -> Tensor:
    """TensorFlow 1's `where`: `x` and `y` have one shape, and a vector of conditions picks rows."""
    if x is None or y is None:
        return ops.where(condition, x, y, name)
    return Select(condition, x, y, name=name)
