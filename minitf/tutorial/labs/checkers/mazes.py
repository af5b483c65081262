"""Graphs to try a walk on, made of ops that no student has seen.

A maze lists, for each tensor, the numbers of its inputs. The last tensor is `y`. True slopes come
from running it again with an imaginary nudge: f(x + ih) is f(x) + ih f'(x), for a tiny h.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf.tutorial.checking import Wrong, fresh
from minitf.tutorial.labs.checkers.trying import same
from minitf.tutorial.labs.records import Op, Tensor

_NUDGE = 1e-30
_MOST_LOOKS = 20_000  # At one tensor's inputs. A walk along every path needs millions.


class _Watched(Tensor):
    """Stops a walk that would not end in a lifetime."""

    looks = 0

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        self.looks += 1
        if self.looks > _MOST_LOOKS:
            raise Wrong("It takes too many steps. Go into each tensor once, not once per path.")
        return self._inputs

    @inputs.setter
    def inputs(self, inputs: tuple[Tensor, ...]) -> None:
        self._inputs = inputs


class Maze:
    """`tensors`, oldest first. `calls` counts the uses of each one's rules."""

    def __init__(self, text: str, inputs: Sequence[Sequence[int]], leaves: Sequence[int]) -> None:
        self.case, self.inputs = f"For {text},", inputs
        self.calls: Counter[int] = Counter()
        self.tangents: dict[str, Any] = {}
        self.tensors: list[Tensor] = []
        self._below: list[int] = []  # Bit j of entry i says whether tensor i depends on tensor j.
        weights, leaf_values = fresh(0.9, 1.1, len(inputs), 3), fresh(-2, 2, len(inputs), 3)
        for i, sources in enumerate(inputs):
            xs = tuple(self.tensors[j] for j in sources)
            op = self._op(i, weights[i, : len(xs)] / len(xs)) if xs else None
            value = op.forward(*(x.value for x in xs)) if op else leaf_values[i]
            self.tensors.append(_Watched(value, op, xs))
            self._below.append(1 << i)
            for j in sources:
                self._below[i] |= self._below[j]
        self.y, self.numbers = self.tensors[-1], list(leaves)
        self.xs = [self.tensors[i] for i in leaves]

    def _op(self, i: int, weights: np.ndarray) -> Op:
        is_long = len(self.inputs) > 1000
        bend = 1e-4 if is_long else 0.2  # So that a long chain's slope stays near 1.
        weights = weights**0.01 if is_long else weights

        def forward(*xs: Any) -> Any:
            return sum(w * (x + bend * np.sin(x)) for w, x in zip(weights, xs, strict=True))

        def slopes(z: Any, xs: Any) -> list[Any]:
            self.calls[i] += 1
            if not all(isinstance(x, np.ndarray) for x in (z, *xs)):
                raise Wrong("A rule takes arrays, not tensors: give it each one's `.value`.")
            if not np.array_equal(z, self.tensors[i].value):
                raise Wrong("A rule's second argument is the value of the op's result.")
            return [w * (1 + bend * np.cos(x)) for w, x in zip(weights, xs, strict=True)]

        def backward(g: Any, z: Any, *xs: Any) -> tuple[Any, ...]:
            return tuple(g * slope for slope in slopes(z, xs))

        def tangent(d: Any, z: Any, *xs: Any) -> Any:
            if any(np.shape(one) != z.shape for one in d):
                raise Wrong("Each tangent has the shape of its tensor, also where it is zero.")
            return sum(one * slope for one, slope in zip(d, slopes(z, xs), strict=True))

        self.tangents[f"op{i}"] = tangent
        return Op(f"op{i}", forward, backward)

    def needs(self, i: int, j: int) -> bool:
        """Whether tensor `i` is tensor `j`, or is computed from it."""
        return bool(self._below[i] >> j & 1)

    def behind_y(self) -> list[int]:
        """The numbers of `y` and of all that it is computed from."""
        return [i for i in range(len(self.tensors)) if self.needs(-1, i)]

    def between(self) -> list[int]:
        """Those of them that are, or are computed from, one of `xs`."""
        return [i for i in self.behind_y() if any(self.needs(i, j) for j in self.numbers)]

    def slope(self, number: int) -> np.ndarray:
        """Of each element of `y`, in the same element of one tensor."""
        values: list[Any] = []
        for i, (z, sources) in enumerate(zip(self.tensors, self.inputs)):
            value = z.op.forward(*(values[j] for j in sources)) if z.op else z.value
            values.append(value + 1j * _NUDGE * (i == number))
        return values[-1].imag / _NUDGE


def mazes(inner_xs: bool = True) -> Iterator[Maze]:
    """From the smallest up. With `inner_xs`, some of the xs are no leaves."""
    yield Maze("y = f(g(x))", [(), (0,), (1,)], [0])
    yield Maze("y = f(x, x)", [(), (0, 0)], [0])
    yield Maze("a = f(x); b = g(a); y = h(a, b)", [(), (0,), (1,), (1, 2)], [0])
    yield Maze("a = f(x); b = g(a); y = h(b, a)", [(), (0,), (1,), (2, 1)], [0])
    yield Maze("y = h(f(x), g(x))", [(), (0,), (0,), (1, 2)], [0])
    yield Maze("a = f(x); unused = g(a); y = h(a)", [(), (0,), (1,), (1,)], [0])
    yield Maze("y = f(x, g(data))", [(), (), (1,), (0, 2)], [0])
    yield Maze("y = f(x), with a second x that is not used", [(), (), (0,)], [0, 1])
    yield Maze("y = f(data), with an x that is not used", [(), (), (0,)], [1])
    yield Maze("y = x", [()], [0])
    if inner_xs:
        yield Maze("a = f(data); y = g(a), with xs = [a]", [(), (0,), (1,)], [1])
        yield Maze("a = f(x); y = g(a, x), with xs = [a, x]", [(), (0,), (1, 0)], [1, 0])
        yield Maze("y = f(x), with xs = [x, x]", [(), (0,)], [0, 0])
    rng = np.random.default_rng()
    for _ in range(5):
        tangle = [rng.integers(max(0, i - 6), i, rng.integers(1, 4)).tolist() for i in range(4, 16)]
        xs = rng.choice(10 if inner_xs else 4, 2, replace=False).tolist()
        yield Maze("a random graph", [(), (), (), (), *tangle], xs)
    yield Maze("40 times x = f(x, x)", [(), *((i, i) for i in range(40))], [0])
    yield Maze("a chain of 4,000 ops", [(), *((i,) for i in range(4000))], [0])


def try_gradients(maze: Maze, got: Any) -> None:
    """Raise `Wrong` unless `got` has the gradient for each of the maze's xs."""
    if not isinstance(got, (list, tuple)) or len(got) != len(maze.xs):
        raise Wrong(f"{maze.case} it must return a list, with an array for each of xs.")
    if max(maze.calls.values(), default=0) > 1:
        raise Wrong(f"{maze.case} a rule is called twice. Call it once, when its `g` is complete.")
    for number, g in zip(maze.numbers, got):
        hint = "Start from ones. The partials that reach one tensor add up."
        if not maze.needs(-1, number):
            hint = "An x that y does not depend on gets zeros of its own shape."
        same(f"{maze.case} a gradient", g, maze.slope(number), hint)


def try_sums(gradients: Callable[[list[Tensor], list[Tensor]], Any]) -> None:
    """`gradients(tensors, xs)` on sums, whose rule hands the very same array to both inputs."""
    add = Op("add", np.add, lambda g, z, x, y: (g, g))
    a, b = Tensor(fresh(-2, 2, 3)), Tensor(fresh(-2, 2, 3))
    c = Tensor(a.value + b.value, add, (a, b))
    y = Tensor(c.value + a.value, add, (c, a))
    hint = "A rule may hand one array to two inputs, so `+=` changes both. Make a new array."
    for g, want in zip(gradients([c, y], [a, b]), (2.0, 1.0)):
        same("For y = (a + b) + a, a gradient", g, np.full(3, want), hint)
    (g,) = gradients([c, y], [Tensor(fresh(-2, 2, 2, 4))])
    same("For an unused x, the gradient", g, np.zeros((2, 4)), "It gets zeros of its own shape.")
