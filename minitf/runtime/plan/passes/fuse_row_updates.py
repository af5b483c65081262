"""Add one row to a running total, and leave its other rows alone.

A loop that reads `xs[t]` has a gradient that makes, on every trip, zeros as large as `xs` with one
row filled in, and adds them to a total. That is quadratic in the number of trips. Fused, it is
linear: nobody needs the old total, so the row goes straight into it.
"""

from minitf.core import Native, Spec
from minitf.ops.array.gathering import UnsortedSegmentSum
from minitf.ops.math.arithmetic import AddN
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.fusion import FusedRoutine, replace_fused, sole_reader


class _RowUpdate(FusedRoutine):
    def kernel_for(self, specs: dict[Slot, Spec]) -> Native | None:
        return Native("add_one_row", in_place=True)


def fuse_row_updates(steps: Draft) -> list[Step]:
    """Replace each scatter of a single row whose only use is a sum by one step."""
    readers = steps.readers()
    by_sum: dict[Step, FusedRoutine] = {}
    for step in steps:
        is_one_row = step.is_a(UnsortedSegmentSum) and step.inputs[1].tensor.dims == ()
        if is_one_row and (total := sole_reader(step, readers, AddN)) and len(total.inputs) == 2:
            (old,) = (slot for slot in total.inputs if slot is not step.outputs[0])
            by_sum.setdefault(total, _RowUpdate([step, total], [old, *step.inputs], total.outputs))
    return replace_fused(steps, by_sum.values())
