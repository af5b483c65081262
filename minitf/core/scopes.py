"""What the `with` blocks around a line of code say about the ops that it makes.

A name scope, a device and a control dependency all work alike. Entering the block changes a field
of the graph's `scope`, each new op copies from there, and leaving the block changes it back.
"""

import contextlib
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from minitf.core.context import Context, encloses, reach, trapped
from minitf.core.recorders import paused
from minitf.core.registry import NAMED_GRADIENTS, SERVES_AS
from minitf.core.support.names import Names
from minitf_c.node import Node, Rules
from minitf_c.tensor import NativeTensor
from minitf_c.thread_state import current_graph, thread_state

_DEVICE = re.compile(r"(?i)(?:^/?|/)(?:device:)?(cpu|gpu|tpu):")


class Block:
    """One `with control_dependencies(...)`: what to wait for, and the ops made in it so far."""

    def __init__(self, waits_for: list[Node]) -> None:
        self.waits_for = waits_for
        self.made: set[Node] = set()


class _Scope(threading.local):
    """What the `with` blocks around the running line say. Each thread has its own."""

    prefix = ""
    device = ""
    blocks: tuple[Block, ...] = ()
    context: Context | None = None
    forward_op: Node | None = None
    turn: float | None = None
    overrides: dict[str, Rules] = {}


class Setting:
    """Sets fields of a scope for the length of a `with` block."""

    def __init__(self, scope: _Scope, settings: dict[str, Any]) -> None:
        self._scope, self._settings = scope, settings

    def __enter__(self) -> None:
        self._before = {field: getattr(self._scope, field) for field in self._settings}
        vars(self._scope).update(self._settings)

    def __exit__(self, *error: object) -> None:
        vars(self._scope).update(self._before)


class Scopes(Names):
    """The part of a `Graph` that keeps its scopes."""

    as_default: Any
    as_graph_element: Any

    def __init__(self) -> None:
        super().__init__()
        self.scope = _Scope()

    def setting(self, **settings: Any) -> Setting:
        """A `with` block that changes some fields of this thread's `scope`."""
        return Setting(self.scope, settings)

    def inside(self, context: Context | None) -> Setting:
        """A `with` block that builds in `context`, free of the control dependencies around it."""
        return self.setting(context=context, blocks=())

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefix new names. A `name` that ends in "/" re-enters that scope; None leaves all."""
        prefix = name if not name or name.endswith("/") else self.unique_name(name) + "/"
        with self.setting(prefix=prefix or ""):
            yield self.scope.prefix

    def device(self, device_name: str | None) -> Setting:
        """Label new operations with a device. Labels are kept and drawn; all runs on the CPU."""
        if not isinstance(device_name, (str, type(None))):
            raise TypeError(f"A device is a name such as '/cpu:0', not {device_name!r}.")
        label = _DEVICE.sub(lambda found: f"/device:{found[1].upper()}:", device_name or "")
        return self.setting(device=label)

    def gradient_override_map(self, op_type_map: dict[str, str]) -> Setting:
        """Give new ops of these types the gradients that `tf.RegisterGradient` has named."""
        overrides = {kind: NAMED_GRADIENTS[name] for kind, name in op_type_map.items()}
        return self.setting(overrides={**self.scope.overrides, **overrides})

    def get_name_scope(self) -> str:
        """The current prefix of new names, without its last slash."""
        return self.scope.prefix.removesuffix("/")

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Setting:
        """Make new operations wait for these. Nested blocks add up, and None starts afresh."""
        if control_inputs is None:
            return self.setting(blocks=())
        pending = [x for x in control_inputs if not isinstance(x, NativeTensor)]  # Eager: done.
        elements = [self.as_graph_element(item) for item in pending]
        ops = [getattr(item, "op", item) for item in elements]
        return self.setting(blocks=(*self.scope.blocks, Block([self._reach_op(op) for op in ops])))

    def _reach_op(self, op: Any) -> Node:
        """A control edge cannot enter a loop. A constant that waits for `op` can."""
        context = self.scope.context
        if op.context is context:
            return op
        if not encloses(op.context, context):
            raise ValueError(trapped(f"'{op.name}'", op, op.context, "waited for"))
        with self.as_default(), self.inside(op.context), self.control_dependencies([op]):
            token = SERVES_AS["identity"](True, name="after")
        return reach(token, context).op

    def _control_inputs_for(self, op: Node) -> list[Any]:
        """What the open blocks make `op` wait for, less what its inputs already imply."""
        sources = {x.op for x in op.inputs}
        waits_for: list[Node] = []
        for block in self.scope.blocks:
            if block.made.isdisjoint(sources):
                waits_for += [other for other in block.waits_for if other not in sources]
            block.made.add(op)
        return list(dict.fromkeys(waits_for))


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Step out of every trace, loop, branch and control dependency, as making a variable must."""
    state = thread_state()
    graph = state.graph
    while state.graph is not None and state.graph.building_function:
        state.graph = state.graph.outer
    try:
        outermost = current_graph()
        top_level = contextlib.nullcontext() if outermost is None else outermost.inside(None)
        with top_level, paused():
            yield
    finally:
        state.graph = graph
