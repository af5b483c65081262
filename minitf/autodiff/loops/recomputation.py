"""Recomputation in a graph: the gradient rule copies the function's ops and differentiates those.

Only pure ops are copied. What a stateful op gave in the first run, such as a variable's value or a
random draw, is kept and used again, so the copy can neither differ nor assign.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from minitf import ops
from minitf.autodiff.custom import IdentityN, with_gradient
from minitf.autodiff.loops.interpreter import Interpreter
from minitf.autodiff.loops.template import Template
from minitf.autodiff.tape import GradientTape
from minitf.control_flow import TensorArray, lists
from minitf.control_flow.checks import mistake
from minitf.control_flow.contexts import Loop
from minitf.core import (
    DType,
    Graph,
    GraphTensor,
    Operand,
    convert_to_tensor,
    nest,
    reach,
    uncaptured,
)
from minitf.ops.state.variable_ops import ReadVariableOp


class _SecondRun(Interpreter):
    """`kept` has, for a stateful op's output, the tensor that holds it and the loops it was in."""

    kept: dict[GraphTensor, tuple[GraphTensor, list[Loop]]]

    def unchanged(self, x: GraphTensor) -> Any:
        if x not in self.kept or self.kept[x][0] is x:
            return x if self.outer is None else self.outer.value(x)
        holder, loops = self.kept[x]
        trips, scope = {}, self
        while scope.outer is not None:
            trips[scope.loop], scope = scope.trip, scope.outer
        value, dtypes = scope.value(holder), [holder.dtype]
        for loop in reversed(loops):
            dtypes.append(cast(DType, dtypes[-1].element))
            shape = lists.shape_input(x.shape) if loop is loops[0] else -1
            value = lists.TensorListGetItem(value, trips[loop], shape, element_dtype=dtypes[-1])
        return value if value.shape == x.shape else ops.ensure_shape(value, x.shape)


def _pushed(y: GraphTensor, items: GraphTensor) -> Any:
    return lists.TensorListPushBack(items, y)


def _brought_out(y: Any, template: Template) -> Any:
    """`y` at the template's top level. Each loop around it makes a list, of a value per trip."""
    graph = template.graph
    while (context := y.context) is not template.here:
        with graph.inside(context.outer):
            if isinstance(context, Loop):
                if y.op.index < context.pred.op.index:
                    cause = f"the condition of a loop in it has the stateful op '{y.op.name}'.\n"
                    raise mistake(
                        ValueError, "tf.recompute_grad", cause + "Move that into the body."
                    )
                empty = lists.EmptyTensorList(-1, -1, element_dtype=y.dtype)
                y = context.carry(empty, partial(_pushed, y))
            else:
                if y.dtype.is_list:
                    nothing = lists.EmptyTensorList(-1, -1, element_dtype=y.dtype.element)
                else:
                    nothing = ops.zeros([], y.dtype)
                y = context.cond.merge(*((nothing, y) if context.side else (y, nothing)))
    return y


def _kept(template: Template, stateful: list[Any]) -> dict[GraphTensor, Any]:
    assigned = {uncaptured(x) for op in stateful if op.op_def.has_effects for x in op.inputs}
    kept: dict[GraphTensor, Any] = {}
    reads = {}
    for op in stateful:
        handle = uncaptured(op.inputs[0]) if op.is_a(ReadVariableOp) else None
        if op.context is not template.here and handle is not None and handle not in assigned:
            if handle not in reads:  # One read serves for all trips.
                reads[handle] = ReadVariableOp(handle, **op.attrs)
            kept[op.outputs[0]] = reads[handle], []
        else:
            kept.update(
                {y: (_brought_out(y, template), template.loops_around(op)) for y in op.outputs}
            )
    return kept


def recomputed_in_graph(graph: Graph, call: Callable[[], Any]) -> Any:
    """The result of `call()`, from an op whose rule does the ops of that call again."""
    template = Template(graph, is_apart=False, is_whole=True)
    with template.tracing():
        result = call()
        leaves = [_flow(y) for y in nest.flatten(result)]
        places = [
            i
            for i, y in enumerate(leaves)
            if isinstance(y, GraphTensor) and y.dtype.is_differentiable
        ]
        ys = [reach(leaves[i], template.here) for i in places]
    own = template.stale(())
    pure = dict.fromkeys(op for op in own if not op.op_def.stateful)
    kept = _kept(template, [op for op in own if op.op_def.stateful])
    used = dict.fromkeys([*(x for op in pure for x in op.inputs), *ys])
    given = dict.fromkeys(kept[x][0] if x in kept else x for x in used if x.op not in pure)
    sources = [x for x in given if x.dtype.is_differentiable]

    def grad(*upstream: Any) -> list[Any]:
        # No pass looks through this op, so none can merge the second run with the first.
        copies = nest.flatten(IdentityN(*sources, *upstream, name="recompute"))[: len(sources)]
        second = _SecondRun(template)
        second.kept, second.values = kept, dict(zip(sources, copies))
        second.include(pure)
        with GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(copies)
            again = [second.value(y) for y in ys]
        return [
            g if g is None else convert_to_tensor(g)
            for g in tape.gradient(again, copies, list(upstream))
        ]

    for i, y in zip(places, with_gradient(ys, sources, grad) if places else ()):
        leaves[i] = y
    pairs = zip(nest.flatten(result), leaves)
    return nest.pack_sequence_as(
        result, [old.with_flow(y) if isinstance(old, TensorArray) else y for old, y in pairs]
    )


def _flow(y: Any) -> Any:
    if isinstance(y, TensorArray):
        return y.flow
    return convert_to_tensor(y) if isinstance(y, Operand) else y
