"""Tiling, repeating and rolling.

Tiling is a broadcast in disguise: give each axis a partner of size 1, and stretch the partners.
So its gradient is a sum, over those partners.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Axis,
    Native,
    Node,
    Spec,
    Tensor,
    TensorLike,
    convert_to_tensor,
    define_op,
    dtypes,
    shape_from,
)
from minitf.ops import batching
from minitf.ops.array.gathering import numbered, send_back
from minitf.ops.array.shapes import as_sizes
from minitf.ops.batching import Batch
from minitf.ops.composite import composite
from minitf.ops.native.moves import Window, copy_of

_MOST_PAIRED_AXES = 6  # With their partners, they are all the 12 that a tensor may have.


def _infer_tile(x: Spec, multiples: Spec) -> Spec:
    if not multiples.shape.is_compatible_with([x.shape.rank]):
        raise ValueError(f"`multiples` needs one number for each axis of the shape {x.shape}")
    counts = shape_from(multiples)
    if not counts:
        return Spec(x.dtype, x.dims and [None] * len(x.dims))
    pairs = zip(x.shape.with_rank(counts.rank), counts)
    return Spec(x.dtype, [None if None in pair else pair[0] * pair[1] for pair in pairs])


def _native_tile(x: Spec, multiples: Spec) -> Native:
    with_partners = Window.of(x.dims).cut([None, slice(None)] * len(x.dims))
    stretched = [size for pair in zip(shape_from(multiples), x.dims) for size in pair]
    return copy_of(with_partners.broadcast_to(tuple(stretched)))


Tile = define_op(
    "Tile",
    "x multiples:int",
    infer=_infer_tile,
    reference=np.tile,
    native=_native_tile,
    static="multiples",
    moves_elements=True,
    linear_in="x",
)


@Tile.gradient("x", formula="sum(the tiles of g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, multiples = op.inputs
    if (x.shape.rank or 0) > _MOST_PAIRED_AXES:
        return send_back(g, Tile(numbered(x), multiples), x)
    paired = ops.reshape(ops.stack([multiples, ops.shape(x, multiples.dtype)], axis=1), [-1])
    return ops.reduce_sum(ops.reshape(g, paired), 2 * ops.range(ops.rank(x)))


@Tile.batch
def _(op: Node, batch: Batch) -> Any:
    return Tile(batch.inputs[0], batching.prefixed(1, batch.inputs[1]))


def tile(input: TensorLike, multiples: TensorLike, name: str | None = None) -> Tensor:
    """Lay `multiples[axis]` copies of the whole tensor side by side along each axis."""
    return Tile(input, multiples, name=name)


@composite
def repeat(
    input: TensorLike, repeats: TensorLike, axis: int | None = None, name: str | None = None
) -> Tensor:
    """Repeat each slice along `axis`, or each element. `repeats` is one count, or one for each."""
    x = ops.reshape(input, [-1]) if axis is None else convert_to_tensor(input)
    x, axis = ops.reshape(x, [1]) if x.dims == () else x, axis or 0
    size, counts = ops.shape(x)[axis], as_sizes(repeats)
    if counts.shape.num_elements() == 1:
        copies = ops.stack([1, ops.reshape(counts, [])])
        origins = ops.reshape(Tile(ops.range(size)[:, None], copies), [-1])
        return ops.gather(x, origins, axis=axis)
    counts = ops.cast(ops.broadcast_to(counts, [size]), dtypes.int64)  # Their sum must not wrap.
    # A negative count is refused here, as a size.
    nothing = ops.zeros([ops.minimum(ops.reduce_min(counts), 0)])
    total = ops.reduce_sum(counts) + ops.size(nothing, dtypes.int64)
    # Mark where each run ends. The number of marks so far says which slice to copy.
    marks = ops.unsorted_segment_sum(ops.ones_like(counts), ops.cumsum(counts), total + 1)
    return ops.gather(x, ops.cumsum(marks)[:-1], axis=axis)


@composite
def roll(input: TensorLike, shift: TensorLike, axis: Axis, name: str | None = None) -> Tensor:
    """Move the elements `shift` places along `axis`; those that fall off come back at the start."""
    x = convert_to_tensor(input)
    shifts, axes = (ops.unstack(ops.reshape(ops.cast(v, "int32"), [-1])) for v in (shift, axis))
    if len(shifts) != len(axes):
        raise ValueError(f"tf.roll needs a shift for each axis, not {len(shifts)} for {len(axes)}.")
    for by, along in zip(shifts, axes):
        size = ops.shape(x)[along]
        x = ops.gather(x, (ops.range(size) - by) % ops.maximum(size, 1), axis=along)
    return x
