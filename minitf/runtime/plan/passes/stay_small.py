"""Do on a small tensor what was written for a large one.

The gradient of a mean spreads a few numbers over a whole tensor, only for the next op to multiply
them with another. That op can broadcast them itself. And the gradient of `x - mean` negates a whole
tensor, only to add it up. The sum can come first.
"""

import dataclasses

from minitf.ops.array.shapes import BroadcastTo
from minitf.ops.math.arithmetic import AddV2, Mul, Neg, RealDiv, Sub
from minitf.ops.math.reductions import Sum
from minitf.runtime.plan.draft import Draft, Step
from minitf.runtime.plan.fusion import sole_reader


def _skip_broadcast(step: Step, readers: list[Step | None]) -> None:
    (small, _), (spread,) = step.inputs, step.outputs
    for reader in readers:
        if reader is not None and reader.is_a(AddV2, Sub, Mul, RealDiv):
            others = [slot for slot in reader.inputs if slot is not spread]
            if len(others) == 1 and others[0].tensor.dims == spread.tensor.dims:
                reader.inputs = [small if slot is spread else slot for slot in reader.inputs]


def _sum_first(negation: Step, total: Step) -> None:
    between = dataclasses.replace(total.outputs[0])
    negation.become(Sum, [*negation.inputs, total.inputs[1]], **total.attrs)
    negation.outputs = [between]
    total.become(Neg, [between])


def stay_small(steps: Draft) -> list[Step]:
    """Let ops broadcast for themselves, and negate after a sum. Shapes must be known."""
    readers = steps.readers()
    for step in steps:
        if not step.is_a(BroadcastTo, Neg) or step.guards:
            continue
        if not all(x.tensor.shape.is_fully_defined() for x in step.inputs + step.outputs):
            continue
        if step.is_a(BroadcastTo):
            _skip_broadcast(step, readers.get(step.outputs[0], []))
        elif (total := sole_reader(step, readers, Sum)) and total.inputs[1].constant is not None:
            _sum_first(step, total)
    spared = readers.keys() - steps.readers().keys()
    return [step for step in steps if not (step.is_a(BroadcastTo) and step.outputs[0] in spared)]
