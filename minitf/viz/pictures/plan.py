"""The optimised plan beside the graph that it was made from, with the time of each instruction."""

import collections
import functools
from collections.abc import Iterable
from typing import Any

from minitf.runtime.plan.draft import Step
from minitf.runtime.plan.passes import Pass
from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import RULE, Arrow, Box, Outline, Scene, bold, italic, typed
from minitf.viz.pictures import stack
from minitf.viz.pictures.forward import Forward
from minitf.viz.pictures.overviews import fitted
from minitf.viz.pictures.placing import add_stubs
from minitf.viz.pictures.turned import tallest_that_fits
from minitf.viz.pictures.upright import Upright
from minitf.viz.record.run import timed_plan

_TITLE = "The graph and its plan"
_MOST_BOXES = 8  # A longer plan is a table.
_MOST_ROWS = 15


class _OpsOnly(Forward):
    """A plan is about the ops. Heatmaps would take the room that they need to stay unfolded."""

    def tile(self, x: Any, like: Any = None) -> Any:
        return None


class PlanView:
    """Plans and runs the program once, and can then be drawn with any options."""

    def __init__(self, reading: Reading, passes: Iterable[str | Pass] | None) -> None:
        self.reading, self._has_usual_passes = reading, passes is None
        self.plan, self.times = timed_plan(reading.program, passes)
        self._rows = {
            part.op: row
            for row, step in enumerate(self.plan.steps, 1)
            for part in step.parts or [step]
        }
        self._unoptimised = {
            step.op: time for step, time in timed_plan(reading.program, [])[1].items()
        }

    def __call__(self, options: Options) -> list[Scene]:
        """The graph, each op marked with its instruction, and the plan as a table."""
        upright = functools.partial(self._upright, options)
        return fitted(self.reading, options, self._sideways, upright, shows_tiles=False)

    def _sentence(self) -> str:
        ops, steps = notation.counted(len(self.reading.number), "op"), len(self.plan.steps)
        usual = " Passes fold constants, merge duplicates and fuse." * self._has_usual_passes
        return f"The graph's {ops} run as {notation.counted(steps, 'instruction')}.{usual}"

    def _upright(self, options: Options) -> Scene:
        """The graph's rows on the left, and on the right the table, two lines to a row."""

        def make(rows: int) -> tuple[Scene, list[stack.Column]]:
            scene = Upright(Rows(self.reading, options), rows).scene(_TITLE, self._sentence())
            heading, _, *lines = self._table()
            lines = [heading, "", *(line.replace("\t", "  ", 1) for line in lines)]
            table = [Box(f"i{i}", "input", lines[i : i + 2]) for i in range(0, len(lines), 2)]
            columns: list[stack.Column] = [[*scene.boxes], [*table]]
            scene.boxes += table
            return scene, columns

        return tallest_that_fits(options, make, aligned=False)

    def _sideways(self, options: Options) -> tuple[Scene, Folding]:
        reading, forward = self.reading, _OpsOnly(Folding(self.reading, options), True)
        scene, steps = forward.scene(_TITLE, self._sentence()), len(self.plan.steps)
        for group, box in zip(forward.folding.groups, scene.boxes):
            if not group.title and group.ops[0] in reading.number:
                self._mark(box, group.ops[0])
        if 0 < steps <= _MOST_BOXES:
            self._add_row(scene)
        else:
            scene.boxes.append(Box("plan", "op", self._table()))
        if self.times:
            scene.caption += (
                " An op's time is from a run with no passes. Times vary from run to run."
            )
        return add_stubs(scene, forward.stub_names()), forward.folding

    def _mark(self, box: Box, op: Any) -> None:
        if op in self._rows:
            box.lines.append(italic(f"in instruction {self._rows[op]}"))
        else:
            box.kind, box.lines = "dead", [*box.lines, italic("optimised away")]
        box.lines += [notation.duration(self._unoptimised[op])] if op in self._unoptimised else []

    def _add_row(self, scene: Scene) -> None:
        scene.outlines.append(Outline("plan", f"{bold('THE PLAN')}  in the order that it runs"))
        for row, step in enumerate(self.plan.steps, 1):
            lines = [
                bold(f"instruction {row}"),
                *self._instruction(step).replace(" + ", "\n+ ").split("\n"),
            ]
            lines += [notation.duration(self.times[step])] if step in self.times else []
            scene.boxes.append(Box(f"i{row}", "op", lines, "plan"))
            if row > 1:
                scene.arrows.append(Arrow(f"i{row - 1}", f"i{row}", "after"))

    def _table(self) -> list[str]:
        if len(self.plan.steps) > _MOST_ROWS:
            return self._summary()
        lines = [bold("The plan"), RULE]
        for row, step in enumerate(self.plan.steps, 1):
            time = notation.duration(self.times[step]) if step in self.times else ""
            lines.append(f"{bold(row)}\t{self._instruction(step)}\t{time}")
        return lines if self.plan.steps else [*lines, "nothing is left to do"]

    def _summary(self) -> list[str]:
        """All of a long plan, by the kind of instruction; the slowest first."""
        counts, times = collections.Counter[str](), collections.Counter[str]()
        for step in self.plan.steps:
            kind = " + ".join(
                notation.shortened([*map(notation.short_type, step.type.split("+"))], 3)
            )
            counts[kind] += 1
            times[kind] += self.times.get(step, 0)
        kinds = sorted(counts, key=lambda kind: (-times[kind], -counts[kind]))
        rows = {kind: [kind] for kind in kinds[: _MOST_ROWS - 1]}
        if others := kinds[_MOST_ROWS - 1 :]:
            rows[notation.counted(len(others), "other kind")] = others
        lines = [bold(f"The plan: {len(self.plan.steps):,} instructions"), RULE]
        for name, members in rows.items():
            count, took = (sum(table[kind] for kind in members) for table in (counts, times))
            duration = notation.duration(took) if took else ""
            lines.append(f"{bold(f'{count:,} ×')}\t{name}\t{duration}")
        return lines

    def _instruction(self, step: Step) -> str:
        if step.op is None:
            return f'jump back to the start of "{typed(step.frame.name)}"'
        headings = [self.reading.heading(part.op) for part in step.parts or [step]]
        return " + ".join(notation.shortened(headings)) + (" (fused)" if step.parts else "")
