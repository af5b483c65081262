"""The steps of a run, as the executor reported them: order, dead values, trips and times."""

import bisect
import collections
import functools
from typing import Any

from minitf.control_flow.lists import TensorListPopBack, TensorListPushBack
from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, NextIteration, Switch
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.groups import Group
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import RULE, Arrow, Box, Scene, bold, typed
from minitf.viz.pictures.forward import Forward
from minitf.viz.record.events import Report
from minitf.viz.record.program import is_input
from minitf.viz.steps.stepping import Steps, chips, ends_of_steps, step_groups

_LOOK_AHEAD = 60  # Instructions, among which ready ops are looked for.


class RunSteps(Steps):
    """One scene for each instruction that a shown op ran as, after one for the start."""

    def __init__(self, reading: Reading, options: Options) -> None:
        self.reading, self.options = reading, options
        self.again = functools.partial(RunSteps, reading)
        self.forward = Forward(Folding(reading, options))
        self.groups, self.stub_names = self.forward.folding.groups, self.forward.stub_names()
        self._base, self._uses = self.forward.scene("", ""), self.forward.uses()
        self.reports: list[Any] = [None]
        self.trips: list[dict[Any, int]] = [{}]  # At each time, the iteration of each frame.
        self._starts: list[dict[Any, int]] = [{}]  # And the time at which that iteration began.
        self._times = collections.defaultdict[Any, list[int]](list)  # Of an op, or a group.
        self._replay(reading.program.reports)
        group_of = step_groups(self.forward.folding)
        self.ends = ends_of_steps([report and group_of[report.step.op] for report in self.reports])

    def _replay(self, reports: list[Report]) -> None:
        trips: dict[Any, int] = {}
        starts: dict[Any, int] = {}
        for report in reports:
            op, frame = report.step.op, report.step.frame
            if op is None:  # The jump at the end of a trip.
                trips = {**trips, frame: trips.get(frame, 0) + 1 if report.ran else 0}
                starts = {**starts, frame: len(self.reports)} if report.ran else starts
            elif op in self.forward.folding.group_of:
                self._times[op].append(len(self.reports))
                self._times[self.forward.folding.group_of[op]].append(len(self.reports))
                self.reports.append(report)
                self.trips.append(trips)
                self._starts.append(starts)

    def __len__(self) -> int:
        return len(self.ends)

    def _latest(self, op: Any, time: int) -> int | None:
        """When `op` was last passed, if that was in the present iteration of its loops."""
        at = bisect.bisect_right(self._times[op], time)
        if at == 0:
            return None
        when = self._times[op][at - 1]
        frame = self.reports[when].step.frame
        while frame is not None:
            if self._starts[time].get(frame, 0) > when:
                return None
            frame = frame.parent
        return when

    def _has_passed(self, op: Any, time: int) -> bool:
        return not self._times[op] or self._latest(op, time) is not None

    def ready(self, time: int) -> list[Any]:
        """The ops that could run next: they have not been passed, and all they wait for has."""
        reading, found = self.reading, []
        coming: dict[Any, Report] = {}
        for report in self.reports[time + 1 : time + _LOOK_AHEAD]:
            coming.setdefault(report.step.op, report)
        for op, report in coming.items():
            inputs = [reading.program.producer(x) for _, x in reading.operands[op]]
            inputs = [other for other in inputs if not other.is_a(NextIteration)]
            needs = inputs + reading.waits_for(op)
            is_due = report.ran and not self._has_passed(op, time)
            if is_due and all(self._has_passed(other, time) for other in needs):
                found.append(op)
        return found

    def place(self, time: int) -> tuple[str, int]:
        """The frame of an event, and its iteration from 0. The top level has no name."""
        frame = self.reports[time].step.frame if time else None
        return (frame.name, self.trips[time].get(frame, 0)) if frame else ("", 0)

    def sentence(self, index: int) -> str:
        """What happens in one step."""
        time, reading = self.ends[index], self.reading
        if time == 0:
            ready = notation.listed([*map(reading.heading, self.ready(0))]) or "nothing"
            return f"The inputs have their values. Ready to run: {ready}."
        frame, trip = self.place(time)
        where = f'In frame "{typed(frame)}", iteration {trip}: ' if frame else ""
        skipped = time - self.ends[index - 1]
        many = f"{skipped:,} instructions in one step. The last: " if skipped > 1 else ""
        return many + where + self._deed(self.reports[time])

    def _deed(self, report: Report) -> str:
        reading, op = self.reading, report.step.op
        assert op is not None
        heading, values = reading.heading(op), [notation.written(y) for y in report.outputs]
        if not report.ran:
            return f"{heading} has a dead input, so it does not run, and is dead too."
        earlier = notation.listed([reading.heading(other) for other in reading.waits_for(op)])
        after = f" It had to wait for {earlier}." if earlier else ""
        if op.is_a(Switch):
            side = int(report.outputs[1] is not None)
            taken, other = ("true", "false") if side else ("false", "true")
            return f"{heading} sends {values[side]} to its {taken} side; the {other} side is dead."
        deeds = {
            Merge: "passes on the input that is live: {0}",
            Enter: "takes {0} into the frame",
            Exit: "takes {0} out of the frame",
            NextIteration: "takes {0} round to the next iteration",
            LoopCond: "says whether to go on: {0}",
            TensorListPushBack: "saves a value for later; the stack is now {0}",
            TensorListPopBack: "takes {1} off the stack, which leaves {0}",
            ReadVariableOp: "reads {0}",
        }
        if op.op_def in deeds:
            return f"{heading} {deeds[op.op_def].format(*values)}.{after}"
        if not values:
            operands = notation.listed([*map(reading.name, op.inputs)]) or "nothing"
            return f"{heading} runs on {operands}.{after}"
        if reading.result(op) is None:
            return f"{heading} computes {reading.equation(op)}.{after}"
        link = " = " if notation.is_small(report.outputs[0]) else ", of shape "
        return f"{heading} computes {reading.equation(op)}{link}{values[0]}.{after}"

    def draft(self, index: int) -> Scene:
        """The scene of one step."""
        time, heading = self.ends[index], self.reading.heading
        now, ready = self.reports[time].step.op if time else None, self.ready(time)
        title = f"Step {index} of {len(self) - 1}: {heading(now) if now else 'the feeds'}"
        scene = Scene(title, self.sentence(index), outlines=self._base.outlines)
        scene.caption = " ".join([typed(self.options.title or ""), self._base.caption]).strip()
        scene.op_count = self._base.op_count
        scene.columns = self.columns(self._base)
        frame, trip = self.place(time)
        scene.chips = [
            *chips("now", "now", [f"▶ {heading(now)}"] if now else [], 0, 1),
            *chips("ready", "queued", [*map(heading, ready)], len(ready), 4),
            *chips("iteration", "done", [str(trip)] if frame else [], 0, 1),
        ]
        for group, base in zip(self.groups, self._base.boxes):
            state, header = self._state(group, time, ready)
            lines = [header, RULE, *self._body(group, time)]
            scene.boxes.append(Box(group.id, state, lines, base.outline, base.details, base.opens))
        scene.arrows = [self._arrow(*use, time) for use in self._uses] + self.forward.orders()
        scene.legend = {"value": "─▸ value", "dead": "╌▸ dead value"}
        scene.legend.update({"after": "┈○ runs after"} if self.forward.orders() else {})
        return scene

    def _state(self, group: Group, time: int, ready: list[Any]) -> tuple[str, str]:
        times, group_of = self._times[group], self.forward.folding.group_of
        if not times:
            return ("done", "✓ given") if is_input(group.ops[0]) else ("skipped", "not needed")
        if time and group_of[self.reports[time].step.op] is group:
            return "now", bold("▶ now" if self.reports[time].ran else "▶ now: dead")
        if any(group_of[op] is group for op in ready):
            return "queued", bold("ready")
        if group.title:
            return ("done", "✓ done") if times[-1] <= time else ("waiting", "waiting")
        when = self._latest(group.ops[0], time)
        if when is None:
            return "waiting", "waiting"
        return ("done", "✓ done") if self.reports[when].ran else ("skipped", "dead")

    def _body(self, group: Group, time: int) -> list[str]:
        reading, op = self.reading, group.ops[0]
        if group.title:
            passed = bisect.bisect_right(self._times[group], time)
            count = notation.counted(len(group.ops), "op")
            return [bold(f"⊞ {group.title}"), count, RULE, f"{passed:,} instructions"]
        if is_input(op):
            return [
                bold(reading.heading(op)),
                reading.stated(reading.name(op.outputs[0]), op.outputs[0]),
            ]
        when = self._latest(op, time)
        result = " "
        if when is not None and self.reports[when].ran:
            report = self.reports[when]
            live = [y for y in report.outputs if y is not None]
            live = live[1:] if op.is_a(TensorListPopBack) else live
            value = bold(notation.written(live[0])) + "   " if live else ""
            result = value + notation.duration(report.nanoseconds)
        text = reading.name(op.outputs[0]) if op.is_a(Merge) else reading.equation(op)
        return [bold(reading.heading(op)), text, RULE, result]

    def _arrow(self, source: Group, target: Group, xs: list[Any], time: int) -> Arrow:
        arrow, x = self.forward.arrow(source, target, xs), xs[0]
        when = self._latest(x.op, time)
        is_dead = when is not None and self.reports[when].outputs[x.value_index] is None
        arrow.kind = "dead" if is_dead else "value"
        arrow.label = ("false", "true")[x.value_index] if x.op.is_a(Switch) else ""
        return arrow
