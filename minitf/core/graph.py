"""A graph: operations in the order of their creation.

Building a graph computes nothing. `create_op` records what to compute, checks dtypes and shapes as
far as they are known, and returns an operation whose outputs can feed the next one.
`scopes.py` has the `with` blocks that give it a name, a device and ops to wait for.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from minitf.core.context import Context, reach, uncaptured
from minitf.core.recorders import listening
from minitf.core.registry import SERVES_AS
from minitf.core.scopes import Scopes
from minitf.core.support import messages
from minitf.core.support.collections import Collections
from minitf.core.tensor import EagerTensor, GraphTensor
from minitf_c.callers import users_line
from minitf_c.node import Node
from minitf_c.thread_state import current_graph, thread_state


class Operation(Node):
    """One use of an op in a graph: its `inputs`, `outputs` and `attrs`, and what it must wait for.

    `index` is its place in the order of creation and `context` the loop or branch that it is in.
    An operation that a gradient rule made remembers, in `forward_op`, whose rule that was.
    """

    __slots__ = (
        "context",
        "control_inputs",
        "device",
        "forward_op",
        "graph",
        "index",
        "name",
        "turn",
    )

    graph: Graph
    name: str
    index: int
    turn: float  # When a plan runs it: at its index, but a tangent along with its value.
    device: str
    context: Context | None
    control_inputs: list[Operation]
    forward_op: Operation | None
    run: Callable[..., None]  # From `runtime/default_session.py`.

    def values(self) -> tuple[Any, ...]:
        """The same as `.outputs`."""
        return self.outputs

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


class Graph(Scopes, Collections):
    """A computation as data: operations, joined by the tensors that flow between them."""

    building_function = False  # True for the trace of a tf.function.
    as_graph_def: Callable[..., Any]  # From `io/graph/graph_def.py`.

    def __init__(self) -> None:
        super().__init__()
        self.seed: int | None = None
        self.relied_on: set[GraphTensor] = set()  # Constants that shape rules have looked at.
        self.captures: dict[int, tuple[EagerTensor, GraphTensor]] = {}
        self.has_control_flow = False
        self._operations: list[Any] = []  # With None for one that was taken back.

    def create_op(
        self, op_def: Any, inputs: Sequence[GraphTensor], attrs: dict[str, Any], name: str
    ) -> Operation:
        """Add an operation under a name from `unique_name`, capturing its inputs as needed."""
        context = self.scope.context
        if op_def.reads_shape_only and (source := uncaptured(inputs[0])).context is not context:
            # Ask for a shape where the tensor lives. A loop then saves the shape, not the tensor.
            with self.inside(source.context):
                return self.create_op(op_def, [source], attrs, name)
        inputs = tuple([x if x.context is context else reach(x, context) for x in inputs])
        return self.add_op(op_def, inputs, attrs, name, context)

    def add_op(
        self,
        op_def: Any,
        inputs: tuple[GraphTensor, ...],
        attrs: dict[str, Any],
        name: str,
        context: Context | None,
    ) -> Operation:
        """Add an operation on exactly these inputs, whose outputs belong to `context`."""
        self.check_not_finalized()
        scope = self.scope
        op = Operation()
        op.graph, op.op_def, op.name, op.inputs, op.attrs = self, op_def, name, inputs, attrs
        op.context, op.device, op.forward_op = context, scope.device, scope.forward_op
        op.origin = users_line() if op.forward_op is None else op.forward_op.origin
        op.rules = scope.overrides.get(op_def.type, op_def.rules)
        op.outputs = self._infer_outputs(op)
        op.control_inputs = self._control_inputs_for(op) if scope.blocks else []
        if scope.context is not None and scope.context.needs_pivot(inputs):
            op.control_inputs.append(scope.context.pivots[-1])
        self.register(op)
        for recorder in listening():
            # In a loop, an op may come to depend on a watched tensor later, through the back edge.
            if context is not None or recorder.follows(inputs):
                recorder.record(op)
        return op

    def register(self, op: Operation) -> None:
        """Give a finished operation its place in the order of creation."""
        with self._lock:
            op.index = len(self._operations)
            op.turn = op.index if self.scope.turn is None else self.scope.turn
            self._operations.append(op)
            self._by_name[op.name] = op
            self.has_control_flow |= op.op_def.is_control_flow

    def _infer_outputs(self, op: Operation) -> tuple[GraphTensor, ...]:
        try:
            specs = op.op_def.infer_outputs(op.inputs, op.attrs)
        except (TypeError, ValueError) as error:
            raise messages.reworded(error, f"{op.type} '{op.name}'", op.inputs, op.origin) from None
        return tuple([GraphTensor(op, i, y.dtype, y.shape, y.known) for i, y in enumerate(specs)])

    def capture(self, tensor: EagerTensor, shape: Any = None) -> GraphTensor:
        """A placeholder that every run feeds with an eager tensor, such as a variable's handle."""
        if id(tensor) not in self.captures:
            attrs = {"dtype": tensor.dtype, "shape": tensor.shape if shape is None else shape}
            with self.inside(None), self.setting(prefix="", forward_op=None):
                name = self.unique_name("captured")
                op = self.add_op(SERVES_AS["placeholder"], (), attrs, name, None)
            self.captures[id(tensor)] = tensor, op.outputs[0]
        return self.captures[id(tensor)][1]

    # A special kind of graph, such as a copy of another, may answer these three differently.

    def can_use(self, tensor: GraphTensor) -> bool:
        """Whether its ops may read `tensor`."""
        return tensor.op.graph is self

    def stand_in_for(self, tensor: GraphTensor) -> GraphTensor:
        """What they read in the place of such a tensor."""
        return tensor

    def value_of(self, tensor: GraphTensor, use: str) -> EagerTensor:
        """The value of `tensor`, which Python asks for while the graph is being built."""
        raise messages.no_value(tensor, use)

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Put the ops of this thread into this graph, for the length of a `with` block."""
        state = thread_state()
        previous, state.graph = state.graph, self
        try:
            yield self
        finally:
            state.graph = previous

    def get_operations(self) -> list[Operation]:
        """All operations, in the order of their creation."""
        return self.operations_since(0)

    def operations_since(self, version: int) -> list[Operation]:
        """The operations that were added after the graph had this `version`."""
        return [op for op in self._operations[version:] if op is not None]

    def take_back(self, ops: Iterable[Operation]) -> None:
        """Remove operations that no other one reads."""
        for op in ops:
            self._operations[op.index] = None
            del self._by_name[op.name]

    def as_graph_element(self, item: Any) -> GraphTensor | Operation:
        """The tensor or operation of this graph that a name, a variable or `item` itself means."""
        if isinstance(item, str):
            return (self.get_tensor_by_name if ":" in item else self.get_operation_by_name)(item)
        if hasattr(type(item), "_as_graph_element"):
            item = item._as_graph_element(self)
        if not isinstance(item, (GraphTensor, Operation)):
            raise TypeError(f"Expected a tensor or an operation of the graph, not {item!r}.")
        if item.graph is not self:
            raise ValueError(messages.foreign(item))
        return item

    @property
    def version(self) -> int:
        """A number that grows with the graph: how many operations it has been given."""
        return len(self._operations)


class GlobalGraph:
    """The graph that ops go into once eager mode is switched off. See `modes.py`."""

    graph, is_default = Graph(), False


def get_default_graph() -> Graph:
    """The graph of the innermost `with graph.as_default()`, or else the global one."""
    return current_graph() or GlobalGraph.graph


def require_graph(what: str, instead: str) -> Graph:
    """The graph being built; in eager mode, an error that says what to do `instead`."""
    graph = current_graph()
    if graph is None:
        raise RuntimeError(
            f"{what} works on graphs, and eager execution is on.\n{instead}, or build a graph: "
            "`with tf.Graph().as_default():` or `tf.compat.v1.disable_eager_execution()`."
        )
    return graph
