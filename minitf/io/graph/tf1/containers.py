"""The stacks and TensorArrays of TensorFlow 1's loops, for imported graphs only.

minitf's own loops carry lists as values. These containers are state instead: a handle points at
one, and ops change it in place. Edges put the changes in order. For an array that edge is its
`flow`, a number that means nothing, which each write takes and gives back.

The gradient of an array is a second array, in which writes add up. Reading and writing are each
other's gradient, and the gradient of the flow keeps those in order too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.core import DType, EagerTensor, OpDef, Operation, Spec, TensorShape, define_op, dtypes
from minitf_c.tensor import from_numpy, load, new_handle, store, view

_HANDLE, _FLOW = Spec(dtypes.handle_of(dtypes.string), []), Spec(dtypes.float32, [])


class _Container:
    def __init__(self, size: int = 0, grows: bool = True, forward: Any = None) -> None:
        self.size, self.grows, self.forward = size, grows, forward
        self.items: dict[int, np.ndarray] = {}
        self.gradients: dict[str, EagerTensor] = {}
        self.item_shape: Any = None

    def handle(self) -> EagerTensor:
        """A string tensor can hold any Python object, and frees it when the run is over."""
        handle = new_handle(dtypes.string.kind)
        store(handle, from_numpy(np.array(self, object), dtypes.string.kind))
        return handle

    def write(self, index: int, item: np.ndarray) -> None:
        if index < 0 or (index >= self.size and not self.grows):
            raise IndexError(f"index {index} is out of range for an array of {self.size}")
        if index in self.items and self.forward is None:
            raise ValueError(f"element {index} was written twice")
        self.items[index] = self.items[index] + item if index in self.items else item
        self.size, self.item_shape = max(self.size, index + 1), item.shape

    def read(self, index: int, dtype: DType) -> np.ndarray:
        if index in self.items:
            return self.items[index]
        if self.forward is not None:
            return np.zeros_like(self.forward.read(index, dtype))
        if not 0 <= index < self.size or self.item_shape is None:
            raise IndexError(f"element {index} of an array of {self.size} was never written")
        return np.zeros(self.item_shape, dtype.numpy)


def _inside(handle: EagerTensor) -> _Container:
    value = load(handle)
    content = None if value is None else view(value)[()]
    if not isinstance(content, _Container):
        raise TypeError("its first input is not a stack or an array")
    return content


def _op(name: str, inputs: str, infer: Any, differentiable: bool = False) -> Callable[..., OpDef]:
    def define(reference: Callable[..., Any]) -> OpDef:
        fields = {"stateful": True, "differentiable": differentiable, "defined_by": "files"}
        return define_op(name, inputs, infer=infer, reference=reference, **fields)

    return define


@_op("StackV2", "max_size:int", lambda size, **attrs: _HANDLE)
def _new_stack(max_size: np.ndarray, **attrs: Any) -> EagerTensor:
    return _Container().handle()


@_op("StackPushV2", "handle:resource item", lambda handle, item: Spec(item.dtype, item.shape))
def _push(handle: EagerTensor, item: Any) -> Any:
    items = _inside(handle).items
    items[len(items)] = item
    return item


@_op("StackPopV2", "handle:resource", lambda handle, *, elem_type: Spec(elem_type, None))
def _pop(handle: EagerTensor, *, elem_type: DType) -> Any:
    if not (items := _inside(handle).items):
        raise IndexError("the stack is empty")
    return items.popitem()[1]


@_op("TensorArrayV3", "size:int", lambda size, **attrs: [_HANDLE, _FLOW])
def _new_array(size: Any, *, dtype: DType, element_shape: TensorShape, dynamic_size: bool) -> Any:
    array = _Container(int(size), dynamic_size)
    array.item_shape = element_shape.sizes if element_shape.is_fully_defined() else None
    return [array.handle(), 0.0]


@_op("TensorArraySizeV3", "handle:resource flow:float32", lambda *inputs: Spec(dtypes.int32, []))
def _size(handle: EagerTensor, flow: np.ndarray) -> int:
    return _inside(handle).size


@_op("TensorArrayGradV3", "handle:resource flow:float32", lambda *inputs, source: [_HANDLE, _FLOW])
def _gradient_array(handle: EagerTensor, flow: np.ndarray, *, source: str) -> Any:
    array = _inside(handle)
    if source not in array.gradients:
        twin = _Container(array.size, forward=_Container(array.size))
        twin.forward.items, twin.forward.item_shape = array.items, array.item_shape
        array.gradients[source] = twin.handle()
    return [array.gradients[source], 0.0]


_READS, _WRITES = "handle:resource at:int flow:float32", "handle:resource at:int value flow:float32"


@_op("TensorArrayReadV3", _READS, lambda *inputs, dtype: Spec(dtype, None), differentiable=True)
def _read(handle: EagerTensor, at: np.ndarray, flow: np.ndarray, *, dtype: DType) -> Any:
    return _inside(handle).read(int(at), dtype)


@_op("TensorArrayWriteV3", _WRITES, lambda *inputs: _FLOW, differentiable=True)
def _write(handle: EagerTensor, at: np.ndarray, value: Any, flow: np.ndarray) -> float:
    _inside(handle).write(int(at), value)
    return 0.0


def _infer_gather(*inputs: Spec, dtype: DType, element_shape: TensorShape) -> Spec:
    return Spec(dtype, [None] + element_shape)


@_op("TensorArrayGatherV3", _READS, _infer_gather, differentiable=True)
def _gather(
    handle: EagerTensor,
    at: np.ndarray,
    flow: np.ndarray,
    *,
    dtype: DType,
    element_shape: TensorShape,
) -> Any:
    if not len(at):
        return np.zeros([0, *(size or 0 for size in element_shape.sizes or ())])
    return np.stack([_inside(handle).read(index, dtype) for index in at.tolist()])


@_op("TensorArrayScatterV3", _WRITES, lambda *inputs: _FLOW, differentiable=True)
def _scatter(handle: EagerTensor, at: np.ndarray, value: Any, flow: np.ndarray) -> float:
    for index, item in zip(at.tolist(), value, strict=True):
        _inside(handle).write(index, item)
    return 0.0


def _gradient_handle(op: Operation, forward_flow: Any) -> Any:
    """Each call of `tf.gradients` has its own name scope, and so its own gradient arrays."""
    parts = op.graph.get_name_scope().split("/")
    last = max((i for i, part in enumerate(parts) if part.startswith("gradients")), default=0)
    return _gradient_array(op.inputs[0], forward_flow, source="/".join(parts[: last + 1]))


@_read.gradient("flow", formula="write(g)")
@_gather.gradient("flow", formula="scatter(g)")
def _(op: Operation, g: Any) -> Any:
    handle, flow = _gradient_handle(op, op.inputs[2])
    return (_write if op.op_def is _read else _scatter)(handle, op.inputs[1], g, flow)


@_write.gradient("value", formula="read(g)")
@_scatter.gradient("value", formula="gather(g)")
def _(op: Operation, g: Any) -> Any:
    (handle, _), (_, at, value, _) = _gradient_handle(op, op.outputs[0]), op.inputs
    if op.op_def is _write:
        result = _read(handle, at, g, dtype=value.dtype)
    else:
        result = _gather(handle, at, g, dtype=value.dtype, element_shape=value.shape[1:])
    result.set_shape(value.shape)
    return result


@_write.gradient("flow", formula="g")
@_scatter.gradient("flow", formula="g")
def _(op: Operation, g: Any) -> Any:
    return g
