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

from minitf.core import EagerTensor, GraphTensor, Operation
from minitf.runtime.plan.order import Frame
from minitf.runtime.plan.resources import Resources
from minitf_c.executor import Opcode

_OPCODES = {
    "Switch": Opcode.SWITCH,
    "Merge": Opcode.MERGE,
    **dict.fromkeys(["Enter", "Exit", "NextIteration", "LoopCond"], Opcode.FORWARD),
    **dict.fromkeys(["Identity", "StopGradient", "PlaceholderWithDefault"], Opcode.FORWARD),
}


@dataclass(eq=False, slots=True)
class Slot:
    """Where a value will be, anew on each trip of its `frame`. A `mortal` one may be dead."""

    tensor: Any  # The graph's tensor that it stands for; None for a random stream.
    frame: Frame
    constant: EagerTensor | None = None
    mortal: bool = False


@dataclass(eq=False, slots=True)
class Step:
    """One instruction to be. A fused step has its own `routine`, and lists the steps in `parts`."""

    opcode: Opcode
    op: Operation | None
    frame: Frame
    inputs: list[Slot]
    outputs: list[Slot]
    guards: list[Slot] = field(default_factory=list)
    routine: Any = None
    parts: Sequence[Step] = ()

    @property
    def type(self) -> str:
        """The type of the op; for a fused step, those of its parts."""
        if self.parts:
            return "+".join(part.type for part in self.parts)
        return "Repeat" if self.op is None else self.op.type

    @property
    def has_effects(self) -> bool:
        """Whether it must run even if nothing uses its outputs."""
        return self.op is None or (self.op.op_def.stateful and self.type != "ReadVariableOp")


class Draft:
    """The steps that compute `fetches` from `feeds`, and run `top`'s other ops along the way."""

    def __init__(
        self,
        top: Frame,
        feeds: Sequence[GraphTensor],
        fetches: Sequence[GraphTensor],
        resources: Resources,
    ) -> None:
        self.top, self.steps, self._resources = top, list[Step](), resources
        self._slots = {
            tensor: Slot(tensor, top, mortal=tensor.context is not None) for tensor in feeds
        }
        self.feeds = list(self._slots.values())
        self._fed = set(feeds)
        self._signs_of_life: dict[Operation, list[Slot]] = {}
        self._has_bare_switch = False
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
                if getattr(op, "type", "") == "NextIteration"
            ]
            self.steps.append(Step(Opcode.REPEAT, None, frame, next_values, []))

    def _slot(self, tensor: GraphTensor, frame: Frame) -> Slot:
        if tensor not in self._slots:
            self._slots[tensor] = Slot(tensor, frame)
        return self._slots[tensor]

    def _add_op(self, op: Operation, frame: Frame) -> None:
        inputs, guards = [self._slot(x, frame) for x in op.inputs], self._guards_of(op)
        opcode, home = _OPCODES.get(op.type, Opcode.COMPUTE), _frame_of_outputs(op, frame)
        outputs = [Slot(y, home) if y in self._fed else self._slot(y, home) for y in op.outputs]
        if not inputs and op.type in ("Const", "VarHandleOp"):
            value = op.attrs["value"] if op.type == "Const" else self._resources.handle(op)
            if not guards:
                outputs[0].constant = value
                return
            opcode, inputs = Opcode.FORWARD, [Slot(op.outputs[0], self.top, value)]
        elif op.is_random:  # Its stream is one more input.
            inputs.append(Slot(None, self.top, self._resources.handle(op)))
        self._note_what_may_die(op, inputs + guards, outputs)
        if op.type != "NoOp":
            self.steps.append(Step(opcode, op, frame, inputs, outputs, guards))

    def _note_what_may_die(self, op: Operation, needs: list[Slot], outputs: list[Slot]) -> None:
        """Mark the mortal outputs, and note which slots will tell whether `op` has run."""
        is_switch, mortal_needs = op.type == "Switch", [slot for slot in needs if slot.mortal]
        self._has_bare_switch |= is_switch and _is_bare(op)
        # What a cond or a while_loop returns is live again. After a bare Switch, nothing is sure.
        unsure = is_switch or (self._has_bare_switch and bool(mortal_needs))
        for y, slot in zip(op.outputs, outputs):
            slot.mortal = unsure or y.context is not None or slot.frame is not self.top
        if outputs and not is_switch:
            self._signs_of_life[op] = outputs[:1] if outputs[0].mortal else []
        else:
            self._signs_of_life[op] = mortal_needs

    def _guards_of(self, op: Operation) -> list[Slot]:
        """In a cond or a while_loop all ops live and die together, and only the pivot says when."""
        guards: list[Slot] = []
        if not op.control_inputs or op.type == "Merge":
            return guards
        for other in op.control_inputs:
            if self._has_bare_switch or other.context is None or other in other.context.pivots:
                guards += self._signs_of_life.get(other, ())
        return list(dict.fromkeys(guards))

    def replace(self, replacements: dict[Slot, Slot]) -> None:
        """Make everything that reads one slot read another."""
        for step in self.steps:
            step.inputs = [replacements.get(slot, slot) for slot in step.inputs]
            if step.guards:
                step.guards = [replacements.get(slot, slot) for slot in step.guards]
        self.fetches = [replacements.get(slot, slot) for slot in self.fetches]

    def readers(self) -> dict[Slot, list[Step | None]]:
        """For each slot, the steps that need it; None stands for a fetch."""
        readers: dict[Slot, list[Step | None]] = {slot: [None] for slot in self.fetches}
        for step in self.steps:
            for slot in step.inputs + step.guards:
                readers.setdefault(slot, []).append(step)
        return readers


def _frame_of_outputs(op: Operation, frame: Frame) -> Frame:
    """An invariant stays a value of the frame outside, which keeps it alive for all the trips."""
    if op.type == "Enter" and not op.attrs["is_constant"]:
        return frame.loops[op.attrs["frame_name"]]
    return frame.parent if op.type == "Exit" and frame.parent else frame


def _is_bare(switch: Operation) -> bool:
    """Whether a Switch was placed by hand, and not by `cond` or `while_loop`."""
    in_a_loop = switch.context is not None and switch.inputs[1].op.type == "LoopCond"
    return switch.outputs[1].outer is None and not in_a_loop
