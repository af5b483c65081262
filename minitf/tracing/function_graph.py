"""Turn a Python function into a graph, by calling it once on placeholders.

The ops that it calls land in the graph. Everything else that it does, such as `print` or appending
to a list, happens now and never again. Eager tensors and variables that it mentions are *captured*:
each becomes a hidden placeholder, which every run feeds.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from minitf import ops
from minitf.control_flow import TensorArray
from minitf.control_flow.contexts import carry_through
from minitf.core import (
    EagerTensor,
    Graph,
    GraphTensor,
    Operation,
    convert_to_tensor,
    current_graph,
    errors,
    nest,
    paused,
    thread_state,
)
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources


class FunctionGraph(Graph):
    """The graph of one trace, with its `inputs`, its `outputs` and its `effects`."""

    building_function = True

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.outer = name, thread_state().graph
        self.inputs: list[GraphTensor] = []
        self.outputs: list[GraphTensor] = []
        self.effects: list[Operation] = []
        self.structured_outputs: Any = None
        self.variables_made: list[ops.Variable] = []
        self.variables_read: dict[int, ops.Variable] = {}
        self.uses_of_order: list[str] = []  # See `dict_order.py`.
        self.growing = threading.RLock()  # Derivatives add to a finished trace, from any thread.
        self._first_values: dict[GraphTensor, EagerTensor] = {}

    def add_input(self, like: Any, name: str) -> GraphTensor:
        """A placeholder for an argument, which is an eager tensor or a `TensorSpec`."""
        placeholder: Any = ops.placeholder(
            like.dtype, like.shape, getattr(like, "name", None) or name
        )
        self.inputs.append(placeholder)
        if isinstance(like, EagerTensor):
            self._first_values[placeholder] = like
        return placeholder

    def evaluate_now(self, tensor: GraphTensor) -> EagerTensor:
        """The value of `tensor` for the call being traced. A new variable cannot wait for a run."""
        feeds = {**self._first_values, **{x: value for value, x in self.captures.values()}}
        try:
            (value,) = Plan(list(feeds), [tensor], [], Resources()).run(list(feeds.values()))
        except errors.OpError as error:
            raise ValueError(
                f"A variable's first value must be known while tracing. {error}"
            ) from None
        if value is None or tensor.context is not None:
            raise ValueError("A variable's first value cannot come from inside a loop or a branch.")
        return value

    def trace(self, call: Callable[[], Any]) -> None:
        """Build the graph by making `call`, with the tapes outside it looking away."""
        with self.as_default(), paused():
            self.structured_outputs = nest.map_structure(self._as_output, call())
        self._first_values = {}
        leaves = [y for y in nest.flatten(self.structured_outputs) if y is not None]
        self.outputs = [y.flow if isinstance(y, TensorArray) else y for y in leaves]
        self.effects = effects_among(self.get_operations())

    def _as_output(self, result: Any) -> Any:
        if result is None or isinstance(result, Operation):
            return None
        if isinstance(result, TensorArray):
            return result.identity()
        try:
            return ops.identity(convert_to_tensor(result))
        except ValueError as error:
            if isinstance(result, GraphTensor):
                raise
            raise TypeError(
                f"'{self.name}' returns {result!r:.80}, but a tf.function returns tensors. {error}"
            ) from None


def effects_among(operations: Sequence[Operation]) -> list[Operation]:
    """The ops that must run even if no result needs them: assignments, prints and assertions."""
    return [op for op in operations if op.op_def.has_effects]


def inline(call: Callable[[], Any]) -> Any:
    """Make `call` in the graph that is being built.

    A session runs only what a fetch needs, so there the results are made to wait for the effects.
    """
    graph, start = current_graph(), current_graph().version
    result = call()
    effects = [] if graph.building_function else effects_among(graph.operations_since(start))
    if not effects:
        return result
    with graph.control_dependencies([_after(op, graph.scope.context) for op in effects]):
        if all(y is None for y in nest.flatten(result)):
            return ops.no_op()
        return nest.map_structure(
            lambda y: ops.identity(y) if isinstance(y, GraphTensor) else y, result
        )


def _after(op: Operation, here: Any) -> Any:
    """Something in `here` that waits for `op`, which may be deep in loops and branches."""

    def wait(token: GraphTensor) -> Any:
        with op.graph.control_dependencies([op]):
            return ops.identity(token)

    contexts, context = [], op.context
    while context is not here and context is not None:
        contexts.append(context)
        context = context.outer
    return carry_through(contexts, wait)(ops.constant(True)) if contexts else op  # type: ignore[arg-type]
