"""The forward picture: a box for each op or fold, and an arrow for each use of a tensor."""

from typing import Any

from minitf.control_flow.contexts import Branch, Loop
from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, NextIteration, Switch
from minitf.ops.array.creation import Fill
from minitf.ops.array.identity import Identity
from minitf.ops.math.arithmetic import AddN
from minitf.ops.state.ordering import NoOp
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model import notation, rules
from minitf.viz.model.costs import colour_in
from minitf.viz.model.folding import Folding
from minitf.viz.model.groups import Group
from minitf.viz.model.names import CARRIERS, is_loop_merge
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import (
    RULE,
    TILE,
    Arrow,
    Box,
    Outline,
    Scene,
    bold,
    italic,
    typed,
    width_of,
)
from minitf.viz.pictures.placing import columns
from minitf.viz.record.program import is_input

MOST_ROWS = 6
MOST_RESULTS = 4
_WIDEST_LINE = 13  # In units of the font's size. A longer equation is broken before its value.


class Forward:
    """Builds the boxes and arrows of a folded program.

    With `show_gradients`, ops that a gradient rule made are drawn as the backward ops they are.
    """

    def __init__(self, folding: Folding, show_gradients: bool = False) -> None:
        self.folding, self.reading = folding, folding.reading
        self.program, self.show_gradients = folding.reading.program, show_gradients
        self.outlines: dict[Any, Outline] = {}

    def scene(self, title: str, sentence: str) -> Scene:
        """The whole picture."""
        scene = Scene(typed(self.folding.options.title or title), sentence)
        scene.op_count, scene.size = len(self.reading.ops), self.folding.options.size
        scene.boxes = [self.box(group) for group in self.folding.groups]
        if (colour := self.folding.options.colour) is not None:
            boxes = [(box, group.ops) for box, group in zip(scene.boxes, self.folding.groups)]
            colour_in(scene, self.reading, colour, boxes)
        scene.arrows = [self.arrow(*use) for use in self.uses()] + self.orders()
        for i, y in enumerate(self.results()):
            box = Box(f"y{i}", "input", [])
            box.lines = self.at_an_end(box, self.reading.name(y), y, self.home(y), in_folds=True)
            scene.boxes.append(box)
            scene.arrows.append(self.arrow(self.home(y), None, [y], box.id))
        scene.outlines = list(self.outlines.values())
        if scene.outlines:
            scene.columns = [[boxes] for boxes in self.columns(scene)]
        scene.caption = " ".join(self.folding.notes + self.program.notes)
        if len(self.program.targets) > MOST_RESULTS:
            scene.caption += f" Only the first {MOST_RESULTS} results have an ellipse."
        return scene

    def columns(self, scene: Scene) -> list[list[str]]:
        """The ids of the forward boxes, column by column."""
        types = {g.id: None if g.title else g.ops[0].op_def for g in self.folding.groups}
        return columns({**types, **{f"y{i}": None for i in range(len(self.results()))}}, scene)

    def home(self, x: Any) -> Any:
        """The group that makes `x`, or None if that is outside the focus."""
        return self.folding.group_of.get(self.program.producer(x))

    def results(self) -> list[Any]:
        """The targets that get an ellipse of their own."""
        ys = {id(y): y for y in map(self.reading.resolve, self.program.targets)}.values()
        makers = [(y, self.program.producer(y)) for y in ys if self.home(y)]
        computed = [y for y, op in makers if not is_input(op) and op not in self.program.unneeded]
        return computed[:MOST_RESULTS]

    # Boxes

    def box(self, group: Group) -> Box:
        """The box of one op, or the table of a fold."""
        reading, op = self.reading, group.ops[-1]
        box = Box(group.id, "op", [], self.outline_of(group), self.details(group), group.key)
        y = reading.result(op)
        if group.is_statement and y is not None and (formula := reading.formula(y, group.ops)):
            equation = f"{reading.name(y)} = {formula}"
            box.lines = [bold(f"⊞ {group.title}"), *self.with_value(box, equation, y)]
            for x in [op.outputs[0] for op in group.ops if is_input(op)][:2]:
                box.lines += self.with_value(box, reading.name(x), x)
        elif group.title:
            box.lines = self._table(group)
            if y is not None and not is_input(op):
                box.lines += self.tile_line(box, y)
        elif is_input(op):
            box.kind = "input"
            box.lines = self.with_value(box, reading.name(op.outputs[0]), op.outputs[0])
            if box.tiles:
                shape = notation.shape(self.program.dims(y)) * (box.tiles[0].style == "grid")
                box.lines[0] = f"{bold(box.lines[0])} {shape}"
        else:
            box.lines = [bold(reading.heading(op)), *self.says(op, box)]
        if self.show_gradients and box.kind == "op":
            self._mark_if_backward(box, op, bool(group.title))
        devices = sorted({getattr(op, "device", "") for op in group.ops} - {""})
        box.lines += [italic(typed(f"on {name.removeprefix('/device:')}")) for name in devices[:3]]
        if all(reading.is_dead(op) for op in group.ops):
            box.kind, box.lines = "dead", [*box.lines, italic("dead")]
        elif self.program.unneeded.issuperset(group.ops):
            box.kind, box.lines = "dead", [*box.lines, italic("not needed")]
        return box

    def _mark_if_backward(self, box: Box, op: Any, is_folded: bool) -> None:
        """A rule's ops know their forward op. A sum and a seed are known by their neighbours."""
        reading, maker = self.reading, _maker(op)
        users = [user for y in op.outputs for user, _ in reading.readers[id(y)]]
        if maker is not None:
            of = f"∂#{reading.number[maker]}" if maker in reading.number else f"∂ {maker.type}"
            box.kind = "gradient"
            box.lines += [] if is_folded else [italic(f"part of {of}")]
        elif op.is_a(AddN) and all(_maker(self.program.producer(x)) for x in op.inputs):
            box.kind = "sum"
        elif op.is_a(Fill) and users and all(map(_maker, users)):
            box.kind = "gradient"

    def details(self, group: Group) -> str:
        """What a click on the box of `group` tells."""
        if not group.title:
            return self.reading.details(group.ops[0])
        headings = notation.shortened([self.reading.heading(op) for op in group.ops[:50]], 12)
        return f"{group.title}: {notation.counted(len(group.ops), 'op')}\n  {', '.join(headings)}"

    def two_lines(self, left: str, x: Any) -> list[str]:
        """`left` with the value or shape of `x`, on a second line unless it is short."""
        value, line = self.reading.value(x), self.reading.stated(left, x)
        if value is None:
            return [left] if line == left else [left, self.reading.shown(x)]
        return [line] if width_of(line) <= _WIDEST_LINE else [left, f"= {bold(value)}"]

    def tile(self, x: Any, like: Any = None) -> Any:
        """The picture of `x`. In a loop, a vector has a row for each trip."""
        return self.reading.tile(x, like, by_trip=True)

    def tile_line(self, box: Box, x: Any, like: Any = None) -> list[str]:
        """Give `box` the picture of `x`. Returns the line that stands for it, if there is one."""
        tile = self.tile(x, like)
        if tile is None:
            return []
        if len(self.program.values(x) or ()) > 1 and tile.shape == self.program.dims(x):
            tile.heading = italic("first iteration")
        box.tiles.append(tile)
        return [TILE]

    def with_value(self, box: Box, left: str, x: Any, like: Any = None) -> list[str]:
        """`left`, and the picture of `x`, or else its value or shape."""
        line = self.tile_line(box, x, like)
        return [left, *line] if line else self.two_lines(left, x)

    def at_an_end(
        self, box: Box, name: str, x: Any, maker: Group | None, in_folds: bool = False
    ) -> list[str]:
        """The lines of a result. Its picture is left out if the box of its `maker` has it."""
        is_shown = maker is not None and not maker.ops[-1].is_a(*CARRIERS)
        if maker is not None and maker.title and not maker.is_statement:
            is_shown &= in_folds
        if is_shown and self.tile(x):
            return [name, notation.shape(self.program.dims(x))]
        return self.with_value(box, name, x)

    def says(self, op: Any, box: Box) -> list[str]:
        """The lines under the heading of a single op."""
        reading = self.reading
        if op.is_a(Switch) and op.inputs[1].op.is_a(LoopCond) and not reading.raw:
            condition = reading.inlined(op.inputs[1]) or "…"
            return ["⊞ condition" if "…" in condition else f"⊞ {condition}"]
        if op.is_a(Enter):
            return ["constant: no stack"] if op.attrs["is_constant"] else []
        if op.is_a(ReadVariableOp, Identity):
            return [reading.stated(reading.equation(op), op.outputs[0])]
        if op.is_a(*CARRIERS) or op.is_a(NoOp):
            return []
        text = reading.name(op.outputs[0]) if is_loop_merge(op) else reading.equation(op)
        lines = [text]
        if (y := reading.result(op)) is not None and (reading.value(y) or self.tile(y)):
            lines = self.with_value(box, text, y)
        return lines + self._broadcasts(op)

    def _broadcasts(self, op: Any) -> list[str]:
        return [
            italic(f"broadcast {self.reading.name(x)}, {rules.axes(axes)}")
            for i, x in enumerate(op.inputs[:3])
            if (axes := rules.stretched_axes(self.reading, op, i))
            and not self.reading.is_literal(x)
        ]

    def _table(self, group: Group) -> list[str]:
        reading = self.reading
        inputs = [op.outputs[0] for op in group.ops if is_input(op)]
        ops = [op for op in group.ops if not is_input(op)]
        lines = [bold(f"⊞ {group.title}")]
        if inputs:
            lines.append(in_a_row(reading, inputs))
        if len(ops) > MOST_ROWS and len(parts := reading.sublayers(ops)) > 1:
            rows = [f"⊞ {part}" for part in parts[:MOST_ROWS]]
            return [*lines, RULE, *rows, *map(italic, notation.rest(len(parts), MOST_ROWS))]
        if ops:
            lines.append(RULE)
        ops = [op for op in ops if not op.is_a(*CARRIERS) and not is_loop_merge(op)] or ops
        for op in ops[:MOST_ROWS]:
            result = "" if reading.result(op) is None else reading.in_brief(op.outputs[0])
            lines.append(f"{bold(f'#{reading.number[op]}')}\t{reading.equation(op)}\t{result}")
            lines += [f"\t{note}" for note in self._broadcasts(op)]
        return lines + more_rows(len(ops))

    # Loops and branches

    def outline_of(self, group: Group) -> str | None:
        """The innermost loop or branch that holds all of `group`."""
        contexts = {context_of(op) for op in group.ops}
        chains = [_chain(context) for context in contexts]
        shared = [level[0] for level in zip(*chains) if len(set(level)) == 1]
        outer = None
        for context in shared:
            if context not in self.outlines:
                label, name = self._label(context), f"f{len(self.outlines)}"
                backward = context.forward is not None and self.show_gradients
                self.outlines[context] = Outline(name, label, backward, outer)
            outer = self.outlines[context].id
        return outer

    def _label(self, context: Any) -> str:
        name = typed(context.name.removesuffix("/"))
        if isinstance(context, Branch):
            return f'{bold(str(context.side).lower())} branch of "{name}"'
        decisions = self.program.values(context.pred)
        trips = f", {notation.counted(int(sum(decisions)), 'iteration')}" if decisions else ""
        return f'frame "{name}"{trips}' + (" in all" if decisions and context.outer else "")

    # Arrows

    def uses(self) -> list[tuple[Group, Group, list[Any]]]:
        """(from, to, tensors) for each arrow. Between folds, one arrow takes all the tensors."""
        uses: dict[Any, tuple[Group, Group, dict[int, Any]]] = {}
        for group in self.folding.groups:
            for op in group.ops:
                for i, x in self.reading.operands[op]:
                    source = self.home(x)
                    if source is not None and source is not group:
                        key = (source, group) if source.title or group.title else (op, i)
                        uses.setdefault(key, (source, group, {}))[2][id(x)] = x
        return [(source, group, list(xs.values())) for source, group, xs in uses.values()]

    def arrow(self, source: Group, target: Group | None, xs: list[Any], end: str = "") -> Arrow:
        """The arrow for one use. A loop's back edges point left."""
        x, op = xs[0], self.program.producer(xs[0])
        single = target.ops[0] if target and not target.title else None
        arrow = Arrow(source.id, target.id if target else end, "value")
        arrow.leftward = not source.title and op.is_a(NextIteration)
        arrow.leftward |= single is not None and single.is_a(NextIteration)
        if self.program.runs.get(id(x)) == [] or single in self.program.unneeded:
            arrow.kind = "dead"
        if len(xs) > 1:
            arrow.label = notation.counted(len(xs), "tensor")
        elif source.title and target is not None:
            brief = f"{self.reading.name(x)}\n{self.reading.in_brief(x)}"
            arrow.label = "" if source.is_statement else brief
        elif op.is_a(Switch):
            value = self.brief(x) if x.value_index == 0 or x.outer is not None else ""
            arrow.label = ("false", "true")[x.value_index] + (f": {value}" if value else "")
        elif target is not None or self.reading.value(x):
            in_frame = single is not None and single.is_a(*CARRIERS, Merge)
            in_frame |= op.is_a(Exit)
            known = is_input(op) and self.program.dims(x) != ()
            arrow.label = "" if in_frame or known else self.brief(x, or_shape=True)
        return arrow

    def brief(self, x: Any, or_shape: bool = False) -> str:
        """What is short enough to stand on an arrow: one number, or else perhaps a shape."""
        dims, values = self.program.dims(x), self.program.values(x) or []
        if dims == ():
            return (self.reading.value(x) or "") if len(values) == 1 else ""
        return notation.shape(dims) if or_shape and not values else ""

    def orders(self) -> list[Arrow]:
        """The control dependencies."""
        group_of = self.folding.group_of
        pairs = [
            (group_of[other].id, group.id)
            for op, group in group_of.items()
            for other in self.reading.waits_for(op)
            if group_of.get(other, group) is not group
        ]
        return [Arrow(first, then, "after", "after") for first, then in dict.fromkeys(pairs)]

    def stub_names(self) -> dict[str, str]:
        """What to call each box when it is repeated beside its many consumers."""
        return {g.id: g.title or self.reading.label(g.ops[0]) for g in self.folding.groups}


def context_of(op: Any) -> Any:
    """The loop or branch that `op` is drawn in. A loop's Exits belong to it."""
    inside = op.inputs[0].context if op.is_a(Exit) else getattr(op, "context", None)
    return inside if isinstance(inside, (Loop, Branch)) else None


def _maker(op: Any) -> Any:
    return getattr(op, "forward_op", None)


def _chain(context: Any) -> list[Any]:
    return [] if context is None else [*_chain(context.outer), context]


def in_a_row(reading: Reading, tensors: list[Any], briefly: bool = False) -> str:
    """A few tensors, each with its value or shape; `briefly`, without what a tile shows."""
    words = []
    for x in tensors[:3]:
        name, brief = reading.name(x), reading.in_brief(x)
        if reading.is_literal(x) or brief == "[ ]" or (briefly and reading.tile(x)):
            words.append(name)
        else:
            words.append(f"{name} = {brief}" if brief == reading.value(x) else f"{name} {brief}")
    return "   ".join(words + notation.rest(len(tensors), 3))


def more_rows(count: int) -> list[str]:
    """The last line of a table that has more ops than rows."""
    return [*map(italic, notation.rest(count, MOST_ROWS, "op"))]
