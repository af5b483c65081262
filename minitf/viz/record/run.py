"""Run a graph on the real executor, and keep what its observer reports.

The run has copies of the variables and of the random state, so the user's own do not move.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from minitf.core import EagerTensor, GraphTensor, Observer, Operation, observing
from minitf.ops.array.creation import Placeholder
from minitf.ops.state.variable_ops import VarHandleOp
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.draft import Step
from minitf.runtime.plan.passes import Pass
from minitf.runtime.plan.resources import Resources, copy_handle
from minitf.viz.record.events import Report
from minitf.viz.record.program import Program, ancestors, as_array
from minitf_c.tensor import list_items

MOST_INSTRUCTIONS = 3_000_000
_REPORTS_WITH_LISTS = 3000  # Reading a list takes as long as it is, and a loop makes one per trip.


def run(program: Program, extra: Sequence[GraphTensor] = ()) -> None:
    """Fill in the values of `program` and of the `extra` tensors, if all its inputs have values."""
    assert program.setup is not None
    fetches = [*program.targets, *extra]
    feeds = _feeds(program)
    needed = ancestors([*(y.op for y in fetches if y not in feeds), *program.effects], feeds)
    unfed = any(op.is_a(Placeholder) and op.outputs[0] not in feeds for op in needed)
    if unfed and not program.setup.insist:
        return
    resources = _resources(program, needed, feeds)
    starts = {op.outputs[0]: resources.handle(op) for op in needed if op.is_a(VarHandleOp)}
    program.runs.update({id(x): [as_array(value)] for x, value in {**starts, **feeds}.items()})

    def hear(step: Step, ran: bool, outputs: list[Any], nanoseconds: int) -> None:
        values = [None if y is None or not ran else _kept(y, program) for y in outputs]
        program.reports.append(Report(step, ran, values, nanoseconds))
        for slot, value in zip(step.outputs, values):
            trips = program.runs.setdefault(id(slot.tensor), [])
            if value is not None and slot.tensor not in feeds and slot.tensor not in starts:
                trips.append(value)
        if len(program.reports) > MOST_INSTRUCTIONS:
            raise ValueError(
                f"the run has passed {MOST_INSTRUCTIONS:,} instructions, too many to draw.\n"
                "Feed a shorter loop: the picture has the same boxes."
            )

    plan = Plan(list(feeds), fetches, program.effects, resources, passes=[])
    _run_observed(plan, feeds, hear)


def timed_plan(
    program: Program, passes: Iterable[str | Pass] | None
) -> tuple[Plan, dict[Step, int]]:
    """The plan that a session would make. Given all inputs, each step's nanoseconds too."""
    feeds, times = _feeds(program), dict[Step, int]()
    unfed = [op.outputs[0] for op in program.ops if op.is_a(Placeholder)]
    unfed = [x for x in unfed if x not in feeds and not program.reports]
    resources = Resources() if unfed else _resources(program, program.ops, feeds)
    plan = Plan([*feeds, *unfed], program.targets, program.effects, resources, passes)

    def hear(step: Step, ran: bool, outputs: list[Any], nanoseconds: int) -> None:
        times[step] = times.get(step, 0) + nanoseconds

    if not unfed:
        plan.run(list(feeds.values()))  # A first run also has to choose the kernels.
        _run_observed(plan, feeds, hear)
    return plan, times


def _run_observed(plan: Plan, feeds: dict[Any, Any], hear: Observer) -> None:
    own = set(plan.steps)  # A py_function may run plans of its own.
    with observing(
        lambda event, *details: event == "step" and details[0] in own and hear(*details)
    ):
        plan.run(list(feeds.values()))


def _kept(tensor: EagerTensor, program: Program) -> Any:
    """An array; for a list, a tuple of them, or `...` once the run has grown long."""
    if not tensor.dtype.is_list:
        value = as_array(tensor)
        return ... if value is None else value
    if len(program.reports) > _REPORTS_WITH_LISTS:
        return ...
    return tuple(None if item is None else as_array(item) for item in list_items(tensor))


def _feeds(program: Program) -> dict[GraphTensor, EagerTensor]:
    assert program.graph is not None and program.setup is not None
    captured = {placeholder: value for value, placeholder in program.graph.captures.values()}
    return {
        tensor: copy_handle(value) if value.dtype.is_handle else value
        for tensor, value in {**captured, **program.setup.feeds}.items()
    }


def _resources(program: Program, ops: list[Operation], feeds: dict[Any, Any]) -> Resources:
    setup = program.setup
    assert setup is not None
    if setup.resources is not None:
        return setup.resources.copy()
    resources = Resources()
    if any(op in setup.initializers for op in ops):
        # One variable's initial value may read another.
        used = set(ancestors(setup.initializers[op] for op in ops if op in setup.initializers))
        initializers = [init for handle, init in setup.initializers.items() if handle in used]
        Plan(list(feeds), [], initializers, resources).run(list(feeds.values()))
        note = "Variables have their initial values; session= gives a session's."
        if note not in program.notes:
            program.notes.append(note)
    return resources
