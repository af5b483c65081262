"""What fused steps share: one instruction that stands for several ops.

A fused routine checks its parts with their own shape rules, so an error still names the user's op.
And if its kernel cannot take the real shapes, it runs the parts one by one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minitf.core import EagerTensor, Native, OpDef, Spec, collector_paused, make_binding
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf_c.eager import compute
from minitf_c.executor import Opcode
from minitf_c.routine import Binding, Routine


class PartFailed(Exception):
    """Carries the error of one part of a fused step to the plan, which words it."""


class FusedRoutine(Routine):
    """Runs `parts`, from the slots `inputs` to the slots `outputs`."""

    def __init__(self, parts: Sequence[Step], inputs: list[Slot], outputs: list[Slot]) -> None:
        super().__init__(None, {}, ())
        self.parts, self.inputs, self.outputs = parts, inputs, outputs

    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        """The kernel call that does it all, given the real spec of every slot; or None."""
        raise NotImplementedError

    def as_step(self) -> Step:
        """The step that takes the place of the parts."""
        last = self.parts[-1]
        guards = list(dict.fromkeys(slot for part in self.parts for slot in part.guards))
        inputs, outputs = list(self.inputs), list(self.outputs)
        return Step(
            Opcode.COMPUTE,
            last.op,
            last.frame,
            inputs,
            outputs,
            guards,
            routine=self,
            parts=self.parts,
        )

    def _walk(
        self, inputs: Sequence[Any], apply: Callable[[Any, Any], Sequence[Any]]
    ) -> dict[Slot, Any]:
        values = dict(zip(self.inputs, inputs))
        for part in self.parts:
            try:
                results = apply(part, tuple([values[slot] for slot in part.inputs]))
            except Exception as error:
                raise PartFailed(part.op, error) from None
            values.update(zip(part.outputs, results))
        return values

    def bind(self, inputs: list[EagerTensor]) -> Binding:
        """Run the shape rule of each part, and ask for the fused kernel."""
        answers: dict[Any, list[Spec]] = {}  # A long chain asks the same few questions.

        def infer(op: Step, specs: tuple[Spec, ...]) -> list[Spec]:
            key = (op.op_def, *op.attrs.values(), *[(x.dtype, x.shape.sizes) for x in specs])
            if key not in answers:
                answers[key] = op.op_def.infer_outputs(specs, op.attrs)
            return answers[key]

        with collector_paused():
            specs = self._walk([Spec(x.dtype, x.shape) for x in inputs], infer)
            native = self.kernel_for(specs)
        return make_binding(inputs, (), [specs[slot] for slot in self.outputs], native)

    def reference(self, inputs: list[EagerTensor]) -> list[EagerTensor]:
        """Run the parts one by one."""
        values = self._walk(
            inputs, lambda op, xs: compute(op.op_def.routine(op.attrs, len(xs)), xs)
        )
        return [values[slot] for slot in self.outputs]


def sole_reader(step: Step, readers: dict[Slot, Any], *op_defs: OpDef) -> Step | None:
    """The step of one of these ops that alone uses the result of `step`, if there is one."""
    found = readers.get(step.outputs[0], ())
    reader = found[0] if len(found) == 1 else None
    if reader is None or not reader.is_a(*op_defs) or reader.frame is not step.frame:
        return None
    return reader if step.outputs[0] in reader.inputs else None


def replace_fused(steps: Draft, routines: Iterable[FusedRoutine]) -> list[Step]:
    """Put each routine in the place of its last part, and drop its other parts."""
    replaced: dict[Step, Step | None] = {}
    for routine in routines:
        replaced.update(dict.fromkeys(routine.parts))
        replaced[routine.parts[-1]] = routine.as_step()
    return [new for step in steps if (new := replaced.get(step, step)) is not None]
