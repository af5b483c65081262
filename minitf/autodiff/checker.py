"""Check a gradient against finite differences.

Nudge one element of an input by ±h, and see how the outputs move: `(f(x + h) - f(x - h)) / 2h`.
That is slow, but it shares no code with backpropagation, so it makes a good judge. It needs
float64, since in float32 the rounding errors are as large as the nudge.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.core import Tensor, convert_to_tensor, eagerly

_SCALE = 2.0


def compute_gradient(
    f: Callable[..., Any], x: Sequence[Any], delta: float | None = None
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """The Jacobians of `f(*x)` for each argument: by backpropagation, and by finite differences.

    Each has a row for each element of the result and a column for each element of the argument.
    """
    if not isinstance(x, (list, tuple)):
        raise ValueError("x must be a list or tuple with the arguments of f.")
    with eagerly():
        inputs = [ops.identity(value) for value in x]
        with GradientTape(persistent=True) as tape:
            tape.watch(inputs)
            y = convert_to_tensor(f(*inputs))
        found = tape.jacobian(y, inputs, unconnected_gradients="zero")
        shapes = [(y.shape.num_elements(), value.shape.num_elements()) for value in inputs]
        numerical = [
            _differences(f, inputs, i, delta or 1 / 1024, shape) for i, shape in enumerate(shapes)
        ]
    return tuple(np.reshape(rows.numpy(), shape) for rows, shape in zip(found, shapes)), tuple(
        numerical
    )


def _differences(
    f: Callable[..., Any], inputs: list[Tensor], which: int, h: float, shape: Any
) -> np.ndarray:
    def nudged(element: int, step: float) -> np.ndarray:
        moved = np.array(inputs[which])
        moved.flat[element] += step
        return np.ravel(f(*inputs[:which], convert_to_tensor(moved), *inputs[which + 1 :]))

    columns = [(nudged(j, h) - nudged(j, -h)) / (2 * h) for j in range(shape[1])]
    return np.reshape(columns, shape[::-1]).T


def check_gradients(
    f: Callable[..., Any], *inputs: Any, order: int = 1, tolerance: float = 1e-5
) -> float:
    """Raise AssertionError, naming the input and the element, if a gradient of `f` is wrong.

    The inputs are made float64. With `order=2` the gradients of the gradients are checked too.
    Returns the largest error found, relative to 1 or to the slope if that is larger.

    >>> check_gradients(lambda x, y: x * ops.sin(y), [1.0, 2.0], 0.5, order=2) < 1e-8
    True
    """
    values = [np.array(value, np.float64) for value in inputs]
    names = _argument_names(f, len(values))
    worst, outputs = 0.0, {"the result": f}
    for _ in range(order):
        for label, function in outputs.items():
            for name, value, got, want in zip(
                names, values, *compute_gradient(_scaled(function), values, 1e-6)
            ):
                worst = max(
                    worst, _compare(label, name, value, got / _SCALE, want / _SCALE, tolerance)
                )
        outputs = {
            f"the gradient of {label} for {name}": _gradient_of(function, i)
            for label, function in outputs.items()
            for i, name in enumerate(names)
        }
    return worst


def _scaled(f: Callable[..., Any]) -> Callable[..., Any]:
    """With a seed of 1, a rule that forgets to multiply by `g` would pass."""
    return lambda *inputs: convert_to_tensor(f(*inputs)) * _SCALE


def _argument_names(f: Callable[..., Any], count: int) -> list[str]:
    roles = getattr(f, "declared_roles", None)
    parameters = () if roles else inspect.signature(f).parameters.values()
    names = (
        [r.name for r in roles]
        if roles
        else [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    )
    return (names + [f"input {i}" for i in range(len(names), count)])[:count]


def _gradient_of(f: Callable[..., Any], which: int) -> Callable[..., Any]:
    def gradient(*inputs: Tensor) -> Any:
        with GradientTape() as tape:
            tape.watch(inputs)
            y = f(*inputs)
        # Uneven weights, since a plain sum can hide a mistake: that of a softmax is constant.
        weights = np.linspace(0.5, 1.5, y.shape.num_elements()).reshape(y.dims)
        return tape.gradient(y, inputs[which], weights, "zero")

    return gradient


def _compare(
    label: str, name: str, x: np.ndarray, got: np.ndarray, want: np.ndarray, tolerance: float
) -> float:
    with np.errstate(invalid="ignore"):
        errors = np.nan_to_num(abs(got - want) / np.maximum(1, abs(want)), nan=np.inf)
    if errors.max(initial=0) > tolerance:
        row, column = np.unravel_index(errors.argmax(), errors.shape)
        element = name + (
            str([int(i) for i in np.unravel_index(column, x.shape)]) if x.ndim else ""
        )
        output = f"element {row} of {label}" if len(errors) > 1 else label
        raise AssertionError(
            f"The gradient is wrong for {element} = {x.flat[column]:.6g}. For {output},"
            f" backpropagation gives {got[row, column]:.6g} and finite differences give"
            f" {want[row, column]:.6g}."
        )
    return float(errors.max(initial=0))
