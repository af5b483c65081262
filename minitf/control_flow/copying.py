"""Copy a graph, so that it can be differentiated or drawn without a change to the original."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

from minitf.control_flow.contexts import Cond
from minitf.core import Context, Graph, GraphTensor, Operation


class _Copy(Graph):
    """A custom gradient's closure knows only the original's tensors, so their copies stand in."""

    copies: dict[Any, Any]

    def can_use(self, tensor: GraphTensor) -> bool:
        return self.stand_in_for(tensor).graph is self

    def stand_in_for(self, tensor: GraphTensor) -> GraphTensor:
        return self.copies.get(tensor, tensor)


def copy_graph(source: Graph | Iterable[Operation]) -> tuple[Graph, dict[Any, Any]]:
    """A new graph with the same ops, and a dict from each op, tensor and context to its copy.

    Given ops, it copies their whole graph. Collections are left behind.
    """
    graph = source if isinstance(source, Graph) else next(iter(source)).graph
    twin = _Copy()
    twin.seed = graph.seed
    copies = twin.copies = {graph: twin}

    def copied(item: Any) -> Any:
        if type(item) in (list, tuple):
            return type(item)(map(copied, item))
        if type(item) is dict:
            return {copied(key): copied(value) for key, value in item.items()}
        if isinstance(item, (Context, Cond)) and item not in copies:
            copies[item] = copy.copy(item)
            vars(copies[item]).update(copied(vars(item)), recall=None)
        return (
            copies.get(item, item)
            if isinstance(item, (Context, Cond, Graph, Operation, GraphTensor))
            else item
        )

    ops = graph.get_operations()
    for op in ops:
        new = copies[op] = Operation()
        for field in ("op_def", "attrs", "rules", "origin", "place", "name", "device"):
            setattr(new, field, getattr(op, field))
        new.graph, new.context = twin, None
        new.outputs = tuple(GraphTensor(new, y.value_index, y.dtype, y.shape) for y in op.outputs)
        copies.update(zip(op.outputs, new.outputs))
        twin.register(new)
        new.turn = new.index + op.turn - op.index
    for op in ops:  # A second pass, because a back edge points at a later op.
        for field in ("inputs", "control_inputs", "context", "forward_op"):
            setattr(copies[op], field, copied(getattr(op, field)))
        for y in op.outputs:
            copies[y].context, copies[y].outer = copied(y.context), copied(y.outer)
            copies[y].known = y.known
    twin.captures = {
        key: (value, copies[tensor]) for key, (value, tensor) in graph.captures.items()
    }
    twin.reserve_names_of(graph)
    return twin, copies
