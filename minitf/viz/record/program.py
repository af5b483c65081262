"""The ops that a picture is about, whether they are a graph's operations or a tape's entries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import EagerTensor, Graph, Node, Operation, walk
from minitf.ops.array.creation import Const
from minitf.viz.record.events import Backward, Report, Setup
from minitf_c.tensor import load


@dataclass
class Program:
    """`ops`, oldest first, compute `targets`. Gradients are wanted for `sources`.

    Tensors are looked up by `id`, since `==` on them is an op.
    """

    ops: list[Any]
    targets: list[Any]
    sources: list[Any] = field(default_factory=list)
    effects: list[Operation] = field(default_factory=list)  # Fetched for what they do.
    graph: Graph | None = None
    setup: Setup | None = None
    tape: Any = None
    entries: dict[int, Node] = field(default_factory=dict)  # On a tape: who made each tensor.
    names: dict[int, str] = field(default_factory=dict)  # Of parameters and variables.
    hints: dict[int, str] = field(default_factory=dict)  # What the caller's own variables hold.
    runs: dict[int, list[Any]] = field(default_factory=dict)  # A tensor's value on each trip.
    reports: list[Report] = field(default_factory=list)
    backward: Backward | None = None
    unneeded: set[Node] = field(default_factory=set)
    arguments: list[Any] = field(default_factory=list)  # Those of a function that are floats.
    seeds: list[Any] = field(default_factory=list)  # The targets' gradients, if they were given.
    notes: list[str] = field(default_factory=list)

    def producer(self, tensor: Any) -> Any:
        """The op that made `tensor`."""
        return tensor.op if self.graph is not None else self.entries[id(tensor)]

    def values(self, tensor: Any) -> list[Any] | None:
        """A value for each time that `tensor` was live: none if it was dead. None if unknown."""
        if id(tensor) in self.runs:
            return self.runs[id(tensor)]
        if isinstance(tensor, EagerTensor):
            return [as_array(tensor)]
        if tensor.op.is_a(Const):
            return [as_array(tensor.op.attrs["value"])]
        return None

    def dims(self, tensor: Any) -> Any:
        """The shape that `tensor` had, or else what is known of it."""
        values = self.values(tensor)
        return values[0].shape if values and hasattr(values[0], "shape") else tensor.shape.sizes


def as_array(tensor: EagerTensor) -> Any:
    """The value of a tensor or a variable's handle. None for a list, or an unset variable."""
    value = load(tensor) if tensor.dtype.is_handle else tensor
    return None if value is None or value.dtype.is_list else np.asarray(value.numpy())


def type_of(op: Node) -> str:
    """The op's type. Where a tape's record begins, there is an entry with no op: an "Input"."""
    return "Input" if op.op_def is None else op.type


def is_input(op: Node) -> bool:
    """Whether the op only brings a value in."""
    return op.op_def is None or op.op_def.is_source


def ancestors(last: Iterable[Operation], fed: Any = ()) -> list[Operation]:
    """The operations in `last` and all that they wait for, oldest first."""
    found = walk(last, lambda op: [x.op for x in op.inputs if x not in fed] + op.control_inputs)
    return sorted(found, key=lambda op: op.index)
