"""Write the parameters of the elementwise kernel, for one op or for a fused chain.

Values are numbered: first the inputs, then the result of each formula. So `tanh(x * w + b)` is

    inputs 0, 1, 2 = x, w, b        3 = Mul(0, 1)        4 = AddV2(3, 2)        5 = Tanh(4)
"""

import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from minitf.core import Dims, DType, Native, Spec
from minitf.ops.native.moves import Window, collapse
from minitf_c.kernels import INSTRUCTION_SET

_kernel = importlib.import_module(f"minitf_c.kernels.{INSTRUCTION_SET}.elementwise")

FORMULAS = {name: number for number, name in enumerate(_kernel.FORMULAS)}
_SLOW_FORMULAS = {"Exp": 4, "Log": 5, "Tanh": 6, "Sigmoid": 6}
_SLOW_FORMULAS |= dict.fromkeys(["Elu", "Softplus", "Erf"], 12)
_SLOW_FORMULAS |= dict.fromkeys(["Sin", "Cos", "Pow"], 100)  # Not vectorised.
_BLOCK = 512  # Elements. A few blocks of float64 fit in the first-level cache.
_DIRECT, _SPREAD_ONCE, _SPREAD_EACH_BLOCK = range(3)


class Formula(NamedTuple):
    """One loop of the kernel: its name, its operands' numbers, and their dtype and the result's."""

    name: str
    operands: tuple[int, ...]
    dtype: DType
    result: DType

    def is_native(self) -> bool:
        """Whether the kernel has this loop."""
        number = FORMULAS.get(self.name)
        return number is not None and _kernel.supports(number, self.dtype.kind, self.result.kind)


def one_formula(name: str) -> Callable[..., list[Formula]]:
    """An op's `loops`: from its operands' numbers, the next free one and dtypes to formulas."""
    return lambda operands, free, dtype, result: [Formula(name, tuple(operands), dtype, result)]


def running_sum(terms: Sequence[int], free: int, dtype: DType, result: DType) -> list[Formula]:
    """The `loops` of a sum of any number of terms."""
    totals = [terms[0], *range(free, free + len(terms) - 2)]
    sums = [Formula("AddV2", pair, dtype, result) for pair in zip(totals, terms[1:])]
    return sums or [Formula("Identity", (terms[0],), dtype, result)]


def native_call(op: Any, *inputs: Spec, **attrs: Any) -> Native | None:
    """The kernel call for one elementwise op, if the kernel has its loops."""
    if inputs[0].dtype.is_list:
        return Native("list_add")  # Only a sum takes lists.
    output, count = op.infer(*inputs, **attrs), len(inputs)
    formulas = op.loops(range(count), count, inputs[-1].dtype, output.dtype)
    if not all(formula.is_native() for formula in formulas):
        return None
    return write_program(inputs, formulas, [count + len(formulas) - 1], output.dims)


def write_program(
    inputs: Sequence[Spec], formulas: Sequence[Formula], outputs: Sequence[int], dims: Dims
) -> Native:
    """The kernel's parameters, to compute the values `outputs`, which all have the shape `dims`."""
    size = math.prod(dims)
    sizes, strides = collapse(dims, [Window.of(x.dims).broadcast_to(dims).strides for x in inputs])
    block = max(1, min(size, _BLOCK))
    if size > _BLOCK and sizes[-1] <= _BLOCK:
        block -= _BLOCK % sizes[-1]  # Whole rows, so that every block sees a bias the same way.
    modes = [
        _DIRECT
        if x.shape.num_elements() == size
        else _SPREAD_ONCE
        if not any(own[:-1]) and (own[-1] == 0 or block % max(1, sizes[-1]) == 0)
        else _SPREAD_EACH_BLOCK
        for x, own in zip(inputs, strides)
    ]
    steps, temporaries = _place(len(inputs), formulas, outputs)
    cost = size * (len(inputs) + sum(_SLOW_FORMULAS.get(f.name, 1) for f in formulas)) // 16
    program: dict[str, object] = dict(size=size, block=block, temporaries=temporaries, cost=cost)
    program.update(step_count=len(steps), steps=steps)
    program.update(modes=modes, rank=len(sizes), sizes=sizes, strides=strides)
    # Only the last formula may write over an input: an earlier one could spoil it for the next.
    in_place = list(outputs) == [len(inputs) + len(formulas) - 1]
    return Native("elementwise", program, in_place)


def _place(
    input_count: int, formulas: Sequence[Formula], outputs: Sequence[int]
) -> tuple[list[dict[str, int]], int]:
    """Give each value an operand of the kernel, reusing a temporary once its value is spent."""
    places = {value: i for i, value in enumerate([*range(input_count), *outputs])}
    first_temporary = end = len(places)
    last_use = {value: i for i, formula in enumerate(formulas) for value in formula.operands}
    free: list[int] = []
    steps = []
    for i, formula in enumerate(formulas):
        if input_count + i not in places:
            places[input_count + i] = free.pop() if free else end
            end = max(end, places[input_count + i] + 1)
        x, y, z, *_ = [places[value] for value in formula.operands] * 3  # Spare ones are ignored.
        step = dict(formula=FORMULAS[formula.name], out=places[input_count + i], x=x, y=y, z=z)
        steps.append(dict(step, kind=formula.dtype.kind, result_kind=formula.result.kind))
        spent = {places[value] for value in formula.operands if last_use[value] == i}
        free += sorted(place for place in spent if place >= first_temporary)
    return steps, end - first_temporary
