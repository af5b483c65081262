"""A graph: operations in the order of their creation.

Building a graph computes nothing. `create_op` records what to compute, checks dtypes and shapes as
far as they are known, and returns an operation whose outputs can feed the next one.
`scopes.py` has the `with` blocks that give it a name, a device and ops to wait for.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from minitf.core import hooks
from minitf.core.context import Context, encloses, reach, trapped, uncaptured
from minitf.core.operation import Operation
from minitf.core.scopes import Block, Scopes, Setting
from minitf.core.support import messages
from minitf.core.support.collections import Collections
from minitf.core.tensor import EagerTensor, GraphTensor
from minitf_c.dispatch import thread_state
from minitf_c.node import users_line

if TYPE_CHECKING:
    from minitf.core.op import OpDef


class Graph(Scopes, Collections):
    """A computation as data: operations, joined by the tensors that flow between them."""

    building_function = False

    def __init__(self) -> None:
        super().__init__()
        self.seed: int | None = None
        self.relied_on: set[GraphTensor] = set()  # Constants that shape rules have looked at.
        self.captures: dict[int, tuple[EagerTensor, GraphTensor]] = {}
        self.copies: dict[Any, Any] = {}  # If it copies a graph: each original part -> its copy.
        self._operations: list[Operation] = []
        self._by_name: dict[str, Operation] = {}

    def create_op(
        self, op_def: OpDef, inputs: Sequence[GraphTensor], attrs: dict[str, Any], name: str
    ) -> Operation:
        """Add an operation under a name from `unique_name`, capturing its inputs as needed."""
        context = self.scope.context
        if op_def.reads_shape_only and (source := uncaptured(inputs[0])).context is not context:
            # Ask for a shape where the tensor lives. A loop then saves the shape, not the tensor.
            with self.inside(source.context):
                return self.create_op(op_def, [source], attrs, name)
        return self.add_op(op_def, tuple([reach(x, context) for x in inputs]), attrs, name, context)

    def add_op(
        self,
        op_def: OpDef,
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
        for tape in thread_state().tapes:
            # In a loop, an op may come to depend on a watched tensor later, through the back edge.
            if context is not None or tape.follows(inputs):
                tape.record(op)
        return op

    def register(self, op: Operation) -> None:
        """Give a finished operation its place in the order of creation."""
        with self._lock:
            op.index = len(self._operations)
            self._operations.append(op)
            self._by_name[op.name] = op

    def _infer_outputs(self, op: Operation) -> tuple[GraphTensor, ...]:
        try:
            specs = op.op_def.infer_outputs(op.inputs, op.attrs)
        except (TypeError, ValueError) as error:
            message = messages.explain(error, f"{op.type} '{op.name}'", op.inputs, op.origin)
            raise (TypeError if isinstance(error, TypeError) else ValueError)(message) from None
        outputs = []
        for index, spec in enumerate(specs):
            outputs.append(GraphTensor(op, index, spec.dtype, spec.shape))
            outputs[-1].known = spec.known
        return tuple(outputs)

    def capture(self, tensor: EagerTensor, shape: Any = None) -> GraphTensor:
        """A placeholder that every run feeds with an eager tensor, such as a variable's handle."""
        if id(tensor) not in self.captures:
            attrs = {"dtype": tensor.dtype, "shape": tensor.shape if shape is None else shape}
            with self.inside(None), self.setting(prefix="", forward_op=None):
                op = self.add_op(
                    hooks.OPS["Placeholder"], (), attrs, self.unique_name("captured"), None
                )
            self.captures[id(tensor)] = tensor, op.outputs[0]
        return self.captures[id(tensor)][1]

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Put the ops of this thread into this graph, for the length of a `with` block."""
        state = thread_state()
        previous, state.graph = state.graph, self
        try:
            yield self
        finally:
            state.graph = previous

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Setting:
        """Make new operations wait for these. Nested blocks add up, and None starts afresh."""
        if control_inputs is None:
            return self.setting(blocks=())
        elements = [self.as_graph_element(item) for item in control_inputs]
        ops = [item if isinstance(item, Operation) else item.op for item in elements]
        return self.setting(blocks=(*self.scope.blocks, Block([self._reach_op(op) for op in ops])))

    def _reach_op(self, op: Operation) -> Operation:
        """A control edge cannot enter a loop. A constant that waits for `op` can."""
        context = self.scope.context
        if op.context is context:
            return op
        if not encloses(op.context, context):
            raise ValueError(trapped(f"'{op.name}'", op, op.context, "waited for"))
        with self.as_default(), self.inside(op.context), self.control_dependencies([op]):
            token = hooks.OPS["Identity"](True, name="after")
        return reach(token, context).op

    def op_name(self, name: str) -> str:
        """The name for a new op: a unique one, or that of a scope if `name` ends in "/"."""
        if isinstance(name, str) and name.endswith("/"):
            if name[:-1] not in self._by_name:
                self._name_counts.setdefault(name[:-1].lower(), 1)
                return name[:-1]
            with self.setting(prefix=""):
                return self.unique_name(name[:-1])
        return self.unique_name(name)

    def get_operations(self) -> list[Operation]:
        """All operations, in the order of their creation."""
        return list(self._operations)

    def operations_since(self, version: int) -> list[Operation]:
        """The operations that were added after the graph had this `version`."""
        return self._operations[version:]

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the `with` block raises, take back the operations and names that it added."""
        version, names = self.version, dict(self._name_counts)
        try:
            yield
        except BaseException:
            for op in self.operations_since(version):
                del self._by_name[op.name]
            del self._operations[version:]
            self._name_counts = names
            raise

    def as_graph_def(self, add_shapes: bool = False) -> Any:
        """The graph as a GraphDef message, which TensorFlow can read too."""
        return hooks.graph_formats["GraphDef"](self, add_shapes)

    def get_operation_by_name(self, name: str) -> Operation:
        """The operation called `name`."""
        if ":" in name:
            raise ValueError(f"{name!r} names a tensor. An operation's name has no colon.")
        if name not in self._by_name:
            raise KeyError(f"The graph has no operation called {name!r}.")
        return self._by_name[name]

    def get_tensor_by_name(self, name: str) -> GraphTensor:
        """The tensor called `name`, such as "MatMul:0"."""
        op_name, _, index = name.rpartition(":")
        if not op_name or not index.isdecimal():
            raise ValueError(f"{name!r} is not a tensor's name, which looks like '{name}:0'.")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"There is no {name!r}: '{op_name}' has {len(outputs)} outputs.")
        return outputs[int(index)]

    def as_graph_element(self, item: Any) -> GraphTensor | Operation:
        """The tensor or operation of this graph that a name, a variable or `item` itself means."""
        if isinstance(item, str):
            return (self.get_tensor_by_name if ":" in item else self.get_operation_by_name)(item)
        if hasattr(type(item), "_as_graph_element"):
            item = item._as_graph_element(self)
        if not isinstance(item, (GraphTensor, Operation)):
            raise TypeError(f"Expected a tensor or an operation of the graph, not {item!r}.")
        if item.graph is not self:
            raise ValueError(foreign(item))
        return item

    @property
    def version(self) -> int:
        """A number that grows with the graph: how many operations it has."""
        return len(self._operations)


def foreign(item: GraphTensor | Operation) -> str:
    """Why something of another graph cannot be used."""
    op = item if isinstance(item, Operation) else item.op
    return (
        f"'{item.name}' belongs to another graph.\n  created at"
        f" {messages.describe_origin(op.origin)}\nBuild everything that works together, and its"
        " Session, under one `with graph.as_default()`."
    )
