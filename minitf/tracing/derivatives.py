"""Differentiate a call of a `tf.function` that a tape is watching.

The whole call is one entry on the tape. Its rule runs a backward graph, which `gradients` adds to
the function's own. So the graph falls into *stages*: stage 0 is the function, and stage n + 1 is
the gradient of stage n. Each stage is a plan of its own, and also returns the tensors that later
stages need. A stage that runs under a tape is an entry in its turn, which gives any order.
"""

import functools
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Exit
from minitf.core import GraphTensor, Node, OpDef, Operation, errors, listening, paused
from minitf.ops.array.creation import Const
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf.tracing.function_graph import FunctionGraph
from minitf_c.node import Rules
from minitf_c.recorder import tell

Values = dict[GraphTensor, Any]

# Only a label for the tape's entry: inside a graph, calls are inlined.
PartitionedCall = OpDef("PartitionedCall", "*args:any", infer=list, reference=list)
PartitionedCall.formulas[None] = "the function's backward graph"


class Derivatives:
    """The stages of `graph`, differentiated with respect to its placeholders `watched`."""

    def __init__(
        self,
        graph: FunctionGraph,
        outputs: list[Any],
        watched: list[GraphTensor],
        resources: Resources,
    ) -> None:
        self.graph, self.resources = graph, resources
        self.inputs = [watched]  # For each stage: all that it is differentiated by, seeds included.
        self.outputs: list[list[Any]] = [outputs]
        self._failure: LookupError | None = None  # Why there is no further stage.
        self._stage_of: dict[Operation, int] = {}
        self._plans: dict[Any, tuple[Plan, list[GraphTensor]]] = {}

    def run(self, stage: int, known: Values) -> list[Any]:
        """The outputs of a stage, from the values of its placeholders and of what was saved."""
        recorders = listening()
        last = stage + sum(recorder.order for recorder in recorders)
        known = {**known, **{x: value for value, x in self.graph.captures.values()}}
        key = (stage, last, *known)
        with self.graph.growing:
            while len(self.outputs) <= last and self._failure is None:
                self._add_stage()
            if key not in self._plans:
                self._plans[key] = self._plan(stage, last, list(known))
        plan, fetches = self._plans[key]
        known.update(zip(fetches, plan.run(list(known.values()))))
        results = [None if y is None else known[y] for y in self.outputs[stage]]
        if recorders:
            rules = Rules()
            rules.joint = functools.partial(self._backward, stage + 1, known)
            inputs = tuple(known[x] for x in self.inputs[stage])
            outputs = tuple(result for result in results if result is not None)
            tell(recorders, PartitionedCall, rules, inputs, outputs, {"f": self.graph.name})
        return results

    def _backward(self, stage: int, known: Values, entry: Node, g: Any) -> list[Any]:
        if stage == len(self.outputs) and self._failure is not None:
            raise self._failure
        seeds = self.inputs[stage][len(self.inputs[stage - 1]) :]
        grads = g if isinstance(g, list) else [g]
        given = [
            ops.zeros_like(y) if grad is None else grad
            for y, grad in zip(entry.outputs, grads)
            if y.dtype.is_floating
        ]
        return self.run(stage, {**known, **dict(zip(seeds, given))})

    def _add_stage(self) -> None:
        graph, start = self.graph, self.graph.version
        ys = [y for y in self.outputs[-1] if y is not None and y.dtype.is_floating]
        with graph.as_default(), paused():
            seeds: list[Any] = [ops.placeholder(y.dtype, y.shape, "seed") for y in ys]
            try:
                found = gradients(ys, self.inputs[-1], seeds)
            except LookupError as error:  # It matters only if a gradient does come this way.
                self._failure = error
                return
            self.outputs.append([None if g is None else ops.identity(g) for g in found])
        self.inputs.append(self.inputs[-1] + seeds)
        self._stage_of.update(dict.fromkeys(graph.operations_since(start), len(self.inputs) - 1))

    def _stage(self, op: Operation) -> int:
        """An op that was added to a loop later, to save a value, still runs with that loop."""
        context = op.inputs[0].context if op.is_a(Exit) else op.context
        while context is not None:
            op = context.merges[0] if isinstance(context, Loop) else op
            context = context.outer
        return self._stage_of.get(op, 0)

    def _plan(
        self, stage: int, last: int, feeds: list[GraphTensor]
    ) -> tuple[Plan, list[GraphTensor]]:
        wanted = [y for y in self.outputs[stage] if y is not None]
        for op in self._stage_of:
            if stage < self._stage(op) <= last:
                needs = [*op.inputs, *(x for pivot in op.control_inputs for x in pivot.inputs)]
                wanted += [x for x in needs if self._stage(x.op) <= stage and not x.op.is_a(Const)]
        if stage == 0:  # These could not be computed again, should a later stage need them.
            stateful = [
                op for op in self.graph.get_operations() if op.op_def.stateful and op.inputs
            ]
            wanted += [
                y
                for op in stateful
                if op.context is None and not self._stage(op)
                for y in op.outputs
            ]
        fed = set(feeds)
        fetches = [y for y in dict.fromkeys(wanted) if y not in fed]
        plan = Plan(feeds, fetches, self.graph.effects if stage == 0 else [], self.resources)
        for step in plan.steps:
            if step.op is not None and step.op.op_def.stateful and self._stage(step.op) < stage:
                raise errors.FailedPreconditionError(
                    None,
                    step.op,
                    f"This derivative of '{self.graph.name}' needs values from a loop that were not"
                    " saved.\nOpen one tape for each order of derivative before calling the"
                    " function.",
                )
        return plan, fetches
