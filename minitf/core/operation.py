"""A node of a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from minitf.core import hooks
from minitf_c.node import Node

if TYPE_CHECKING:
    from minitf.core.context import Context
    from minitf.core.graph import Graph


class Operation(Node):
    """One use of an op in a graph: its `inputs`, `outputs` and `attrs`, and what it must wait for.

    `index` is its place in the order of creation and `context` the loop or branch that it is in.
    An operation that a gradient rule made remembers, in `forward_op`, whose rule that was.
    """

    __slots__ = ("context", "control_inputs", "device", "forward_op", "graph", "index", "name")

    graph: Graph
    name: str
    index: int
    device: str
    context: Context | None
    control_inputs: list[Operation]
    forward_op: Operation | None

    @property
    def is_random(self) -> bool:
        """Whether it draws from a stream of random numbers."""
        return self.op_def.stateful and "seed2" in self.attrs

    def values(self) -> tuple[Any, ...]:
        """The same as `.outputs`."""
        return self.outputs

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this operation, in `session` or the default session."""
        hooks.session_for(f"Running '{self.name}'", session).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"
