"""A `tf.function` that is called while another is being traced.

Its ops go straight into the outer graph, so the first such call runs its Python. That call is kept
as a *pattern*: the ops that it added. A later call with the same signature adds those ops again, on
its own arguments, and skips Python as an eager call would.

Some ops cannot be repeated by copying: a random op would draw the same numbers, and a loop, a
branch or a custom gradient belongs to the tensors of one call. Those functions run each time.
"""

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.core import GraphTensor, Operand, Operation, current_graph, listening, nest, uncaptured
from minitf.tracing.signatures import Arguments, inputs_of, map_inputs, signature


def call_in_trace(function: object, arguments: Arguments, call: Callable[[Arguments], Any]) -> Any:
    """`call(arguments)`, or the same ops again if `function` was called like this before."""
    graph = current_graph()
    patterns = vars(graph).setdefault("_patterns", {})
    key = function, signature(arguments), graph.scope.context
    # With a tensor of its own, an argument differs from the same tensor in the function's closure.
    own = map_inputs(ops.identity, arguments)
    if key in patterns:
        return patterns[key].repeat(inputs_of(own))
    start, variable_count = graph.version, len(graph.variables_made)
    result = call(own)
    pattern = _Pattern(inputs_of(own), graph.operations_since(start), result)
    if len(graph.variables_made) == variable_count and pattern.can_repeat():
        patterns[key] = pattern
    return result


class _Pattern:
    """The ops that one call added to the graph, between its `inputs` and its `result`."""

    def __init__(self, inputs: list[GraphTensor], added: list[Operation], result: Any) -> None:
        self.graph = graph = current_graph()
        self.inputs, self.prefix = inputs, graph.scope.prefix
        self.result = nest.map_structure(lambda y: y, result)  # The caller may change its list.
        captured = {tensor.op for _, tensor in graph.captures.values()}
        self.ops = [op for op in added if op not in captured and not self._brings_in(op)]

    def _brings_in(self, op: Operation) -> bool:
        """Whether `op` carries a tensor into the loop or branch that the call stands in."""
        context = self.graph.scope.context
        return any(y.outer is not None and y.context is context for y in op.outputs)

    def can_repeat(self) -> bool:
        """Whether copies of the ops would do for other inputs what Python would have done."""
        plain = (Operand, int, float, str, type(None))
        return (
            all(isinstance(y, plain) for y in nest.flatten(self.result))
            and all(_is_plain(op) and op.context is self.graph.scope.context for op in self.ops)
            and not self._rests_on_values()
        )

    def _rests_on_values(self) -> bool:
        """Whether a shape rule has seen the value of a constant argument, and built it in."""
        foreseen = {x for x in self.inputs if x.known is not None}
        for op in self.ops:
            if not op.op_def.reads_shape_only and not foreseen.isdisjoint(op.inputs):
                foreseen.update(op.outputs)
        return not foreseen.isdisjoint(self.graph.relied_on)

    def repeat(self, inputs: list[GraphTensor]) -> Any:
        """Add the ops again, on other inputs."""
        graph, copies = self.graph, dict[Any, Any](zip(self.inputs, inputs))
        self._announce_reads()
        for op in self.ops:
            waits_for = [copies[other] for other in op.control_inputs if other in copies]
            name = graph.unique_name(op.name.removeprefix(self.prefix))
            with graph.setting(device=op.device), graph.control_dependencies(waits_for):
                twin = graph.create_op(
                    op.op_def, [copies.get(x, x) for x in op.inputs], op.attrs, name
                )
            twin.origin, copies[op] = op.origin, twin
            for old, new in zip(op.outputs, twin.outputs):
                new.shape, copies[old] = old.shape, new  # The function may have called `set_shape`.
        return nest.map_structure(
            lambda y: copies.get(y, y) if isinstance(y, GraphTensor) else y, self.result
        )

    def _announce_reads(self) -> None:
        """A tape that was opened since the first call must hear of the variables."""
        used = {uncaptured(x) for op in self.ops for x in op.inputs}
        for variable in self.graph.variables_read.values():
            if variable.handle in used:
                for recorder in listening():
                    recorder.before_read(variable, variable.handle)


def _is_plain(op: Operation) -> bool:
    uses_variable = any(x.dtype.is_handle for x in op.inputs)
    has_own_state = op.op_def.stateful and op.outputs and not uses_variable
    return op.rules is op.op_def.rules and not op.op_def.is_control_flow and not has_own_state
