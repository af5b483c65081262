"""The traversal's loop-state hooks: where backward ops go, and how they get forward values.

The gradient of a loop is a second loop, which makes as many trips and takes them last first. The
gradient of a cond is a cond on the same predicate. So each forward context has a *mirror*, and an
op's rules run in the mirror of the op's own context.

A rule needs forward values, such as `h` in `g * h`, and in a loop there was one for each trip. When
a mirror is asked for one, the forward loop gets a new variable: a list, onto which it pushes the
value. The backward loop pops it. Lists have gradients, so the backward loop is an ordinary loop and
can be differentiated again.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from minitf import ops
from minitf.autodiff.loops.rules import loop_switched_by
from minitf.autodiff.zeros import zero_gradient
from minitf.control_flow import lists
from minitf.control_flow.contexts import Branch, Cond, Loop, carry_through
from minitf.control_flow.primitives import Exit, Switch
from minitf.core import (
    Context,
    Graph,
    GraphTensor,
    Node,
    Observer,
    Operation,
    Tensor,
    encloses,
    messages,
    reach,
    trapped,
    walk,
)
from minitf.ops.array.creation import Const, ZerosLike
from minitf.ops.array.identity import StopGradient
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf_c.traversal import LoopState, Traversal


class GraphLoopState(LoopState):
    """The mirrors of one traversal, which starts in the context `here`.

    The observer hears "mirror" (forward, backward) when a backward loop or branch is made, and
    "save" (tensor, push, pop) when a value is put on a list.
    """

    def __init__(self, graph: Graph, observer: Observer | None) -> None:
        self.graph, self.observer = graph, observer
        self.here = graph.scope.context
        self._blocks = graph.scope.blocks
        self._prefix = graph.scope.prefix
        self.open_merges: dict[Operation, GraphTensor] = {}  # By the Switch whose gradient each is.
        self.closed: set[Operation] = set()  # The Switches that have had their second visit.
        self._mirrors: dict[Context, Any] = {}
        self._exits: dict[Loop, list[Operation]] = {}
        self._switches: dict[Loop, list[Operation]] = {}
        self._missing_exits: dict[Loop, int] = {}

    def run(
        self,
        traversal: Traversal,
        ys: Any,
        seeds_for: Callable[..., Iterable[Any]],
        xs: Any,
        stops: Any,
    ) -> list[Any]:
        """Run `traversal` with these hooks, from where the graph is being built."""
        ys = [reach(y, self.here) for y in ys]
        for x in xs:
            self._check_source(x)
        seeds = [None if g is None else reach(g, self.here) for g in seeds_for(ys)]
        traversal.use_loops(self)
        stops = {*stops, *self._enclosing_merges()}
        results = traversal.run(ys, seeds, xs, stops)
        if all(g is not None for g in results):
            return results
        inputs = self._stopped_in_loops(traversal, ys, stops)
        return [self.zeros(x) if g is None and x in inputs else g for x, g in zip(xs, results)]

    def _stopped_in_loops(self, traversal: Traversal, ys: Any, stops: Any) -> set[GraphTensor]:
        """What leads to `ys` if a loop counts as one op. Its inputs get zeros at the least."""

        def inputs(y: Any) -> list[GraphTensor]:
            op = traversal.producer(y)
            if op is None or op in stops:
                return []
            in_loop = any(isinstance(c, Loop) for c in self._contexts_up_from(y.context))
            is_open = in_loop and op.is_a(StopGradient)
            return [
                x
                for i, x in enumerate(op.inputs)
                if x.dtype.is_differentiable and (is_open or op.rules.reaches(i))
            ]

        found = walk(ys, inputs)
        behind = [y.op.inputs[0] for y in found if y.op.is_a(StopGradient) and inputs(y)]
        return set(walk(behind, inputs))

    # The hooks.

    def begin(self, traversal: Traversal) -> None:
        """Note the Exits and Switches of each loop that a gradient will pass through."""
        for op in filter(traversal.marked.__contains__, traversal.pending):
            if (loop := _loop_left_by(op)) is not None:
                self._exits.setdefault(loop, []).append(op)
                self._missing_exits[loop] = len(self._exits[loop])
            elif (loop := loop_switched_by(op)) is not None:
                self._switches.setdefault(loop, []).append(op)
            else:
                self._check_reads_no_merge(op)

    def release(self, op: Node) -> list[Node]:
        """Hold a loop's Exits until all are ready; then queue them, and then its Switches."""
        loop = _loop_left_by(op)
        if loop is None or op not in self._exits.get(loop, ()):
            return [op]
        self._missing_exits[loop] -= 1
        return [] if self._missing_exits[loop] else [*self._exits[loop], *self._switches[loop]]

    def needs_zeros(self, op: Operation, grads: list[Any]) -> list[int] | None:
        """A loop's Switch needs its Exit's gradient on the first visit, and then the body's."""
        if loop_switched_by(op) is not None:
            side = int(op in self.open_merges)
            return [side] if grads[side] is None else []
        return [] if self.captures_for_here(op) else None

    def closes_loop(self, op: Operation) -> bool:
        """A loop's Switch is visited twice, and the second visit only closes the back edge."""
        return op in self.closed

    def apply_rules(self, op: Operation, grads: list[Any], rules: Callable[..., Any]) -> list[Any]:
        """The rules of control flow get this state too, and choose where their results live."""
        if not op.op_def.is_control_flow or op.rules is not op.op_def.rules:
            here = self.graph.scope.context
            return [None if g is None else reach(g, here) for g in rules(op, grads)]
        if op in self.open_merges:
            self.closed.add(op)
        if all(g is None for g in grads):
            return [None] * len(op.inputs)
        g = grads[0] if len(grads) == 1 else grads
        if op.rules.joint is not None:
            return op.rules.joint(op, g, self)
        return [op.rules.by_input[0](op, g, self), None][: len(op.inputs)]

    def _check_reads_no_merge(self, op: Operation) -> None:
        """A condition runs once more than its body, and the backward loop has no trip for that."""
        for x in op.inputs:
            loop = x.context
            if isinstance(loop, Loop) and x.op in loop.merges and not encloses(loop, self.here):
                cause = LookupError(
                    "the loop's body uses what its condition computed, and no gradient can pass "
                    "there.\nCompute it again in the body, or make it a loop variable."
                )
                raise LookupError(messages.explain(cause, f"'{op.name}'", (), op.origin))

    # Where the traversal starts and stops.

    def _enclosing_merges(self) -> list[Operation]:
        """Inside a loop's body, a gradient goes back to the start of this trip and no further."""
        merges, context = [], self.here
        while context is not None:
            merges += context.merges if isinstance(context, Loop) else []
            context = context.outer
        return merges

    def captures_for_here(self, op: Operation) -> bool:
        """Whether `op` only lets a tensor into a loop or branch that the traversal itself is in."""
        return any(y.outer is not None and encloses(y.context, self.here) for y in op.outputs)

    def _check_source(self, x: GraphTensor) -> None:
        """Raise ValueError if `x` has a value for each trip of a loop, and so no one gradient."""
        for context in self._contexts_up_from(x.context):
            if isinstance(context, Loop):
                raise ValueError(trapped(f"'{x.name}'", x.op, context, "given a gradient"))

    def _contexts_up_from(self, context: Context | None) -> list[Any]:
        found = []
        while context is not None and not encloses(context, self.here):
            found.append(context)
            context = context.outer
        return found

    # Mirrors.

    def beside(self, forward: Operation | GraphTensor) -> AbstractContextManager[None]:
        """A `with` block that builds where the gradient of `forward` lives."""
        mirror = self.mirror(forward.context)
        return self.graph.setting(
            context=mirror, blocks=self._blocks if mirror is self.here else ()
        )

    def mirror(self, forward: Context | None) -> Any:
        """The context for the gradients of the ops in `forward`, made on first use."""
        if forward is None or encloses(forward, self.here):
            return self.here
        if forward not in self._mirrors:
            outer = self.mirror(forward.outer)
            with self.graph.setting(prefix=self._prefix, forward_op=None), self.graph.inside(outer):
                if isinstance(forward, Loop):
                    self._mirror_loop(forward, outer)
                elif isinstance(forward, Branch):
                    self._mirror_cond(forward.cond, outer)
        return self._mirrors[forward]

    def _mirror_loop(self, forward: Loop, outer: Context | None) -> None:
        """Count the forward trips up, and then count down from there."""
        graph = self.graph
        with graph.inside(forward.outer), graph.name_scope(forward.name), graph.name_scope("count"):
            trips = forward.carry(ops.constant(0), lambda count: count + 1)
        with graph.name_scope(f"{forward.name[:-1]}_grad") as name:
            backward = Loop(graph, outer, name)
            remaining = backward.merge(backward.enter(trips), trips.shape)
            with graph.inside(backward):
                backward.set_condition(remaining > 0)
                backward.close(remaining, backward.switch(remaining).outputs[1] - 1)
        self._pair(forward, backward)

    def _mirror_cond(self, forward: Cond, outer: Context | None) -> None:
        if outer is forward.outer:  # Outside all loops a branch runs once: just add to it.
            self._mirrors.update(zip(forward.branches, forward.branches))
            return
        with self.graph.name_scope(f"{forward.name[:-1]}_grad") as name:
            backward = Cond(self.graph, outer, name, reach(forward.pred, outer)).add_pivots()
        for pair in zip(forward.branches, backward.branches):
            self._pair(*pair)

    def _pair(self, forward: Context, backward: Context) -> None:
        self._mirrors[forward] = backward
        backward.forward, backward.recall = forward, functools.partial(self._recall, backward)
        if self.observer is not None:
            self.observer("mirror", forward, backward)

    # Forward values.

    def _recall(self, backward: Context, tensor: GraphTensor) -> GraphTensor:
        """The value that `tensor` had on the forward trip which `backward` is now undoing."""
        if tensor.outer is not None:  # It came from outside, so get it from there.
            return backward.capture(tensor.outer)
        with self.graph.inside(backward):
            if tensor.op.op_def is Const:
                return Const(**tensor.op.attrs)
            with (
                self.graph.setting(prefix=self._prefix, forward_op=None),
                self.graph.name_scope("saved"),
            ):
                return self._save(tensor)

    def _save(self, tensor: GraphTensor) -> GraphTensor:
        """One flat list, carried through every loop and branch around `tensor`, there and back."""
        inside_out = [c for c in self._contexts_up_from(tensor.context) if self.mirror(c) is not c]
        made: list[Operation] = []

        def push(items: GraphTensor) -> Tensor:
            made.append(lists.TensorListPushBack(items, tensor).op)
            return made[0].outputs[0]

        def pop(items: GraphTensor) -> Tensor:
            shape = lists.shape_input(tensor.shape)
            made.append(lists.TensorListPopBack(items, shape, element_dtype=tensor.dtype)[0].op)
            return made[1].outputs[0]

        with self.graph.inside(inside_out[-1].outer):
            full = carry_through(inside_out, push)(
                lists.EmptyTensorList(-1, -1, element_dtype=tensor.dtype)
            )
        carry_through([self.mirror(context) for context in inside_out], pop)(full)
        if self.observer is not None:
            self.observer("save", tensor, *made)
        return made[1].outputs[1]

    def zeros(self, tensor: GraphTensor) -> Tensor:
        """Zeros in the shape that `tensor` had, which are live whenever its gradient would be."""
        loop = loop_switched_by(tensor.op)
        if loop is not None and tensor.value_index == 0:  # In place of the gradient of its Exit.
            return self.mirror(loop).enter(self.zeros(loop.exit(tensor.op)))
        with self.beside(tensor):
            is_bare = tensor.op.is_a(Switch) and loop is None and tensor.outer is None
            if not is_bare or tensor.dtype.is_list:
                return zero_gradient(tensor)
            if tensor.dtype.is_handle:
                tensor = ReadVariableOp(tensor, dtype=tensor.dtype.element)
            return ZerosLike(tensor)  # With no branch around it, only an edge can make them dead.


def _loop_left_by(op: Node) -> Loop | None:
    context = op.inputs[0].context if op.inputs and op.is_a(Exit) else None
    return context if isinstance(context, Loop) else None
