"""Picking rows by index, and its transpose: adding rows into the places that indices name.

A row that is picked twice gets two gradients, so they must add up, not overwrite each other.

>>> unsorted_segment_sum([1.0, 2.0, 4.0], [2, 0, 2], 3).numpy()
array([2., 0., 5.], dtype=float32)
"""

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Axis,
    Native,
    Node,
    Operand,
    Spec,
    Tensor,
    TensorLike,
    axis_from_start,
    convert_to_tensor,
    define_op,
    dtypes,
    known_int,
)
from minitf.ops import batching
from minitf.ops.array.indexed_slices import rows_of_zeros
from minitf.ops.batching import Batch


def _infer_gather(x: Spec, indices: Spec, axis: Spec, *, batch_dims: int) -> Spec:
    if x.dims is None or known_int(axis) is None:
        return Spec(x.dtype, None)
    at = axis_from_start(known_int(axis), len(x.dims))
    if not 0 <= batch_dims <= at:
        raise ValueError(f"batch_dims is {batch_dims}, but must lie between 0 and the axis, {at}")
    batches = x.shape[:batch_dims].merge_with(indices.shape[:batch_dims])
    return Spec(
        x.dtype, batches + x.shape[batch_dims:at] + indices.shape[batch_dims:] + x.shape[at + 1 :]
    )


def _gather(x: np.ndarray, indices: np.ndarray, axis: np.ndarray, *, batch_dims: int) -> Any:
    at = axis.item() % x.ndim
    for index in indices[(indices < 0) | (indices >= x.shape[at])][:1]:
        raise IndexError(
            f"index {index} is out of range for axis {at}, which has size {x.shape[at]}"
        )
    out = np.empty(x.shape[:at] + indices.shape[batch_dims:] + x.shape[at + 1 :], x.dtype)
    for batch in np.ndindex(x.shape[:batch_dims]) if out.size else ():
        out[batch] = np.take(x[batch], indices[batch], at - batch_dims)
    return out


def _native_gather(x: Spec, indices: Spec, axis: Spec, *, batch_dims: int) -> Native:
    at = known_int(axis) % len(x.dims)
    groups = dict(
        batches=x.dims[:batch_dims], outer=x.dims[batch_dims:at], size=x.dims[at : at + 1]
    )
    groups.update(inner=x.dims[at + 1 :], picks=indices.dims[batch_dims:])
    return Native("gather", {name: math.prod(dims) for name, dims in groups.items()})


GatherV2 = define_op(
    "GatherV2",
    "x indices:int axis:int",
    infer=_infer_gather,
    reference=_gather,
    native=_native_gather,
    static="axis",
    moves_elements=True,
    linear_in="x",
)


@GatherV2.gradient("x", formula="zeros with g added at the indices")
def _(op: Node, g: Tensor) -> Tensor:
    x, indices, axis = op.inputs
    if known_int(axis) == 0:
        return rows_of_zeros(g, indices, ops.shape_of(x))
    return send_back(g, GatherV2(numbered(x), indices, axis, **op.attrs), x)


@GatherV2.batch
def _(op: Node, batch: Batch) -> Any:
    (x, indices, axis), matched = batch.inputs, op.attrs["batch_dims"]
    if not matched and not batch.batched[1]:
        return GatherV2(x, indices, batching.shifted(axis), batch_dims=0)
    if not matched and not batch.batched[0] and known_int(axis) is not None:
        at = known_int(axis) % x.ndim  # The batch axis arrives there, with the indices' own.
        picked = GatherV2(x, indices, at, batch_dims=0)
        others = [i for i in range(picked.ndim) if i != at]
        return ops.transpose(picked, [at, *others]) if at else picked
    return GatherV2(
        batch.spread(0), batch.spread(1), batching.shifted(axis), batch_dims=matched + 1
    )


def numbered(x: Tensor) -> Tensor:
    """0, 1, 2, ... in the shape of `x`. Moved as `x` is, they tell where each element came from."""
    return ops.reshape(ops.range(ops.size(x)), ops.shape_of(x))


def send_back(g: Tensor, origins: Tensor, x: Tensor) -> Tensor:
    """Add each element of `g` to the element of `x` that `origins` names by its number."""
    return ops.reshape(unsorted_segment_sum(g, origins, ops.size(x)), ops.shape_of(x))


def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: bool | None = None,
    axis: Axis | None = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`. Indices are always validated.

    The first `batch_dims` axes of both are matched up, so that each batch has its own indices.
    """
    if batch_dims < 0:
        batch_dims += convert_to_tensor(indices).ndim
    if getattr(indices, "dtype", None) in (dtypes.uint8, dtypes.int8, dtypes.int16):
        indices = ops.cast(indices, dtypes.int32)
    return GatherV2(
        params, indices, batch_dims if axis is None else axis, batch_dims=batch_dims, name=name
    )


def embedding_lookup(
    params: TensorLike, ids: Any, max_norm: Any = None, name: str | None = None
) -> Tensor:
    """The rows of a table for `ids`, each scaled down to the length `max_norm` if it is longer."""
    if isinstance(params, (list, tuple)) and params and isinstance(params[0], Operand):
        if len(params) > 1:
            raise ValueError(
                "minitf keeps an embedding table in one tensor, not in a list of parts."
            )
        params = params[0]
    rows = gather(params, ids, name=name or "embedding_lookup")
    if max_norm is None:
        return rows
    return ops.clip_by_norm(rows, max_norm, ops.range(ops.rank(ids), ops.rank(rows)))


def infer_segments(data: Spec, ids: Spec, count: Spec) -> Spec:
    """The shape rule of the ops that reduce the rows of each segment."""
    if ids.dims is None:
        return Spec(data.dtype, None)
    if not data.shape[: len(ids.dims)].is_compatible_with(ids.shape):
        raise ValueError(
            f"the ids' shape {ids.shape} must be the start of the data's, {data.shape}"
        )
    return Spec(data.dtype, [known_int(count)] + data.shape[len(ids.dims) :])


def check_segment_ids(ids: np.ndarray, count: int) -> None:
    """For references: refuse an id that names no segment."""
    for segment in ids[ids >= count][:1]:
        raise IndexError(f"there is an id {segment}, but only {count} segments")


def _segment_sum(data: np.ndarray, ids: np.ndarray, count: np.ndarray) -> np.ndarray:
    check_segment_ids(ids, count.item())
    wide = np.float64 if data.dtype.kind == "f" else data.dtype
    out = np.zeros((count.item(), *data.shape[ids.ndim :]), wide)
    np.add.at(out, ids[ids >= 0], data[ids >= 0].astype(wide))
    return out


def batch_of_segments(op: Node, batch: Batch) -> Tensor:
    """The batch rule of the ops on segments: each example gets segments of its own."""
    ids, count = ops.cast(batch.spread(1), dtypes.int32), ops.cast(batch.inputs[2], dtypes.int32)
    firsts = ops.reshape(ops.range(batch.size) * count, [batch.size, *[1] * op.inputs[1].ndim])
    total = batch.size * count
    ids = ops.where(ids < 0, -1, ops.where(ids < count, ids + firsts, total))  # Wrong stays wrong.
    result = op.op_def(batch.spread(0), ids, total)
    return ops.reshape(result, [batch.size, count, *batching.sizes(result)[1:]])


UnsortedSegmentSum = define_op(
    "UnsortedSegmentSum",
    "data segment_ids:int num_segments:int",
    infer=infer_segments,
    reference=_segment_sum,
    native=lambda data, ids, count: Native(
        "segment_sum", dict(count=known_int(count), width=math.prod(data.dims[len(ids.dims) :]))
    ),
    accepts=NUMBERS,
    static="num_segments",
    linear_in="data",
    batch_rule=batch_of_segments,
)


@UnsortedSegmentSum.gradient("data", formula="g[segment_ids]")
def _(op: Node, g: Tensor) -> Tensor:
    return rows_for(g, op.inputs[1])


def rows_for(segments: Tensor, ids: Tensor) -> Tensor:
    """The segment of each id. A negative id was left out, and gets zeros."""
    nothing = ops.reduce_sum(segments[:0], 0, keepdims=True)
    return gather(ops.concat([nothing, segments], 0), ops.maximum(ids, -1) + 1)


def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row `i` of the result is the sum of the rows of `data` whose id is `i`."""
    return UnsortedSegmentSum(data, segment_ids, num_segments, name=name)
