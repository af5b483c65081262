"""Apply an op, in a graph or at once.

`apply` turns the arguments into tensors. Then it adds a node to the graph if there is one, and
computes the result at once if there is not. Everything above it, gradient rules included, is
written once for both modes. Plain eager calls take a short cut: see `minitf_c/dispatch.pyx`.
"""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from minitf.core.graph import Graph
from minitf.core.operand import Operand
from minitf.core.registry import SERVES_AS
from minitf.core.support import messages
from minitf.core.support.dtypes import DType, as_dtype
from minitf.core.support.literals import KIND_OF, common_dtype, first_tensor, to_eager, uncut
from minitf.core.support.types import DTypeLike
from minitf.core.tensor import EagerTensor, GraphTensor, Tensor
from minitf_c.callers import users_line
from minitf_c.tensor import from_numpy
from minitf_c.thread_state import current_graph

_NO_CHANGE = nullcontext()


def apply(op_def: Any, inputs: tuple[Any, ...], attrs: dict[str, Any], name: str | None) -> Any:
    """The op's output, or a tuple of them; for an op without outputs, the operation or None."""
    graph = graph_of(inputs)
    if graph is None:
        return op_def.run(_as_tensors(op_def, inputs, None, op_def.type), attrs)
    if graph is not current_graph():
        with graph.as_default():
            return apply(op_def, inputs, attrs, name)
    name = graph.op_name(name or op_def.type)
    op = graph.create_op(op_def, _as_tensors(op_def, inputs, graph, name), attrs, name)
    return op.outputs[0] if len(op.outputs) == 1 else op.outputs or op


def graph_of(inputs: Iterable[Any]) -> Graph | None:
    """Ops follow their inputs: the graph that these belong to, or else the default one."""
    default, found = current_graph(), None
    for x in inputs:
        x = getattr(x, "_handle", x) if isinstance(x, Operand) and not isinstance(x, Tensor) else x
        if not isinstance(x, GraphTensor) or x.op.graph is found:
            continue
        graph = default if default and default.can_use(x) else x.graph
        if graph is not default and graph.building_function:
            raise TypeError(messages.leaked(x))
        if found not in (None, graph) or (
            default and default.building_function and graph is not default
        ):
            raise ValueError(messages.foreign(x))
        found = graph
    return found or default


def beside(x: Any) -> AbstractContextManager[Any]:
    """A `with` block in which even an op without inputs follows `x` into its graph."""
    graph = graph_of([x]) if type(x) is GraphTensor else None
    return _NO_CHANGE if graph is None else graph.as_default()


def _as_tensors(op_def: Any, inputs: tuple[Any, ...], graph: Graph | None, name: str) -> Any:
    """Convert each argument to the dtype that its role asks for."""
    if all([type(x) is GraphTensor and x.op.graph is graph for x in inputs]):
        return inputs
    roles, tensors = op_def.roles(len(inputs)), []
    try:
        shared = common_dtype([x for x, role in zip(inputs, roles) if role.kind == "T"])
        for x, role in zip(inputs, roles):
            dtype = shared if role.kind == "T" else role.dtype_for(x)
            tensors.append(convert(uncut(x, dtype), dtype, graph, f"{name}/{role.name}/"))
    except (TypeError, ValueError) as error:
        raise messages.reworded(error, op_def.type, (), users_line()) from None
    return tuple(tensors)


def convert(value: Any, dtype: DType | None, graph: Graph | None, name: str | None) -> Tensor:
    """`value` as a tensor of `graph`, or an eager one. A tensor keeps the dtype that it has."""
    if isinstance(value, GraphTensor):
        return value if graph is None or value.op.graph is graph else graph.stand_in_for(value)
    if not isinstance(value, EagerTensor):
        if hasattr(type(value), "__tf_tensor__"):  # A variable is read.
            return value.__tf_tensor__()
        if isinstance(value, (list, tuple)) and (first := first_tensor(value)) is not None:
            items = [convert(item, first.dtype, graph, None) for item in value]
            return SERVES_AS["stack"](*items, axis=0, name=name or "packed")
        value = to_eager(value, dtype)
    elif graph is not None and (graph.building_function or value.dtype.is_handle):
        return graph.capture(value)  # A tape outside the function may be watching it.
    if graph is None:
        return value
    constant = SERVES_AS["constant"]
    name = graph.op_name(name or constant.type)
    return graph.create_op(constant, (), {"value": value}, name).outputs[0]


def convert_to_tensor(
    value: Any,
    dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`value` as a tensor: of `dtype` if given, else of `dtype_hint` if that is possible."""
    graph = current_graph()
    if graph is None:  # Short cuts for what every eager step does.
        if type(value) is EagerTensor and (dtype is None or dtype is value.dtype):
            return value
        if type(value) is np.ndarray and dtype is dtype_hint is None and value.dtype in KIND_OF:
            return from_numpy(value, KIND_OF[value.dtype])
    dtype = None if dtype is None else as_dtype(dtype)
    if dtype is None and dtype_hint is not None and not isinstance(value, Operand):
        try:
            return convert_to_tensor(uncut(value, dtype_hint), dtype_hint, name=name)
        except TypeError:
            pass
    tensor = convert(value, dtype, graph, name)
    if dtype is not None and tensor.dtype != dtype:
        raise ValueError(
            f"A {dtype.name} tensor is needed, and this one is {tensor.dtype.name}: {tensor!r}.\n"
            "Tensors are never converted silently. Use tf.cast."
        )
    return tensor
