"""A plan in the making: steps that read and fill slots.

The user's graph is never rewritten. Its ops are copied, in order, into a list of `Step`s, and the
passes work on that list. Each step remembers its op, for errors and for pictures.

Once the order is fixed, a control dependency has only one job left: if what it waits for is dead,
the op must be dead too. It becomes a *guard*, a slot that has to be live.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, NextIteration, Switch
from minitf.core import EagerTensor, GraphTensor, OpDef, Operation
from minitf.ops.array.creation import Const
from minitf.ops.state.ordering import NoOp
from minitf.ops.state.variable_ops import VarHandleOp
from minitf.runtime.plan.order import Frame
from minitf.runtime.plan.resources import Resources
from minitf_c.executor import Opcode

_OPCODES = {Switch: Opcode.SWITCH, Merge: Opcode.MERGE}


@dataclass(eq=False, slots=True)
class Slot:
    """Where a value will be, anew on each trip of its `frame`; or is already, if `constant`."""

    tensor: Any  # The graph's tensor that it stands for; None for a random stream.
    frame: Frame
    constant: EagerTensor | None = None
    may_be_dead: bool = False


@dataclass(eq=False, slots=True)
class Step:
    """One instruction to be: `op_def` with `attrs`, in the place of the graph's `op`.

    A fused step has no `op_def`, but its own `routine`, and lists the steps in `parts`.
    """

    opcode: Opcode
    op: Any  # None for the step that repeats a loop.
    frame: Frame
    inputs: list[Slot]
    outputs: list[Slot]
    guards: list[Slot] = field(default_factory=list)
    op_def: Any = None
    attrs: dict[str, Any] = field(default_factory=dict)
    routine: Any = None
    parts: Sequence[Step] = ()

    @property
    def type(self) -> str:
        """The name of the op; for a fused step, those of its parts."""
        if self.parts:
            return "+".join(part.type for part in self.parts)
        return "Repeat" if self.op_def is None else self.op_def.type

    def is_a(self, *op_defs: OpDef) -> bool:
        """Whether it computes one of these ops."""
        return self.op_def in op_defs

    def become(self, op_def: OpDef, inputs: Sequence[Slot], **attrs: Any) -> None:
        """Compute the same outputs with another op."""
        self.opcode, self.op_def, self.attrs = _opcode_of(op_def), op_def, attrs
        self.inputs = list(inputs)

    @property
    def changes_state(self) -> bool:
        """Whether a read of a variable, or the step itself, may differ after it."""
        op_def = self.op_def
        return self.op is None or (op_def is not None and op_def.stateful and not op_def.only_reads)


def _opcode_of(op_def: OpDef) -> Opcode:
    return Opcode.FORWARD if op_def.passes_on else _OPCODES.get(op_def, Opcode.COMPUTE)


class Draft(list[Step]):
    """The list of steps that compute `fetches` from `feeds`, and run the other ops of `top`."""

    def __init__(
        self,
        top: Frame,
        feeds: Sequence[GraphTensor],
        fetches: Sequence[GraphTensor],
        resources: Resources,
    ) -> None:
        self.top, self._resources = top, resources
        self._slots = {
            tensor: Slot(tensor, top, may_be_dead=tensor.context is not None) for tensor in feeds
        }
        self.feeds = list(self._slots.values())
        self._fed = set(feeds)
        self._guards_for: dict[Operation, list[Slot]] = {}
        self.has_bare_switch = False
        self._add_frame(top)
        self.fetches = [self._slots[tensor] for tensor in fetches]
        for tensor, slot in zip(fetches, self.fetches):
            if slot.frame is not top:
                raise ValueError(
                    f"'{tensor.name}' is inside the loop '{slot.frame.name}', where it has another "
                    "value on each trip.\nFetch what leaves the loop through an Exit."
                )

    def _add_frame(self, frame: Frame) -> None:
        for item in frame.items:
            if isinstance(item, Frame):
                self._add_frame(item)
            else:
                self._add_op(item, frame)
        if frame.parent is not None:
            next_values = [
                self._slots[op.outputs[0]]
                for op in frame.items
                if isinstance(op, Operation) and op.is_a(NextIteration)
            ]
            self.append(Step(Opcode.REPEAT, None, frame, next_values, []))

    def _slot(self, tensor: GraphTensor, frame: Frame) -> Slot:
        if tensor not in self._slots:
            self._slots[tensor] = Slot(tensor, frame)
        return self._slots[tensor]

    def _add_op(self, op: Operation, frame: Frame) -> None:
        inputs, guards = [self._slot(x, frame) for x in op.inputs], self._guards_of(op)
        opcode, home = _opcode_of(op.op_def), _frame_of_outputs(op, frame)
        outputs = [Slot(y, home) if y in self._fed else self._slot(y, home) for y in op.outputs]
        if not inputs and op.is_a(Const, VarHandleOp):
            value = op.attrs["value"] if op.is_a(Const) else self._resources.handle(op)
            if not guards:
                outputs[0].constant = value
                return
            opcode, inputs = Opcode.FORWARD, [Slot(op.outputs[0], self.top, value)]
        elif op.op_def.is_random:  # Its stream is one more input.
            inputs.append(Slot(None, self.top, self._resources.handle(op)))
        self._note_liveness(op, inputs + guards, outputs)
        if not op.is_a(NoOp):
            self.append(Step(opcode, op, frame, inputs, outputs, guards, op.op_def, op.attrs))

    def _note_liveness(self, op: Operation, needs: list[Slot], outputs: list[Slot]) -> None:
        """Mark the outputs that may be dead, and note which slots tell whether `op` has run."""
        is_switch, unsure_needs = op.is_a(Switch), [slot for slot in needs if slot.may_be_dead]
        self.has_bare_switch |= is_switch and _is_bare(op)
        # What a cond or a while_loop returns is live again. After a bare Switch, nothing is sure.
        unsure = is_switch or (self.has_bare_switch and bool(unsure_needs))
        for y, slot in zip(op.outputs, outputs):
            slot.may_be_dead = unsure or y.context is not None or slot.frame is not self.top
        if outputs and not is_switch:
            self._guards_for[op] = outputs[:1] if outputs[0].may_be_dead else []
        else:
            self._guards_for[op] = unsure_needs

    def _guards_of(self, op: Operation) -> list[Slot]:
        """In a cond or a while_loop all ops live and die together, and only the pivot says when."""
        guards: list[Slot] = []
        if not op.control_inputs or op.is_a(Merge):
            return guards
        for other in op.control_inputs:
            if self.has_bare_switch or other.context is None or other in other.context.pivots:
                guards += self._guards_for.get(other, ())
        return list(dict.fromkeys(guards))

    def replace(self, replacements: dict[Slot, Slot]) -> None:
        """Make everything that reads one slot read another."""
        for step in self:
            step.inputs = [replacements.get(slot, slot) for slot in step.inputs]
            if step.guards:
                step.guards = [replacements.get(slot, slot) for slot in step.guards]
        self.fetches = [replacements.get(slot, slot) for slot in self.fetches]

    def readers(self) -> dict[Slot, list[Step | None]]:
        """For each slot, the steps that need it; None stands for a fetch."""
        readers: dict[Slot, list[Step | None]] = {slot: [None] for slot in self.fetches}
        for step in self:
            for slot in step.inputs + step.guards:
                readers.setdefault(slot, []).append(step)
        return readers


def _frame_of_outputs(op: Operation, frame: Frame) -> Frame:
    """An invariant stays a value of the frame outside, which keeps it alive for all the trips."""
    if op.is_a(Enter) and not op.attrs["is_constant"]:
        return frame.loops[op.attrs["frame_name"]]
    return frame.parent if op.is_a(Exit) and frame.parent else frame


def _is_bare(switch: Operation) -> bool:
    """Whether a Switch was placed by hand, and not by `cond` or `while_loop`."""
    in_a_loop = switch.context is not None and switch.inputs[1].op.is_a(LoopCond)
    return switch.outputs[1].outer is None and not in_a_loop
