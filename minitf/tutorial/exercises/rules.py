"""Checkers for the lessons on gradient rules. Each asks a tape for the right answer."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.checker import check_gradients
from minitf.autodiff.tape import GradientTape
from minitf.core import Graph
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given
from minitf.tutorial.exercises.comparing import in_numpy, pull_back
from minitf.tutorial.own_work import without


def of_every_size(least: int, most: int) -> np.ndarray:
    """A fresh number for each power of ten from `least` to `most`, the ordinary ones first."""
    powers = np.array(sorted(range(least, most), key=abs))
    return 10.0 ** (powers + fresh(0, 1, len(powers)))


@exercise
def unbroadcast(answer: Callable[..., Any]) -> None:
    """`answer(g, shape)` sums a NumPy array down to `shape`."""
    a, b, c, d = fresh_sizes(2, 6, 4)
    for full in [(), (a,), (a, b), (a, a), (1, b), (a, 1), (a, b, c), (b, 1, b), (d, a, b, c)]:
        for rank in range(len(full) + 1):
            for stretched in np.ndindex(*[2] * rank):
                sizes = zip(full[len(full) - rank :], stretched)
                _try_unbroadcast(answer, full, tuple(1 if one else size for size, one in sizes))


def _try_unbroadcast(answer: Callable[..., Any], full: Any, shape: tuple[int, ...]) -> None:
    g, case = fresh(-2, 2, *full), f"For g of shape {full} and shape {shape}"
    got = np.asarray(in_numpy(answer, g, shape))
    if got.shape != shape:
        hint = (
            "An axis of size 1 must stay."
            if got.ndim < len(shape)
            else "Both new axes and stretched ones must be summed."
        )
        raise Wrong(f"{case}, your result has shape {got.shape}. {hint}")
    if not close(got, pull_back(lambda x: x + np.zeros(full), g, np.zeros(shape))[0]):
        raise Wrong(
            f"{case}, the shape is right and the values are not. Every copy sends its whole"
            " gradient back."
        )


@exercise
def fold_back(answer: Callable[..., Any]) -> None:
    """`answer(g, width)` is the gradient of padding a vector in REFLECT mode."""
    narrow, wide, long = sorted(fresh_sizes(4, 40, 3))
    for size, width in [(4, 1), (3, 1), (2, 1), (4, 2), (4, 3), (long, narrow), (long, wide)]:
        g = (fresh(1, 9, size + 2 * width) * np.sign(fresh(-1, 2, size + 2 * width))).round(2)
        pad = functools.partial(ops.pad, paddings=[[width, width]], mode="REFLECT")
        got = in_numpy(answer, g, width)
        case = f"For {size} elements and a width of {width}"
        if close(got, g[width:-width]):
            raise Wrong(
                f"{case}: you drop the border's gradients. They belong to the elements that were"
                " mirrored."
            )
        if not close(got, pull_back(pad, g, np.zeros(size))[0]):
            raise Wrong(
                f"{case}, g = {g} should not give {np.asarray(got)}. Pad tf.range({size}) to see"
                " where each place came from."
            )


@exercise
def first_layer(answer: Callable[..., Any]) -> None:
    """`answer(x, h, W2, g)` gives ∂W1 and ∂b1 of `relu(x @ W1 + b1) @ W2`."""
    for batch, pixels, units, classes in [fresh_sizes(5, 12, 4), [1, 3, 40, 1], [30] * 4]:
        x, w1, b1 = fresh(-1, 1, batch, pixels), fresh(-1, 1, pixels, units), fresh(-1, 1, units)
        _try_first_layer(
            answer, x, w1, b1, fresh(-1, 1, units, classes), fresh(-1, 1, batch, classes)
        )


def _try_first_layer(answer: Callable[..., Any], x: Any, w1: Any, b1: Any, w2: Any, g: Any) -> None:
    want = pull_back(lambda w, b: ops.relu(x @ w + b) @ w2, g, w1, b1)
    unmasked = pull_back(lambda w, b: (x @ w + b) @ w2, g, w1, b1)
    try:
        got = without(answer, "minitf")(x, np.maximum(x @ w1 + b1, 0), w2, g)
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
        if close(mine, right):
            continue
        if close(mine, linear):
            raise Wrong(
                f"{name} is that of a network without Relu. Which units let a gradient through?"
            )
        raise Wrong(f"{name} has the right shape but other values. Go back one op at a time.")


@exercise
def softplus(answer: Callable[..., Any]) -> None:
    """An op for log(1 + exp(x)), with its gradient."""
    sizes = of_every_size(-2, 3)
    x = np.concatenate([[0], sizes, -sizes, fresh(-12, 12, 40), [-1000, 1000]])
    yours = without(answer, "Softplus", "minitf.ops.nn.rectifiers")
    for point, value, right in zip(x, np.asarray(yours(ops.constant(x))), np.logaddexp(0, x)):
        if not close(value, right):
            hint = "" if np.isfinite(value) else " exp overflows there. Look up np.logaddexp."
            raise Wrong(f"At x = {point:g} the value is {value:g}, and should be {right:g}.{hint}")
    g = fresh(2, 5, len(x)) * (-1) ** np.arange(len(x))
    (slope,), (scaled,) = pull_back(answer, None, x), pull_back(answer, g, x)
    if not np.isfinite(given(slope)).all():
        raise Wrong("The gradient is not finite at x = ±1000. Can you write it without a bare exp?")
    if not close(scaled, g * slope):
        raise Wrong("The gradient does not follow g. A rule multiplies the slope by g.")
    for point, value, right in zip(x, np.asarray(slope), np.asarray(ops.sigmoid(x))):
        if not close(value, right):
            raise Wrong(f"At x = {point:g} the slope is {value:g}, and should be {right:g}.")
    with Graph().as_default():
        y = answer(ops.placeholder("float64", [5]))
    if all(
        op.rules is op.op_def.rules and op.op_def.defined_by != "user"
        for op in y.graph.get_operations()
    ):
        raise Wrong("That uses only minitf's ops and rules. Make your own, with tf.define_op.")
    try:
        check_gradients(answer, np.array([0, *fresh(-5, 5, 4)]), order=2)
    except AssertionError as error:
        raise Wrong(
            f"{error}\nThe second derivative is wrong. Write the rule with tf ops, so that it"
            " has a gradient too."
        ) from None
    far = ops.constant([-1000.0, 1000.0], "float64")
    with GradientTape() as outer:
        outer.watch(far)
        with GradientTape() as inner:
            inner.watch(far)
            y = answer(far)
        slope = inner.gradient(y, far)
    if not close(second := outer.gradient(slope, far), [0, 0]):
        raise Wrong(
            f"At x = ±1000 the second derivative is {np.asarray(second)}, and should be 0. Can you"
            " write the rule without a bare exp?"
        )
