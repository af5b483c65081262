"""Run neighbouring elementwise ops as one instruction.

Apart, `tanh(x * w + b)` goes through memory three times and pays for three instructions. Fused, it
goes through once, a block at a time, and the values in between never leave the cache.
"""

import functools
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.control_flow.lists import TensorListPopBack
from minitf.core import DType, Native, Spec
from minitf.ops.native.elementwise import Formula, write_program
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.fusion import FusedRoutine


def _dtypes(step: Step) -> tuple[DType, DType]:
    return step.inputs[-1].tensor.dtype, step.outputs[0].tensor.dtype


class _Chain(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        dims = specs[self.outputs[0]].dims
        if any(specs[slot].dims != dims for slot in self.outputs):
            return None
        numbers = {slot: i for i, slot in enumerate(self.inputs)}
        formulas: list[Formula] = []
        for part in self.parts:
            operands = [numbers[slot] for slot in part.inputs]
            formulas += part.op_def.loops(
                operands, len(self.inputs) + len(formulas), *_dtypes(part)
            )
            numbers[part.outputs[0]] = len(self.inputs) + len(formulas) - 1
        inputs = [specs[slot] for slot in self.inputs]
        return write_program(inputs, formulas, [numbers[slot] for slot in self.outputs], dims)


def _is_fusable(step: Step, readers: dict[Slot, Any]) -> bool:
    is_elementwise = step.op_def is not None and step.op_def.is_elementwise
    return is_elementwise and step.outputs[0] in readers and _has_loop(step.op_def, *_dtypes(step))


@functools.cache
def _has_loop(op_def: Any, dtype: DType, result: DType) -> bool:
    return op_def.loops((0, 0), 0, dtype, result)[0].is_native()


def _share_a_body(first: Step, second: Step) -> bool:
    """Whether both are in the body of one loop, and so run on the same trips."""
    loop = first.op.context
    if not isinstance(loop, Loop) or second.op.context is not loop:
        return False
    return min(first.op.index, second.op.index) > loop.pred.op.index


def _continues(last: Step, step: Step, readers: dict[Slot, Any], is_orderly: bool) -> bool:
    """Can `step` join the run that ends in `last`? A plan with no bare Switch `is_orderly`."""
    before, after = last.outputs[0], step.outputs[0]
    shape = after.tensor.shape
    if last.frame is not step.frame or before.tensor.dims != shape.sizes:
        return False
    if before.may_be_dead != after.may_be_dead:
        return False
    live_together = not after.may_be_dead or (is_orderly and _share_a_body(last, step))
    if shape.is_fully_defined() and live_together:
        return True
    # Two results might differ in size, or one might be dead without the other. One result is safe.
    return before not in step.guards and all(reader is step for reader in readers[before])


def _fused(run: list[Step], readers: dict[Slot, Any]) -> Step:
    if len(run) == 1:
        return run[0]
    members, made = set(run), {step.outputs[0] for step in run}
    inputs = [slot for step in run for slot in step.inputs if slot not in made]
    outputs = [step.outputs[0] for step in run if not members.issuperset(readers[step.outputs[0]])]
    return _Chain(run, list(dict.fromkeys(inputs)), outputs).as_step()


def _can_go_first(step: Step, run: list[Step]) -> bool:
    """The run has no effects, so it can wait for a step that only fetches a value."""
    fetches = step.is_a(ReadVariableOp, TensorListPopBack) and step.frame is run[0].frame
    return (
        fetches
        and not step.guards
        and all(
            slot.constant is not None or not slot.tensor.dtype.is_numeric for slot in step.inputs
        )
    )


def fuse_elementwise(steps: Draft) -> list[Step]:
    """Replace each run of elementwise steps of one shape by a single step."""
    readers = steps.readers()
    kept: list[Step] = []
    run: list[Step] = []
    for step in steps:
        if run and _can_go_first(step, run):
            kept.append(step)
            continue
        fusable = _is_fusable(step, readers)
        if run and not (fusable and _continues(run[-1], step, readers, not steps.has_bare_switch)):
            kept.append(_fused(run, readers))
            run = []
        (run if fusable else kept).append(step)
    return kept + ([_fused(run, readers)] if run else [])
