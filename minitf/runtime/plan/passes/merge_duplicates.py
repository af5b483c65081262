"""Compute each thing once.

Two pure steps with the same op, attributes and inputs give the same result. So do two reads of one
variable, if nothing with effects runs between them.
"""

from typing import Any

from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf_c.executor import Opcode
from minitf_c.tensor import view


def merge_duplicates(steps: Draft) -> list[Step]:
    """Keep the first of each set of equal steps and of equal small constants."""
    first: dict[Any, Any] = {}
    twin: dict[Slot, Slot] = {}
    kept, effects = [], 0

    def canonical(slot: Slot) -> Slot:
        value = slot.constant
        if value is not None and slot not in twin:
            small = value.dtype.is_numeric and value.shape.num_elements() <= 16
            key = (value.dtype, value.dims, view(value).tobytes()) if small else id(value)
            twin[slot] = first.setdefault(key, slot)
        return twin.get(slot, slot)

    for step in steps:
        step.inputs = [canonical(slot) for slot in step.inputs]
        effects += step.changes_state
        if step.op_def is not None and step.opcode == Opcode.COMPUTE and not step.changes_state:
            moment = effects if step.op_def.stateful else None
            operands = (*step.inputs, None, *step.guards)
            key = (step.op_def, step.frame, moment, *step.attrs.items(), *operands)
            if (original := first.setdefault(key, step)) is not step:
                twin.update(zip(step.outputs, original.outputs))
                continue
        kept.append(step)
    steps.replace(twin)
    return kept
