"""Checkers for the lessons on forward mode, batching and memory."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import errors, ops
from minitf.control_flow.primitives import Enter
from minitf.core import Graph
from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes, given
from minitf.tutorial.exercises.comparing import expect, in_numpy
from minitf.tutorial.own_work import without

_MAPS = "minitf.autodiff.batching", "minitf.control_flow", "minitf.autodiff.python_ops"


@exercise
def layer_tangent(answer: Callable[..., Any]) -> None:
    """`answer(x, W, dx, dW)` is the tangent of `tanh(x @ W)`."""
    for speed in (1, 1, 1, 100):  # At a high speed, a coarse nudge is far off.
        rows, inputs, outputs = fresh_sizes(2, 7, 3)
        (x, dx), (w, dw) = fresh(-1, 1, 2, rows, inputs), fresh(-1, 1, 2, inputs, outputs)
        dx, dw = speed * dx, speed * dw
        slope, by_x, by_w = 1 - np.tanh(x @ w) ** 2, dx @ w, x @ dw
        mistakes = {
            "W moves too.": slope * by_x,
            "x moves too.": slope * by_w,
            "That is the tangent of x @ W. It has yet to go through tanh.": by_x + by_w,
            "Let one factor move at a time, while the other stands still.": slope * (dx @ dw),
        }
        got, hint = in_numpy(answer, x, w, dx, dw), "Go forward one op at a time."
        expect("The tangent", got, slope * (by_x + by_w), hint, mistakes)


class _Passes:
    """The two ways to ask about a Jacobian, which count how often they are used."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.count = 0
        self.forward = lambda v: matrix @ self._vector("forward", v, matrix.shape[1])
        self.backward = lambda g: self._vector("backward", g, matrix.shape[0]) @ matrix

    def _vector(self, name: str, x: Any, size: int) -> np.ndarray:
        self.count += 1
        if np.shape(x) != (size,):
            raise Wrong(f"Here {name} takes one vector of {size} numbers, not shape {np.shape(x)}.")
        return np.asarray(x)


@exercise
def cheap_jacobian(answer: Callable[..., Any]) -> None:
    """`answer(forward, backward, outputs, inputs)` finds a Jacobian in the fewest passes."""
    a, b, c = fresh_sizes(2, 30, 3)
    for outputs, inputs in [(a, b), (b, a), (c, c), (1, a), (b, 1)]:
        passes = _Passes(matrix := fresh(-9, 9, outputs, inputs))
        got = given(answer(passes.forward, passes.backward, outputs, inputs))
        case = f"For {outputs} outputs and {inputs} inputs"
        turned = {"It is transposed. Which pass gives a row, and which a column?": matrix.T}
        expect(f"{case}, J", got, matrix, "Which vector picks out one column, or one row?", turned)
        if passes.count > min(outputs, inputs):
            raise Wrong(f"{case}, J is right, but fewer than {passes.count} calls would do.")


def _refuse_loops(answer: Callable[..., Any], *shapes: tuple[int, ...]) -> None:
    """A loop over the examples shows as a graph that grows with the batch."""
    counts = []
    for size in (3, 12):
        with Graph().as_default() as graph:
            batches = [ops.placeholder("float32", (size, *shape)) for shape in shapes]
            try:
                answer(*batches)
            except (TypeError, AttributeError, NotImplementedError) as error:
                raise Wrong(f"Use only tf ops, so that it works in a graph too: {error}") from None
        counts.append(len(graph.get_operations()))
        if any(op.is_a(Enter) for op in graph.get_operations()):
            raise Wrong("The values are right, but they come from a loop.")
    if counts[1] > counts[0]:
        raise Wrong("The values are right, but more examples take more ops: there is a loop.")


@exercise
def batched_add(answer: Callable[..., Any]) -> None:
    """`answer(xs, ys)` adds each example of one to that of the other, with broadcasting."""
    own = without(answer, *_MAPS)
    count, *sizes = fresh_sizes(2, 6, 4)
    shapes = [tuple(sizes[3 - rank :]) for rank in range(4)] + [(sizes[1], 1), (1,)]
    for x, y in itertools.product(shapes, shapes):
        xs, ys = (fresh(-9, 9, count, *shape).astype("float32") for shape in (x, y))
        case = f"For {count} examples of shapes {x} and {y}"
        hint = "Broadcasting lines axes up from the right. Where do the two batch axes end up?"
        try:
            got = own(ops.constant(xs), ops.constant(ys))
        except (ValueError, errors.InvalidArgumentError) as error:
            raise Wrong(f"{case}: {str(error).splitlines()[0]}\n{hint}") from None
        expect(f"{case}, the result", got, [a + b for a, b in zip(xs, ys)], hint)
    for x, y in [(shapes[1], shapes[3]), (shapes[2], ()), (shapes[1], shapes[1])]:
        _refuse_loops(answer, x, y)


@exercise
def clipped_mean(answer: Callable[..., Any]) -> None:
    """`answer(loss, w, xs, limit)` is the mean of each example's gradient, cut to `limit`."""
    calls = []

    def loss(w: Any, x: Any) -> Any:
        calls.append(1)
        if x.shape.rank != 1:
            raise Wrong(f"`loss` takes one example, a vector, and was given shape {x.shape}.")
        return ops.reduce_sum(ops.sin(ops.matmul(x[None], w)))

    for has_zero in (False, True):
        inputs, outputs = fresh_sizes(2, 6, 2)
        w = fresh(-1, 1, inputs, outputs).astype("float32")
        xs = (fresh(-1, 1, 12, inputs) * fresh(0.1, 4, 12, 1)).astype("float32")
        xs[0] *= not has_zero
        each = xs[:, :, None] * np.cos(xs @ w)[:, None, :]
        lengths = np.linalg.norm(each, axis=(1, 2), keepdims=True)
        limit, mean = float(np.median(lengths)), each.mean(0)
        want = (each * limit / np.maximum(lengths, limit)).mean(0)
        calls.clear()
        got = given(answer(loss, ops.Variable(w), ops.constant(xs), limit))
        if has_zero and np.isnan(got).any():
            raise Wrong("The result is NaN. What do you divide by, when a gradient is 0?")
        mistakes = {
            "Shrink each example's gradient, by its whole length, before the mean is taken.": (
                mean * limit / max(limit, float(np.linalg.norm(mean)))
            ),
            "A gradient that is short enough stays as it is.": (
                (each * limit / np.maximum(lengths, 1e-30)).mean(0)
            ),
            "That is the sum.": want * len(xs),
        }
        hint = "Shrink all of a gradient's elements alike, by its whole length."
        expect("The mean", got, want, hint, mistakes)
        if len(calls) >= len(xs):
            raise Wrong("The values are right, but `loss` ran for each example: there is a loop.")


class _Chain:
    """Steps that count their calls, and the states that are alive."""

    def __init__(self) -> None:
        self.steps = self.most_alive = 0
        self.visited: list[int] = []
        alive = self._alive = weakref.WeakSet[Any]()

        class State:
            number: int

            def __new__(cls) -> State:  # A copy comes through here too.
                alive.add(state := super().__new__(cls))
                return state

        self._kind = State

    def state(self, number: int) -> Any:
        state = self._kind()
        state.number = number
        return state

    def step(self, h: Any) -> Any:
        following = self.state(h.number + 1)
        self.steps, self.most_alive = self.steps + 1, max(self.most_alive, len(self._alive))
        return following

    def back(self, h: Any, g: float) -> float:
        self.visited.append(h.number)
        self.most_alive = max(self.most_alive, len(self._alive))
        return _slope(h.number) * g


def _slope(number: int) -> float:
    return 1 + float(np.sin(number + 1)) / 4


@exercise
def checkpointing(answer: Callable[..., Any]) -> None:
    """`answer(step, back, x, g, n)` goes back through `n` steps in about √n room."""
    for n in [*range(1, 31), *sorted(fresh_sizes(31, 398, 4)), 399, 400]:
        chain, g = _Chain(), float(fresh(1, 9))
        got = given(answer(chain.step, chain.back, chain.state(0), g, n))
        if chain.visited != list(reversed(range(n))):
            first = ", ".join(map(str, chain.visited[:8])) + ", …" * (len(chain.visited) > 8)
            raise Wrong(
                f"With n = {n}, `back` got the states [{first}], counting x as 0. It needs the"
                " input of each step, last one first. Is the last block as long as the others?"
            )
        want = g * np.prod([_slope(i) for i in range(n)])
        expect("The gradient", got / want, 1.0, "Hand what `back` returns to its next call.")
        if chain.most_alive > 3 * n**0.5 + 5:
            raise Wrong(
                f"With n = {n}, {chain.most_alive} states are alive at once, and"
                f" {int(3 * n**0.5 + 5)} are allowed. Which ones could you make again?"
            )
        if chain.steps > 2 * n:
            raise Wrong(
                f"With n = {n}, `step` ran {chain.steps} times, and {2 * n} are allowed. When you"
                " make a block again, keep its states until you have gone back through it."
            )
