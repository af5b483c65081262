"""Learning rates that fall as training goes on.

Each schedule is a formula in the step. In a graph it gives a tensor. In eager mode a tensor would
be stuck at today's step, so it gives a function, which an optimizer calls before each update.

>>> step = Variable(0)
>>> rate = exponential_decay(8.0, step, decay_steps=10, decay_rate=0.5)
>>> _ = step.assign(20)
>>> float(rate())
2.0
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

from minitf import ops
from minitf.core import Tensor, convert_to_tensor, dtypes, executing_eagerly, name_scope
from minitf.ops.state.variable import Variable


def _schedule(formula: Callable[..., Tensor]) -> Callable[..., Any]:
    """Give a formula a `name` for its ops, and put it off in eager mode."""

    @functools.wraps(formula)
    def schedule(*args: Any, name: str | None = None, **options: Any) -> Any:
        if executing_eagerly():
            return functools.partial(formula, *args, **options)
        with name_scope(name or formula.__name__) as scope:
            return ops.identity(formula(*args, **options), name=scope)

    own, named = inspect.signature(formula), inspect.signature(schedule, follow_wrapped=False)
    parameters = [*own.parameters.values(), named.parameters["name"]]
    vars(schedule)["__signature__"] = own.replace(parameters=parameters)
    return schedule


def _floats(learning_rate: Any, step: Variable | Any, *others: Any) -> list[Tensor]:
    if step is None:
        raise ValueError("A schedule needs a global_step, such as get_or_create_global_step().")
    rate = convert_to_tensor(learning_rate, dtype_hint=dtypes.float32)
    numbers = [convert_to_tensor(x, dtype_hint=rate.dtype) for x in (step, *others)]
    return [rate, *(ops.cast(x, rate.dtype) for x in numbers)]


def _periods(step: Tensor, length: Tensor, staircase: bool) -> Tensor:
    return ops.floor(step / length) if staircase else step / length


@_schedule
def exponential_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """`learning_rate * decay_rate ** (step / decay_steps)`. A `staircase` rounds the power down."""
    rate, step, length, decay = _floats(learning_rate, global_step, decay_steps, decay_rate)
    return rate * decay ** _periods(step, length, staircase)


@_schedule
def natural_exp_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """`learning_rate * exp(-decay_rate * step / decay_steps)`."""
    rate, step, length, decay = _floats(learning_rate, global_step, decay_steps, decay_rate)
    return rate * ops.exp(-decay * _periods(step, length, staircase))


@_schedule
def inverse_time_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """`learning_rate / (1 + decay_rate * step / decay_steps)`."""
    rate, step, length, decay = _floats(learning_rate, global_step, decay_steps, decay_rate)
    return rate / (1 + decay * _periods(step, length, staircase))


@_schedule
def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
) -> Tensor:
    """Fall to `end_learning_rate` in `decay_steps`, and stay there or, with `cycle`, go again."""
    rate, step, length, end, exponent = _floats(
        learning_rate, global_step, decay_steps, end_learning_rate, power
    )
    if cycle:
        length *= ops.maximum(-ops.floor(-step / length), 1)
    return (rate - end) * (1 - ops.minimum(step, length) / length) ** exponent + end


@_schedule
def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0
) -> Tensor:
    """Fall along half a cosine wave to `alpha * learning_rate`, in `decay_steps`."""
    rate, step, length, least = _floats(learning_rate, global_step, decay_steps, alpha)
    wave = 0.5 * (1 + ops.cos(math.pi * (ops.minimum(step, length) / length)))
    return rate * ((1 - least) * wave + least)


@_schedule
def piecewise_constant(x: Any, boundaries: Sequence[Any], values: Sequence[Any]) -> Tensor:
    """`values[0]` up to and including the step `boundaries[0]`, then `values[1]`, and so on."""
    if len(values) != len(boundaries) + 1:
        raise ValueError(
            f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}."
        )
    step = convert_to_tensor(x)
    passed = step > convert_to_tensor(list(boundaries), step.dtype)
    return ops.gather(list(values), ops.reduce_sum(ops.cast(passed, dtypes.int32)))
