"""Trace the two branches of an `if` into a `cond`."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from minitf import ops
from minitf.control_flow import cond
from minitf.tracing.autograph.jumps import RESULT
from minitf.tracing.autograph.refusals import describe, refusal
from minitf.tracing.autograph.state import MISSING, State, Values
from minitf.tracing.autograph.values import data_of, matched, stand_in, with_data

_FLAG = re.compile(r"(break|continue|return)_\d+_")


def choose(test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`then() if test else otherwise()`, for a symbolic `test`."""
    state = State([then, otherwise])

    def branch(function: Callable[[], Any]) -> Callable[[], Values]:
        def evaluate() -> Values:
            results: list[Any] = []
            state.trace(lambda: results.append(function()), {})
            return {"the expression": results[0]}

        return evaluate

    return _merge(test, branch(then), branch(otherwise), lambda *_: False)["the expression"]


def trace_if(test: Any, then: Callable, otherwise: Callable | None, state: State) -> None:
    """Trace both blocks and merge their variables. No `otherwise` means that a jump was taken."""
    before = state.get()

    def may_lack(name: str, values: Values) -> bool:
        """Nobody reads a result before `return`, nor the variables of a path that has jumped."""
        jumped = any(value is True and _FLAG.fullmatch(key) for key, value in values.items())
        return name == RESULT or jumped or (values is before and otherwise is None)

    def second() -> Values:
        return before if otherwise is None else state.trace(otherwise, before)

    merged = _merge(test, lambda: state.trace(then, before), second, may_lack, state.live)
    state.set(merged)


def _merge(
    test: Any,
    first: Callable[[], Values],
    second: Callable[[], Values],
    may_lack: Callable[[str, Values], bool],
    live: Any = (),
) -> Values:
    """The values of `first()` where `test` holds and of `second()` elsewhere."""
    traced: dict[str, Values] = {}
    postponed: list[str] = []
    dropped: list[str] = []

    def true_branch() -> list[Any]:
        a = traced["first"] = first()
        postponed.extend(name for name in a if a[name] is MISSING and may_lack(name, a))
        return data_of(a)

    def false_branch() -> list[Any]:
        a = traced["first"]
        if postponed:
            return data_of(stand_in(a, test))
        b = traced["second"] = second()
        dropped.extend(_given_by_one_branch(a, b, may_lack, live))
        return data_of({name: _in_place_of(name, a[name], b[name], test) for name in a})

    data = cond(test, true_branch, false_branch)
    a, merged = traced["first"], with_data(traced["first"], data)
    if postponed:
        # Only the second branch knows what the missing values look like, so it has to be traced
        # first, in a cond of its own.
        return _merge_postponed(test, merged, postponed, second, may_lack, live)
    for name, value in traced["second"].items():
        if value is a[name] and type(value) not in (int, float):
            merged[name] = value  # Above all, a flag that no tensor decides stays a Python bool.
    return merged | dict.fromkeys(dropped, MISSING)


def _given_by_one_branch(
    a: Values, b: Values, may_lack: Callable[[str, Values], bool], live: Any
) -> Iterator[str]:
    """The variables that have no value after the `if`. None of them may be read there."""
    for name in a:
        lacking = [values for values in (a, b) if values[name] is MISSING]
        if len(lacking) != 1 or may_lack(name, lacking[0]):
            continue
        if name in live:
            raise refusal(
                f"{describe(name)} is used later, but only one branch gives it a value.",
                "Assign it in the other branch too, or before the `if`.",
            )
        yield name


def _in_place_of(name: str, first: Any, second: Any, test: Any) -> Any:
    """What the second branch gives for a variable, in the form that the first one gave."""
    if first is MISSING or second is MISSING:
        return stand_in(first, test)
    return matched(name, second, first, "in one branch and {} in the other")


def _merge_postponed(
    test: Any,
    first: Values,
    postponed: list[str],
    second: Callable[[], Values],
    may_lack: Callable[[str, Values], bool],
    live: Any,
) -> Values:
    def completed() -> Values:
        values = second()
        lacking = [name for name in values if values[name] is MISSING and may_lack(name, values)]
        return values | {name: stand_in(first[name], test) for name in lacking}

    def excused(name: str, values: Values) -> bool:
        return values is first and name in postponed

    return _merge(ops.logical_not(test), completed, lambda: first, excused, live)
