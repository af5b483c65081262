"""Lab 1: ops, a tape, tensors, and the way back along the tape."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes
from minitf.tutorial.labs.checkers.mazes import mazes, try_gradients, try_sums
from minitf.tutorial.labs.checkers.trying import own, partials_of, same, try_op
from minitf.tutorial.labs.records import Op

# For each op: minitf's, and how many inputs it has.
ELEMENTWISE: dict[str, tuple[Callable[..., Any], int]] = {
    "add": (ops.add, 2),
    "mul": (ops.multiply, 2),
    "div": (ops.divide, 2),
    "neg": (ops.negative, 1),
    "exp": (ops.exp, 1),
    "log": (ops.log, 1),
    "tanh": (ops.tanh, 1),
    "relu": (ops.relu, 1),
}
AWKWARD = "An input may be 0 or huge. Do you divide by it, or take its exp?"
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "x + y": lambda x, y: x + y,
    "x - y": lambda x, y: x - y,
    "x * y": lambda x, y: x * y,
    "x / y": lambda x, y: x / y,
    "-x": lambda x, y: -x,
}


def operands(name: str, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    """Fresh inputs for an op: away from 0, and of both signs unless it is the logarithm."""
    signs = [np.sign(fresh(0 if name == "log" else -1, 1, *shape)) for shape in shapes]
    return [np.array(sign * fresh(0.1, 4, *np.shape(sign))) for sign in signs]


def awkward_operands(name: str, count: int) -> list[np.ndarray]:
    """Inputs with a 0 wherever the op has a slope there, and for tanh with huge numbers."""
    xs = operands(name, *[(4,)] * count)
    for i in range({"log": 0, "relu": 0, "div": 1}.get(name, count)):
        xs[i][i] = 0
    if name == "tanh":
        xs[0][2:] = -1000, 1000
    return xs


def try_kink(slope: Any) -> None:
    """Relu has no one slope at 0, so any between those of its two sides will do."""
    if not np.all((np.asarray(slope) >= 0) & (np.asarray(slope) <= 1)):
        raise Wrong(f"At x = 0 the slope of relu must be from 0 to 1, and yours is {slope}.")


def by_name(answer: Any, *names: str) -> dict[str, Any]:
    """The ops in the list `answer` that have these names."""
    found = {op.name: op for op in answer}
    if missing := [name for name in names if name not in found]:
        raise Wrong(f"There is no op with the name {missing[0]!r}.")
    return {name: found[name] for name in names}


@exercise
def lab1_ops(answer: Any) -> None:
    """A list of the elementwise ops, for inputs of one shape."""
    for name, op in by_name(answer, *ELEMENTWISE).items():
        function, count = ELEMENTWISE[name]
        for shape in [(), tuple(fresh_sizes(5, 9, 2))]:
            xs = operands(name, *[shape] * count)
            try_op(op, function, xs, "A partial is g times the slope in that input.")
        with np.errstate(all="ignore"):
            try_op(op, function, awkward_operands(name, count), AWKWARD, AWKWARD)
            if name == "relu":
                try_kink(*partials_of("For relu,", op, np.ones(1), np.zeros(1), np.zeros(1)))


@exercise
def lab1_tape(answer: Any) -> None:
    """`(Tape, remember)`: each open tape lists in `tensors` what `remember` is given."""
    tape_class, remember = answer
    outer, inner = own(tape_class), own(tape_class)
    own(lambda: outer.tensors)
    if outer.tensors is inner.tensors:
        raise Wrong("Two tapes share one list. Make it in `__init__`.")
    a, b, c, d, e, f = (object() for _ in range(6))
    remember(a)
    with outer as entered:
        remember(b)
        with inner:
            remember(c)
        remember(d)
    remember(e)
    if entered is not outer:
        raise Wrong("`with Tape() as tape` gets what `__enter__` returns. That must be the tape.")
    if a in outer.tensors or e in outer.tensors or d in inner.tensors:
        raise Wrong("A tape hears of tensors outside its `with` block.")
    if list(outer.tensors) != [b, c, d] or list(inner.tensors) != [c]:
        raise Wrong("With one tape inside another, each must list all of its block, oldest first.")
    with contextlib.suppress(ZeroDivisionError):
        with tape_class() as broken:
            raise ZeroDivisionError
        raise Wrong("Your tape swallows errors. `__exit__` must not return a true value.")
    remember(f)
    if broken.tensors:
        raise Wrong("After an error in its block, the tape stays open.")


@exercise
def lab1_tensor(answer: Any) -> None:
    """`(Tensor, apply, Tape)`: `apply` makes a tensor that knows its op, and operators call it."""
    tensor, apply, tape_class = answer
    op, values = Op("hypot", np.hypot, lambda g, z, x, y: (g * x / z, g * y / z)), fresh(1, 4, 2, 3)
    own(apply, op, *values)
    own(lambda: tape_class().tensors)
    x = own(tensor, [1, 2, 3])
    if not isinstance(x.value, np.ndarray) or x.value.dtype.kind != "f":
        raise Wrong("Tensor([1, 2, 3]).value must be a NumPy array of floats.")
    if x.op is not None or len(x.inputs):
        raise Wrong("A leaf has None for its op, and no inputs.")
    with tape_class() as tape:
        z = own(apply, op, x, values[0])
    if not isinstance(z, tensor) or z.op is not op or len(z.inputs) != 2 or z.inputs[0] is not x:
        raise Wrong("`apply` must return a Tensor that holds the op and the very inputs it got.")
    if not isinstance(z.inputs[1], tensor):
        raise Wrong("An input that is no Tensor must become a leaf.")
    same("The value from `apply`", z.value, np.hypot([1, 2, 3], values[0]), "Use `op.forward`.")
    if list(tape.tensors) != [z]:
        raise Wrong("An open tape must hear of the result of `apply`, once, and of no leaf.")
    x, y, number = tensor(values[0]), tensor(values[1]), float(fresh(5, 9))
    for text, operator in _OPERATORS.items():
        for left, right in [(x, y), (x, number), (number, y)][: 1 if text == "-x" else 3]:
            _try_operator(text, operator, left, right, tensor)


def _try_operator(text: str, operator: Any, left: Any, right: Any, tensor: type) -> None:
    operands = [left] if text == "-x" else [left, right]
    for name, operand in zip("xy", operands):
        text = text if isinstance(operand, tensor) else text.replace(name, f"{operand:.3g}")
    try:
        z = own(operator, left, right)
    except TypeError as error:
        raise Wrong(f"`{text}` fails: {error}. Which method does Python look for?") from None
    want = operator(*(getattr(one, "value", one) for one in (left, right)))
    same(f"`{text}`", getattr(z, "value", None), want, "Mind the order of the operands.")
    behind = [z]
    for one in behind:
        behind += one.inputs
        if one.op and not close(one.op.forward(*(x.value for x in one.inputs)), one.value):
            raise Wrong(f"In `{text}`, a tensor's value is not what its op makes of its inputs.")
    if any(isinstance(one, tensor) and one not in behind for one in operands):
        raise Wrong(f"`{text}` forgets where it came from. Go through `apply`.")


@exercise
def lab1_backward(answer: Any) -> None:
    """`answer(tensors, y, xs)` gives the gradients, from a tape's list of tensors."""
    for maze in mazes():
        tensors = [z for z in maze.tensors if z.op]
        later = Op("later", np.negative, lambda g, z, x: (-g,))  # The tape need not end at y.
        tensors.append(type(maze.y)(-maze.y.value, later, (maze.y,)))
        try:
            got = own(answer, tensors, maze.y, maze.xs)
        except KeyError:
            raise Wrong(
                f"{maze.case} it looks up a gradient that is not there. y need not depend on all"
                " that is on the tape, or on each x."
            ) from None
        try_gradients(maze, got)
    try_sums(lambda tensors, xs: own(answer, tensors, tensors[-1], xs))
