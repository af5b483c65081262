"""Where tensors come from: constants, placeholders, and arrays filled by a rule."""

import functools
import math
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    NUMBERS,
    DType,
    DTypeLike,
    EagerTensor,
    Node,
    Shape,
    Spec,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    beside,
    convert_to_tensor,
    current_graph,
    define_op,
    dtypes,
    eagerly,
    first_tensor,
    require_graph,
    shape_from,
    to_eager,
)
from minitf.ops.batching import Batch
from minitf.ops.math.elementwise import define_elementwise
from minitf.ops.native.moves import Window, copy_of
from minitf_c.tensor import from_numpy, view


def _infer_constant(*, value: EagerTensor) -> Spec:
    return Spec(value.dtype, value.shape, view(value))


Const = define_op(
    "Const",
    "",
    infer=_infer_constant,
    reference=lambda *, value: value,
    differentiable=False,
    is_source=True,
    serves_as="constant",
)


def constant(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    shape: Shape | None = None,
    name: str = "Const",
) -> Tensor:
    """A tensor with a copy of `value`. A `shape` reshapes it, or repeats a single number."""
    graph = current_graph()
    if first_tensor(value) is not None and not isinstance(value, EagerTensor):
        value = convert_to_tensor(value, dtype)
        return value if shape is None else ops.reshape(value, shape)
    tensor = to_eager(value, None if dtype is None else as_dtype(dtype))
    if shape is not None:
        array, dims = view(tensor), as_shape(shape).as_list()
        if array.size not in (1, math.prod(dims)):
            raise TypeError(f"tf.constant cannot give {array.size} values the shape {tuple(dims)}.")
        if array.size == 1:
            with eagerly():  # The op refuses a shape that cannot fit in memory.
                tensor = Fill(dims, from_numpy(array.reshape(()), tensor.dtype.kind))
        else:
            tensor = from_numpy(array.reshape(dims), tensor.dtype.kind)
    return tensor if graph is None else Const(value=tensor, name=name)


def _unfed(*, dtype: DType, shape: TensorShape) -> None:
    raise ValueError(
        f"it needs a value, {dtype.name} of shape {shape}, and none was fed.\n"
        "Give it one: session.run(fetches, feed_dict={placeholder: value})."
    )


Placeholder = define_op(
    "Placeholder",
    "",
    infer=lambda *, dtype, shape: Spec(dtype, shape),
    reference=_unfed,
    differentiable=False,
    stateful=True,
    is_source=True,
    serves_as="placeholder",
)


def placeholder(dtype: DTypeLike, shape: Shape | None = None, name: str | None = None) -> Tensor:
    """An input of the graph, to be fed in each run. A size of None may differ from run to run."""
    require_graph("tf.placeholder", "Pass the value itself")
    return Placeholder(dtype=as_dtype(dtype), shape=as_shape(shape), name=name)


def _infer_fill(dims: Spec, value: Spec) -> Spec:
    value.shape.with_rank(0)
    return Spec(value.dtype, shape_from(dims))


Fill = define_op(
    "Fill",
    "dims:int value",
    infer=_infer_fill,
    reference=lambda dims, value: np.full(dims.ravel(), value),
    native=lambda dims, value: copy_of(Window.of(()).broadcast_to(shape_from(dims).dims), input=1),
    static="dims",
    linear_in="value",
)


@Fill.gradient("value", formula="sum(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return ops.reduce_sum(g)


@Fill.batch
def _(op: Node, batch: Batch) -> Any:
    dims, values = batch.inputs
    column = ops.reshape(values, [batch.size, *[1] * op.outputs[0].ndim])
    return ops.broadcast_to(column, batch.before(dims))


def fill(dims: Shape, value: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of shape `dims` with `value` everywhere."""
    return Fill(dims, value, name=name)


@functools.cache
def _scalar(number: int, dtype: DType, eager: bool) -> Any:
    value = np.array("1" * number) if dtype is dtypes.string else dtype.numpy.type(number)
    return to_eager(value, dtype) if eager else value


def zeros(shape: Shape, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros."""
    return Fill(shape, _scalar(0, as_dtype(dtype), current_graph() is None), name=name or "zeros")


def ones(shape: Shape, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones."""
    return Fill(shape, _scalar(1, as_dtype(dtype), current_graph() is None), name=name or "ones")


_ARRAYS = (*NUMBERS, dtypes.bool)
ZerosLike = define_elementwise(
    "ZerosLike", "x", np.zeros_like, accepts=_ARRAYS, differentiable=False
)
OnesLike = define_elementwise("OnesLike", "x", np.ones_like, accepts=_ARRAYS, differentiable=False)


def zeros_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """Zeros in the shape of `input`, and in its dtype unless another is given."""
    x = ops.with_shape(input)
    with beside(x):
        return zeros(ops.shape_of(x), dtype or x.dtype, name or "zeros_like")


def ones_like(input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Ones in the shape of `input`, and in its dtype unless another is given."""
    x = ops.with_shape(input)
    with beside(x):
        return ones(ops.shape_of(x), dtype or x.dtype, name or "ones_like")
