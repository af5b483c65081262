"""Checkers for the lessons on gradient rules. Each asks a tape for the right answer."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.checker import check_gradients
from minitf.autodiff.tape import GradientTape
from minitf.core import Graph
from minitf.tutorial.checking import Wrong, close, exercise, fresh, given


def _normal(*shape: int) -> np.ndarray:
    return np.asarray(np.random.RandomState(sum(shape)).standard_normal(shape))


def _pull_back(f: Callable[..., Any], g: Any, *arrays: Any) -> list[Any]:
    """The gradient for each of `arrays`, when `g` is that of the result."""
    inputs = [ops.constant(array) for array in arrays]
    with GradientTape() as tape:
        tape.watch(inputs)
        y = f(*inputs)
    return tape.gradient(y, inputs, g) if isinstance(y, type(inputs[0])) else [None]


@exercise
def unbroadcast(answer: Callable[..., Any]) -> None:
    """`answer(g, shape)` sums a NumPy array down to `shape`."""
    shapes = [(), (3,), (1,), (2, 3), (1, 3), (2, 1), (4, 1, 3)]
    for shape, other in itertools.product(shapes, [(3,), (2, 3), (4, 2, 3)]):
        full = np.broadcast_shapes(shape, other)
        g = _normal(*full)
        (want,) = _pull_back(functools.partial(ops.broadcast_to, shape=full), g, np.zeros(shape))
        got, case = np.asarray(given(answer(g, shape))), f"For g of shape {full} and shape {shape}"
        if got.shape != shape:
            hint = (
                "An axis of size 1 must stay."
                if got.ndim < len(shape)
                else "Both new axes and stretched ones must be summed."
            )
            raise Wrong(f"{case}, your result has shape {got.shape}. {hint}")
        if not close(got, want):
            raise Wrong(
                f"{case}, the shape is right and the values are not. Every copy sends its whole"
                " gradient back."
            )


@exercise
def fold_back(answer: Callable[..., Any]) -> None:
    """`answer(g, width)` is the gradient of padding a vector in REFLECT mode."""
    for size, width in [(3, 1), (4, 1), (4, 2), (5, 3)]:
        g = 10.0 ** np.arange(size + 2 * width)
        pad = functools.partial(ops.pad, paddings=[[width, width]], mode="REFLECT")
        got, case = given(answer(g.copy(), width)), f"For {size} elements and a width of {width}"
        if close(got, g[width:-width], 1e-12):
            raise Wrong(
                f"{case}: you drop the border's gradients. They belong to the elements that were"
                " mirrored."
            )
        if not close(got, _pull_back(pad, g, np.zeros(size))[0], 1e-12):
            raise Wrong(
                f"{case}, g = {g} should not give {np.asarray(got)}. Pad tf.range({size}) to see"
                " where each place came from."
            )


@exercise
def first_layer(answer: Callable[..., Any]) -> None:
    """`answer(x, h, W2, g)` gives ∂W1 and ∂b1 of `relu(x @ W1 + b1) @ W2`."""
    x, w1, b1, w2, g = _normal(5, 3), _normal(3, 4), _normal(4), _normal(4, 2), _normal(5, 2)
    want = _pull_back(lambda w, b: ops.relu(x @ w + b) @ w2, g, w1, b1)
    unmasked = _pull_back(lambda w, b: (x @ w + b) @ w2, g, w1, b1)
    try:
        got = given(answer(x, np.maximum(x @ w1 + b1, 0), w2, g))
    except ValueError as error:
        raise Wrong(
            f"Some shapes do not fit: {error}\nA product's gradient needs the other factor,"
            " transposed."
        ) from None
    for name, mine, right, linear in zip(["∂W1", "∂b1"], got, want, unmasked, strict=True):
        if np.shape(mine) != right.dims:
            raise Wrong(
                f"{name} has shape {np.shape(mine)}, but a gradient has the shape of its tensor,"
                f" {right.dims}."
            )
        if close(mine, linear):
            raise Wrong(
                f"{name} is that of a network without Relu. Which units let a gradient through?"
            )
        if not close(mine, right):
            raise Wrong(f"{name} has the right shape but other values. Go back one op at a time.")


@exercise
def softplus(answer: Callable[..., Any]) -> None:
    """An op for log(1 + exp(x)), with its gradient."""
    x = np.array([-1000, fresh(-5, -1), 0, fresh(1, 5), 1000.0])
    (slope,), (tripled,) = (
        _pull_back(lambda x: given(answer(x)), np.full(5, g), x) for g in (1.0, 3.0)
    )
    for point, value, right in zip(
        x, np.asarray(answer(ops.constant(x))), np.asarray(ops.softplus(x))
    ):
        if not close(value, right):
            hint = "" if np.isfinite(value) else " exp overflows there. Look up np.logaddexp."
            raise Wrong(f"At x = {point:g} the value is {value:g}, and should be {right:g}.{hint}")
    if not np.isfinite(given(slope)).all():
        raise Wrong("The gradient is not finite at x = ±1000. Can you write it without a bare exp?")
    if not close(tripled, 3 * slope):
        raise Wrong("The gradient does not change with g. A rule multiplies the slope by g.")
    for point, value, right in zip(x, slope, np.asarray(ops.sigmoid(x))):
        if not close(value, right):
            raise Wrong(f"At x = {point:g} the slope is {value:g}, and should be {right:g}.")
    with Graph().as_default() as graph:
        answer(ops.placeholder("float64", [5]))
    if not any(op.op_def.defined_by == "user" for op in graph.get_operations()):
        raise Wrong("That uses only minitf's ops. Make your own, with tf.define_op.")
    try:
        check_gradients(answer, x[1:-1], order=2)
    except AssertionError as error:
        raise Wrong(
            f"{error}\nWrite the rule with tf ops, so that it has a gradient too."
        ) from None


def _repaired(answer: Callable[..., Any], x: list[float], values: Any, slopes: Any) -> np.ndarray:
    """Check that the values were kept, and that there is a gradient; return where it is wrong."""
    point = np.array(x, np.float32)
    if not close(given(answer(ops.constant(point))), values):
        raise Wrong(f"The repair must keep the values: {values} for x = {x}.")
    (got,) = _pull_back(answer, None, point)
    if got is None:
        raise Wrong("The gradient is None. A tape cannot follow a value through NumPy.")
    return ~np.isclose(got, slopes, rtol=1e-3, atol=0)


@exercise
def repair_none(answer: Callable[..., Any]) -> None:
    """The length of a vector."""
    x = fresh(0.5, 9, 3) * [1, -1, 1]
    cases: Any = [([3, 4], 5, [0.6, 0.8]), (x.tolist(), np.linalg.norm(x), x / np.linalg.norm(x))]
    if any(_repaired(answer, *case).any() for case in cases):
        raise Wrong(
            "There is a gradient now, but part of the computation is still hidden from the tape."
        )


@exercise
def repair_nan(answer: Callable[..., Any]) -> None:
    """log(x) where x is positive, else 0."""
    x = np.array([fresh(0.05, 0.9), fresh(2, 99)])
    if (
        _repaired(answer, [-1, 0, 1, float(fresh(-99, -2))], [0] * 4, [0, 0, 1, 0]).any()
        or _repaired(answer, x.tolist(), np.log(x), 1 / x).any()
    ):
        raise Wrong(
            "The gradient is still wrong at x = -1, 0 or 1. Masking the output of Log is not"
            " enough: what goes in?"
        )


@exercise
def repair_zero(answer: Callable[..., Any]) -> None:
    """log(sigmoid(x))."""
    if _repaired(answer, [0, 20], [-np.log(2), 0], [0.5, np.exp(-20)]).any():
        raise Wrong(
            "At x = 20 the slope should be 2e-09. In float32 sigmoid(20) is exactly 1: find a form"
            " that never computes it."
        )
    x = fresh(-9, 9, 3)
    if _repaired(answer, x.tolist(), -np.logaddexp(0, -x), 1 / (1 + np.exp(x))).any():
        raise Wrong(f"The gradient is wrong somewhere among x = {x.tolist()}.")
