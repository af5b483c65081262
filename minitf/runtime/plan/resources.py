"""The state that outlives a run: the values of a graph's variables, and its random streams."""

from __future__ import annotations

import os
import weakref

from minitf.core import EagerTensor, Operation
from minitf.ops.random.streams import move_stream, new_stream, seed_resets, stream_start
from minitf.ops.state.variable_ops import VarHandleOp
from minitf_c.tensor import load, new_handle, store


class Resources:
    """A handle for each VarHandleOp and each random op. Every session has its own."""

    # For checkpoints: the resources of all functions, each with the `seed_resets` at which its
    # streams started; and the positions that restored streams start from.
    of_functions: weakref.WeakKeyDictionary[Resources, int] = weakref.WeakKeyDictionary()
    resumed: dict[tuple[int, str], int] = {}
    alive: weakref.WeakSet[Resources] = weakref.WeakSet()

    def __init__(self) -> None:
        Resources.alive.add(self)
        self.handles: dict[Operation, EagerTensor] = {}

    def handle(self, op: Operation) -> EagerTensor:
        """The variable or the random stream of `op`, made on first use."""
        if op not in self.handles:
            if op.is_a(VarHandleOp):
                new = new_handle(op.attrs["dtype"].kind)
            else:
                new = new_stream(op.attrs["seed"], op.attrs["seed2"])
                self._resume(op, new)
            self.handles.setdefault(op, new)
        return self.handles[op]

    def restart_streams(self) -> None:
        """Take every random op back to its first number."""
        for op, handle in self.handles.items():
            if not op.is_a(VarHandleOp):
                store(handle, stream_start(op.attrs["seed"], op.attrs["seed2"]))
                self._resume(op, handle)

    def _resume(self, op: Operation, stream: EagerTensor) -> None:
        if op.graph.building_function:
            Resources.of_functions[self] = seed_resets()
            move_stream(stream, Resources.resumed.get((seed_resets(), stream_name(op)), 0))

    def copy(self) -> Resources:
        """The same state, which a run can change without changing this one."""
        twin = Resources()
        twin.handles = {op: copy_handle(handle) for op, handle in self.handles.items()}
        return twin


def _leave_to_chance_again() -> None:
    """Give the unseeded ops of a forked child other numbers than those of its parent."""
    for resources in Resources.alive:
        for op, handle in resources.handles.items():
            if op.op_def.is_random and op.attrs["seed"] == op.attrs["seed2"] == 0:
                store(handle, stream_start(0, 0))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_chance_again)


def stream_name(op: Operation) -> str:
    """What tells a random op's stream from others, in this run of a program and in the next."""
    return f"{op.name} {op.attrs['seed']} {op.attrs['seed2']}"


def copy_handle(handle: EagerTensor) -> EagerTensor:
    """A new variable that starts with the value of this one."""
    twin, value = new_handle(handle.dtype.element.kind), load(handle)  # type: ignore[union-attr]
    if value is not None:
        store(twin, value)
    return twin
