"""Trace the body of a `while` or `for` into a `while_loop`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from minitf import ops
from minitf.control_flow import Assert, TensorArray, cond, while_loop
from minitf.core import (
    GraphTensor,
    Operand,
    TensorShape,
    convert_to_tensor,
    executing_eagerly,
    nest,
)
from minitf.tracing.autograph.jumps import RESULT
from minitf.tracing.autograph.refusals import describe, refusal, user_line
from minitf.tracing.autograph.state import MISSING, State, Values
from minitf.tracing.autograph.values import data_of, matched, stand_in, truth, with_data

Invariant = Callable[[Any], TensorShape]  # From a variable's first value to the shape it must keep.


@dataclass
class Rows:
    """A sequence that a graph can loop over: whether it has an i-th item, and how to get that.

    A dataset cannot skip about, so a loop asks both once for each turn, in order.
    """

    has: Callable[[Any], Any]
    item: Callable[[Any], Any]
    in_python: Callable[[], Any]
    count_dtype: str = "int32"  # What `enumerate` counts in.
    invariant: Invariant | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.in_python())


@dataclass
class LoopOptions:
    """As the first statement of a loop in a `tf.function`, gives options to its `while_loop`.

    `shape_invariants` are pairs of a variable and the shape that it keeps. The first two are hints.
    """

    parallel_iterations: int = 10
    swap_memory: bool = False
    maximum_iterations: Any = None
    shape_invariants: Sequence[tuple[Any, Any]] = ()

    def shape_for(self, value: Any, otherwise: Invariant | None) -> Any:
        """The shape that the variable which starts as `value` must keep."""
        for variable, shape in self.shape_invariants:
            if variable is value:
                return TensorShape(shape)
        if otherwise is not None:
            return otherwise(value)
        return (
            TensorShape(None) if isinstance(value, TensorArray) else convert_to_tensor(value).shape
        )


def is_dataset(sequence: Any) -> bool:
    """Whether `sequence` is a `tf.data.Dataset`, or an iterator over one."""
    return hasattr(type(sequence), "_traced_loop")


def rows_of(sequence: Any) -> Rows | None:
    """`sequence` as Rows, or None if Python should loop over it."""
    if isinstance(sequence, Rows):
        return sequence
    if is_dataset(sequence) and not executing_eagerly():
        has_next, get_next = sequence._traced_loop()
        vague = any(spec.shape.rank is None for spec in nest.flatten(sequence.element_spec))
        invariant = (lambda _: TensorShape(None)) if vague else _open_where_empty
        return Rows(
            lambda _: has_next(), lambda _: get_next(), lambda: sequence, "int64", invariant
        )
    if not isinstance(sequence, Operand):
        return None
    tensor = ops.identity(sequence)  # While tracing, this makes an eager tensor a graph's tensor.
    if not isinstance(tensor, GraphTensor):
        return None
    if tensor.shape.rank == 0:
        raise refusal("A scalar has no items.", "To count up to n, use tf.range(n).", TypeError)
    length = ops.shape(tensor)[0]
    return Rows(lambda i: i < length, lambda i: ops.gather(tensor, i), lambda: sequence)


def _open_where_empty(value: Any) -> TensorShape:
    """An axis that starts empty is there to grow, as when a loop concatenates its batches."""
    dims = None if isinstance(value, TensorArray) else convert_to_tensor(value).shape.sizes
    return TensorShape(None if dims is None else [size or None for size in dims])


def trace_loop(
    enters: Any,
    test: Callable[[Any], Any],
    body: Callable[[Any], Any],
    state: State,
    options: LoopOptions,
    invariant: Invariant | None = None,
) -> None:
    """Trace `while test(turn): body(turn)`. `enters` is the outcome of the first test."""
    enters = convert_to_tensor(enters)
    start = state.get()
    if lacking := [name for name in state.live if start[name] is MISSING]:
        start |= _first_values(lacking, enters, body, state)
    carried = {name: value for name, value in start.items() if value is not MISSING}

    def step(turn: Any, _: Any, *data: Any) -> list[Any]:
        before = with_data(carried, data)
        outcomes = []

        def body_and_test() -> None:
            body(turn)
            outcomes.append(truth(test(turn + 1)))

        after = state.trace(body_and_test, start | before)
        where = "before the loop and {} after a turn"
        after = {name: matched(name, after[name], before[name], where) for name in carried}
        for name in carried:
            _check_shapes(name, before[name], after[name])
        return [turn + 1, convert_to_tensor(outcomes[0]), *data_of(after)]

    first = data_of(carried)
    shapes = None
    if invariant or options.shape_invariants:
        shapes = [TensorShape([])] * 2 + [options.shape_for(x, invariant) for x in first]
    _, _, *data = while_loop(
        lambda _, go, *data: go,
        step,
        [0, enters, *first],
        shapes,
        maximum_iterations=options.maximum_iterations,
    )
    state.set(start | with_data(carried, data))


def _first_values(names: list[str], enters: Any, body: Callable, state: State) -> Values:
    """Stand-ins for variables that get their first value in the loop and are read after it.

    To learn what they look like, the body is traced once more, in a branch that never runs.
    """
    seen: Values = {}

    def rehearse() -> tuple:
        turn = ops.placeholder_with_default(0, [])  # Any turn: no shape may count on its value.
        seen.update(state.trace(lambda: body(turn), {}))
        return ()

    cond(ops.logical_and(enters, ops.logical_not(enters)), rehearse, lambda: ())
    if read_later := [name for name in names if name != RESULT and seen[name] is not MISSING]:
        message = f"{describe(read_later[0])} has no value: the loop at {user_line()} did not run."
        Assert(enters, [message])
    return {name: stand_in(seen[name], enters) for name in names}


def _check_shapes(name: str, before: Any, after: Any) -> None:
    for old, new in zip(nest.flatten(before), nest.flatten(after)):
        both_tensors = isinstance(old, Operand) and isinstance(new, Operand)
        if both_tensors and not old.shape.is_compatible_with(new.shape):
            raise refusal(
                f"{describe(name)} has shape {old.shape} before the loop and {new.shape} after a "
                "turn, but a loop's variables must keep their shapes.",
                "Start with the final shape, collect rows in a tf.TensorArray, or call "
                "tf.autograph.experimental.set_loop_options first in the loop.",
            )
