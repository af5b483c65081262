"""Compute now, once, whatever depends on constants alone."""

from minitf.core import errors, paused
from minitf.runtime.plan.draft import Draft, Step
from minitf_c.executor import Opcode

_MOST_ELEMENTS = 65536  # A plan keeps its constants for good, so large ones are made in each run.


def _can_fold(step: Step) -> bool:
    if step.opcode != Opcode.COMPUTE or step.guards or step.op_def is None:
        return False
    return (
        all([slot.constant is not None for slot in step.inputs])
        and step.op_def.is_pure
        and all(
            (y.shape.num_elements() or _MOST_ELEMENTS) < _MOST_ELEMENTS for y in step.op.outputs
        )
        and not any(y.dtype.is_list for y in step.op.outputs)
    )


def _fold(step: Step) -> bool:
    try:
        results = step.op_def.run(tuple(slot.constant for slot in step.inputs), step.attrs)
    except errors.OpError:
        return False  # The run will report it, under the op's name.
    for slot, value in zip(step.outputs, results if isinstance(results, tuple) else [results]):
        slot.constant = value
    return True


def fold_constants(steps: Draft) -> list[Step]:
    """Replace each pure step on constants by its result."""
    with paused():
        return [step for step in steps if not (_can_fold(step) and _fold(step))]
