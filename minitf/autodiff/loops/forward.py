"""Forward mode in a graph, where a loop is not finished when its ops are heard.

So the tangents are added when `jvp` asks for them. That costs no memory: each new op takes the
`turn` of the op whose tangent it is, and a plan runs the two together. A loop gets one more
variable for each of its own that moves, and a cond one more Merge.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from typing import Any

from minitf.autodiff.loops.rules import loop_switched_by
from minitf.autodiff.tangents import output_tangents
from minitf.autodiff.zeros import zero_gradient
from minitf.control_flow.contexts import Branch, Loop
from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration, Switch
from minitf.core import (
    Graph,
    GraphTensor,
    Node,
    Recorder,
    listening,
    messages,
    paused,
    recording,
    uncaptured,
    walk,
)
from minitf.ops.array.creation import ZerosLike


class GraphTangents(Recorder):
    """The tangents of a graph's tensors, through the ops that it has `heard`."""

    def __init__(self, graph: Graph) -> None:
        self.order, self.graph = 2, graph
        self.known: dict[GraphTensor, Any] = {}
        self.heard: set[Any] = set()  # Until they have their tangents.
        self._outer: tuple[Recorder, ...] = ()

    def note_outer_recorders(self) -> None:
        """They will hear the tangents, as if those had been added along with the values."""
        self._outer = tuple(recorder for recorder in listening() if recorder.order)

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        """Which ops move is not known yet."""
        return True

    def record(self, op: Node) -> None:
        """Keep `op` for later."""
        self.heard.add(op)

    def tangent(self, y: Any) -> Any:
        """The tangent of `y`, or None."""
        ops = walk(self._makers([y]), lambda op: self._makers(op.inputs))
        with contextlib.ExitStack() as stack:
            for block in (self.graph.as_default(), self.graph.name_scope("jvp"), paused()):
                stack.enter_context(block)
            for recorder in self._outer:
                stack.enter_context(recording(recorder))
            self._add_tangents(sorted(self._moving(ops), key=lambda op: op.index))
        self.heard.difference_update(ops)
        return self._of(y)

    def _of(self, x: GraphTensor) -> Any:
        while x not in self.known and x.outer is not None:
            x = x.outer  # Its tangent is captured when it is used.
        return self.known.get(x)

    def _makers(self, tensors: Any) -> list[Any]:
        return [op for x in tensors if (op := uncaptured(x).op) in self.heard and op.inputs]

    def _moving(self, ops: list[Any]) -> list[Any]:
        """Those of `ops` that a tangent may reach, on any trip."""
        readers, starts = defaultdict(list), []
        for op in ops:
            for i, x in enumerate(op.inputs):
                if x.dtype.is_differentiable and op.rules.reaches(i):
                    readers[uncaptured(x).op].append(op)
                    starts += [op] if self._of(x) is not None else []
        return walk(starts, readers.__getitem__)

    def _add_tangents(self, ops: list[Any]) -> None:
        for op in ops:
            with self.graph.setting(context=op.context, blocks=(), turn=op.turn + 0.25):
                if op.op_def.is_control_flow:
                    found = self._through_control_flow(op)
                else:
                    found = output_tangents(op, [self._of(x) for x in op.inputs])
            self.known.update({y: dy for y, dy in zip(op.outputs, found) if dy is not None})
        for op in filter(_is_loop_merge, ops):
            op.context.close(self.known[op.outputs[0]], self._or_zeros(op.inputs[1].op.inputs[0]))

    def _or_zeros(self, x: GraphTensor) -> Any:
        with self.graph.inside(x.context):
            return zero_gradient(x) if self._of(x) is None else self._of(x)

    def _through_control_flow(self, op: Any) -> Any:
        first = op.inputs[0]
        if op.is_a(Enter, NextIteration) and isinstance(op.context, Loop):
            return []  # The Merge sees to both.
        if _is_loop_merge(op):
            loop, start = op.context, self._or_zeros(first.op.inputs[0])
            return [loop.merge(loop.enter(start), op.outputs[0].shape)]
        if op.is_a(Merge) and isinstance(first.context, Branch) and first.context is not op.context:
            by_side = sorted(op.inputs, key=lambda x: x.context.side)
            return [first.context.cond.merge(*map(self._or_zeros, by_side))]
        if op.is_a(Exit) and isinstance(first.context, Loop):
            return [first.context.exit(self._of(first).op)]
        if op.is_a(Switch):
            loop, dx = loop_switched_by(op), self._of(first)
            if dx is None:
                return []
            return loop.switch(dx).outputs if loop else Switch(dx, op.inputs[1])
        if op.is_a(Merge) and not isinstance(first.op.context, Loop):  # A bare one.
            sides = [ZerosLike(x) if self._of(x) is None else self._of(x) for x in op.inputs]
            return Merge(*sides)[:1]
        cause = LookupError(
            "no tangent can pass a loop that is unfinished, or was put together by hand.\n"
            "Call jvp after tf.while_loop has returned, or open the accumulator inside the body."
        )
        raise LookupError(messages.explain(cause, f"{op.type} '{op.name}'", (), op.origin))


def _is_loop_merge(op: Any) -> bool:
    return op.is_a(Merge) and isinstance(op.context, Loop) and op.inputs[-1].op.is_a(NextIteration)
