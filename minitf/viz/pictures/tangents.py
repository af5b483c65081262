"""Forward mode: under each value its tangent, and both run the same way."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from minitf.viz.model import notation, rules
from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import Arrow, Box, Scene, bold
from minitf.viz.pictures import stack
from minitf.viz.pictures.forward import Forward
from minitf.viz.pictures.overviews import fitted, headline
from minitf.viz.pictures.turned import tallest_that_fits
from minitf.viz.pictures.upright import Upright
from minitf.viz.record.program import is_input

_SENTENCE = (
    "dv is how fast v moves when the inputs move along the direction given. Nothing is saved."
)


class TangentView:
    """Draws a reading with its `tangents`, which are by the id of their tensor."""

    def __init__(self, reading: Reading, tangents: dict[int, Any]) -> None:
        self.reading, self.tangents = reading, tangents
        names = notation.listed([reading.name(y) for y in reading.program.targets])
        self.title = headline(reading) or f"The tangent of {names}"

    def __call__(self, options: Options) -> list[Scene]:
        """The one scene."""
        upright = functools.partial(self._upright, options)
        return fitted(self.reading, options, self._sideways, upright)

    def rule(self, op: Any, word: Callable[[Any], str]) -> str:
        """How `op` moves its tangents, as in "dx · y + dy · x"."""
        reading, op_def = self.reading, op.op_def
        moving = [i for i, x in enumerate(op.inputs) if id(x) in self.tangents]
        moving = [i for i in moving if op.rules.reaches(i)]
        names = [f"d{word(op.inputs[i])}" for i in moving]
        if op.rules is op_def.rules and getattr(op_def, "slopes", None):
            terms = [rules.slope_with(reading, op, i, d, word) for i, d in zip(moving, names)]
            return notation.added(terms)
        if op.rules is op_def.rules and op_def.linear_in:
            linear = {id(op.inputs[i]) for i in moving}
            still = lambda x: "0" if x.dtype.is_floating else word(x)  # noqa: E731
            return reading.expression(op, lambda x: f"d{word(x)}" if id(x) in linear else still(x))
        if op.rules is op_def.rules and op_def.bilinear_in:
            return " + ".join(self._with_one_moving(op, i, word) for i in moving)
        return f"slope of {notation.short_type(op.type)} along {', '.join(names)}"

    def _with_one_moving(self, op: Any, position: int, word: Callable[[Any], str]) -> str:
        places = iter(i for i in range(len(op.inputs)) if not self.reading.is_setting(op, i))
        return self.reading.expression(op, lambda x: "d" * (next(places) == position) + word(x))

    def _sideways(self, options: Options) -> tuple[Scene, Folding]:
        forward = Forward(Folding(self.reading, options, cost=2))
        scene, under = forward.scene(self.title, _SENTENCE), {}
        columns = forward.columns(scene)
        scene.boxes = scene.boxes[: len(forward.folding.groups)]  # Less the results' ellipses.
        ids = {box.id for box in scene.boxes}
        columns = [[box for box in boxes if box in ids] for boxes in columns]
        scene.arrows = [arrow for arrow in scene.arrows if arrow.target in ids]
        for group in forward.folding.groups:
            op = group.ops[-1]
            box = Box(f"d{group.id}", "tangent", [])
            for y in [y for y in op.outputs if id(y) in self.tangents][:2]:
                words = bold(f"d{self.reading.name(y)}")
                if not group.title and not is_input(op):
                    words += f" = {self.rule(op, self.reading.name)}"
                box.lines += forward.with_value(box, words, self.tangents[id(y)])
            if box.lines:
                under[group.id] = box.id
                scene.boxes.append(box)
        pairs = [(a.source, a.target) for a in scene.arrows if {a.source, a.target} <= under.keys()]
        scene.arrows += [Arrow(under[source], under[target], "tangent") for source, target in pairs]
        tiers = [[boxes, [under[box] for box in boxes if box in under]] for boxes in columns]
        scene.columns = [[tier for tier in column if tier] for column in tiers if column[0]]
        return scene, forward.folding

    def _upright(self, options: Options) -> Scene:
        def make(rows: int) -> tuple[Scene, list[stack.Column]]:
            upright = Upright(Rows(self.reading, options), rows)
            scene = upright.scene(self.title, _SENTENCE)
            columns: list[stack.Column] = [[*scene.boxes], []]
            for group in upright.groups:
                y, op, box = upright.results[group], group.ops[-1], None
                if id(y) in self.tangents:
                    name = f"d{upright.name(y)}"
                    rule = "" if group.title or is_input(op) else f"= {self.rule(op, upright.name)}"
                    box = Box(f"d{group.id}", "tangent", [bold(name), rule])
                    upright.showing(box, name, self.tangents[id(y)])
                columns[1].append(box)
            upright.add_beside(scene, columns[1], "tangent")
            return scene, columns

        return tallest_that_fits(options, make)
