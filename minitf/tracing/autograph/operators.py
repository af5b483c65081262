"""What rewritten code calls, as `ag__`. Each helper is plain Python until it meets a tensor."""

import functools
from collections.abc import Callable, Sequence, Sized
from typing import Any

from minitf import ops
from minitf.control_flow import Assert
from minitf.tracing.autograph.branches import choose, trace_if
from minitf.tracing.autograph.loops import LoopOptions, rows_of, trace_loop
from minitf.tracing.autograph.refusals import refusal, user_line
from minitf.tracing.autograph.state import MISSING, State
from minitf.tracing.autograph.values import is_symbolic, truth

Block = Callable[[], Any]
_MOST_GUARDED_TURNS = 1000


def if_stmt(test: Any, then: Block, otherwise: Block, **names: Sequence[str]) -> None:
    """`if test: then() else: otherwise()`."""
    test = truth(test)
    if is_symbolic(test):
        trace_if(test, then, otherwise, State([then, otherwise], **names))
    elif test:
        then()
    else:
        otherwise()


def unless(flags: list[Any], rest: Block, **names: Sequence[str]) -> None:
    """Run the rest of a block, unless a `break`, `continue` or `return` has set its flag."""
    goes_on = _none_set(flags)
    if is_symbolic(goes_on):
        trace_if(goes_on, rest, None, State([rest], **names))
    elif goes_on:
        rest()


def while_stmt(
    test: Block,
    body: Block,
    stop: Block = list,
    options: Block = LoopOptions,
    **names: Sequence[str],
) -> None:
    """`while test(): body()`. Python runs the turns until the condition is a graph's tensor."""

    def goes_on() -> Any:
        return truth(and_(_none_set(stop()), test))

    while not is_symbolic(outcome := goes_on()):
        if not outcome:
            return
        body()
    trace_loop(
        outcome, lambda _: goes_on(), lambda _: body(), State([body, test], **names), options()
    )


def for_stmt(
    items: Any,
    body: Callable,
    stop: Block = list,
    options: Block = LoopOptions,
    **names: Sequence[str],
) -> None:
    """`for item in items: body(item)`. A Python sequence is unrolled, and a tensor is not."""
    if (rows := rows_of(items)) is not None:

        def has_turn(turn: Any) -> Any:
            return and_(_none_set(stop()), lambda: rows.has(turn))

        state = State([body], **names)
        trace_loop(
            has_turn(0), has_turn, lambda i: body(rows.item(i)), state, options(), rows.invariant
        )
        return
    goes_on, guarded_turns = True, 0
    for item in items:
        if goes_on is True:
            body(item)
        else:  # A tensor decides whether the loop has stopped, so each further turn is a cond.
            trace_if(goes_on, functools.partial(body, item), None, State([body], **names))
            guarded_turns += 1
        if (goes_on := _none_set(stop())) is False:
            break
        if guarded_turns > _MOST_GUARDED_TURNS and not isinstance(items, Sized):
            raise refusal(
                "A tensor decides when this loop over a Python iterator ends, so tracing cannot.",
                "Loop over tf.range(n), or use `while`.",
            )


def _none_set(flags: list[Any]) -> Any:
    if any(flag is True for flag in flags):
        return False
    tensors = [flag for flag in flags if flag is not False]
    return ops.logical_not(functools.reduce(ops.logical_or, tensors)) if tensors else True


def result(value: Any) -> Any:
    """What a function returns: None if it met no `return`."""
    return None if value is MISSING else value


def if_exp(test: Any, then: Block, otherwise: Block) -> Any:
    """`then() if test else otherwise()`."""
    if is_symbolic(test):
        return choose(truth(test), then, otherwise)
    return then() if test else otherwise()


def and_(left: Any, right: Block) -> Any:
    """`left and right()`. The graph, too, evaluates the right side only if it must."""
    if not is_symbolic(left):
        return left and right()
    return choose(truth(left), _like(left, right), lambda: left)


def or_(left: Any, right: Block) -> Any:
    """`left or right()`."""
    if not is_symbolic(left):
        return left or right()
    return choose(truth(left), lambda: left, _like(left, right))


def _like(left: Any, right: Block) -> Block:
    """Beside a bool, only the truth of the right side can be kept."""
    return (lambda: truth(right())) if left.dtype.name == "bool" else right


def not_(value: Any) -> Any:
    """`not value`."""
    return ops.logical_not(truth(value)) if is_symbolic(value) else not value


def check(test: Any, message: Block = lambda: "assert failed") -> Any:
    """The test of an `assert`. A tensor passes for now, and is checked when the graph runs."""
    if not is_symbolic(test):
        return test
    Assert(truth(test), [message(), f"at {user_line()}"])
    return True


def python_only(test: Any) -> Any:
    """A test that guards a `:=`, which cannot move into a function."""
    if is_symbolic(test):
        raise refusal("A tensor cannot decide whether `:=` runs.", "Assign on a line of its own.")
    return test
