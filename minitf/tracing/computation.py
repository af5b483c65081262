"""Run a trace while recorders listen.

To a tape the whole call is one entry (`derivatives.py`). For a forward accumulator the trace gets
tangents of its own, and so becomes another computation, with twice the inputs and outputs.
"""

from __future__ import annotations

import functools
from typing import Any

from minitf import ops
from minitf.autodiff.forward import EagerTangents
from minitf.autodiff.loops.forward import GraphTangents
from minitf.core import GraphTensor, listening, paused
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf.tracing.derivatives import Derivatives
from minitf.tracing.function_graph import FunctionGraph


class Computation:
    """From `feeds` to `outputs` of a trace, with its effects."""

    def __init__(
        self,
        graph: FunctionGraph,
        feeds: list[GraphTensor],
        outputs: list[Any],
        resources: Resources,
    ) -> None:
        self.graph, self.feeds, self.outputs, self.resources = graph, feeds, outputs, resources
        self._derivatives: dict[tuple[bool, ...], Derivatives] = {}
        self._with_tangents: dict[tuple[bool, ...], tuple[Computation, list[int]]] = {}

    @functools.cached_property
    def plan(self) -> Plan:
        """The plan for a call that nobody listens to."""
        return Plan(self.feeds, self.outputs, self.graph.effects, self.resources)

    def run(self, values: list[Any]) -> list[Any]:
        """The outputs, given a value for each feed."""
        interested = [r for r in listening() if r.order and r.follows(tuple(values))]
        if not interested:
            return self.plan.run(values)
        if isinstance(innermost := interested[-1], EagerTangents):
            try:
                return self._run_with_tangents(innermost, values)
            except LookupError:
                pass  # An op has no tangent. The accumulator says so if that one is ever needed.
        watched = tuple(any(r.follows((x,)) for r in interested) for x in values)
        if watched not in self._derivatives:
            inputs = [x for x, is_watched in zip(self.feeds, watched) if is_watched]
            self._derivatives.setdefault(
                watched, Derivatives(self.graph, self.outputs, inputs, self.resources)
            )
        return self._derivatives[watched].run(0, dict(zip(self.feeds, values)))

    def _run_with_tangents(self, accumulator: EagerTangents, values: list[Any]) -> list[Any]:
        tangents = list(map(accumulator.tangent, values))
        moving = tuple(dx is not None for dx in tangents)
        with self.graph.growing:
            if moving not in self._with_tangents:
                self._with_tangents[moving] = self._add_tangents(moving)
        computation, places = self._with_tangents[moving]
        with paused(accumulator):
            results = computation.run(values + [dx for dx in tangents if dx is not None])
        for place, dy in zip(places, results[len(self.outputs) :]):
            accumulator.known[results[place]] = dy
        return results[: len(self.outputs)]

    def _add_tangents(self, moving: tuple[bool, ...]) -> tuple[Computation, list[int]]:
        """The computation that also gives tangents, and which of the outputs have one."""
        tangents = GraphTangents(self.graph)
        tangents.heard.update(self.graph.get_operations())
        with self.graph.as_default(), paused():
            sources = [x for x, moves in zip(self.feeds, moving) if moves]
            given: list[Any] = [
                ops.placeholder(x.dtype.element or x.dtype, x.shape, "tangent") for x in sources
            ]
            tangents.known.update(zip(sources, given))
            found = {i: tangents.tangent(y) for i, y in enumerate(self.outputs)}
            outputs = {i: ops.identity(dy) for i, dy in found.items() if dy is not None}
        both = self.outputs + list(outputs.values())
        return Computation(self.graph, self.feeds + given, both, self.resources), list(outputs)
