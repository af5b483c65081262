"""The picture of a program that is too long to run from left to right: a row for each fold.

Values run down the left. What belongs to each value, its gradient or its tangent, stands beside
it on the right. A picture of values alone wraps into the second column.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from minitf.viz.model import notation, rules
from minitf.viz.model.costs import colour_in
from minitf.viz.model.groups import Group
from minitf.viz.model.names import CARRIERS, subscript
from minitf.viz.model.options import MOST_BOXES, TooBig
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import Arrow, Box, Scene, bold, cut_to, italic, typed
from minitf.viz.model.tiles import MOST_SIDE, rms
from minitf.viz.pictures.labels import size_in_words
from minitf.viz.record.program import is_input

MOST_ROWS = 11
_MOST_INPUT_ROWS = 3
_ROW_TILE_HEIGHT = 54


class Upright:
    """The rows of one reading, folded into at most `most`. `prefix` starts the ids of its boxes."""

    def __init__(
        self, rows: Rows, most: int, apart: Collection[Any] = (), prefix: str = "n"
    ) -> None:
        self.reading, self.program, self.options = rows.reading, rows.reading.program, rows.options
        inputs = self._inputs()
        self.groups = self._with_inputs(rows.fold(max(1, most - len(inputs)), apart), inputs)
        if 2 * len(self.groups) > MOST_BOXES:
            raise TooBig(f"This picture would have {len(self.groups):,} rows. Pass focus=.")
        for i, group in enumerate(self.groups):
            group.id = f"{prefix}{i}"
        self.group_of = {op: group for group in self.groups for op in group.ops}
        self.results = {group: self._result(group) for group in self.groups}
        inputs = [op.outputs[0] for op in self.reading.ops if is_input(op)]
        named = [x for x in self.results.values() if self._is_named(x)]
        taken = {self.reading.name(x).rstrip("₀₁₂₃₄₅₆₇₈₉") for x in inputs + named}
        letter = next((letter for letter in "huvr" if letter not in taken), "out")
        unnamed = [x for x in self.results.values() if x is not None and not self._is_named(x)]
        self._names = {id(x): letter + subscript(i + 1) for i, x in enumerate(unnamed)}

    def _is_named(self, x: Any) -> bool:
        if x is None:
            return False
        ends = map(self.reading.resolve, self.program.targets)
        return self.reading.is_named(x) or any(x is y for y in ends)

    def _inputs(self) -> list[Any]:
        """The inputs that get a row: the data, and the variables too if they are few."""
        sources = {id(x) for x in self.program.sources}
        inputs = [op for op in self.reading.ops if is_input(op)]
        named = [
            op for op in inputs if id(op.outputs[0]) in sources or self._is_named(op.outputs[0])
        ]
        if not self.reading.number:
            return inputs[:MOST_ROWS]
        if len(named) <= _MOST_INPUT_ROWS:
            return named or inputs[:1]
        data = [op for op in named if not op.outputs[0].dtype.is_handle]
        return sorted(data, key=lambda op: id(op.outputs[0]) not in sources)[:_MOST_INPUT_ROWS]

    def _with_inputs(self, groups: list[Group], inputs: list[Any]) -> list[Group]:
        """Each input stands just above the first row that reads it."""
        row = {op: i for i, group in enumerate(groups) for op in group.ops}
        places = [(float(i), group) for i, group in enumerate(groups)]
        for op in inputs:
            first = min(
                (row[user] for user, _ in self.reading.readers[id(op.outputs[0])]), default=0
            )
            places.append((first - 0.5, Group([op])))
        return [group for _, group in sorted(places, key=lambda place: place[0])]

    def _result(self, group: Group) -> Any:
        """The tensor that a row shows: the last that leaves it, and one of floats if it can be."""
        reading, inside = self.reading, set(group.ops)
        ends = {id(reading.resolve(y)) for y in self.program.targets}
        made = [y for op in reversed(group.ops) for y in op.outputs if not y.dtype.is_list]
        leaving = [
            y
            for y in made
            if id(y) in ends
            or any(user not in inside for user, _ in reading.readers.get(id(y), ()))
        ]
        others = [*leaving, *made, *group.ops[-1].outputs, None]
        return next((y for y in leaving if y.dtype.is_floating), others[0])

    def name(self, x: Any) -> str:
        """The user's name for `x`, or its row's; a weight goes by its last word."""
        name = self._names.get(id(self.reading.resolve(x))) or self.reading.name(x)
        tail = name.rpartition("/")[2]
        return tail.rstrip("₀₁₂₃₄₅₆₇₈₉") if tail != name else name

    # Values

    def values(self) -> list[Box]:
        """A box for each row."""
        return [self._value_box(group) for group in self.groups]

    def _value_box(self, group: Group) -> Box:
        reading, op, y = self.reading, group.ops[-1], self.results[group]
        if group.title:
            lines = [bold(f"⊞ {group.title}"), self._summary(group)]
        elif is_input(op):
            lines = [bold(reading.name(y)), reading.heading(op).lower()]
        else:
            lines = [bold(reading.heading(op)), self._summary(group)]
        box = Box(group.id, "op" if group.title or not is_input(op) else "input", lines)
        box.details, box.opens = reading.details(op), group.key
        if all(map(reading.is_dead, group.ops)) or self.program.unneeded.issuperset(group.ops):
            box.kind, box.lines[1] = "dead", italic("not run")
        return box if y is None else self.showing(box, self.name(y), y)

    def _summary(self, group: Group) -> str:
        """A formula if there is a short one, and else the sublayers or the kinds of op."""
        reading, y = self.reading, self.results[group]
        formula = y is not None and reading.formula(y, group.ops, self.name)
        if formula:
            return f"{self.name(y)} = {formula}"
        parts = reading.sublayers(group.ops) if group.is_scope else group.members
        if "×" in group.title:
            parts = reading.sublayers(group.ops, of_first=True)
        ops = [op for op in group.ops if not op.is_a(*CARRIERS)] or group.ops
        kinds = list(dict.fromkeys(notation.short_type(op.type) for op in ops))
        words = [part.rpartition("/")[2] for part in parts] if len(parts) > 1 else kinds
        return f"{notation.counted(len(group.ops), 'op')}: {', '.join(words[:12])}"

    def showing(self, box: Box, name: str, x: Any, like: Any = None) -> Box:
        """Add the tensor `x` to a row: a number, or a tile with notes."""
        reading, name = self.reading, cut_to(name, 8)
        tile, dims = reading.tile(x, like), self.program.dims(x)
        if tile is None:
            value = reading.value(x)
            shape = "" if dims == () else f" {reading.form(x)}"
            shape = " (a list)" if x.dtype.is_list else shape
            notes = [f"{name} = {bold(cut_to(value, 14))}" if value else name + shape, ""]
        else:
            if tile.style == "grid" and len(tile.cells[0]) > MOST_SIDE:
                tile.style = "heatmap"
            tile.height, box.tiles = _ROW_TILE_HEIGHT, [tile]
            size = "" if tile.style == "grid" else size_in_words(tile)
            notes = [f"{name} {notation.shape(dims)}", f"{tile.part}  {size}".strip()]
        box.lines = [f"{words}\t{note}" for words, note in zip(box.lines, notes)]
        return box

    def links(self) -> list[tuple[Group, Group, Any]]:
        """(from, to, a tensor that passes) for each pair of rows that are joined."""
        found: dict[tuple[Group, Group], Any] = {}
        for op, group in self.group_of.items():
            for _, x in self.reading.operands[op]:
                source = self.group_of.get(self.program.producer(x), group)
                if source is not group and (
                    x.dtype.is_differentiable or (source, group) not in found
                ):
                    found[source, group] = x
        return [(*pair, x) for pair, x in found.items()]

    # Gradients

    def gradients(self) -> list[Box | None]:
        """For each row, the box of its gradient, if it has one."""
        return [self._gradient_box(group) for group in self.groups]

    def _gradient_box(self, group: Group) -> Box | None:
        backward, y, op = self.program.backward, self.results[group], group.ops[-1]
        assert backward is not None
        g = backward.totals.get(id(y))
        heading = f" {group.title}" if group.title else self.reading.heading(op)
        if not group.title and is_input(op):
            heading = self.reading.name(y)
        lines = [bold(f"∂{heading}"), self._sent(group)]
        box = Box(f"d{group.id}", "gradient", lines, opens=group.key)
        if g is not None:
            return self.showing(box, f"∂{self.name(y)}", g, y)
        if any(y is x for x in self.program.sources):
            return Box(box.id, "dead gradient", [lines[0], "None: viz.why says why"])
        return box if any(op in backward.last_visit for op in group.ops) else None

    def _sent(self, group: Group) -> str:
        """One op's rule, or the sizes of the gradients of a fold's weights."""
        reading, backward, op = self.reading, self.program.backward, group.ops[0]
        assert backward is not None
        if not group.title and op in backward.last_visit:
            g = f"∂{self.name(self.results[group])}"
            return ";  ".join(
                f"to {self.name(op.inputs[i])}: {rules.rule_with(reading, op, i, g, self.name)}"
                for i, partial in enumerate(backward.last_visit[op].partials[:3])
                if partial is not None
            )
        read = {id(x): None for op in group.ops for _, x in reading.operands[op]}
        pairs = zip(self.program.sources, backward.results)
        values = {id(x): (x, self.program.values(g)) for x, g in pairs if g is not None}
        own = [values[key] for key in read if key in values and values[key][0].dtype.is_handle]
        sizes = [
            (x, rms(trips[0])) for x, trips in own if trips and isinstance(trips[0], np.ndarray)
        ]
        if len(sizes) > 2:
            low, high = (notation.size(pick(size for _, size in sizes)) for pick in (min, max))
            return f"{len(sizes)} weights: rms {low} to {high}"
        return ",  ".join(f"∂{self.name(x)} rms {notation.size(size)}" for x, size in sizes)

    # The whole

    def scene(self, title: str, sentence: str) -> Scene:
        """The rows' values and the arrows between them, not yet placed."""
        scene = Scene(typed(self.options.title or title), sentence, self.values())
        scene.arrows = [Arrow(source.id, target.id, "value") for source, target, _ in self.links()]
        scene.op_count, scene.size = len(self.reading.ops), self.options.size
        folds = sorted((g for g in self.groups if g.key), key=lambda group: -len(group.ops))
        notes = [f'To open a fold: focus="{typed(fold.key)}".' for fold in folds[:1]]
        if any(
            len(self.program.values(y) or ()) > 1 for y in self.results.values() if y is not None
        ):
            notes.append("Inside a loop, a tensor is that of the first iteration.")
        data = [op for op in self.reading.ops if is_input(op) and op not in self.group_of]
        data = [x for op in data for x in op.outputs if self._is_named(x) and not x.dtype.is_handle]
        if data:
            notes.append(f"Inputs without a row: {notation.listed([*map(self.name, data)])}.")
        scene.caption = " ".join(notes + self.program.notes)
        if self.options.colour is not None:
            boxes = [(box, group.ops) for box, group in zip(scene.boxes, self.groups)]
            colour_in(scene, self.reading, self.options.colour, boxes)
            for box in [box for box in scene.boxes if box.figure]:
                box.lines[1] = f"{bold(box.figure)}   {box.lines[1]}"
                box.figure = ""
        return scene

    def add_beside(self, scene: Scene, twins: list[Box | None], kind: str) -> None:
        """Add a second column, whose arrows run up for a "gradient" and down for a "tangent"."""
        beside = {group: box for group, box in zip(self.groups, twins) if box is not None}
        scene.boxes += beside.values()
        for source, target, x in self.links():
            if source in beside and target in beside and x.dtype.is_differentiable:
                ends = (beside[source].id, beside[target].id)
                scene.arrows.append(Arrow(*(ends[::-1] if kind == "gradient" else ends), kind))
