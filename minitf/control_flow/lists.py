"""Lists of tensors as values, with gradients.

The gradient of a list is a list of its items' gradients. Pushing and popping are each other's
gradient, and so are getting and setting an item. An item that was never set stands for zeros.

Each op that may have to make those zeros takes the `element_shape`, with -1 for an unknown size.
`stacking` has the ops between a whole list and one tensor.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DType,
    EagerTensor,
    GraphTensor,
    Native,
    Node,
    Spec,
    Tensor,
    TensorShape,
    define_op,
    dtypes,
    known_ints,
)
from minitf.ops import batching
from minitf_c.tensor import from_numpy, list_items, new_list

MOST_ITEMS = 100_000_000  # Their pointers alone take 800 MB.


def shape_input(shape: TensorShape) -> Any:
    """A partly known shape, spelled as an `element_shape` input."""
    return -1 if shape.dims is None else [-1 if size is None else size for size in shape.dims]


def element_shape_from(vector: Spec) -> TensorShape:
    """The reverse of `shape_input`, for shape rules."""
    sizes = known_ints(vector) if vector.shape.rank == 1 else None
    return TensorShape(sizes and [None if size == -1 else size for size in sizes])


def _new(*inputs: Spec, element_dtype: DType) -> Spec:
    inputs[1].shape.with_rank(0)
    return Spec(dtypes.list_of(element_dtype), [])


def _changed(items: Spec, *more: Spec, **attrs: Any) -> Spec:
    return Spec(items.dtype, [])


def list_kernel(name: str, makes_zeros: bool = False) -> Any:
    """The `native` of a list op. A kernel that may have to make zeros is told their dtype."""
    if makes_zeros:
        return lambda *inputs, **attrs: Native(name, dict(item_kind=attrs["element_dtype"].kind))
    return lambda *inputs, **attrs: Native(name)


def as_item(value: Any) -> EagerTensor:
    """For references: an array as the tensor that a list holds."""
    if isinstance(value, EagerTensor):
        return value
    return from_numpy(value, dtypes.as_dtype(value.dtype).kind)


def filled(
    items: list[Any], wanted: Sequence[Any], element_shape: np.ndarray, dtype: DType
) -> list[Any]:
    """`wanted`, which are some of `items`, with zeros for those that were never set."""
    if all(item is not None for item in wanted):
        return list(wanted)
    shapes = [item.dims for item in items if item is not None]
    if element_shape.ndim and (element_shape >= 0).all():
        shapes.insert(0, element_shape)
    if not shapes:
        raise ValueError(
            "an element was never written, and its shape is unknown.\n"
            "Write it first, or give the TensorArray an element_shape."
        )
    zeros = as_item(np.full(shapes[0], b"" if dtype is dtypes.string else 0, dtype.numpy))
    return [zeros if item is None else item for item in wanted]


def _checked(index: Any, length: int) -> int:
    if not 0 <= index < length:
        raise IndexError(
            f"index {index} is out of range for a list of {length}.\n"
            "A TensorArray grows only if it is made with dynamic_size=True."
        )
    return int(index)


def checked_length(count: Any) -> int:
    """`count`, if a list can be that long."""
    if not 0 <= count <= MOST_ITEMS:
        raise ValueError(f"a list has from 0 to {MOST_ITEMS:,} elements, not {int(count):,}")
    return int(count)


def _unset(count: Any) -> list[None]:
    return [None] * checked_length(count)


EmptyTensorList = define_op(
    "EmptyTensorList",
    "element_shape:int max_num_elements:int",
    infer=_new,
    reference=lambda shape, most, *, element_dtype: new_list([]),
    native=list_kernel("list_empty"),
    differentiable=False,
    batch_rule=batching.each_example,
)
TensorListReserve = define_op(
    "TensorListReserve",
    "element_shape:int num_elements:int",
    infer=_new,
    reference=lambda shape, count, *, element_dtype: new_list(_unset(count)),
    native=list_kernel("list_reserve"),
    differentiable=False,
    batch_rule=batching.each_example,
)
TensorListLength = define_op(
    "TensorListLength",
    "list:variant",
    infer=lambda items: Spec(dtypes.int32, []),
    reference=lambda items: len(list_items(items)),
    native=list_kernel("list_length"),
    differentiable=False,
    reads_shape_only=True,
    batch_rule=batching.each_example,
)


def zeros_like_list(items: Tensor) -> Tensor:
    """A list as long as `items`, with nothing set."""
    element = items.dtype.element or dtypes.float32  # An imported list may not say what it holds.
    zeros = TensorListReserve(-1, TensorListLength(items), element_dtype=element)
    if items.dtype.element is None and isinstance(zeros, GraphTensor):
        zeros.dtype = items.dtype
    return zeros


def _shape_of(item: Tensor) -> Any:
    return -1 if item.dtype.is_list else ops.shape_of(item)


TensorListPushBack = define_op(
    "TensorListPushBack",
    "list:variant item",
    infer=_changed,
    reference=lambda items, item: new_list([*list_items(items), as_item(item)]),
    native=list_kernel("list_push"),
    linear_in="list item",
    batch_rule=batching.each_example,
)


@TensorListPushBack.gradients(formula="pop(g)")
def _(op: Node, g: Tensor) -> Sequence[Tensor]:
    item = op.inputs[1]
    return TensorListPopBack(g, _shape_of(item), element_dtype=item.dtype)


def _pop(handle: EagerTensor, shape: np.ndarray, *, element_dtype: DType) -> list[Any]:
    items = list_items(handle)
    if not items:
        raise IndexError("the list is empty")
    return [new_list(items[:-1]), *filled(items, items[-1:], shape, element_dtype)]


TensorListPopBack = define_op(
    "TensorListPopBack",
    "list:variant element_shape:int",
    infer=lambda items, shape, *, element_dtype: [
        _changed(items),
        Spec(element_dtype, element_shape_from(shape)),
    ],
    reference=_pop,
    native=list_kernel("list_pop", makes_zeros=True),
    linear_in="list",
    batch_rule=batching.each_example,
)


@TensorListPopBack.gradient("list", formula="push(g)")
def _(op: Node, g: list[Tensor]) -> Tensor:
    return TensorListPushBack(*g)


def _get(handle: EagerTensor, index: Any, shape: np.ndarray, *, element_dtype: DType) -> Any:
    items = list_items(handle)
    return filled(items, [items[_checked(index, len(items))]], shape, element_dtype)


def _infer_get(items: Spec, index: Spec, shape: Spec, *, element_dtype: DType) -> Spec:
    index.shape.with_rank(0)
    return Spec(element_dtype, element_shape_from(shape))


TensorListGetItem = define_op(
    "TensorListGetItem",
    "list:variant index:int element_shape:int",
    infer=_infer_get,
    reference=_get,
    native=list_kernel("list_get", makes_zeros=True),
    linear_in="list",
    batch_rule=batching.each_example,
)


@TensorListGetItem.gradient("list", formula="zeros with g at the index")
def _(op: Node, g: Tensor) -> Tensor:
    items, index, _ = op.inputs
    return TensorListSetItem(zeros_like_list(items), index, g, resize_if_index_out_of_bounds=False)


def _set(handle: EagerTensor, index: Any, item: Any, *, resize_if_index_out_of_bounds: bool) -> Any:
    items = list_items(handle)
    if resize_if_index_out_of_bounds:
        items += [None] * (checked_length(max(int(index) + 1, 0)) - len(items))
    items[_checked(index, len(items))] = as_item(item)
    return new_list(items)


def _infer_set(
    items: Spec, index: Spec, item: Spec, *, resize_if_index_out_of_bounds: bool
) -> Spec:
    index.shape.with_rank(0)
    return _changed(items)


TensorListSetItem = define_op(
    "TensorListSetItem",
    "list:variant index:int item",
    infer=_infer_set,
    reference=_set,
    native=lambda *inputs, resize_if_index_out_of_bounds: Native(
        "list_set", dict(may_grow=resize_if_index_out_of_bounds)
    ),
    linear_in="list item",
    batch_rule=batching.each_example,
)


# The item's rule comes first, so that the list's rule is the last reader of g and need not copy it.
@TensorListSetItem.gradient("item", formula="g[index]")
def _(op: Node, g: Tensor) -> Tensor:
    _, index, item = op.inputs
    return TensorListGetItem(g, index, _shape_of(item), element_dtype=item.dtype)


@TensorListSetItem.gradient("list", formula="g with zeros at the index")
def _(op: Node, g: Tensor) -> Tensor:
    items, index, item = op.inputs
    g = TensorListSetItem(g, index, ops.zeros_like(item), resize_if_index_out_of_bounds=False)
    if op.attrs["resize_if_index_out_of_bounds"]:
        return TensorListResize(g, TensorListLength(items))
    return g


def _infer_resize(items: Spec, size: Spec) -> Spec:
    size.shape.with_rank(0)
    return _changed(items)


TensorListResize = define_op(
    "TensorListResize",
    "list:variant size:int",
    infer=_infer_resize,
    reference=lambda items, size: new_list((list_items(items) + _unset(size))[:size]),
    native=list_kernel("list_resize"),
    linear_in="list",
    batch_rule=batching.each_example,
)


@TensorListResize.gradient("list", formula="resize(g)")
def _(op: Node, g: Tensor) -> Tensor:
    return TensorListResize(g, TensorListLength(op.inputs[0]))
