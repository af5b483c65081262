"""The largest elements, sorted ones and distinct ones.

Sorting only moves elements, so each takes its gradient back to where it came from.
"""

from typing import Any, NamedTuple

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    DType,
    DTypeLike,
    Node,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    define_op,
    dtypes,
    known_int,
)
from minitf.ops import batching
from minitf.ops.array.gathering import send_back
from minitf.ops.array.transposing import swap_with_last
from minitf.ops.composite import composite


class TopK(NamedTuple):
    """The largest elements, and where they stood."""

    values: Tensor
    indices: Tensor


def _infer_top_k(x: Spec, k: Spec, *, sorted: bool) -> list[Spec]:
    shape, count = x.shape.with_rank_at_least(1), known_int(k)
    if None not in (count, shape[-1]) and count > shape[-1]:
        raise ValueError(f"the last axis has size {shape[-1]}, so it has no top {count}")
    return [Spec(dtype, shape[:-1] + [count]) for dtype in (x.dtype, dtypes.int32)]


def _top_k(x: np.ndarray, k: np.ndarray, *, sorted: bool) -> list[np.ndarray]:
    # Sorting the mirror image and reading it backwards puts the first of equal elements first.
    backwards = np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    indices = x.shape[-1] - 1 - backwards[..., : k.item()]
    return [np.take_along_axis(x, indices, -1), indices]


TopKV2 = define_op(
    "TopKV2",
    "x k:int",
    infer=_infer_top_k,
    reference=_top_k,
    accepts=NUMBERS,
    static="k",
    batch_rule=batching.unchanged,
)
TopKV2.rules.takes_none = True  # The indices have no gradient.


@TopKV2.gradient("x", formula="zeros with g put back")
def _(op: Node, g: list[Any]) -> Tensor:
    x, indices = op.inputs[0], op.outputs[1]
    shape = ops.shape(x)
    rows = ops.reshape(ops.range(ops.reduce_prod(shape[:-1])), shape[:-1])
    return send_back(g[0], ops.expand_dims(rows, -1) * shape[-1] + indices, x)


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> TopK:
    """The `k` largest along the last axis, largest first, and their indices. NaN beats all."""
    values, indices = TopKV2(input, k, sorted=bool(sorted), name=name)
    return TopK(values, ops.cast(indices, index_type))


def _is_descending(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"The direction is ASCENDING or DESCENDING, not {direction!r}.")
    return direction == "DESCENDING"


@composite
def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The elements in order along `axis`. NaN counts as the largest."""
    rows = swap_with_last(values, axis)
    rows = top_k(rows, ops.shape(rows)[-1]).values
    return swap_with_last(rows if _is_descending(direction) else ops.reverse(rows, [-1]), axis)


@composite
def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that would sort along `axis`. Equal elements always keep their order."""
    rows = swap_with_last(values, axis)
    size = ops.shape(rows)[-1]
    if _is_descending(direction):
        return swap_with_last(top_k(rows, size).indices, axis)
    mirrored = top_k(ops.reverse(rows, [-1]), size).indices
    return swap_with_last(size - 1 - ops.reverse(mirrored, [-1]), axis)


@composite
def in_top_k(
    targets: TensorLike, predictions: TensorLike, k: TensorLike, name: str | None = None
) -> Tensor:
    """For each row, whether fewer than `k` classes beat the target. A row with NaN never counts."""
    scores = ops.ensure_shape(predictions, [None, None])
    own = ops.gather(scores, ops.ensure_shape(targets, [None]), batch_dims=1)
    better = ops.count_nonzero(scores > own[:, None], axis=1)
    valid = ops.is_finite(own) & ~ops.reduce_any(ops.is_nan(scores), axis=1)
    return valid & (better < ops.cast(k, better.dtype))


@composite
def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its sorted row: to the "left" or "right" of equal elements."""
    if side not in ("left", "right"):
        raise ValueError(f'The side is "left" or "right", not {side!r}.')
    rows = convert_to_tensor(sorted_sequence)
    values = convert_to_tensor(values, rows.dtype)
    # Sort both together, which keeps equal elements in order, and count the row's own so far.
    parts = [rows, values] if side == "right" else [values, rows]
    order, first = argsort(ops.concat(parts, -1)), ops.shape(parts[0])[-1]
    is_own = order < first if side == "right" else order >= first
    counts = ops.cumsum(ops.cast(is_own, out_type), -1)
    counts = ops.gather_nd(counts, argsort(order)[..., None], batch_dims=rows.ndim - 1)
    found = counts[..., first:] if side == "right" else counts[..., :first]
    return ops.reshape(found, ops.shape_of(values))


class Distinct(NamedTuple):
    """The distinct elements `y`, and for each original element its index `idx` among them."""

    y: Tensor
    idx: Tensor


class Counted(NamedTuple):
    """The distinct elements, each original element's index among them, and how often they occur."""

    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def _unique(x: np.ndarray, *, out_idx: DType) -> list[np.ndarray]:
    _, firsts, places = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    return [x[np.sort(firsts)], np.argsort(np.argsort(firsts))[places]]


Unique = define_op(
    "Unique",
    "x",
    infer=lambda x, *, out_idx: [Spec(x.dtype, [None]), Spec(out_idx, x.shape.with_rank(1))],
    reference=_unique,
    differentiable=False,
)


def unique(x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None) -> Distinct:
    """The distinct elements of a vector, in the order in which they first appear."""
    return Distinct(*Unique(convert_to_tensor(x), out_idx=as_dtype(out_idx), name=name))


@composite
def unique_with_counts(
    x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None
) -> Counted:
    """`unique`, and how often each of its elements occurs."""
    y, idx = unique(x, out_idx)
    return Counted(y, idx, ops.unsorted_segment_sum(ops.ones_like(idx), idx, ops.size(y)))
