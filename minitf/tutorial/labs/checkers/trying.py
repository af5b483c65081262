"""What the labs' checkers share: calling a student's function, and trying an op against minitf."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf.core import as_dtype
from minitf.tutorial.checking import Wrong, check, close, fresh, given
from minitf.tutorial.labs.records import Op
from minitf.tutorial.labs.stand_ins import borrowed
from minitf.tutorial.own_work import without


def solved(name: str, answer: Any) -> bool:
    """Whether `answer` is right. If not, it says that the cell which asks has to wait."""
    try:
        is_right = bool(check(name, answer))
    except Wrong:  # While nbgrader marks.
        is_right = False
    if not is_right:
        print(f"This cell waits for your answer to {name}.")
    return is_right


def own(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)`, which may use none of minitf and must not be blank."""
    results = []

    def call() -> bool:
        results.append(function(*arguments))  # Kept from `given`, to which an empty list is blank.
        return True

    try:
        without(call, "minitf")()
    except RecursionError:
        raise Wrong("Python runs out of stack. Use a list or a queue, not recursion.") from None
    return given(results[0]) if results[0] is None or results[0] is ... else results[0]


def on_copies(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """As `own`, for a function that must leave the arrays among its `arguments` as they are."""
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    result = own(function, *copies)
    if any(x is not copy and not np.array_equal(x, copy) for x, copy in zip(arguments, copies)):
        raise Wrong(f"{what} changes an array that it was given, which others may still need.")
    return result


def same(what: str, got: Any, want: Any, hint: str) -> None:
    """Raise `Wrong` unless `got` has the shape and the values of `want`."""
    if got is None:
        raise Wrong(f"{what} is None, and should be an array. {hint}")
    got, want = np.asarray(got if got is not ... else given(got)), np.asarray(want)
    if got.shape != want.shape:
        raise Wrong(f"{what} has shape {got.shape}, and should have {want.shape}. {hint}")
    if not close(got, want):
        at = np.argmax(~np.isclose(got, want, 1e-4, 1e-6))
        raise Wrong(f"{what} has {got.flat[at]:.5g} where {want.flat[at]:.5g} belongs. {hint}")


def truth_of(function: Callable[..., Any], count: int) -> Op:
    """What minitf makes of a function of `count` arrays."""
    return borrowed("truth", function, [as_dtype("float64")] * count)


def shapes_of(arrays: Sequence[Any]) -> str:
    """As in "(2, 3) and (3,)"."""
    return " and ".join(str(np.shape(x)) for x in arrays)


def partials_of(case: str, op: Any, g: Any, z: Any, *xs: Any) -> Sequence[Any]:
    """What the rule of `op` gives, if that is one thing for each input."""
    partials = on_copies(f"{case} backward", op.backward, g, z, *xs)
    if not isinstance(partials, (tuple, list)) or len(partials) != len(xs):
        raise Wrong(
            f"{case} backward must return a tuple with a partial for each input."
            " A tuple of one has a comma: `(partial,)`."
        )
    return given(partials)


def try_op(
    op: Any,
    function: Callable[..., Any],
    xs: Sequence[np.ndarray],
    hint: str,
    forward_hint: str = "",
    setting: str = "",
) -> None:
    """Compare `op` with minitf's `function` at `xs`. The `hint` is for a wrong gradient."""
    case = f"For {given(op).name}{setting} on {shapes_of(xs)},"
    truth = truth_of(function, len(xs))
    z = truth.forward(*xs)
    same(f"{case} the result", on_copies(f"{case} forward", op.forward, *xs), z, forward_hint)
    g = fresh(-2, 2, *z.shape)
    wanted = truth.backward(g, z, *xs)
    for i, (got, want) in enumerate(zip(partials_of(case, op, g, z, *xs), wanted)):
        same(f"{case} the partial for input {i}", got, want, hint)
    own(op.forward, *(np.array(x * fresh(0.1, 0.9, *x.shape)) for x in xs))
    if not all(map(close, partials_of(case, op, g, z, *xs), wanted)):
        raise Wrong(f"{case} backward relies on the latest forward. One op serves many tensors.")
