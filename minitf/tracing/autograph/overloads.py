"""Python's builtins as rewritten code calls them: the same, until they meet a graph's tensor."""

import dataclasses
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from minitf import ops
from minitf.core import EagerTensor, Operand, nest
from minitf.tracing.autograph.loops import Rows, is_dataset, rows_of
from minitf.tracing.autograph.refusals import refusal
from minitf.tracing.autograph.values import is_symbolic, truth

_CALLERS = {id(map), id(functools.reduce), id(nest.map_structure)}
_PACKAGES_OF_CALLERS = ("minitf.control_flow", "minitf.autodiff", "minitf.compat")


def calls_its_arguments(function: Any) -> bool:
    """Whether `function` is library code, like `tf.map_fn`, that calls a function of the user's."""
    package = function.__module__ if isinstance(function, FunctionType) else None
    return id(function) in _CALLERS or (package or "").startswith(_PACKAGES_OF_CALLERS)


def _has_no_value(x: Any) -> bool:
    """An eager tensor has one even while tracing, so Python can make a number of it."""
    return not isinstance(x, EagerTensor) and is_symbolic(x)


def _conversion(builtin: type, convert: Callable[[Any], Any]) -> Callable[..., Any]:
    def overload(*args: Any, **options: Any) -> Any:
        if len(args) == 1 and not options and _has_no_value(args[0]):
            return convert(args[0])
        return builtin(*args, **options)

    return overload


def _extreme(builtin: Callable[..., Any], of_two: Callable[..., Any]) -> Callable[..., Any]:
    def overload(*args: Any, **options: Any) -> Any:
        values = args[0] if len(args) == 1 and isinstance(args[0], list | tuple) else args
        if options or len(values) < 2 or not any(map(_has_no_value, values)):
            return builtin(*args, **options)
        if any(isinstance(x, Operand) and x.shape.rank for x in values):
            name = builtin.__name__
            raise refusal(f"{name} compares scalars.", f"Use tf.{name}imum or tf.reduce_{name}.")
        return functools.reduce(of_two, values)

    return overload


def _range(*bounds: Any) -> Any:
    symbolic = [bound for bound in bounds if is_symbolic(bound)]
    if not symbolic:
        return range(*bounds)
    dtype = symbolic[0].dtype
    if not dtype.is_integer:
        raise refusal(f"range needs integers, not {dtype.name}.", "Use tf.range.", TypeError)
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    length = ops.cast(-((start - stop) // step), "int32")  # Rounded up. If negative, no turn runs.
    return Rows(
        lambda i: i < length, lambda i: start + ops.cast(i, dtype) * step, lambda: range(*bounds)
    )


def _len(sequence: Any) -> Any:
    unknown = is_symbolic(sequence) and sequence.shape.rank != 0 and sequence.shape[0] is None
    return ops.shape(sequence)[0] if unknown else len(sequence)


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if (rows := rows_of(iterable)) is None:
        return enumerate(iterable, start)
    return dataclasses.replace(
        rows,
        item=lambda i: (ops.cast(i, rows.count_dtype) + start, rows.item(i)),
        in_python=lambda: enumerate(rows, start),
    )


def _zip(*iterables: Any, **options: Any) -> Any:
    in_graph = all(isinstance(x, Operand | Rows) or is_dataset(x) for x in iterables)
    columns: list[Any] = list(map(rows_of, iterables)) if in_graph and not options else []
    if not columns or any(column is None for column in columns):
        return zip(*iterables, **options)
    return Rows(
        lambda i: functools.reduce(ops.logical_and, [column.has(i) for column in columns]),
        lambda i: tuple(column.item(i) for column in columns),
        lambda: zip(*iterables),
        max(column.count_dtype for column in columns),
        next((column.invariant for column in columns if column.invariant), None),
    )


OVERLOADS: dict[int, Callable[..., Any]] = {
    id(int): _conversion(int, lambda x: ops.cast(x, "int32")),
    id(float): _conversion(float, lambda x: ops.cast(x, "float32")),
    id(bool): _conversion(bool, truth),
    id(min): _extreme(min, ops.minimum),
    id(max): _extreme(max, ops.maximum),
    id(range): _range,
    id(len): _len,
    id(enumerate): _enumerate,
    id(zip): _zip,
}
