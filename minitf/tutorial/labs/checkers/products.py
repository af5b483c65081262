"""Lab 3: broadcasting, sums, matrix products and the loss."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes
from minitf.tutorial.labs.checkers.tape import (
    AWKWARD,
    ELEMENTWISE,
    awkward_operands,
    by_name,
    operands,
)
from minitf.tutorial.labs.checkers.trying import on_copies, own, same, shapes_of, truth_of, try_op

Shape = tuple[int, ...]


def broadcasts() -> Iterator[tuple[Shape, Shape]]:
    """Pairs of shapes that broadcast, the plainest first."""
    a, b, c = fresh_sizes(2, 6, 3)
    pairs: list[tuple[Shape, Shape]] = [((a, b), (a, b)), ((b,), (a, b)), ((), (a, b)), ((), ())]
    pairs += [((a, 1), (a, b)), ((a, 1), (1, b)), ((a,), (a, a)), ((b, 1), (a, b, c))]
    pairs += [((1, b, 1), (a, b, c)), ((c,), (a, b, c)), ((1,), (1, 1)), ((1, c), (b, a, 1, c))]
    for x, y in pairs:
        yield from dict.fromkeys([(x, y), (y, x)])


@exercise
def lab3_unbroadcast(answer: Any) -> None:
    """`answer(g, shape)` is the gradient of a broadcast from `shape` to the shape of `g`."""
    for shape, other in broadcasts():
        g = fresh(-2, 2, *np.broadcast_shapes(shape, other))
        stretch = truth_of(functools.partial(ops.add, y=np.zeros(g.shape)), 1)
        (want,) = stretch.backward(g, None, np.zeros(shape))
        hint = "Shapes line up at their right ends. Sum over each axis that was added or stretched."
        got = on_copies("It", answer, g, shape)
        same(f"From {g.shape} back to {shape}, the result", got, want, hint)


@exercise
def lab3_arithmetic(answer: Any) -> None:
    """A list of add, mul and div, which broadcast."""
    for name, op in by_name(answer, "add", "mul", "div").items():
        for shapes in broadcasts():
            hint = "Multiply by the slope first, and then undo the broadcast."
            try_op(op, ELEMENTWISE[name][0], operands(name, *shapes), hint)
        with np.errstate(all="ignore"):
            try_op(op, ELEMENTWISE[name][0], awkward_operands(name, 2), AWKWARD, AWKWARD)


@exercise
def lab3_shapes(answer: Any) -> None:
    """`(sum_over, reshape_to)`, which make an op from a tuple of axes, or from a shape."""
    sum_over, reshape_to = answer
    a, b, c = fresh_sizes(2, 6, 3)
    for shape in [(a, b, c), (a, a, a), (a, 1, c)]:
        for axes in [(0,), (1,), (-1,), (0, 2), (2, -3), (0, 1, 2), ()]:
            hint = "Each element that went into a sum gets that sum's g. Put the axes back first."
            total = functools.partial(ops.reduce_sum, axis=list(axes))
            x, dropped = fresh(-2, 2, *shape), "Sum over just the given axes, and drop only those."
            try_op(own(sum_over, axes), total, [x], hint, dropped, f" over {axes}")
    for new in [(a * b, c), (c, b, a), (a, -1), (1, -1, 1)]:
        reshape = functools.partial(ops.reshape, shape=list(new))
        hint = "The elements keep their order, on the way back too."
        try_op(own(reshape_to, new), reshape, [fresh(-2, 2, a, b, c)], hint, "", f" to {new}")


@exercise
def lab3_matmul(answer: Any) -> None:
    """The op `x @ y`, for two or more axes each."""
    n, k, m, a, b = fresh_sizes(2, 7, 5)
    hint = "Which product of g and the other input, transposed, has the shape of this one?"
    for left, right in [((n, n), (n, n)), ((n, k), (k, m)), ((1, k), (k, 1))]:
        try_op(answer, ops.matmul, [fresh(-2, 2, *left), fresh(-2, 2, *right)], hint)
    hint = "Swap only the last two axes. Those before them broadcast, and that must be undone."
    batches = [((a,), (a,)), ((a,), ()), ((), (a,)), ((a, 1), (b,)), ((b,), (a, 1)), ((a,), (1,))]
    for first, second in batches:
        xs = [fresh(-2, 2, *first, n, k), fresh(-2, 2, *second, k, m)]
        try:
            try_op(answer, ops.matmul, xs, hint)
        except ValueError as error:
            raise Wrong(f"For {shapes_of(xs)} it fails: {error}\n{hint}") from None


@exercise
def lab3_loss(answer: Any) -> None:
    """`answer(labels)` is the op from logits to their mean cross-entropy."""
    for scale, offset in [(3, 0), (1000, 0), (3, 900)]:
        rows, classes = fresh_sizes(4, 10, 2)
        labels = np.random.default_rng().integers(classes - 1, size=rows)
        labels[0] = classes - 1 if offset else 0  # A batch need not have the last class.
        logits = fresh(-scale, scale, rows, classes) + np.linspace(-offset, offset, rows)[:, None]
        if scale == 1000:  # As sure as can be, of a wrong class.
            logits[0, :-1], logits[0, -1] = -scale, scale

        def loss(x: Any, labels: Any = labels) -> Any:
            each = ops.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=x)
            return ops.reduce_mean(each)

        hint = "The loss is a mean over the rows, and g is not always 1."
        if scale + offset > 100:
            hint = "Shift each row by its own maximum, and take no log of a probability."
        with np.errstate(all="ignore"):
            try_op(own(answer, labels), loss, [logits], hint, hint)
