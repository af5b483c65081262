"""Reading and writing at coordinates. The last axis of `indices` spells out one position.

>>> scatter_nd([[0, 1], [1, 0], [0, 1]], [1, 2, 4], [2, 2]).numpy()
array([[0, 5],
       [2, 0]], dtype=int32)

Gathering and scattering are each other's gradient.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    Node,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    convert_to_tensor,
    define_op,
    shape_from,
)
from minitf.ops import batching
from minitf.ops.array.gathering import numbered, send_back
from minitf.ops.array.shapes import as_sizes
from minitf.ops.batching import Batch
from minitf.ops.composite import composite


def _picked_shape(whole: TensorShape, indices: Spec) -> TensorShape:
    """The shape of what `indices` pick from a tensor of the shape `whole`."""
    depth = indices.shape.with_rank_at_least(1)[-1]
    if depth is None or not whole:
        return TensorShape(None)
    if depth > whole.rank:
        raise ValueError(f"a position has {depth} coordinates, too many for the shape {whole}")
    return indices.shape[:-1] + whole[depth:]


def _key(indices: np.ndarray, shape: tuple[int, ...]) -> tuple[Any, ...]:
    """`indices` as a NumPy subscript for `array[None]`, which also serves for no coordinates."""
    outside = ((indices < 0) | (indices >= shape[: indices.shape[-1]])).any(axis=-1)
    for position in indices[outside][:1]:
        raise IndexError(f"the position {position.tolist()} is outside the shape {shape}")
    return (np.zeros(indices.shape[:-1], int), *np.moveaxis(indices, -1, 0))


GatherNd = define_op(
    "GatherNd",
    "x indices:int",
    infer=lambda x, indices: Spec(x.dtype, _picked_shape(x.shape, indices)),
    reference=lambda x, indices: x[None][_key(indices, x.shape)],
    linear_in="x",
)


@GatherNd.gradient("x", formula="scatter_nd(indices, g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, indices = op.inputs
    return ScatterNd(indices, g, ops.shape(x, indices.dtype))


def _with_examples(batch: Batch, i: int) -> Tensor:
    """The positions in input `i`, each with the number of its example as a first coordinate."""
    indices = batch.spread(i)
    column = [*batching.sizes(indices)[:-1], 1]
    numbers = ops.reshape(ops.range(batch.size), [batch.size, *[1] * (indices.ndim - 1)])
    return ops.concat([ops.cast(ops.broadcast_to(numbers, column), indices.dtype), indices], -1)


@GatherNd.batch
def _(op: Node, batch: Batch) -> Any:
    x, indices = batch.inputs
    return GatherNd(x, _with_examples(batch, 1) if batch.batched[0] else indices)


def gather_nd(
    params: TensorLike, indices: TensorLike, batch_dims: int = 0, name: str | None = None
) -> Tensor:
    """The elements, or slices, at the positions. The first `batch_dims` axes are matched up."""
    if batch_dims:
        params, indices = convert_to_tensor(params), convert_to_tensor(indices)
        params.shape[:batch_dims].assert_is_compatible_with(indices.shape[:batch_dims])
        # Put each position's own batch coordinates in front of it.
        places = ops.shape(indices)[:-1]
        batches = ops.where(ops.ones(places, "bool"))[:, :batch_dims]
        batches = ops.reshape(batches, ops.concat([places, [batch_dims]], 0))
        indices = ops.concat([ops.cast(batches, indices.dtype), indices], -1)
    return GatherNd(params, indices, name=name)


def _infer_writes(whole: TensorShape, indices: Spec, updates: Spec) -> Spec:
    needed = _picked_shape(whole, indices)
    if not updates.shape.is_compatible_with(needed):
        raise ValueError(f"these positions need updates of shape {needed}, not {updates.shape}")
    return Spec(updates.dtype, whole)


def _scatter(indices: np.ndarray, updates: np.ndarray, shape: np.ndarray) -> np.ndarray:
    result = np.zeros(shape, np.float64 if updates.dtype.kind == "f" else updates.dtype)
    np.add.at(result[None], _key(indices, result.shape), updates.astype(result.dtype))
    return result


ScatterNd = define_op(
    "ScatterNd",
    "indices:int updates shape:int",
    infer=lambda indices, updates, shape: _infer_writes(shape_from(shape), indices, updates),
    reference=_scatter,
    accepts=NUMBERS,
    static="shape",
    linear_in="updates",
)


@ScatterNd.gradient("updates", formula="gather_nd(g, indices)")
def _(op: Node, g: Tensor) -> Tensor:
    return GatherNd(g, op.inputs[0])


@ScatterNd.batch
def _(op: Node, batch: Batch) -> Any:
    return scatter_nd(_with_examples(batch, 0), batch.spread(1), batch.before(batch.inputs[2]))


def scatter_nd(
    indices: TensorLike, updates: TensorLike, shape: Shape, name: str | None = None
) -> Tensor:
    """Zeros of `shape`, with `updates` added at the positions."""
    indices = convert_to_tensor(indices)
    return ScatterNd(indices, updates, as_sizes(shape, indices.dtype), name=name)


def _overwrite(x: np.ndarray, indices: np.ndarray, updates: np.ndarray) -> np.ndarray:
    result = x.copy()
    result[None][_key(indices, x.shape)] = updates
    return result


TensorScatterUpdate = define_op(
    "TensorScatterUpdate",
    "x indices:int updates",
    infer=lambda x, indices, updates: _infer_writes(x.shape, indices, updates),
    reference=_overwrite,
    linear_in="x updates",
)


@TensorScatterUpdate.gradient("x", formula="g, with zeros at the indices")
def _(op: Node, g: Tensor) -> Tensor:
    _, indices, updates = op.inputs
    return TensorScatterUpdate(g, indices, ops.zeros_like(updates))


@TensorScatterUpdate.gradient("updates", formula="g at the indices")
def _(op: Node, g: Tensor) -> Tensor:
    x, indices, updates = op.inputs
    # An update that a later one overwrote gets nothing.
    origins = TensorScatterUpdate(ops.fill(ops.shape_of(x), -1), indices, numbered(updates))
    return send_back(g, origins, updates)


@TensorScatterUpdate.batch
def _(op: Node, batch: Batch) -> Any:
    return TensorScatterUpdate(batch.spread(0), _with_examples(batch, 1), batch.spread(2))


def tensor_scatter_nd_update(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` at the positions. Of two for one place, the last wins."""
    return TensorScatterUpdate(tensor, indices, updates, name=name)


@composite
def tensor_scatter_nd_add(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` added at the positions."""
    x = convert_to_tensor(tensor)
    return x + scatter_nd(indices, convert_to_tensor(updates, x.dtype), ops.shape(x))


@composite
def tensor_scatter_nd_sub(
    tensor: TensorLike, indices: TensorLike, updates: TensorLike, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` subtracted at the positions."""
    x = convert_to_tensor(tensor)
    return x - scatter_nd(indices, convert_to_tensor(updates, x.dtype), ops.shape(x))
