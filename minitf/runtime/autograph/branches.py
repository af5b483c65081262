"""Trace the two branches of an `if` into a `cond`."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.runtime.autograph import engine
from minitf.runtime.autograph.engine import GraphTensor, Operand, TensorArray, nest, ops
from minitf.runtime.autograph.jumps import RESULT
from minitf.runtime.autograph.state import MISSING, State, Values, describe, refusal

_FLAG = re.compile(r"(break|continue|return)_\d+_")


def is_symbolic(value: Any) -> bool:
    """Whether `value` is known only when the graph runs. While tracing, a Variable is too."""
    return isinstance(value, Operand) and isinstance(engine.convert_to_tensor(value), GraphTensor)


def truth(value: Any) -> Any:
    """`bool(value)`, as a scalar tensor if the value is symbolic."""
    if not is_symbolic(value):
        return bool(value)
    value = engine.convert_to_tensor(value)
    if value.shape.rank and any(size not in (1, None) for size in value.shape.as_list()):
        raise refusal(
            f"A condition must be one value, but this one has shape {value.shape}.",
            "Use tf.reduce_any or tf.reduce_all, or tf.where to choose element by element.",
        )
    value = value if value.shape.rank == 0 else ops.reshape(value, [])
    return value if value.dtype.name == "bool" else ops.cast(value, "bool")


def is_data(leaf: Any) -> bool:
    """Whether a graph can carry `leaf`. Anything else, such as None, stays in Python."""
    return isinstance(leaf, Operand | TensorArray | int | float | np.ndarray | np.generic)


def data_of(values: Values) -> list[Any]:
    """The leaves of `values` that a graph can carry."""
    return [leaf for name in sorted(values) for leaf in nest.flatten(values[name]) if is_data(leaf)]


def with_data(values: Values, data: Any) -> Values:
    """`values`, with the leaves that `data_of` lists replaced by `data`."""
    remaining = iter(nest.flatten(data))

    def replace(value: Any) -> Any:
        leaves = nest.flatten(value)
        if not any(map(is_data, leaves)):
            return value
        return nest.pack_sequence_as(value, [next(remaining) if is_data(x) else x for x in leaves])

    return {name: replace(values[name]) for name in sorted(values)}


def stand_in(value: Any, unknown: Any) -> Any:
    """Zeros like `value`, for a path on which it is never read. `unknown` is any symbolic bool."""

    def zeros(leaf: Any) -> Any:
        if isinstance(leaf, TensorArray):
            return TensorArray(leaf.dtype, size=0)
        if not isinstance(leaf, Operand):
            return leaf
        sizes = None if leaf.shape.rank is None else leaf.shape.as_list()
        if sizes is not None and None not in sizes:
            return ops.zeros(sizes, leaf.dtype)
        # A choice between two shapes is as vague as the shape of `leaf`.
        one = [] if sizes is None else [0 if size is None else size for size in sizes]
        other = [1] if sizes is None else [1 if size is None else size for size in sizes]
        return engine.cond(
            unknown, lambda: ops.zeros(one, leaf.dtype), lambda: ops.zeros(other, leaf.dtype)
        )

    return nest.map_structure(zeros, value)


def matched(name: str, value: Any, model: Any, where: str) -> Any:
    """Check that `value` can take the place of `model`, and give Python numbers its dtypes."""
    advice = "A graph needs the same structure and dtypes on every path; only numbers may differ."
    if name == RESULT:
        advice += " End every path with a `return` of the same kind."
    if value is model:
        return value
    if value is MISSING or not _alike(value, model):
        shown = "undefined" if value is MISSING else repr(value)
        raise refusal(f"{describe(name)} is {model!r} {where.format(shown)}.", advice)

    def match(leaf: Any, other: Any) -> Any:
        if not is_data(leaf) or isinstance(leaf, TensorArray):
            return leaf
        dtype = _dtype(other)
        widens = type(leaf) is int and (dtype.is_floating or dtype.is_integer)
        if widens or (type(leaf) is float and dtype.is_floating):
            return engine.convert_to_tensor(leaf, dtype)
        if _dtype(leaf) != dtype:
            raise refusal(
                f"{describe(name)} is {dtype.name} {where.format(_dtype(leaf).name)}.",
                "Use one dtype: write 0.0 in place of 0, or use tf.constant(0, dtype) or tf.cast.",
                TypeError,
            )
        return leaf

    return nest.pack_sequence_as(model, list(map(match, nest.flatten(value), nest.flatten(model))))


def _dtype(leaf: Any) -> Any:
    return (leaf if isinstance(leaf, Operand) else engine.convert_to_tensor(leaf)).dtype


def _alike(value: Any, model: Any) -> bool:
    def outline(leaf: Any) -> Any:
        if is_data(leaf):
            return TensorArray if isinstance(leaf, TensorArray) else Operand
        return leaf if isinstance(leaf, str | bytes) else id(leaf)

    return bool(nest.map_structure(outline, value) == nest.map_structure(outline, model))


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
        filled = {}
        for name in a:
            lacking = [values for values in (a, b) if values[name] is MISSING]
            if len(lacking) == 1 and not may_lack(name, lacking[0]):
                if name in live:
                    raise refusal(
                        f"{describe(name)} is used later, but only one branch gives it a value.",
                        "Assign it in the other branch too, or before the `if`.",
                    )
                dropped.append(name)
            where = "in one branch and {} in the other"
            filled[name] = (
                stand_in(a[name], test) if lacking else matched(name, b[name], a[name], where)
            )
        return data_of(filled)

    data = engine.cond(test, true_branch, false_branch)
    a, merged = traced["first"], with_data(traced["first"], data)
    if postponed:
        # Only the second branch knows what the missing values look like, so it has to be traced
        # first, in a cond of its own.
        return _merge_postponed(test, merged, postponed, second, may_lack, live)
    for name, value in traced["second"].items():
        if value is a[name] and type(value) not in (int, float):
            merged[name] = value  # Above all, a flag that no tensor decides stays a Python bool.
    return merged | dict.fromkeys(dropped, MISSING)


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
