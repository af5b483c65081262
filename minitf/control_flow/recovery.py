"""Find the loops and branches in ops that came without them, from the edges alone.

A graph file holds Switches and Merges, but not the `Loop` and `Cond` objects that built them, and
differentiation needs those. They can be read off: Enter leads into a loop, a Switch on anything but
a LoopCond leads into the branches of its predicate, and every other op is where its inputs are.
"""

from collections.abc import Sequence
from typing import Any

from minitf.control_flow.contexts import Branch, Cond, Loop
from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, NextIteration, Switch
from minitf.core import Context, GraphTensor, Operation, encloses
from minitf.ops.array.identity import Identity


class _Unstructured(Exception):
    """The Switches and Merges are not paired the way that `cond` and `while_loop` pair them."""


def recover_contexts(ops: Sequence[Operation]) -> bool:
    """Give `ops`, which come after their inputs except along back edges, their contexts.

    If they have no such structure they are left as they are, and the result is False. They then
    still run, and can be differentiated as long as they hold no loop.
    """
    finder = _Finder()
    try:
        for op in ops:
            finder.place(op)
        if not all(hasattr(loop, "pred") for loop in finder.loops.values()):
            raise _Unstructured
    except _Unstructured:
        for op in ops:
            op.context = None
            for y in op.outputs:
                y.context = y.outer = None
        return False
    for loop in finder.loops.values():
        loop.add_body_pivot()
    for cond in finder.conds.values():
        cond.add_pivots()
    return True


class _Finder:
    def __init__(self) -> None:
        self.loops: dict[tuple[Context | None, str], Loop] = {}
        self.conds: dict[tuple[Context | None, GraphTensor], Cond] = {}

    def place(self, op: Operation) -> None:
        inputs = [x for x in op.inputs if not x.op.is_a(NextIteration)]
        if op.is_a(Merge) and len(inputs) == len(op.inputs):
            return self._settle(op, self._cond_of(inputs).outer)
        here: Any = None
        for context in [x.context for x in inputs] + [other.context for other in op.control_inputs]:
            here = context if encloses(here, context) else here
        if any(x.context is not here for x in inputs):
            raise _Unstructured
        for other in op.control_inputs:
            if not encloses(other.context, here):
                raise _Unstructured
            if other.context is here is not None and other not in here.pivots:
                here.pivots.append(other)  # Any of them may be what keeps the op in its place.
        self._settle(op, here)
        if op.is_a(Enter):
            self._place_enter(op, here)
        elif op.is_a(Switch) and not op.inputs[1].op.is_a(LoopCond):
            self._cond_on(op.inputs[1], op, here).adopt(op)
        elif op.is_a(Merge, LoopCond, Exit, NextIteration):
            self._place_in_ring(op, here)

    def _settle(self, op: Operation, context: Context | None) -> None:
        op.context = context
        for y in op.outputs:
            y.context = context

    def _place_enter(self, op: Operation, here: Context | None) -> None:
        name = op.attrs["frame_name"]
        if (here, name) not in self.loops:
            self.loops[here, name] = Loop(op.graph, here, name + "/")
        loop = self.loops[here, name]
        self._settle(op, loop)
        if op.attrs["is_constant"]:
            op.outputs[0].outer = op.inputs[0]
            loop.captures.setdefault(op.inputs[0], op.outputs[0])

    def _place_in_ring(self, op: Operation, loop: Context | None) -> None:
        if not isinstance(loop, Loop):
            raise _Unstructured
        if op.is_a(Merge):
            loop.merges.append(op)
        elif op.is_a(LoopCond):
            loop.pred = op.outputs[0]
        elif op.is_a(Exit):
            loop.exits[op.inputs[0].op] = op.outputs[0]
            self._settle(op, loop.outer)

    def _cond_on(self, pred: GraphTensor, switch: Operation, here: Context | None) -> Cond:
        source = pred
        while source.op.is_a(Identity) and source.op.inputs[0].context is here:
            source = source.op.inputs[0]
        if (here, source) not in self.conds:
            scope = switch.name.rpartition("/")[0] or "cond"
            self.conds[here, source] = Cond(switch.graph, here, scope + "/", pred)
        return self.conds[here, source]

    def _cond_of(self, inputs: list[GraphTensor]) -> Cond:
        first = inputs[0].context
        if not isinstance(first, Branch) or sorted(map(id, first.cond.branches)) != sorted(
            id(x.context) for x in inputs
        ):
            raise _Unstructured
        return first.cond
