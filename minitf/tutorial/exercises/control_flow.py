"""Checkers for the lessons on control dependencies, branches and loops."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.control_flow import while_loop
from minitf.control_flow.lists import TensorListPopBack
from minitf.control_flow.primitives import Merge, NextIteration, Switch
from minitf.core import Graph, Operation, errors, known_value, observing, walk
from minitf.ops.array.identity import Identity
from minitf.ops.state.updates import AssignAddVariableOp
from minitf.ops.state.variable_ops import AssignVariableOp, ReadVariableOp
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given
from minitf.tutorial.own_work import without

_MOST_INSTRUCTIONS = 2000
_VERBS = {ReadVariableOp: "read", AssignVariableOp: "assign", AssignAddVariableOp: "add"}


def _ancestors(op: Operation) -> set[Operation]:
    return set(walk([op], lambda op: [x.op for x in op.inputs] + op.control_inputs)[:-1])


def _read_behind(tensor: Any) -> Operation:
    while tensor.op.is_a(Identity):
        tensor = tensor.op.inputs[0]
    return tensor.op


def _simulate(schedule: tuple[Operation, ...]) -> dict[Operation, float]:
    """The variable's value after each op, if they ran in this order."""
    value, after = 1.0, {}
    for op in schedule:
        if not op.is_a(ReadVariableOp):
            operand = float(np.asarray(known_value(op.inputs[1])))
            value = value + operand if op.is_a(AssignAddVariableOp) else operand
        after[op] = value
    return after


@exercise
def ordering(answer: Callable[..., Any]) -> None:
    """`answer(v)` returns reads of 1 and of 11, in every schedule that the edges allow."""
    with Graph().as_default():
        before, after = given(answer(ops.Variable(1.0)))
    if not all(_read_behind(y).is_a(ReadVariableOp) for y in (before, after)):
        raise Wrong("Return two reads of v, as they come from `v.read_value()`.")
    needed = {before.op, after.op} | _ancestors(before.op) | _ancestors(after.op)
    effects = sorted((op for op in needed if op.op_def in _VERBS), key=lambda op: op.index)
    if len(effects) > 6:
        raise Wrong("Two reads and two writes are enough. Pass read_value=False to the writes.")
    for schedule in itertools.permutations(effects):
        if any(later in _ancestors(op) for op, later in itertools.combinations(schedule, 2)):
            continue
        values = [_simulate(schedule).get(_read_behind(y)) for y in (before, after)]
        if values != [1, 11]:
            raise Wrong(
                f"Your edges allow the schedule {', '.join(_VERBS[op.op_def] for op in schedule)},"
                f" which gives {values}. Only an op that is *made* inside a block waits, and a"
                " write that nothing waits for does not run."
            )
    if not {AssignVariableOp, AssignAddVariableOp} <= {op.op_def for op in effects}:
        raise Wrong("Keep both writes: the exercise is to put them in order.")
    if (edges := sum(len(op.control_inputs) for op in needed)) > 3:
        raise Wrong(
            f"That is safe, but has {edges} control edges. What waits for a waiting op waits for"
            " both."
        )


def _run(build: Callable[..., Any], value: Any) -> tuple[Any, list[Any]]:
    """The result for one input, and each tensor that was live, with its value."""
    live: list[Any] = []
    passed = itertools.count()

    def listen(event: str, step: Any, ran: bool, outputs: list[Any], _: int) -> None:
        if ran and step.op:
            live.extend(pair for pair in zip(step.op.outputs, outputs) if pair[1] is not None)
        if next(passed) > _MOST_INSTRUCTIONS:
            raise TimeoutError

    fed: Any = ops.constant(value)
    with Graph().as_default():
        x: Any = ops.placeholder(fed.dtype, [])
        y = without(build, "Abs", "minitf.control_flow.branches", "minitf.control_flow.loops")(x)
    try:
        with observing(listen):
            (result,) = Plan([x], [y], [], Resources(), passes=[]).run([fed])
    except (TimeoutError, errors.UnknownError):
        raise Wrong(
            "The loop never ends. An op that bypasses the Switch stays live after the last trip."
        ) from None
    if result is None:
        raise Wrong(f"For {value} your result is dead. Merge both sides.")
    return result.numpy(), [(x, fed), *live]


@exercise
def absolute(answer: Callable[..., Any]) -> None:
    """|x| from Switch and Merge."""
    sizes = (10 ** (np.arange(2, -4, -1) + fresh(0, 1, 6))).astype(np.float32)
    for value in (3.0, -2.0, 0.0, *sizes, *-sizes):
        result, live = _run(answer, value)
        if not {Switch, Merge} <= {y.op.op_def for y, _ in live}:
            raise Wrong("Build it from a Switch and a Merge.")
        if value not in (3, -2) and result == -abs(value) != 0:
            raise Wrong(
                f"For x = {value:g} you get {result:g}, so it took the wrong side. Look at the"
                " Switch's condition."
            )
        if value > 0 and any(np.array_equal(made, -value) for _, made in live):
            raise Wrong(
                f"For x = {value:g} the negation still runs. It must read the Switch's output,"
                " not x."
            )
        if result != abs(value):
            raise Wrong(
                f"For x = {value:g} you get {result:g}. A Switch returns its false side first."
            )
        for merge in (y.op for y, _ in live if y.op.is_a(Merge)):
            if sum(any(x is y for y, _ in live) for x in merge.inputs) > 1:
                raise Wrong(
                    f"For x = {value:g} both inputs of the Merge are live. Each must come from"
                    " its side of the Switch."
                )


@exercise
def countdown(answer: Callable[..., Any]) -> None:
    """Subtract 3 for as long as that leaves 0 or more."""
    (many,) = fresh_sizes(12, 90, 1)
    for start in (2, 3, 11, 0, many, many + 1, many + 2, -many):
        result, live = _run(answer, start)
        trips = max(start, 0) // 3
        if result != start - 3 * trips:
            raise Wrong(
                f"From {start} you end at {result}, not at {start - 3 * trips}. Go on at 3 or more;"
                " Exit takes the false side."
            )
        passes = Counter(y.op for y, _ in live if y.op.is_a(NextIteration))
        if max(passes.values(), default=0) != trips:
            raise Wrong(f"From {start} the value should go through NextIteration {trips} times.")


@exercise
def four_trips(answer: dict[str, Any]) -> None:
    """The pops, ∂x and ∂w of `h = h * w`, four times from x = 5 with w = 2."""
    with Graph().as_default():
        x, w = ops.constant(5.0), ops.constant(2.0)
        slopes = gradients(
            while_loop(lambda i, _: i < 4, lambda i, h: (i + 1, h * w), (0, x))[1], [x, w]
        )
    pops: list[float] = []

    def listen(event: str, step: Any, ran: bool, outputs: list[Any], _: int) -> None:
        if ran and step.is_a(TensorListPopBack):
            pops.append(float(outputs[1]))

    with observing(listen):
        want = Plan([], slopes, [], Resources(), passes=[]).run([])
    if close(answer["pops"], pops[::-1]):
        raise Wrong(
            "That is the order of the pushes. Which trip does the backward loop undo first?"
        )
    if not close(answer["pops"], pops):
        raise Wrong(
            "The pops are off. What is saved is the h that goes *into* Mul, once for each trip."
        )
    if not close(answer["dx"], want[0]):
        raise Wrong("∂x is off. Each backward trip multiplies the gradient by w.")
    if not close(answer["dw"], want[1]):
        raise Wrong(
            "∂w is off. It is a sum over the trips, of the gradient so far times the popped value."
        )
