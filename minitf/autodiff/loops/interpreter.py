"""Do a template's ops again, on other values: at once, or as more ops of a graph.

`Interpreter` knows the structure, which is branches and loops. `apply` does one op, and that is
where batching and recomputation differ.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable, Sequence
from typing import Any, cast

from minitf import ops
from minitf.autodiff.custom import with_gradient
from minitf.autodiff.loops.rules import loop_switched_by
from minitf.autodiff.loops.template import Template
from minitf.control_flow import while_loop
from minitf.control_flow.contexts import Branch, Cond, Loop
from minitf.control_flow.primitives import Enter, Merge
from minitf.core import (
    GraphTensor,
    Operation,
    TensorShape,
    control_dependencies,
    current_graph,
    messages,
    reach,
    walk,
)


class Interpreter:
    """The `values` of a template's tensors: at its top level, or on one trip of a `loop`."""

    forward: Any = None  # If this is a custom rule's: the interpreter whose tensors it may read.

    def __init__(self, template: Template) -> None:
        self.template, self.graph = template, current_graph()
        self.stale: dict[Operation, list[Loop]] = {}  # Each with the loops around it.
        self.values: dict[GraphTensor, Any] = {}
        self.loop: Loop | None = None
        self.outer: Any = None  # The interpreter of what is around `loop`.
        self.trip: Any = None
        self.base = self.graph and self.graph.scope.context  # Where its own top level is built.
        self._done: dict[Any, Any] = {}
        self._conds: dict[Cond, Cond] = {}

    def include(self, stale: Iterable[Operation]) -> None:
        """Make these ops the ones to do again."""
        self.stale.update({op: self.template.loops_around(op) for op in stale})

    def apply(self, op: Operation, inputs: list[Any]) -> list[Any]:
        """Do one op."""
        return ops.apply_like(op, inputs)

    # Values.

    def value(self, x: GraphTensor) -> Any:
        """What stands for `x` now."""
        if x not in self.values:
            if x.op not in self.stale:
                return self.unchanged(x)
            if x.outer is not None:
                self.values[x] = self.captured(x)
            elif self.loop is not None and self.loop not in self.stale[x.op]:
                return self.outer.value(x)
            else:
                self.do([x.op])
        return self.values[x]

    def unchanged(self, x: GraphTensor) -> Any:
        """The value of a tensor that is not stale. In eager mode, the template has captured it."""
        if self.forward is not None:
            return self.forward.value(x)
        if not self.template.is_apart:
            return x
        return next(value for value, captured in x.graph.captures.values() if captured is x)

    def captured(self, x: GraphTensor) -> Any:
        """The value of a tensor that only brings another into a loop or a branch."""
        return (self.outer if x.context is self.loop else self).value(cast(GraphTensor, x.outer))

    # Order.

    def do(self, targets: Iterable[Operation]) -> None:
        """Do these ops and what they need. An inner loop counts as one op."""
        for item in walk(self._items(targets), self._needs):
            self._done[item] = None
            context = item.outer if isinstance(item, Loop) else item.context
            if self.is_skipped(context):
                continue
            with self.inside(context):
                if isinstance(item, Loop):
                    self._do_loop(item)
                elif not item.op_def.is_control_flow:
                    self._do_op(item)
                elif item.outputs[0].outer is None:
                    self._do_merge(item)

    def _items(self, some: Iterable[Operation]) -> list[Any]:
        items: list[Any] = []
        for op in filter(self.stale.__contains__, some):
            loops = self.stale[op]
            if self.loop is None or self.loop in loops:
                inner = loops if self.loop is None else loops[: loops.index(self.loop)]
                is_ring = not inner and self.loop is not None and _is_ring(op)
                is_given = bool(op.outputs) and op.outputs[0] in self.values
                items += [] if is_ring or is_given else inner[-1:] or [op]
        return [item for item in items if item not in self._done]

    def _needs(self, item: Any) -> list[Any]:
        if isinstance(item, Loop):
            enters = [op for op in self.stale if op.context is item and op.is_a(Enter)]
            return self._items(op.inputs[0].op for op in enters)
        return self._items([x.op for x in item.inputs] + item.control_inputs)

    def _do_op(self, op: Operation) -> None:
        if op.context is not None and op in op.context.pivots:
            return
        waits = [self._done.get(x) if x in self.stale else x for x in op.control_inputs]
        here = self.graph and self.graph.scope.context
        with control_dependencies([x for x in waits if x is not None and x.context is here]):
            outputs = self.apply(op, [self.value(x) for x in op.inputs])
        if op.rules is not op.op_def.rules:
            outputs = self._with_custom_rule(op, outputs)
        self.values.update(zip(op.outputs, outputs))
        self._done[op] = getattr(outputs[0], "op", outputs[0]) if self.graph and outputs else None

    # Custom gradients.

    def _with_custom_rule(self, op: Operation, outputs: list[Any]) -> list[Any]:
        """The rule was written for the template's tensors, so it is traced there and done again."""
        reached = [i for i in range(len(op.inputs)) if op.rules.reaches(i)]

        def grad(*upstream: Any) -> list[Any]:
            with op.graph.inside(op.context):
                template = Template(op.graph, self.template.is_apart, is_whole=True)
                with template.tracing():
                    g = [_seed_like(y) for y in op.outputs]
                    found = op.rules.joint(op, g[0] if len(g) == 1 else g)  # type: ignore[misc]
                    partials = {i: ops.identity(found[i]) for i in reached if found[i] is not None}
            seeds = {seed: u for seed, u in zip(g, upstream) if seed is not None}
            return list(map(self.for_rule(op, template, seeds, partials).get, reached))

        return with_gradient(outputs, [self.value(op.inputs[i]) for i in reached], grad)

    def for_rule(
        self, op: Operation, template: Template, seeds: dict[Any, Any], partials: dict[int, Any]
    ) -> Any:
        """The values of `partials`, which the rule of `op` has made in `template` from `seeds`."""
        again, stale = Interpreter(template), template.stale(())
        again.forward, again.values = self, seeds
        again.include(stale)
        with template.discarding(stale):
            return {i: again.value(g) for i, g in partials.items()}

    # Branches.

    def is_skipped(self, context: Any) -> bool:
        """In eager mode, whether `context` lies in a branch that is not taken."""
        if (
            self.graph is not None
            or not isinstance(context, Branch)
            or context is self.template.here
        ):
            return False
        return self.is_skipped(context.outer) or not self.is_taken(context)

    def is_taken(self, branch: Branch) -> bool:
        """In eager mode, whether the predicate chooses `branch`."""
        return bool(self.value(branch.cond.pred)) == branch.side

    def inside(self, context: Any) -> contextlib.AbstractContextManager[Any]:
        """A `with` block that builds where the ops of `context` go."""
        if self.graph is None or (new := self.context_for(context)) is self.graph.scope.context:
            return contextlib.nullcontext()
        return self.graph.inside(new)

    def context_for(self, context: Any) -> Any:
        """The context that takes the place of `context`."""
        if not isinstance(context, Branch) or context is self.template.here:
            return self.base
        return self.cond_for(context.cond).branches[context.side]

    def cond_for(self, cond: Cond) -> Cond:
        """The cond that takes the place of `cond`."""
        if cond.pred.op not in self.stale and not self.template.is_whole:
            return cond
        if cond not in self._conds:
            outer = self.context_for(cond.outer)
            with self.graph.inside(outer), self.graph.name_scope("cond") as name:
                pred = reach(self.value(cond.pred), outer)
                self._conds[cond] = Cond(self.graph, outer, name, pred).add_pivots()
        return self._conds[cond]

    def _do_merge(self, op: Operation) -> None:
        branches = [x.context for x in op.inputs]
        if not op.is_a(Merge) or not all(
            isinstance(b, Branch) and b is not op.context for b in branches
        ):
            cause = ValueError("it was placed by hand.\nUse tf.cond and tf.while_loop here.")
            raise ValueError(messages.explain(cause, f"{op.type} '{op.name}'", (), op.origin))
        self.values[op.outputs[0]] = self.merge(
            op, *sorted(op.inputs, key=lambda x: x.context.side)
        )

    def merge(self, op: Operation, *sides: GraphTensor) -> Any:
        """The result of a cond, from that of its false branch and that of its true one."""
        if self.graph is None:
            return self.result(sides[self.is_taken(sides[1].context)], op.outputs[0])
        results = []
        for x in sides:
            with self.inside(x.context):
                results.append(self.result(x, op.outputs[0]))
        return self.cond_for(sides[0].context.cond).merge(*results)

    def result(self, x: GraphTensor, merged: GraphTensor) -> Any:
        """The value of `x`, as it goes into a Merge."""
        return self.value(x)

    # Loops.

    def merges(self, loop: Loop) -> list[Operation]:
        """The variables of `loop`, without those that a gradient or a tangent has added since."""
        return [op for op in loop.merges if op in self.stale]

    def on_trip(self, loop: Loop, values: Sequence[Any], trip: Any) -> Any:
        """An interpreter for the inside of `loop`, whose variables have `values`."""
        inner = copy.copy(self)
        inner.loop, inner.outer, inner.trip, inner._done, inner._conds = loop, self, trip, {}, {}
        inner.base = self.graph and self.graph.scope.context
        inner.values = {op.outputs[0]: value for op, value in zip(self.merges(loop), values)}
        for op in self.stale:
            if loop_switched_by(op) is loop and op.inputs[0] in inner.values:
                inner.values[op.outputs[1]] = inner.values[op.inputs[0]]
        return inner

    def test(self) -> Any:
        """On a trip: whether to go on."""
        assert self.loop is not None
        return self.value(self.loop.pred.op.inputs[0])

    def step(self) -> list[Any]:
        """On a trip: do the body, and give the next values of the variables."""
        loop: Any = self.loop
        self.do(op for op in self.stale if op.index > loop.pred.op.index)
        return [self.result(op.inputs[1].op.inputs[0], op.outputs[0]) for op in self.merges(loop)]

    def shape(self, x: GraphTensor) -> TensorShape:
        """What is known of the shape of the value of `x`."""
        return x.shape

    def _do_loop(self, loop: Loop) -> None:
        merged = [op.outputs[0] for op in self.merges(loop)]
        starts = [self.result(x.op.inputs[0].op.inputs[0], x) for x in merged]
        last = dict(zip(merged, self.run_loop(loop, starts, list(map(self.shape, merged)))))
        exits = {y: switch.inputs[0] for switch, y in loop.exits.items()}
        self.values.update({y: last[x] for y, x in exits.items() if x in last})

    def run_loop(self, loop: Loop, starts: list[Any], shapes: list[TensorShape]) -> list[Any]:
        """The last values of the variables of `loop`."""
        return while_loop(
            lambda trip, values: self.on_trip(loop, values, trip).test(),
            lambda trip, values: (
                trip + 1,
                fitted(self.on_trip(loop, values, trip).step(), shapes),
            ),
            (0, fitted(starts, shapes)),
            (TensorShape([]), shapes),
        )[1]


def fitted(values: list[Any], shapes: list[TensorShape]) -> list[Any]:
    """`values`, of which a graph is told that they have `shapes`."""
    for value, shape in zip(values, shapes):
        if isinstance(value, GraphTensor) and not value.dtype.is_list:
            value.set_shape(shape)
    return values


def _seed_like(y: GraphTensor) -> Any:
    is_needed = y.dtype.is_differentiable and not y.dtype.is_handle
    return ops.placeholder(y.dtype, y.shape, "seed") if is_needed else None


def _is_ring(op: Operation) -> bool:
    """Whether `op` is one of those that its loop is made of."""
    contexts = [x.context for x in op.inputs + op.outputs]
    return op.op_def.is_control_flow and not any(
        getattr(c, "outer", None) is op.context and isinstance(c, Branch) for c in contexts
    )
