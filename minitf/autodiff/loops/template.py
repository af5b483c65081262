"""The ops that a function has added to a graph, and which of them have to be done again.

An op is *stale* if it depends on a tensor that is about to be replaced, such as the placeholder for
one example. A loop is stale as a whole.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Exit
from minitf.core import Graph, GraphKeys, Operation, encloses, paused, walk
from minitf.ops.random.streams import state_kept


class Template:
    """What a `tracing` block adds to the graph being built, or to one that `is_apart`."""

    def __init__(self, graph: Graph, is_apart: bool, is_whole: bool = False) -> None:
        self.graph, self.is_apart = graph, is_apart
        self.here = graph.scope.context
        self.is_whole = is_apart or is_whole  # Whether all of it is stale.
        self.ops: list[Operation] = []

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        """Note the new ops of a `with` block, but for those that give variables a first value."""
        graph, start = self.graph, self.graph.version
        known = len(graph.get_collection(GraphKeys.GLOBAL_VARIABLES))
        with contextlib.ExitStack() as stack:
            for block in (paused(), state_kept(streams=False)) if self.is_apart else ():
                stack.enter_context(block)
            with graph.as_default():
                yield
        made = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)[known:]
        upkeep = set(walk([v.initializer for v in made], _sources))
        captures = {x.op for _, x in graph.captures.values()}
        upkeep |= captures
        self.ops = [op for op in graph.operations_since(start) if op not in upkeep]

    @contextlib.contextmanager
    def discarding(self, stale: list[Operation]) -> Iterator[None]:
        """After the `with` block, which has replaced the `stale` ops, take those off the graph."""
        try:
            yield
        finally:
            self.graph.take_back(stale)

    def loops_around(self, op: Operation) -> list[Loop]:
        """The template's loops that `op` belongs to, from the inside out."""
        context, loops = op.inputs[0].context if op.is_a(Exit) else op.context, []
        while context is not None and context is not self.here:
            loops += [context] if isinstance(context, Loop) else []
            context = context.outer
        return loops if context is self.here else []

    def owns(self, op: Operation) -> bool:
        """Whether `op` is the function's work, and not that of the loop or branch around it."""
        inside = [x.context for x in op.inputs + op.outputs if x.context is not self.here]
        is_inner = any(encloses(self.here, context) for context in inside)
        return encloses(self.here, op.context) and (is_inner or not op.op_def.is_control_flow)

    def stale(self, first: Iterable[Operation]) -> list[Operation]:
        """`first`, and all that depends on them, oldest first."""
        if self.is_whole:
            return list(filter(self.owns, self.ops))
        later: dict[Any, list[Any]] = defaultdict(list)
        for op in self.ops:
            for source in _sources(op):
                later[source].append(op)
            for loop in self.loops_around(op):
                later[op].append(loop)
                later[loop].append(op)
        found: Collection[Any] = set(walk(first, later.__getitem__))
        return [op for op in self.ops if op in found]


def _sources(op: Operation) -> list[Operation]:
    return [x.op for x in op.inputs] + op.control_inputs
