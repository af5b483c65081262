"""From a list to one tensor and back. Stacking and unstacking are each other's gradient, and so are
concatenating and splitting.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.control_flow.lists import as_item, element_shape_from, filled, list_kernel
from minitf.core import DType, EagerTensor, Node, Spec, Tensor, define_op, dtypes, require_room
from minitf.ops import batching
from minitf_c.tensor import list_items, new_list


def _infer_from_tensor(x: Spec, shape: Spec) -> Spec:
    x.shape.with_rank_at_least(1)
    return Spec(dtypes.list_of(x.dtype), [])


TensorListFromTensor = define_op(
    "TensorListFromTensor",
    "tensor element_shape:int",
    infer=_infer_from_tensor,
    reference=lambda x, shape: new_list([as_item(x[i, ...]) for i in range(len(x))]),
    native=list_kernel("list_from_array"),
    linear_in="tensor",
    batch_rule=batching.each_example,
)


@TensorListFromTensor.gradient("tensor", formula="stack(g)")
def _(op: Node, g: Tensor) -> Tensor:
    x = op.inputs[0]
    return TensorListStack(g, ops.shape_of(x)[1:], element_dtype=x.dtype, num_elements=-1)


def _stack(
    handle: EagerTensor, shape: np.ndarray, *, element_dtype: DType, num_elements: int
) -> Any:
    items = list_items(handle)
    if not items:  # With nothing to look at, an unknown size may as well be 0.
        return np.zeros([0, *np.maximum(shape, 0)] if shape.ndim else [0])
    items = filled(items, items, shape, element_dtype)
    if len({item.dims for item in items}) > 1:
        raise ValueError(
            f"the elements differ in shape: {sorted({item.dims for item in items})}.\n"
            "Pad them to one shape, or mask with tf.where in place of picking elements out."
        )
    dims = (len(items), *items[0].dims)
    require_room(element_dtype, dims, copies=2)
    stacked = np.empty(dims, element_dtype.numpy)
    for row, item in enumerate(items):
        stacked[row] = item.numpy()
    return stacked


def _infer_stack(items: Spec, shape: Spec, *, element_dtype: DType, num_elements: int) -> Spec:
    count = None if num_elements < 0 else num_elements
    return Spec(element_dtype, [count] + element_shape_from(shape))


TensorListStack = define_op(
    "TensorListStack",
    "list:variant element_shape:int",
    infer=_infer_stack,
    reference=_stack,
    native=list_kernel("list_stack", makes_zeros=True),
    linear_in="list",
    batch_rule=batching.each_example,
)


@TensorListStack.gradient("list", formula="unstack(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return TensorListFromTensor(g, -1)


def _concat(
    handle: EagerTensor, shape: np.ndarray, lengths: np.ndarray, *, element_dtype: DType
) -> Any:
    items = list_items(handle)
    rest = shape[1:] if shape.ndim else ()
    if any(item is None for item in items) and len(lengths) == len(items):
        items = [
            np.zeros([n, *rest], element_dtype.numpy) if x is None else x
            for x, n in zip(items, lengths)
        ]
    arrays = [np.asarray(item) for item in filled(items, items, shape, element_dtype)]
    whole = np.concatenate(arrays) if arrays else np.zeros([0, *np.maximum(rest, 0).astype(int)])
    return [whole, np.array([len(array) for array in arrays])]


TensorListConcatV2 = define_op(
    "TensorListConcatV2",
    "list:variant element_shape:int leading_dims:int64",
    infer=lambda items, shape, lengths, *, element_dtype: [
        Spec(element_dtype, [None] + element_shape_from(shape)[1:]),
        Spec(dtypes.int64, [None]),
    ],
    reference=_concat,
    linear_in="list",
    batch_rule=batching.each_example,
)


@TensorListConcatV2.gradient("list", formula="split(g)")
def _(op: Node, g: list[Tensor]) -> Tensor:
    return TensorListSplit(g[0], -1, op.outputs[1])


def _split(x: np.ndarray, shape: np.ndarray, lengths: np.ndarray) -> EagerTensor:
    if lengths.sum() != len(x) or (lengths < 0).any():
        raise ValueError(f"the lengths {lengths.tolist()} do not add up to {len(x)}")
    return new_list([as_item(x[end - n : end]) for n, end in zip(lengths, np.cumsum(lengths))])


TensorListSplit = define_op(
    "TensorListSplit",
    "tensor element_shape:int lengths:int64",
    infer=lambda x, shape, lengths: _infer_from_tensor(x, shape),
    reference=_split,
    linear_in="tensor",
    batch_rule=batching.each_example,
)


@TensorListSplit.gradient("tensor", formula="concat(g)")
def _(op: Node, g: Tensor) -> Tensor:
    x, _, lengths = op.inputs
    shape = ops.concat([[-1], ops.shape(x)[1:]], 0)
    return TensorListConcatV2(g, shape, lengths, element_dtype=x.dtype)[0]
