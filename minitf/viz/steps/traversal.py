"""The steps of the traversal: the queue, and each op's pending count and partial gradients."""

import bisect
import functools
from typing import Any

from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration, Switch
from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.groups import Group
from minitf.viz.model.options import Options
from minitf.viz.model.scene import RULE, Arrow, Box, Scene, bold, typed
from minitf.viz.pictures.forward import Forward
from minitf.viz.record.program import is_input
from minitf.viz.steps.history import History
from minitf.viz.steps.stepping import Steps, chips, ends_of_steps, ordinal, step_groups

_MOST_DOTS = 6
_LEGEND = {
    "value": "─▸ value, no gradient sent yet",
    "gradient": bold("◀━ gradient sent"),
    "pending": "● one gradient still to come",
}


class TraversalSteps(Steps):
    """One scene for each event of the `History`; for a long one, for each fold."""

    def __init__(self, history: History, options: Options) -> None:
        self.history, self.reading, self.options = history, history.reading, options
        self.again = functools.partial(TraversalSteps, history)
        self.forward = Forward(Folding(self.reading, options))
        self.groups, self.stub_names = self.forward.folding.groups, self.forward.stub_names()
        self._base = self.forward.scene("", "")
        visits = history.visits
        self._times = {
            group: sorted(history.popped[op][0] for op in group.ops if history.popped.get(op))
            for group in self.groups
        }
        self._uses = self._with_sends(self.forward.uses())
        group_of = step_groups(self.forward.folding)
        self.ends = ends_of_steps([group_of.get(visit.op, visit.hook) for visit in visits])

    def __len__(self) -> int:
        return len(self.ends)

    def _with_sends(self, uses: list[tuple[Group, Group, list[Any]]]) -> list[Any]:
        """Each forward arrow, with the time and the gradient that will come back along it."""
        result, taken = [], set[tuple[int, int]]()
        for source, target, xs in uses:
            group_of = self.forward.folding.group_of
            sends = [
                (time, g, (id(x), n))
                for x in xs
                for n, (time, sender, g) in enumerate(self.history.arrivals[id(x)])
                if group_of.get(sender) is target and (id(x), n) not in taken
            ]
            taken.update(send[2] for send in sends[:1])
            result.append((self.forward.arrow(source, target, xs), xs, sends[0] if sends else None))
        return result

    def since(self, index: int) -> int:
        """The time at which the step before ended."""
        return self.ends[index - 1] if index else -1

    def sentence(self, index: int) -> str:
        """What happens in one step."""
        time, before = self.ends[index], self.since(index)
        text = self.history.sentence(time)
        return (
            text if time == before + 1 else f"{time - before:,} pops in one step. The last: {text}"
        )

    def draft(self, index: int) -> Scene:
        """The scene of one step."""
        history, label = self.history, self.reading.label
        time, before = self.ends[index], self.since(index)
        title = f"Step {index} of {len(self) - 1}: {history.title(time)}"
        scene = Scene(title, self.sentence(index), legend=_LEGEND, outlines=self._base.outlines)
        scene.caption = " ".join([typed(self.options.title or ""), self._base.caption]).strip()
        queue, now = history.queue(time), history.visits[time].op
        done = history.done(time) - (now is not None)
        latest = [f"✓ {label(op)}" for op in history.entered[max(0, done - 3) : done][::-1]]
        scene.chips = [
            *chips("done", "done", latest, done, 3),
            *chips("now", "now", [f"▶ {label(now)}"] if now else [], 0, 1),
            *chips("queue, front first", "queued", [label(op) for op in queue[:4]], len(queue), 4),
        ]
        if self._base.outlines:
            scene.caption += " Lists have one value for each iteration, first to last."
        scene.op_count = self._base.op_count
        scene.columns = self.columns(self._base)
        places: dict[Any, int] = {}
        for place, op in enumerate(queue):
            places.setdefault(self.forward.folding.group_of.get(op), place + 1)
        for group, base in zip(self.groups, self._base.boxes):
            state, header = self._state(group, time, places.get(group))
            lines = [header, RULE, *self._body(group, time, before)]
            scene.boxes.append(Box(group.id, state, lines, base.outline, base.details, base.opens))
        scene.arrows = [self._arrow(base, xs, send, time, before) for base, xs, send in self._uses]
        return scene

    def _state(self, group: Group, time: int, place: int | None) -> tuple[str, str]:
        times, now = self._times[group], self.history.visits[time].op
        if not times:
            return "skipped", "not needed"
        if self.forward.folding.group_of.get(now) is group:
            return "now", bold("▶ now")
        if place is not None:
            return "queued", bold(f"queued, {ordinal(place)}")
        if times[-1] > time:
            return "waiting", "waiting"
        again = not group.title and self.history.popped[group.ops[0]][-1] > time
        return ("waiting", "waiting again") if again else ("done", "✓ done")

    def _body(self, group: Group, time: int, before: int) -> list[str]:
        reading, op, times = self.reading, group.ops[0], self._times[group]
        if group.title:
            done = f"{bisect.bisect_right(times, time):,} of {len(times):,} popped"
            return [bold(f"⊞ {group.title}"), notation.counted(len(group.ops), "op"), RULE, done]
        lines = [bold(reading.heading(op)), self._computes(op)]
        if not times:
            return lines
        count, earlier = self.history.count(op, time), self.history.count(op, before)
        change = f"{earlier} → {count}" if earlier != count else str(count)
        dots = "●" * count if count <= _MOST_DOTS else "●" * _MOST_DOTS + "…"
        wanted = [y for y in op.outputs if self.history.arrivals[id(y)]]
        gradients = [self._gradient(y, time, len(wanted) > 1) for y in wanted[:3]]
        return [*lines, RULE, f"pending {bold(change)} {dots}".strip(), *gradients]

    def _computes(self, op: Any) -> str:
        reading = self.reading
        if is_input(op) or op.is_a(Merge):
            return reading.stated(reading.name(op.outputs[0]), op.outputs[0], False)
        if op.is_a(Switch, NextIteration, Enter, Exit) or reading.result(op) is None:
            return reading.equation(op)
        return reading.stated(reading.equation(op), op.outputs[0], False)

    def _gradient(self, y: Any, time: int, one_of_several: bool) -> str:
        """As in "∂a = 5 + ?"."""
        reading, history = self.reading, self.history
        op, arrived = reading.program.producer(y), history.arrived(y, time)
        name = f"∂{reading.name(y)}"
        if one_of_several and op.is_a(Switch):
            name += (" false", " true")[y.value_index]
        missing = len(history.arrivals[id(y)]) - len(arrived)
        if history.is_popped(op, time) and not missing and id(y) in history.backward.totals:
            arrived = [history.backward.totals[id(y)]]
        shown = notation.shortened(arrived, 4)
        terms = [g if isinstance(g, str) else bold(self._term(g)) for g in shown]
        return f"{name} = {' + '.join(notation.shortened(terms + ['?'] * min(missing, 7), 6))}"

    def _term(self, g: Any) -> str:
        if self.reading.program.runs.get(id(g)) == []:
            return "dead"
        is_unknown_number = self.reading.program.dims(g) == () and not self.reading.value(g)
        return "g" if is_unknown_number else notation.bracketed(self.reading.shown(g))

    def _arrow(self, base: Arrow, xs: list[Any], send: Any, time: int, before: int) -> Arrow:
        if send is None or send[0] > time:
            side = base.label.partition(":")[0] if base.label.startswith(("true", "false")) else ""
            label = side or self.reading.name(xs[0]) + (", …" if len(xs) > 1 else "")
            return Arrow(base.source, base.target, "value", label, base.leftward)
        label = self.forward.brief(send[1]) or f"∂{self.reading.name(xs[0])}"
        kind, label = ("new", bold(f"{label} (new)")) if send[0] > before else ("gradient", label)
        return Arrow(base.target, base.source, kind, label, not base.leftward)
