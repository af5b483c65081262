"""The two things to step through: the traversal that makes a gradient, and a run."""

from __future__ import annotations

import functools
from typing import Any

from minitf.control_flow.primitives import LoopCond
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.picture import Step, Trace
from minitf.viz.record.program import Program
from minitf.viz.steps.execution import RunSteps
from minitf.viz.steps.history import History
from minitf.viz.steps.traversal import TraversalSteps


def _value(program: Program, tensor: Any) -> Any:
    """An array; inside a loop, a list with one for each trip; None if there is no value."""
    values = None if tensor is None else program.values(tensor)
    if not values:
        return None
    is_in_a_loop = len(values) > 1
    return list(values) if is_in_a_loop else values[0][()] if hasattr(values[0], "shape") else None


class TraversalStep(Step):
    """The traversal just after one pop. Ops go by the names that the picture gives them."""

    def __init__(self, trace: TraversalTrace, index: int, steps: TraversalSteps) -> None:
        super().__init__(trace, index, steps.sentence(index))
        self._history, self._time = steps.history, steps.ends[index]
        self._label = steps.reading.label

    @property
    def op(self) -> str | None:
        """The op that was popped; None at the start, and for a loop-state hook."""
        op = self._history.visits[self._time].op
        return None if op is None else self._label(op)

    @property
    def queue(self) -> list[str]:
        """The queued ops, front first."""
        return [self._label(op) for op in self._history.queue(self._time)]

    @property
    def pending(self) -> dict[str, int]:
        """For each op on the path, how many gradients it still waits for."""
        history = self._history
        ops = [op for op in history.reading.ops if op in history.backward.pending]
        return {self._label(op): history.count(op, self._time) for op in ops}

    @property
    def partials(self) -> dict[str, list[Any]]:
        """For each op that has not been popped, the gradients that wait there to be summed."""
        history, time, program = self._history, self._time, self._history.reading.program
        waiting = {
            self._label(op): [
                _value(program, g) for y in op.outputs for g in history.arrived(y, time)
            ]
            for op in history.reading.ops
            if not history.is_popped(op, time)
        }
        return {name: partials for name, partials in waiting.items() if partials}


class TraversalTrace(Trace[TraversalStep]):
    """The steps of one backward pass. Step 0 has the counts at the start."""

    def __init__(self, program: Program, options: Options) -> None:
        assert program.backward is not None
        self._history = History(Reading(program, options.raw, keep=program.backward.pending))
        super().__init__(functools.partial(TraversalSteps, self._history), options)

    def _step(self, index: int) -> TraversalStep:
        assert isinstance(self._scenes, TraversalSteps)
        return TraversalStep(self, index, self._scenes)

    @property
    def gradients(self) -> dict[str, Any]:
        """The answer: the gradient for each x, by name."""
        reading = self._history.reading
        pairs = zip(reading.program.sources, self._history.backward.results)
        return {reading.name(x): _value(reading.program, g) for x, g in pairs}


class RunStep(Step):
    """A run just after one instruction: its `op`, `frame` and `iteration`, and what is `ready`."""

    def __init__(self, trace: RunTrace, index: int, steps: RunSteps) -> None:
        super().__init__(trace, index, steps.sentence(index))
        time = steps.ends[index]
        report = steps.reports[time]
        self.op = report.step.op if report else None
        self.dead = bool(report) and not report.ran
        self.values = report.outputs if report else []
        self.nanoseconds = report.nanoseconds if report else 0
        self.frame, self.iteration = steps.place(time)
        self.ready = steps.ready(time)


class RunTrace(Trace[RunStep]):
    """The steps of one run, without optimisations. Step 0 is before the first instruction."""

    def __init__(self, program: Program, options: Options) -> None:
        # When a variable is read, and when a loop stops, are what a run is about.
        keep = dict.fromkeys(op for op in program.ops if op.is_a(ReadVariableOp, LoopCond))
        super().__init__(functools.partial(RunSteps, Reading(program, options.raw, keep)), options)

    def _step(self, index: int) -> RunStep:
        assert isinstance(self._scenes, RunSteps)
        return RunStep(self, index, self._scenes)
