"""Checkers for the lesson on gradients that are None, NaN or zero."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given
from minitf.tutorial.exercises.comparing import pull_back
from minitf.tutorial.exercises.rules import of_every_size
from minitf.tutorial.own_work import without


def _compare(answer: Callable[..., Any], x: Any, values: Any, slopes: Any, hint: str) -> None:
    """The answer must keep `values` at `x`, and have `slopes` there."""
    x, g = np.float32(x), np.float32(fresh(0.5, 2, *np.shape(values)))
    got = np.asarray(given(answer(ops.constant(x))))
    if not close(got, values):
        raise Wrong(f"The repair must keep the values: {values} for x = {x}. Yours gives {got}.")
    (gradient,) = pull_back(answer, g, x)
    if gradient is None:
        raise Wrong("The gradient is None. A tape cannot follow a value through NumPy.")
    if not np.allclose(gradient, g * slopes, rtol=1e-3, atol=0):
        raise Wrong(
            f"At x = {x} the slope should be {np.float32(slopes)}, not {gradient.numpy() / g}."
            f" {hint}"
        )


@exercise
def repair_none(answer: Callable[..., Any]) -> None:
    """The length of a vector."""
    hint = "Part of the computation is still hidden from the tape."
    for scale, size in zip(of_every_size(-3, 4), fresh_sizes(1, 7, 7)):
        x = scale * fresh(0.5, 1, size) * (-1) ** np.arange(size)
        _compare(answer, x, np.linalg.norm(x), x / np.linalg.norm(x), hint)


@exercise
def repair_nan(answer: Callable[..., Any]) -> None:
    """log(x) where x is positive, else 0."""
    hint = "Masking the output of Log is not enough: what goes in?"
    _compare(answer, [-1, 0, 1], np.zeros(3), np.array([0, 0, 1]), hint)
    for x in of_every_size(-18, 18).astype(np.float32):
        _compare(answer, [-x, x], np.array([0, np.log(x)]), np.array([0, 1 / x]), hint)


@exercise
def repair_zero(answer: Callable[..., Any]) -> None:
    """log(sigmoid(x))."""
    without(answer, "minitf.ops.nn.rectifiers.log_sigmoid")(ops.constant([0.0]))
    hint = (
        "In float32 a number very near 1 is exactly 1. So a tiny slope is lost if it goes through"
        " sigmoid(x), or is the difference of two slopes near 1."
    )
    for size in [20, 0, *np.arange(0, 80, 4) + fresh(0, 4, 20)]:
        x = np.array([size, -size])
        _compare(answer, x, -np.logaddexp(0, -x), 1 / (1 + np.exp(x)), hint if size > 9 else "")
