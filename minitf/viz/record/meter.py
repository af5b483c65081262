"""Measure a step as it really runs, eager or planned: each op's time, work and memory.

The step runs twice. The first run traces, plans and chooses kernels; the second is measured. What
either does to variables and random streams is undone. Nothing here holds a tensor, so the step
frees what it would free unwatched.
"""

from __future__ import annotations

import contextlib
import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import (
    EagerTensor,
    Node,
    Recorder,
    eager_scope,
    executing_eagerly,
    listening,
    nest,
    observing,
    recording,
    to_eager,
)
from minitf.ops.random.streams import state_kept
from minitf.runtime.plan.draft import Step
from minitf.viz.record.sandbox import Undo
from minitf.viz.record.subjects import as_tensor
from minitf.viz.record.work import flops_of
from minitf_c.pool import used_bytes
from minitf_c.tensor import key_of, load, store, view

_FOR_EVER = 1 << 62


@dataclass
class Event:
    """One op or instruction. Its `phase` is "forward", "backward" or, if recomputed, "again"."""

    type: str
    scope: str
    phase: str
    origin: Any
    nanoseconds: int
    flops: int
    bytes_moved: int  # Of its inputs and outputs.
    bytes_live: int  # What the pool had given out, over what it had at the start.


@dataclass(eq=False)
class Buffer:
    """The memory of one result, from the event that made it to the last at which it was alive."""

    size: int
    shape: tuple[int, ...]
    first: int
    last: int
    holders: int = 0


@dataclass
class Measurement:
    """`resident` is the bytes of the variables and arguments, which are there all along."""

    events: list[Event] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    resident: int = 0


def _has_elements(x: Any) -> bool:
    if not isinstance(x, EagerTensor) or x.dtype.is_handle or x.dtype.is_list:
        return False
    return bool(x.dtype.is_floating or x.dtype.is_integer or x.dtype.is_bool)


class _Meter(Recorder):
    """A recorder hears the eager ops, and an observer the instructions of plans."""

    def __init__(self) -> None:
        self.result, self.variables = Measurement(), dict[int, int]()
        self._at: dict[int, Buffer] = {}  # By address: views of one buffer count once.
        self._slots: dict[Any, tuple[Buffer | None, tuple[int, ...], int]] = {}
        self._watching: list[Any] = []
        self._popped: list[tuple[int, Any, Any]] = []  # The forward ops whose rules are running.
        self._start, self._clock = used_bytes(), time.perf_counter_ns()

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return executing_eagerly()

    def before_read(self, variable: Any, handle: Any) -> None:
        if isinstance(handle, EagerTensor) and _has_elements(value := load(handle)):
            self.variables[key_of(handle)] = view(value).nbytes

    def record(self, op: Node) -> None:
        took = time.perf_counter_ns() - self._clock
        phase, scope, origin = "again" if self._popped else "forward", eager_scope.prefix, op.origin
        if self._popped and not _listening_tapes():
            phase, (_, place, origin) = "backward", self._popped[-1]
            scope = place[0] if place else ""
        arrays = [view(x) for x in (*op.inputs, *op.outputs) if _has_elements(x)]
        shapes = [[x.dims or () for x in tensors] for tensors in (op.inputs, op.outputs)]
        flops, moved = flops_of(op.op_def, op.attrs, *shapes), sum(a.nbytes for a in arrays)
        self._add(Event(op.type, scope.rstrip("/"), phase, origin, took, flops, moved, 0))
        inputs = {_address(x) for x in op.inputs if _has_elements(x)}
        for y in filter(_has_elements, op.outputs):
            is_foreign = _address(y) in inputs or any(x.dtype.is_handle for x in op.inputs)
            self._follow(y, is_foreign)
        self._clock = time.perf_counter_ns()

    def _follow(self, y: EagerTensor, is_foreign: bool) -> None:
        """An eager result lives until Python has let go of it, and of all its views."""
        buffer = self._at.get(_address(y))
        if buffer is None or not buffer.holders:
            if is_foreign:
                return
            buffer = self._new_buffer(y)
        buffer.holders += 1

        def let_go(_: Any) -> None:
            buffer.holders -= 1
            buffer.last = buffer.last if buffer.holders else len(self.result.events) - 1

        self._watching.append(weakref.ref(y, let_go))

    def _new_buffer(self, y: EagerTensor) -> Buffer:
        now = len(self.result.events) - 1
        buffer = self._at[_address(y)] = Buffer(view(y).nbytes, tuple(y.dims), now, _FOR_EVER)
        self.result.buffers.append(buffer)
        return buffer

    def _add(self, event: Event) -> None:
        event.bytes_live = used_bytes() - self._start
        self.result.events.append(event)

    def __call__(self, event: str, *details: Any) -> None:
        if event == "step" and details[1] and details[0].op is not None:
            self._hear_step(details[0], *details[2:])
            self._clock = time.perf_counter_ns()
        elif event == "pop" and executing_eagerly() and details[0].op_def is not None:
            self._popped.append((id(details[0]), details[0].place, details[0].origin))
        elif event == "rule":
            keys = [key for key, _, _ in self._popped]
            del self._popped[[*keys, id(details[0])].index(id(details[0])) :]

    def _hear_step(self, step: Step, outputs: list[Any], nanoseconds: int) -> None:
        """A planned result lives until the last instruction that reads it, if one does."""
        op, now = step.op, len(self.result.events)
        inputs = [self._slots.get(slot) or _unmade(slot) for slot in step.inputs]
        shapes = [shape for _, shape, _ in inputs], [y.dims or () for y in outputs if y is not None]
        flops = sum(flops_of(part.op_def, part.attrs, *shapes) for part in step.parts or [step])
        results = [(slot, y) for slot, y in zip(step.outputs, outputs) if _has_elements(y)]
        moved = sum(size for _, _, size in inputs) + sum(view(y).nbytes for _, y in results)
        maker = op.forward_op or op
        is_backward = op.forward_op is not None or op.name.startswith("gradient")
        phase = "again" if _is_recomputed(op) else "backward" if is_backward else "forward"
        scope = maker.name.rpartition("/")[0]
        self._add(Event(step.type, scope, phase, op.origin, nanoseconds, flops, moved, 0))
        read = [buffer for buffer, _, _ in inputs if buffer is not None]
        for buffer in read:
            buffer.last = now
        for slot, y in results:
            known = self._at.get(_address(y))
            is_view = not flops and any(known is buffer for buffer in read)
            is_read = any(x.dtype.is_handle for x in op.inputs) or (not flops and not read)
            if not is_view and known is not None and known.last == now:
                known.last = now - 1  # It was overwritten in place.
            made = known if is_view else None if is_read else self._new_buffer(y)
            if made is not None and is_view:
                made.last = _FOR_EVER
            self._slots[slot] = (made, tuple(y.dims), view(y).nbytes)


def _listening_tapes() -> list[Recorder]:
    """In a backward pass, a tape listens only where `recompute_grad` runs its function again."""
    return [recorder for recorder in listening() if recorder.order]


def _is_recomputed(op: Any) -> bool:
    """In a graph, `recompute_grad` makes its ops again beside one that is called "recompute"."""
    if op.forward_op is None or op.forward_op.forward_op is not None:
        return False
    try:
        return bool(
            op.graph.get_operation_by_name(f"{op.name.partition('_grad/')[0]}_grad/recompute")
        )
    except KeyError:
        return False


def _address(x: EagerTensor) -> int:
    return int(view(x).__array_interface__["data"][0])


def _unmade(slot: Any) -> tuple[None, tuple[int, ...], int]:
    """A constant or a feed."""
    x = slot.tensor if slot.constant is None else slot.constant
    if x is None or x.dtype.is_handle or x.dtype.is_list:
        return None, (), 0
    shape = tuple(size or 1 for size in x.shape.sizes or ())
    return None, shape, int(np.prod(shape)) * x.dtype.size


def measure(step: Callable[..., Any], arguments: Sequence[Any]) -> Measurement:
    """The events of `step(*arguments)`."""
    if not callable(step):
        raise TypeError(f"The step is a function, followed by its arguments, not {step!r:.60}.")
    if not executing_eagerly():
        raise RuntimeError("The step is really run, so measure it outside the graph's block.")
    values = [x if type(x) in (int, float) else as_tensor(x) for x in arguments]
    with contextlib.closing(Undo()) as undo, recording(undo), state_kept(streams=True):
        step(*values)
    # As arrays: a kept tensor would make each update copy its variable, and the plot would show it.
    changed = [handle for handle in undo.handles() if load(handle) is not None]
    before = [(handle, np.array(load(handle)), load(handle).dtype) for handle in changed]
    del undo
    try:
        with state_kept(streams=True):
            meter = _Meter()
            with recording(meter), observing(meter):
                step(*values)
    finally:
        for handle, array, dtype in before:
            store(handle, to_eager(array, dtype))
    if not meter.result.events:
        raise ValueError("There is nothing to measure: the step ran no op.")
    given = sum(view(x).nbytes for x in nest.flatten(values) if _has_elements(x))
    meter.result.resident = given + sum(meter.variables.values())
    return meter.result
