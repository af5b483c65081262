"""Compute each thing once.

Two pure steps with the same op, attributes and inputs give the same result. So do two reads of one
variable, if nothing with effects runs between them.

But a large result is not kept alive for a duplicate far away. That may be a checkpoint written by
hand, which computes twice in order to save the memory.
"""

from typing import Any

from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf_c.executor import Opcode
from minitf_c.tensor import view

_NEAR, _LARGE = 8, 4096  # Steps, and elements.


def _is_at_hand(step: Step, since: int, last_use: dict[Slot, int]) -> bool:
    """Whether the results of `step` cost nothing to keep, or are still in use at step `since`."""
    sizes = [slot.tensor.shape.num_elements() for slot in step.outputs]
    is_free = step.op_def.only_reads or step.op_def.reads_shape_only
    return is_free or all(
        last_use[slot] >= since or (size is not None and size < _LARGE)
        for slot, size in zip(step.outputs, sizes)
    )


def merge_duplicates(steps: Draft) -> list[Step]:
    """Keep the first of each set of equal steps and of equal small constants."""
    first: dict[Any, Any] = {}
    twin: dict[Slot, Slot] = {}
    kept, effects = [], 0
    last_use = {slot: i for i, step in enumerate(steps) for slot in step.inputs + step.outputs}
    last_use.update(dict.fromkeys(steps.fetches, len(steps)))

    def canonical(slot: Slot) -> Slot:
        value = slot.constant
        if value is not None and slot not in twin:
            small = value.dtype.is_numeric and value.shape.num_elements() <= 16
            key = (value.dtype, value.dims, view(value).tobytes()) if small else id(value)
            twin[slot] = first.setdefault(key, slot)
        return twin.get(slot, slot)

    for position, step in enumerate(steps):
        step.inputs = [canonical(slot) for slot in step.inputs]
        effects += step.changes_state
        if step.op_def is not None and step.opcode == Opcode.COMPUTE and not step.changes_state:
            moment = effects if step.op_def.stateful else None
            operands = (*step.inputs, None, *step.guards)
            key = (step.op_def, step.frame, moment, *step.attrs.items(), *operands)
            original = first.get(key)
            if original is not None and _is_at_hand(original, position - _NEAR, last_use):
                for old, new in zip(original.outputs, step.outputs):
                    twin[new], last_use[old] = old, max(last_use[old], last_use[new])
                continue
            first[key] = step
        kept.append(step)
    steps.replace(twin)
    return kept
