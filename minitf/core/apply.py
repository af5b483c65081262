"""Use an op, in a graph or at once.

`apply` turns the arguments into tensors. Then it adds a node to the graph if there is one, and
computes the result at once if there is not. Everything above it, gradient rules included, is
written once for both modes. Plain eager calls take a short cut: see `minitf_c/dispatch.pyx`.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf.core.conversion import convert, first_tensor, to_eager
from minitf.core.graph import Graph, foreign
from minitf.core.operand import Operand
from minitf.core.support import dtypes, messages
from minitf.core.support.dtypes import DType
from minitf.core.tensor import GraphTensor, Tensor
from minitf_c.dispatch import current_graph
from minitf_c.node import users_line

if TYPE_CHECKING:
    from minitf.core.op import OpDef

_NO_CHANGE = nullcontext()


def apply(op_def: OpDef, inputs: tuple[Any, ...], attrs: dict[str, Any], name: str | None) -> Any:
    """The op's output, or a tuple of them; for an op without outputs, the operation or None."""
    graph = current_graph()
    if graph is not None and graph.copies:  # A custom gradient's closure knows only the original.
        inputs = tuple(graph.copies.get(x, x) if type(x) is GraphTensor else x for x in inputs)
    graph = graph_of(inputs)
    if graph is None:
        return op_def.run(_as_tensors(op_def, inputs, None, op_def.type), attrs)
    if graph is not current_graph():
        with graph.as_default():
            return apply(op_def, inputs, attrs, name)
    name = graph.op_name(name or op_def.type)
    op = graph.create_op(op_def, _as_tensors(op_def, inputs, graph, name), attrs, name)
    return op.outputs[0] if len(op.outputs) == 1 else op.outputs or op


def graph_of(inputs: Any) -> Graph | None:
    """Ops follow their inputs: the graph that these belong to, or else the default one."""
    default, found = current_graph(), None
    for x in inputs:
        x = getattr(x, "_handle", x) if isinstance(x, Operand) and not isinstance(x, Tensor) else x
        if not isinstance(x, GraphTensor) or x.op.graph is found:
            continue
        if x.graph is not default and x.graph.building_function:
            raise TypeError(
                f"'{x.name}' was made while a tf.function was traced, and has no value outside it."
                f"\n  created at {messages.describe_origin(x.op.origin)}\n"
                "Return it from the function, or assign it to a tf.Variable."
            )
        if found is not None or (x.graph is not default and default and default.building_function):
            raise ValueError(foreign(x))
        found = x.graph
    return found or default


def beside(x: Any) -> AbstractContextManager[Any]:
    """A `with` block in which even an op without inputs follows `x` into its graph."""
    graph = graph_of([x]) if type(x) is GraphTensor else None
    return _NO_CHANGE if graph is None else graph.as_default()


def _as_tensors(
    op_def: OpDef, inputs: tuple[Any, ...], graph: Graph | None, name: str
) -> tuple[Any, ...]:
    """Convert each argument to the dtype that its role asks for."""
    if graph is not None and all([type(x) is GraphTensor for x in inputs]):
        return inputs
    roles = op_def.roles(len(inputs))
    tensors = []
    try:
        shared = common_dtype([x for x, role in zip(inputs, roles) if role.kind == "T"])
        for x, role in zip(inputs, roles):
            dtype = shared if role.kind == "T" else role.dtype_for(x)
            if isinstance(x, np.ndarray) and x.dtype.kind == "f" and dtype and dtype.is_integer:
                x = x.tolist()  # Nobody asked for this cast, so it must not cut off fractions.
            tensors.append(convert(x, dtype, graph, f"{name}/{role.name}/"))
    except (TypeError, ValueError) as error:
        message = messages.explain(error, op_def.type, (), users_line())
        raise (TypeError if isinstance(error, TypeError) else ValueError)(message) from None
    return tuple(tensors)


def common_dtype(values: list[Any]) -> DType | None:
    """The dtype that plain data adopts among `values`: a tensor's, an array's, or a float's."""
    for value in values:
        if (tensor := first_tensor(value)) is not None:
            return tensor.dtype
    if len(values) < 2:
        return None
    arrays = [value for value in values if isinstance(value, (np.ndarray, np.generic))]
    candidates = [to_eager(value, None).dtype for value in arrays[:1] or values]
    return dtypes.float32 if dtypes.float32 in candidates else candidates[0]
