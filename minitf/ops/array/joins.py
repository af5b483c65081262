"""Joining tensors and taking them apart. Each op here is the gradient of another."""

import functools
import itertools
from collections.abc import Sequence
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
    TensorShape,
    axis_from_start,
    convert_to_tensor,
    define_op,
    known_int,
    known_ints,
)
from minitf.ops import batching
from minitf.ops.native.moves import Move, Window, moves

_MOST_PARTS = 1_000_000


def _common_shape(shapes: Sequence[TensorShape]) -> TensorShape:
    return functools.reduce(TensorShape.merge_with, shapes)


def _infer_pack(*values: Spec, axis: int) -> Spec:
    dims = _common_shape([x.shape for x in values]).dims
    if dims is None:
        return Spec(values[0].dtype, None)
    at = axis_from_start(axis, len(dims) + 1)
    return Spec(values[0].dtype, (*dims[:at], len(values), *dims[at:]))


def _native_pack(*values: Spec, axis: int) -> Native:
    whole = Window.of(_infer_pack(*values, axis=axis).dims)
    at = axis % len(whole.dims)
    return moves(Move(Window.of(x.dims), whole.along(at, i), input=i) for i, x in enumerate(values))


Pack = define_op(
    "Pack",
    "*values",
    infer=_infer_pack,
    reference=lambda *values, axis: np.stack(values, axis),
    native=_native_pack,
    moves_elements=True,
    serves_as="stack",
    linear_in="values",
    batch_rule=batching.shifting("axis"),
)


@Pack.gradients(formula="unstack(g)")
def _(op: Node, g: Tensor) -> list[Tensor]:
    return unstack(g, len(op.inputs), op.attrs["axis"])


def stack(values: TensorLike, axis: int = 0, name: str = "stack") -> Tensor:
    """Join tensors of one shape along a new axis."""
    if not isinstance(values, (list, tuple)) or not values:
        values = convert_to_tensor(values)
        return values if axis == 0 else stack(unstack(values), axis, name)
    return Pack(*values, axis=int(axis), name=name)


def _check_count(parts: int) -> None:
    if parts > _MOST_PARTS:
        raise ValueError(
            f"it would make {parts:,} tensors, and the limit is {_MOST_PARTS:,}.\n"
            "Work on the whole tensor, or take one part at a time with x[i]."
        )


def _infer_unpack(x: Spec, *, num: int, axis: int) -> list[Spec]:
    _check_count(num)
    if x.dims is None:
        return [Spec(x.dtype, None)] * num
    at = axis_from_start(axis, len(x.dims))
    if x.dims[at] not in (None, num):
        raise ValueError(f"axis {axis} has size {x.dims[at]}, so it does not give {num} tensors")
    return [Spec(x.dtype, x.dims[:at] + x.dims[at + 1 :])] * num


def _native_unpack(x: Spec, *, num: int, axis: int) -> Native:
    parts = [Window.of(x.dims).along(axis % len(x.dims), i) for i in range(num)]
    return moves(Move(part, Window.of(part.dims), output=i) for i, part in enumerate(parts))


Unpack = define_op(
    "Unpack",
    "x",
    infer=_infer_unpack,
    reference=lambda x, *, num, axis: list(np.moveaxis(x, axis, 0)),
    native=_native_unpack,
    moves_elements=True,
    linear_in="x",
    batch_rule=batching.shifting("axis"),
)


def _listed(outputs: Any) -> list[Tensor]:
    """An op with one output returns it bare, and a rule gets its gradient bare."""
    return list(outputs) if isinstance(outputs, (list, tuple)) else [outputs]


@Unpack.gradient("x", formula="stack(g)")
def _(op: Node, g: Any) -> Tensor:
    return stack(_listed(g), op.attrs["axis"])


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: str = "unstack"
) -> list[Tensor]:
    """The slices along `axis`, as a list. `num` says how many, if the shape does not."""
    value = convert_to_tensor(value)
    if num is None and value.dims is not None:
        num = value.dims[axis_from_start(axis, len(value.dims))]
    if num is None:
        raise ValueError(
            f"tf.unstack cannot tell from the shape {value.shape} how many there are. Pass num=."
        )
    return _listed(Unpack(value, num=int(num), axis=int(axis), name=name)) if num else []


def _resized(shape: TensorShape, axis: int, size: int | None) -> TensorShape:
    return shape[:axis] + [size] + shape[axis + 1 :]


def _infer_concat(*inputs: Spec) -> Spec:
    *values, axis_input = inputs
    axis, ranks = known_int(axis_input), {x.shape.rank for x in values} - {None}
    if len(ranks) > 1 or 0 in ranks:
        raise ValueError("all must have the same rank, of at least 1.\ntf.stack joins scalars.")
    if axis is None or not ranks:
        return Spec(values[0].dtype, [None] * ranks.pop() if ranks else None)
    shapes = [x.shape.with_rank(*ranks) for x in values]
    at = axis_from_start(axis, *ranks)
    others = [_resized(shape, at, None) for shape in shapes]
    if not all(other.is_compatible_with(others[0]) for other in others):
        raise ValueError(f"the shapes may differ only along axis {axis}")
    sizes = [shape[at] for shape in shapes]
    return Spec(
        values[0].dtype, _resized(_common_shape(others), at, None if None in sizes else sum(sizes))
    )


def _stretches(whole: Window, axis: int, sizes: Sequence[int]) -> list[Window]:
    edges = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [whole.along(axis % len(whole.dims), slice(*edge)) for edge in edges]


def _native_concat(*inputs: Spec) -> Native:
    axis = known_int(inputs[-1])
    whole = Window.of(_infer_concat(*inputs).dims)
    parts = _stretches(whole, axis, [x.dims[axis] for x in inputs[:-1]])
    return moves(Move(Window.of(part.dims), part, input=i) for i, part in enumerate(parts))


ConcatV2 = define_op(
    "ConcatV2",
    "*values axis:int",
    infer=_infer_concat,
    reference=lambda *inputs: np.concatenate(inputs[:-1], inputs[-1].item()),
    native=_native_concat,
    static="axis",
    moves_elements=True,
    linear_in="values",
    batch_rule=batching.shifting("axis"),
)


@ConcatV2.gradients(formula="split(g)")
def _(op: Node, g: Tensor) -> list[Tensor | None]:
    *values, axis = op.inputs
    at = known_int(axis)
    sizes = [None if at is None else x.shape[at] for x in values]
    if None in sizes:
        shapes = [ops.shape(x) for x in values]
        sizes = [shape[axis if at is None else at] for shape in shapes]
    return [*_listed(SplitV(g, sizes, axis, num_split=len(values))), None]


def concat(values: TensorLike, axis: Axis, name: str = "concat") -> Tensor:
    """Join tensors along an axis that they already have."""
    if isinstance(values, (int, np.integer)) or (isinstance(values, (list, tuple)) and not values):
        raise ValueError("tf.concat takes a list of tensors first, and then the axis.")
    return ConcatV2(*(values if isinstance(values, (list, tuple)) else [values]), axis, name=name)


def _part_sizes(total: int | None, size_splits: Spec | None, count: int) -> list[Any]:
    """The size of each part: equal shares, or the given sizes with a -1 filled in."""
    if size_splits is None:
        if total is not None and total % count:
            raise ValueError(f"a size of {total} cannot be split into {count} equal parts")
        return [None if total is None else total // count] * count
    size_splits.shape.assert_is_compatible_with([count])
    sizes = known_ints(size_splits) or [None] * count
    if total is None or None in sizes:
        return [None if size == -1 else size for size in sizes]
    rest = total - sum(size for size in sizes if size != -1)
    if sizes.count(-1) > 1 or rest < 0 or (rest and -1 not in sizes):
        raise ValueError(f"the sizes {sizes} do not add up to {total}")
    return [rest if size == -1 else size for size in sizes]


def _infer_parts(x: Spec, size_splits: Spec | None, axis: Spec, *, num_split: int) -> list[Spec]:
    if num_split < 1:
        raise ValueError(f"there cannot be {num_split} parts")
    _check_count(num_split)
    if x.dims is None or known_int(axis) is None:
        return [Spec(x.dtype, x.dims and [None] * len(x.dims))] * num_split
    at = axis_from_start(known_int(axis), len(x.dims))
    sizes = _part_sizes(x.dims[at], size_splits, num_split)
    return [Spec(x.dtype, _resized(x.shape, at, size)) for size in sizes]


def _native_parts(x: Spec, size_splits: Spec | None, axis: Spec, count: int, input: int) -> Native:
    at = known_int(axis)
    parts = _stretches(Window.of(x.dims), at, _part_sizes(x.dims[at], size_splits, count))
    return moves(Move(part, Window.of(part.dims), input, i) for i, part in enumerate(parts))


def _split_by_sizes(x: np.ndarray, sizes: np.ndarray, axis: np.ndarray, *, num_split: int) -> Any:
    sizes = np.where(sizes == -1, x.shape[axis.item()] - sizes.sum() - 1, sizes)
    return np.split(x, np.cumsum(sizes)[:-1], axis.item())


Split = define_op(
    "Split",
    "axis:int x",
    infer=lambda axis, x, *, num_split: _infer_parts(x, None, axis, num_split=num_split),
    reference=lambda axis, x, *, num_split: np.split(x, num_split, axis.item()),
    native=lambda axis, x, *, num_split: _native_parts(x, None, axis, num_split, input=1),
    static="axis",
    linear_in="x",
    batch_rule=batching.shifting("axis"),
)
SplitV = define_op(
    "SplitV",
    "x size_splits:int axis:int",
    infer=_infer_parts,
    reference=_split_by_sizes,
    native=lambda x, sizes, axis, *, num_split: _native_parts(x, sizes, axis, num_split, input=0),
    static="size_splits axis",
    linear_in="x",
    batch_rule=batching.shifting("axis"),
)


@Split.gradient("x", formula="concat(g)")
@SplitV.gradient("x", formula="concat(g)")
def _(op: Node, g: Any) -> Tensor:
    return concat(_listed(g), op.inputs[0 if op.op_def is Split else 2])


def split(
    value: TensorLike,
    num_or_size_splits: Any,
    axis: Axis = 0,
    num: int | None = None,
    name: str = "split",
) -> list[Tensor]:
    """Cut along `axis` into that many equal parts, or into parts of the given sizes."""
    if isinstance(num_or_size_splits, (int, np.integer)):
        return _listed(Split(axis, value, num_split=int(num_or_size_splits), name=name))
    count = len(num_or_size_splits) if num is None else num
    return _listed(SplitV(value, num_or_size_splits, axis, num_split=count, name=name))
