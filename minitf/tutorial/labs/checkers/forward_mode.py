"""Lab 4: tangent rules, the order to apply them in, Jacobians, and a test of both modes."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes
from minitf.tutorial.labs.checkers.mazes import mazes
from minitf.tutorial.labs.checkers.tape import (
    AWKWARD,
    ELEMENTWISE,
    awkward_operands,
    operands,
    try_kink,
)
from minitf.tutorial.labs.checkers.trying import on_copies, own, same, shapes_of, truth_of
from minitf.tutorial.labs.records import Op, Tensor

_NUDGE = 1e-6


@exercise
def lab4_rules(answer: Any) -> None:
    """A dict from each op's name to `rule(d, z, *inputs)`, which gives the tangent of `z`."""
    a, b, c = fresh_sizes(4, 8, 3)
    for name, (function, count) in {**ELEMENTWISE, "matmul": (ops.matmul, 2)}.items():
        if name not in answer:
            raise Wrong(f"There is no rule for {name!r}.")
        forward = truth_of(function, count).forward
        pairs: list[Any] = [((a, b), (a, b)), ((a, b), (b,)), ((a, 1), (a, b))]
        if name == "matmul":
            pairs = [((a, b), (b, c)), ((2, a, b), (2, b, c)), ((a, b), (3, b, c))]
        for shapes in pairs:
            hint = "Each input moves the result by its own tangent times its slope. They add up."
            _try_rule(name, answer[name], forward, operands(name, *shapes[:count]), hint)
        with np.errstate(all="ignore"):
            if name != "matmul":
                _try_rule(name, answer[name], forward, awkward_operands(name, count), AWKWARD)
            if name == "relu":
                try_kink(own(answer[name], (np.ones(1),), np.zeros(1), np.zeros(1)))


def _try_rule(name: str, rule: Any, forward: Any, xs: list[np.ndarray], hint: str) -> None:
    d = tuple(fresh(-2, 2, *x.shape) for x in xs)
    ahead, behind = (forward(*(x + h * dx for x, dx in zip(xs, d))) for h in (_NUDGE, -_NUDGE))
    case = f"For {name} on {shapes_of(xs)}, the"
    got = on_copies(f"{case} rule", rule, tuple(map(np.copy, d)), forward(*xs), *xs)
    same(f"{case} tangent", got, (ahead - behind) / (2 * _NUDGE), hint)


@exercise
def lab4_order(answer: Any) -> None:
    """`answer(y)` lists `y` and all behind it, each once and after its inputs."""
    for maze in mazes():
        order = list(own(answer, maze.y))
        place = {z: i for i, z in enumerate(order)}
        if len(place) < len(order):
            raise Wrong(f"{maze.case} a tensor is listed twice.")
        if place.keys() != {maze.tensors[i] for i in maze.behind_y()}:
            raise Wrong(f"{maze.case} it must list y and all that y is made from, the leaves too.")
        if any(place[x] > place[z] for z in order for x in z.inputs):
            raise Wrong(f"{maze.case} a tensor comes before one of its inputs. Seen is not done.")


@exercise
def lab4_tangent(answer: Any) -> None:
    """`answer(y, xs, directions, rules)` gives the tangent of `y`."""
    for maze in mazes(inner_xs=False):
        directions = [fresh(-2, 2, *x.value.shape) for x in maze.xs]
        want = sum(maze.slope(i) * v for i, v in zip(maze.numbers, directions))
        got = own(answer, maze.y, maze.xs, directions, maze.tangents)
        hint = "Each x moves along its own direction, and the other leaves stand still."
        same(f"{maze.case} the tangent", got, want, hint)
        if max(maze.calls.values(), default=0) > 1:
            raise Wrong(f"{maze.case} a rule is called twice. Keep each tangent in a dict.")
    x, data = Tensor(fresh(-2, 2, 2)), Tensor(fresh(-2, 2, 3))
    join = Op("join", np.append, lambda g, z, x, y: (g[:2], g[2:]))
    y = Tensor(join.forward(x.value, data.value), join, (x, data))
    got = own(answer, y, [x], [np.ones(2)], {"join": lambda d, *_: np.append(*d)})
    hint = "A leaf that stands still has zeros of its own shape."
    same("For x joined to data, the tangent", got, [1, 1, 0, 0, 0], hint)


@exercise
def lab4_jacobian(answer: Any) -> None:
    """`answer(push, shape)` gives all slopes, with the result's axes before the input's."""
    a, b, c = fresh_sizes(2, 5, 3)
    pairs: list[Any] = [((a,), (b,)), ((a,), (a,)), ((), (a,)), ((c,), (a, b)), ((a, b), ())]
    for result, shape in [*pairs, ((1,), (a, 1))]:
        want = fresh(-2, 2, *result, *shape)

        def push(v: Any, want: Any = want, shape: Any = shape) -> Any:
            if np.shape(v) != shape:
                raise Wrong(f"A direction must have the shape of x, {shape}, not {np.shape(v)}.")
            return np.tensordot(want, v, len(shape))

        hint = "One push gives a column: all of y, for one element of x."
        same(f"From {shape} to {result}, the Jacobian", own(answer, push, shape), want, hint)


@exercise
def lab4_agree(answer: Any) -> None:
    """`answer(op, tangent, *values)` says whether the two rules are each other's transposes."""
    n, m = fresh_sizes(3, 6, 2)
    a, b, turn = fresh(-2, 2, n, n), fresh(-2, 2, n, m), np.roll(np.eye(n), 1, axis=0)

    def linear(a: Any, b: Any, backward: Any) -> Op:
        return Op("linear", lambda x, y: a @ x + b @ y, backward)

    def scaled(size: float, error: float) -> Op:
        factor = size * (1 + error)
        return linear(size * a, size * b, lambda g, *_: (factor * g @ a, factor * g @ b))

    draw = "Draw g and every tangent at random."
    digits = "Ask for about six digits, and allow no fixed error, whatever the size of the numbers."
    cases = [
        ("is right", scaled(1, 0), digits),
        ("is wrong for the first input", linear(a, b, lambda g, *_: (2 * g @ a, g @ b)), draw),
        ("is wrong for the second input", linear(a, b, lambda g, *_: (g @ a, -g @ b)), draw),
        ("ignores g", linear(a, b, lambda *_: (a.sum(0), b.sum(0))), draw),
        ("has its numbers in wrong places", linear(turn, b, lambda g, *_: (turn @ g, g @ b)), draw),
        ("is 0.1% too large", scaled(1, 1e-3), digits),
        ("is 0.1% too small", scaled(1, -1e-3), digits),
        ("is right but for rounding, with huge slopes", scaled(1e12, 1e-13), digits),
        ("doubles slopes that are tiny", scaled(1e-12, 1), digits),
    ]
    for text, op, hint in cases:

        def tangent(d: Any, z: Any, x: Any, y: Any, op: Op = op) -> Any:
            return op.forward(*d)

        # A right answer draws random numbers, and may be unlucky once.
        said = [own(answer, op, tangent, fresh(-2, 2, n), fresh(-2, 2, m)) for _ in range(7)]
        if sum(bool(one) != text.startswith("is right") for one in said) > 2:
            raise Wrong(f"It misjudges a backward rule that {text}. {hint}")
