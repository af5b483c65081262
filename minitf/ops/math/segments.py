"""Reducing the rows that share an id, and counting.

The `unsorted_` forms are told the number of segments, and leave out rows with a negative id. The
others have as many segments as the ids need, and give 0 for a segment without rows.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    DTypeLike,
    Node,
    OpDef,
    Tensor,
    TensorLike,
    convert_to_tensor,
    define_op,
    dtypes,
)
from minitf.ops.array.gathering import (
    batch_of_segments,
    check_segment_ids,
    infer_segments,
    rows_for,
)
from minitf.ops.composite import composite


def _define_extreme(type: str, better: np.ufunc, worst: str) -> OpDef:
    def reference(data: np.ndarray, ids: np.ndarray, count: np.ndarray) -> np.ndarray:
        check_segment_ids(ids, count.item())
        start = getattr(dtypes.as_dtype(data.dtype), worst)
        out = np.full((count.item(), *data.shape[ids.ndim :]), start, data.dtype)
        out[ids[ids >= 0]] = data[ids >= 0]  # So that an infinity can win too.
        better.at(out, ids[ids >= 0], data[ids >= 0])
        return out

    return define_op(
        type,
        "data segment_ids:int num_segments:int",
        infer=infer_segments,
        reference=reference,
        accepts=NUMBERS,
        static="num_segments",
        batch_rule=batch_of_segments,
    )


UnsortedSegmentMax = _define_extreme("UnsortedSegmentMax", np.maximum, "min")
UnsortedSegmentMin = _define_extreme("UnsortedSegmentMin", np.minimum, "max")


@UnsortedSegmentMax.gradient("data", formula="g * (data == z) / ties, for each row's segment")
@UnsortedSegmentMin.gradient("data", formula="g * (data == z) / ties, for each row's segment")
def _(op: Node, g: Tensor) -> Tensor:
    (data, ids, count), (z,) = op.inputs, op.outputs
    won = ops.cast(ops.equal(data, rows_for(z, ids)), g.dtype)
    return won * rows_for(g / ops.maximum(ops.unsorted_segment_sum(won, ids, count), 1), ids)


def unsorted_segment_max(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The maximum of each segment's rows; the dtype's lowest number if it has none."""
    return UnsortedSegmentMax(data, segment_ids, num_segments, name=name)


def unsorted_segment_min(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The minimum of each segment's rows; the dtype's highest number if it has none."""
    return UnsortedSegmentMin(data, segment_ids, num_segments, name=name)


@composite
def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """The mean of each segment's rows; 0 if it has none."""
    counts = ops.unsorted_segment_sum(ops.ones_like(data), segment_ids, num_segments)
    return ops.unsorted_segment_sum(data, segment_ids, num_segments) / ops.maximum(counts, 1)


def _all_segments(ids: Any) -> tuple[Tensor, Tensor]:
    """The ids, refused in the run if one is negative, and the number of segments."""
    ids = convert_to_tensor(ids)
    count = ops.maximum(ops.reduce_max(ids), -1) + 1
    return ops.gather(ops.range(count), ids), count


@composite
def segment_sum(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each segment's rows."""
    return ops.unsorted_segment_sum(data, *_all_segments(segment_ids))


@composite
def segment_mean(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The mean of each segment's rows. That of integers is an integer."""
    data = convert_to_tensor(data)
    return ops.cast(unsorted_segment_mean(data, *_all_segments(segment_ids)), data.dtype)


def _zero_if_empty(extreme: OpDef, data: Any, segment_ids: Any) -> Tensor:
    ids, count = _all_segments(segment_ids)
    rows = ops.unsorted_segment_sum(ops.ones_like(data, dtypes.int32), ids, count)
    return ops.where(rows > 0, extreme(data, ids, count), 0)


@composite
def segment_max(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The maximum of each segment's rows."""
    return _zero_if_empty(UnsortedSegmentMax, data, segment_ids)


@composite
def segment_min(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """The minimum of each segment's rows."""
    return _zero_if_empty(UnsortedSegmentMin, data, segment_ids)


@composite
def bincount(
    arr: TensorLike,
    weights: TensorLike | None = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in `arr`, or the sum of its `weights`."""
    ids, count = _all_segments(arr)
    if minlength is not None:
        count = ops.maximum(count, ops.cast(minlength, count.dtype))
    weights = ops.ones_like(ids, dtype) if weights is None else weights
    return ops.unsorted_segment_sum(weights, ids, count)[:maxlength]


@composite
def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: Any = None,
    weights: TensorLike | None = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Element [i, j] counts the examples of class i that were taken for class j."""
    columns = [ops.reshape(ops.cast(x, dtypes.int64), [-1]) for x in (labels, predictions)]
    pairs = ops.stack(columns, axis=1)
    if num_classes is None:
        num_classes = ops.maximum(ops.reduce_max(pairs), -1) + 1
    counts = ops.ones_like(columns[0]) if weights is None else ops.reshape(weights, [-1])
    return ops.scatter_nd(pairs, ops.cast(counts, dtype), [num_classes, num_classes])
