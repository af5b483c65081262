"""Asking for a shape, and changing one.

Reshaping shares the memory of its input, and its gradient is the reshape back. The gradient of a
broadcast is a sum.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Axis,
    DType,
    DTypeLike,
    EagerTensor,
    Native,
    Node,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    axis_from_start,
    beside,
    broadcast_shapes,
    convert_to_tensor,
    define_op,
    dtypes,
    known_int,
    known_ints,
    known_value,
    shape_from,
)
from minitf.ops import batching
from minitf.ops.batching import Batch
from minitf.ops.math.elementwise import unbroadcast
from minitf.ops.native.moves import Window, copy_of, view_as
from minitf_c.dropped import Dropped


def as_sizes(sizes: Any, dtype: DType = dtypes.int32) -> Tensor:
    """Sizes or counts in `dtype`. A cast alone would wrap one that is too large round."""
    sizes = convert_to_tensor(sizes)
    if sizes.dtype.size > dtype.size:
        known = known_value(sizes)
        if known is not None and (known > dtype.max).any():
            raise ValueError(f"A size can be at most {dtype.max:,}, not {known.max():,}.")
    return ops.cast(sizes, dtype)


def _infer_shape(x: Spec, *, out_type: DType) -> Spec:
    return Spec(out_type, [x.shape.rank], None if x.dims is None else np.array(x.dims, object))


def _answer(dtype: DType, number: int | None) -> Spec:
    return Spec(dtype, [], None if number is None else np.array(number))


_QUESTION: dict[str, Any] = {"differentiable": False, "reads_shape_only": True}
Shape = define_op(
    "Shape",
    "input",
    infer=_infer_shape,
    reference=lambda x, *, out_type: np.array(x.shape),
    **_QUESTION,
)
Rank = define_op(
    "Rank",
    "input",
    infer=lambda x: _answer(dtypes.int32, x.shape.rank),
    reference=np.ndim,
    **_QUESTION,
)
Size = define_op(
    "Size",
    "input",
    infer=lambda x, *, out_type: _answer(out_type, x.shape.num_elements()),
    reference=lambda x, *, out_type: x.size,
    **_QUESTION,
)


def with_shape(value: Any) -> Tensor:
    """`value` as a tensor, to be asked for its shape. What a tape has kept of one will do."""
    return value if type(value) is Dropped else convert_to_tensor(value)  # type: ignore[return-value]


@Shape.batch
@Rank.batch
@Size.batch
@batching.for_any_rank
def _(op: Node, batch: Batch) -> Any:
    # All examples have one shape, so the answer needs no batch axis.
    x, dtype = batch.inputs[0], op.outputs[0].dtype
    if x.dims is None:
        dims = shape(x, out_type=dtype)[1:]
        return dims if op.is_a(Shape) else size(dims) if op.is_a(Rank) else ops.reduce_prod(dims)
    dims = batch.sizes(0)
    answer = dims if op.is_a(Shape) else len(dims) if op.is_a(Rank) else math.prod(dims)
    return ops.cast(convert_to_tensor(answer, dtype_hint=dtypes.int32), dtype)


def _known(x: Tensor, answer: Any, dtype: Any, name: str) -> Tensor:
    with beside(x):
        return ops.constant(answer, dtype, name=name)


def shape(input: TensorLike, out_type: DTypeLike = dtypes.int32, name: str | None = None) -> Tensor:
    """The shape as a tensor, with the sizes that `input.shape` may leave open until the run."""
    x = with_shape(input)
    if type(x) is not EagerTensor and x.shape.is_fully_defined():
        return _known(x, x.dims, out_type, name or "Shape")
    return Shape(x, out_type=as_dtype(out_type), name=name)


def shape_of(x: Tensor) -> Any:
    """The shape as plain numbers if they are all known, else as a tensor. Any op takes either."""
    return x.dims if x.dims is not None and None not in x.dims else shape(x)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    """The number of axes, as a tensor."""
    x = with_shape(input)
    return _known(x, x.ndim, dtypes.int32, name or "Rank") if x.shape else Rank(x, name=name)


def size(input: TensorLike, out_type: DTypeLike = dtypes.int32, name: str | None = None) -> Tensor:
    """The number of elements, as a tensor."""
    x = with_shape(input)
    if x.shape.is_fully_defined():
        return _known(x, x.shape.num_elements(), out_type, name or "Size")
    return Size(x, out_type=as_dtype(out_type), name=name)


def _infer_reshape(x: Spec, shape: Spec) -> Spec:
    shape.shape.merge_with([None] if shape.shape.rank else None)
    sizes, count = known_ints(shape), x.shape.num_elements()
    if sizes is None:
        return Spec(x.dtype, None)
    if sizes.count(-1) > 1:
        raise ValueError(f"only one size can be -1, but the new shape is {sizes}")
    if count is not None and None not in sizes:
        if -1 in sizes:
            sizes[sizes.index(-1)] = _size_left(x.dims, [size for size in sizes if size != -1])
        if -1 in sizes or math.prod(sizes) != count:
            wanted = known_ints(shape)
            raise ValueError(
                f"the {count} elements of shape {x.shape} do not fit the shape {wanted}"
            )
    return Spec(x.dtype, [None if size == -1 else size for size in sizes])


def _size_left(dims: Any, others: list[int]) -> int:
    """What a -1 stands for. Beside a 0 any size would do, so zeros are then left out."""
    if 0 in others:
        dims, others = [size for size in dims if size], [size for size in others if size]
    return math.prod(dims) // math.prod(others)


def _define_view(type: str, inputs: str, infer: Any, static: str = "") -> Any:
    """An op that only changes the shape, so that its shape rule says it all."""

    def reference(*arrays: np.ndarray, **attrs: Any) -> np.ndarray:
        specs = [Spec(dtypes.int64, array.shape, array) for array in arrays]
        return arrays[0].reshape(infer(*specs, **attrs).dims)

    def native(*specs: Spec, **attrs: Any) -> Native:
        return view_as(infer(*specs, **attrs).dims)

    op = define_op(
        type,
        inputs,
        infer=infer,
        reference=reference,
        native=native,
        static=static,
        moves_elements=True,
        linear_in="x",
    )
    op.gradient("x", formula="reshape(g)")(lambda op, g: reshape(g, shape_of(op.inputs[0])))
    return op


Reshape = _define_view("Reshape", "x shape:int", _infer_reshape, static="shape")


@Reshape.batch
@batching.for_any_rank
def _(op: Node, batch: Batch) -> Any:
    known = op.outputs[0].shape.is_fully_defined()
    return Reshape(batch.inputs[0], batch.before(op.outputs[0].dims if known else batch.inputs[1]))


def reshape(tensor: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, for "whatever is left"."""
    return Reshape(tensor, shape, name=name)


def _infer_expand_dims(x: Spec, dim: Spec) -> Spec:
    axis = known_int(dim)
    if x.dims is None or axis is None:
        return Spec(x.dtype, x.dims and [None] * (len(x.dims) + 1) or None)
    axis = axis_from_start(axis, len(x.dims) + 1)
    return Spec(x.dtype, (*x.dims[:axis], 1, *x.dims[axis:]))


ExpandDims = _define_view("ExpandDims", "x dim:int", _infer_expand_dims, static="dim")
ExpandDims.batch(batching.shifting("dim"))


def expand_dims(input: TensorLike, axis: Axis, name: str | None = None) -> Tensor:
    """Insert an axis of size 1."""
    return ExpandDims(input, axis, name=name)


def _infer_squeeze(x: Spec, *, squeeze_dims: tuple[int, ...]) -> Spec:
    if x.dims is None or (not squeeze_dims and None in x.dims):
        return Spec(x.dtype, None)
    axes = {axis_from_start(axis, len(x.dims)) for axis in squeeze_dims}
    for axis in axes:
        if x.dims[axis] not in (1, None):
            raise ValueError(f"axis {axis} has size {x.dims[axis]}, and only a size of 1 can go")
    kept = [size for axis, size in enumerate(x.dims) if (axis not in axes if axes else size != 1)]
    return Spec(x.dtype, kept)


Squeeze = _define_view("Squeeze", "x", _infer_squeeze)


@Squeeze.batch
def _(op: Node, batch: Batch) -> Any:
    axes = op.attrs["squeeze_dims"] or [i for i, n in enumerate(op.inputs[0].dims) if n == 1]
    return squeeze(batch.inputs[0], list(map(batching.shifted, axes))) if axes else batch.inputs[0]


def squeeze(input: TensorLike, axis: Axis | None = None, name: str | None = None) -> Tensor:
    """Remove the given axes of size 1, or all of them."""
    return Squeeze(
        input,
        squeeze_dims=() if axis is None else tuple(np.asarray(axis).ravel().tolist()),
        name=name,
    )


def _infer_ensure_shape(x: Spec, *, shape: TensorShape) -> Spec:
    return Spec(x.dtype, x.shape.merge_with(shape))


EnsureShape = define_op(
    "EnsureShape",
    "x",
    infer=_infer_ensure_shape,
    reference=lambda x, *, shape: x,
    native=lambda x, *, shape: Native("identity"),
    linear_in="x",
)


@EnsureShape.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


@EnsureShape.batch
def _(op: Node, batch: Batch) -> Any:
    return ensure_shape(batch.inputs[0], [None] + op.attrs["shape"])


def ensure_shape(x: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    """`x`, checked against `shape` now and in every run."""
    return EnsureShape(x, shape=as_shape(shape), name=name)


def _infer_broadcast_to(x: Spec, shape: Spec) -> Spec:
    target = shape_from(shape)
    if not broadcast_shapes(x.shape, target).is_compatible_with(target):
        raise ValueError(f"the shape {x.shape} cannot be stretched to {target}")
    return Spec(x.dtype, target)


BroadcastTo = define_op(
    "BroadcastTo",
    "x shape:int",
    infer=_infer_broadcast_to,
    reference=np.broadcast_to,
    native=lambda x, shape: copy_of(Window.of(x.dims).broadcast_to(shape_from(shape).dims)),
    static="shape",
    linear_in="x",
)


@BroadcastTo.gradient("x", formula="sum(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return unbroadcast(g, op.inputs[0])


@BroadcastTo.batch
def _(op: Node, batch: Batch) -> Any:
    added = [1] * (op.outputs[0].ndim - op.inputs[0].ndim)
    x = reshape(batch.inputs[0], [batch.size, *added, *batch.sizes(0)])
    return broadcast_to(x, batch.before(batch.inputs[1]))


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Repeat `input` along new axes and axes of size 1."""
    return BroadcastTo(input, shape, name=name)
