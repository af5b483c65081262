"""The backward picture: under each forward op `#n`, the box `∂#n` of what its rules did."""

from __future__ import annotations

import collections
from dataclasses import replace
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.viz.record.program import is_input
from minitf.viz.scene import RULE, Arrow, Box, Outline, Scene, bold, italic, width_of
from minitf.viz.views import notation, rules
from minitf.viz.views.columns import columns
from minitf.viz.views.folding import Folding, Group
from minitf.viz.views.forward import (
    MOST_ROWS,
    Forward,
    add_stubs,
    context_of,
    headline,
    in_a_row,
    more_rows,
)
from minitf.viz.views.names import CARRIERS, is_loop_merge
from minitf.viz.views.options import Options
from minitf.viz.views.reading import Reading

_TWINS = {"Exit": "an Enter", "Enter": "an Exit", "Switch": "a Merge", "Merge": "a Switch"}
_BOXES_FOR_AN_OP = 3  # Its own, its gradient's, and a cylinder. In a frame few have a cylinder.
_BOXES_FOR_AN_OP_IN_A_FRAME = 2


class Mirror:
    """Adds the backward row, and what is saved for it, to a forward scene."""

    def __init__(self, forward: Forward, scene: Scene) -> None:
        self.forward, self.scene, self.reading = forward, scene, forward.reading
        self.program, self.group_of = forward.program, forward.folding.group_of
        assert self.program.backward is not None
        self.backward = self.program.backward
        self.tensors: dict[int, Any] = {}
        self.terms = collections.defaultdict(list)  # id(tensor) -> (sender, partial gradient)
        for visit in self.backward.visits:
            if visit.op is None or visit.op in self.reading.operands:
                for x, g in visit.sent:
                    x = self.reading.resolve(x)
                    self.tensors[id(x)] = x
                    self.terms[id(x)].append((visit.op, g))
        self.under = collections.defaultdict(list)  # A forward box's id -> its backward boxes
        self.stubs: dict[str, str] = {}
        self.kept: dict[str, list[Any]] = {}  # A forward box's id -> what its rules read

    def build(self) -> None:
        """Add it all."""
        for group in self.forward.folding.groups:
            self._add_gradient(group)
        self._add_arrows()
        self._add_frames()
        self._add_columns()

    # Boxes

    def _add(self, box: Box, group: Group, in_column: bool = True) -> str:
        outline = self.forward.outline_of(group)
        box.outline = outline and f"d{outline}"
        self.scene.boxes.append(box)
        self.under[group.id] += [box.id] * in_column
        return box.id

    def _add_gradient(self, group: Group) -> None:
        visited = [op for op in reversed(group.ops) if self._sent_by(op)]
        if not visited:
            return
        op = visited[0]
        box = Box(f"d{group.id}", "gradient", [], opens=group.key)
        if group.title:
            box.lines = self._table(group, visited)
        else:
            box.lines = [bold(f"∂{self.reading.heading(op)}"), *self._says(op)]
        if not group.title and op.type == "Enter" and op.attrs["is_constant"]:
            box.kind, box.lines[0] = "sum", bold(f"⊞ ∂{self.reading.heading(op)}")
        if all(self.program.runs.get(id(g)) == [] for op in visited for _, g in self._sent_by(op)):
            box.kind, box.lines = "dead gradient", [*box.lines, italic("dead")]
        box.details = f"The gradient of {self.forward.details(group)}"
        self._add(box, group)
        saved = [x for op in reversed(visited) for x in self.backward.saved.get(op, {}).values()]
        self.kept[group.id] = list({id(self.reading.resolve(x)): x for x in saved}.values())

    def _sent_by(self, op: Any) -> list[tuple[int, Any]]:
        visit = self.backward.last_visit.get(op)
        return [(i, g) for i, g in enumerate(visit.partials if visit else ()) if g is not None]

    def _says(self, op: Any) -> list[str]:
        if op.type in _TWINS or op.type == "NextIteration":
            return self._says_of_control_flow(op)
        reading, visit, sent = self.reading, self.backward.last_visit[op], self._sent_by(op)
        lines = []
        for i, g in sent[:MOST_ROWS]:
            rule = rules.in_names(reading, visit, i)
            numbers = rules.in_numbers(reading, visit, i) or reading.value(g)
            line = f"{self._left_side(op, i)} {rule}"
            if numbers is None:
                lines.append(line)
            elif len(sent) > 1 and width_of(line + numbers) < 18:
                lines.append(f"{line} = {numbers}")
            else:
                lines += [line, f"= {numbers}"]
            lines += self._sums(op, i)
        return lines + [italic(f"and {len(sent) - MOST_ROWS} more")] * (len(sent) > MOST_ROWS)

    def _left_side(self, op: Any, position: int) -> str:
        """ "∂a =" if this is all of the gradient; else where this part of it goes."""
        reading = self.reading
        x = reading.resolve(op.inputs[position])
        if len(op.inputs) == 2 and x is reading.resolve(op.inputs[1 - position]):
            return ("left:", "right:")[position]
        if len(self.terms[id(x)]) > 1 or context_of(op) is not None:
            return f"to {reading.name(x)}:"
        is_wanted = any(x is source for source in self.program.sources)
        return f"{bold('∂' + reading.name(x)) if is_wanted else '∂' + reading.name(x)} ="

    def _sums(self, op: Any, position: int) -> list[str]:
        axes = rules.stretched_axes(self.reading, op, position)
        return [italic(f"sum over {rules.axes(axes)}")] if axes else []

    def _says_of_control_flow(self, op: Any) -> list[str]:
        reading, g = self.reading, self._sent_by(op)[0][1]
        if op.type == "Enter" and op.attrs["is_constant"]:
            terms = self.program.values(self.backward.totals[id(op.outputs[0])])
            if terms and reading.value(g) and terms[0].ndim == 0:
                return [notation.added([*map(notation.number, terms)])]
            return ["sum over iterations"]
        lines = [f"is {_TWINS[op.type]}"] if op.type in _TWINS else []
        if op.type == "Switch":
            lines += self.forward.two_lines(f"∂{reading.name(op.inputs[0])}", g)
        elif is_loop_merge(op):
            trips = self.program.values(self._sent_by(op)[-1][1])
            lines.append(
                "⊞ counts down" if trips is None else f"⊞ {notation.counted(len(trips), 'time')}"
            )
        return lines

    def _table(self, group: Group, visited: list[Any]) -> list[str]:
        reading, lines = self.reading, [bold(f"⊞ ∂ {group.title}"), RULE]
        visited = [op for op in visited if op.type not in (*CARRIERS, "Merge")] or visited
        for op in visited[:MOST_ROWS]:
            badge, visit = bold(f"∂#{reading.number[op]}"), self.backward.last_visit[op]
            for i, g in self._sent_by(op)[:3][::-1]:
                rule = f"{self._left_side(op, i)} {rules.in_names(reading, visit, i)}"
                lines.append(f"{badge}\t{rule}\t{reading.shown(g)}")
                lines += [f"\t{note}" for note in self._sums(op, i)]
                badge = ""
        return lines + more_rows(len(visited))

    def _receiver(self, x: Any, home: Group) -> str | None:
        """The box at which the partial gradients of `x` arrive, made if it is one of its own."""
        reading, terms = self.reading, [g for _, g in self.terms[id(x)]]
        name, total = f"∂{reading.name(x)}", self.backward.totals.get(id(x))
        onward = f"d{home.id}" if f"d{home.id}" in self.under[home.id] else None
        if total is None or (onward and (home.title or len(terms) == 1)):
            return onward
        box_id = f"s{len(self.scene.boxes)}"
        if home.title:
            return self._add(Box(f"d{home.id}", "seed", [f"∂ of {home.title}"]), home)
        self.stubs[box_id] = f"to {name}"
        if len(terms) == 1:
            return self._add(Box(box_id, "seed", self.forward.two_lines(name, total)), home)
        lines = [
            bold("AddN"),
            f"{name} = {notation.added([self._term(x, i) for i in range(len(terms))])}",
        ]
        lines += [f"= {bold(value)}" if (value := reading.value(total)) else reading.shown(total)]
        self._add(Box(box_id, "sum", lines), home, in_column=onward is None)
        if onward:
            self.scene.arrows.append(self._arrow(box_id, onward, x, total))
        return box_id

    def _term(self, x: Any, index: int) -> str:
        sender, g = self.terms[id(x)][index]
        sender_name = f"∂#{self.reading.number[sender]}" if sender else "seed"
        return self.forward.brief(g) or sender_name

    # Arrows

    def _add_arrows(self) -> None:
        results = {id(y): f"y{i}" for i, y in enumerate(self.forward.results())}
        drawn: set[tuple[str, str]] = set()
        for key, x in self.tensors.items():
            home = self.forward.home(x)
            outside = [(op, g) for op, g in self.terms[key] if self.group_of.get(op) is not home]
            receiver = self._receiver(x, home) if home and outside else None
            for op, g in outside if receiver else ():
                sender = self.group_of.get(op)
                if op is None:
                    seed = Box(f"seed{len(self.scene.boxes)}", "seed", self._seed(x, g))
                    self.scene.boxes.append(seed)
                    self.under[results.get(key, "")].append(seed.id)
                    self.scene.arrows.append(self._arrow(seed.id, receiver, x, g))
                    self.scene.arrows[-1].label *= (
                        not home.title and context_of(home.ops[0]) is None
                    )
                elif sender is not None and (sender.id, receiver) not in drawn:
                    drawn.update([(sender.id, receiver)] if sender.title or home.title else [])
                    self.scene.arrows.append(self._arrow(f"d{sender.id}", receiver, x, g, op))
        for x, g in zip(self.program.sources, self.backward.results):
            home = self.forward.home(self.reading.resolve(x))
            if g is None and home is not None and not home.title:
                lines = [f"∂{self.reading.name(x)} = {bold('None')}", italic("viz.why says why")]
                self._add(Box(f"none{len(self.scene.boxes)}", "dead gradient", lines), home)

    def _seed(self, y: Any, g: Any) -> list[str]:
        name = f"∂{self.reading.name(y)}"
        if self.program.dims(y) == ():
            return [f"{name} = {bold(1)}"]
        return self.forward.two_lines(name, g) if self.reading.value(g) else [name, "all ones"]

    def _arrow(self, source: str, target: str, x: Any, g: Any, sender: Any = None) -> Arrow:
        reading, maker = self.reading, self.program.producer(x)
        kind = "dead" if self.program.runs.get(id(g)) == [] else "gradient"
        arrow = Arrow(source, target, kind, self.forward.brief(g, or_shape=True), leftward=True)
        if sender is not None and self.group_of[sender].title:
            arrow.label = f"∂{reading.name(x)}\n{reading.shown(g)}"
            return arrow
        if sender is not None and is_loop_merge(sender):
            side = "true" if maker.type == "NextIteration" else "false"
            arrow.label = side + f": {arrow.label}" * bool(arrow.label and side == "false")
        elif sender is not None and sender.type in CARRIERS:
            arrow.label = ""
        ends = [op.type for op in (sender, maker) if op is not None and not is_input(op)]
        arrow.leftward = "NextIteration" not in ends
        return arrow

    # What is saved, and where it all stands

    def _add_columns(self) -> None:
        """Forward boxes on top, then what they saved, then the backward boxes."""
        scene, framed = self.scene, {box.id for box in self.scene.boxes if box.outline}
        for i, boxes in enumerate(columns(self.forward, scene)):
            keepers = [box for box in boxes if self.kept.get(box) and box not in framed]
            cylinder = Box(f"saved{i}", "saved", [])
            for box in keepers:
                badge = self._badge(box) if len(keepers) > 1 else ""
                cylinder.lines.append(badge + in_a_row(self.reading, self.kept[box]))
            scene.boxes += [cylinder] * bool(keepers)
            if len(keepers) == 1:
                scene.arrows.append(Arrow(keepers[0], cylinder.id, "saved"))
                scene.arrows.append(Arrow(cylinder.id, f"d{keepers[0]}", "saved"))
            # The ops that saved something stand next to the cylinder.
            inner = [f"d{box}" for box in keepers]
            above = [box for box in boxes if box not in keepers]
            below = [other for box in boxes for other in self.under[box] if other not in inner]
            tiers = [above, keepers, [cylinder.id] * bool(keepers), inner, below]
            scene.columns.append([tier for tier in tiers if tier])
        for box in [box for box in self.kept if box in framed]:
            self._add_stack(box)

    def _badge(self, box: str) -> str:
        group = next(group for group in self.forward.folding.groups if group.id == box)
        return bold(group.title or f"#{self.reading.number[group.ops[0]]}") + ":  "

    def _add_frames(self) -> None:
        """Each loop and branch has a twin in the backward row."""
        for context, outline in self.forward.outlines.items():
            label = outline.label.replace('"', '"∂ ', 1)
            if isinstance(context, Loop):
                label = f"{bold('← BACKWARD')}  {label}, last one first"
                outline.label = f"{bold('FORWARD →')}  {outline.label}"
            outer = outline.outer and f"d{outline.outer}"
            self.scene.outlines.append(Outline(f"d{outline.id}", label, True, outer))

    def _add_stack(self, box: str) -> None:
        """Inside a loop, only what changes from trip to trip has to be kept."""
        stacked = [x for x in self.kept[box] if id(x) in self.backward.stacks]
        lines = [line for x in stacked[:2] for line in self._stack(x)]
        lines += [italic(f"and {len(stacked) - 2} more stacks")] * (len(stacked) > 2)
        if stacked:
            self.scene.boxes.append(Box(f"stack{box}", "saved", lines))
            self.scene.arrows.append(Arrow(box, f"stack{box}", "saved", leftward=True))
            self.scene.arrows.append(Arrow(f"stack{box}", f"d{box}", "saved"))

    def _stack(self, x: Any) -> list[str]:
        pushed, popped = self.reading.value(x), self.reading.value(self.backward.stacks[id(x)])
        heading = bold(f"Stack of {self.reading.name(x)}")
        if pushed and popped:
            return [heading, f"push {pushed}", f"pop {popped}"]
        return [heading, f"{self.reading.shown(x)} on each iteration"]

    def lesson(self) -> str:
        """One sentence on what is most worth seeing here."""
        reading, ops = self.reading, [op for op in self.reading.ops if self._sent_by(op)]
        if any(op.type == "Exit" for op in ops):
            return (
                "The gradient of a loop is a second loop, which pops what the first one pushed. "
                "Lists give one value per iteration."
            )
        short = f"∂v is short for ∂{reading.name(self.program.targets[0])}/∂v."
        if not ops:
            return "No gradient passes through any op."
        if any(op.type == "Merge" for op in ops):
            return f"The gradient goes back through the branch that was taken. {short}"
        for op in ops[:200]:
            for i, _ in self._sent_by(op):
                if axes := rules.stretched_axes(reading, op, i):
                    name, where = reading.name(op.inputs[i]), rules.axes(axes)
                    return f"{name} is broadcast over {where}, so its gradient is summed over {where}. {short}"
        for key, terms in self.terms.items():
            if len(terms) > 1:
                times, count = (
                    ("twice", "two")
                    if len(terms) == 2
                    else (f"{len(terms):,} times", f"{len(terms):,}")
                )
                name = reading.name(self.tensors[key])
                return f"{name} is used {times}, so {count} gradients come back and AddN sums them. {short}"
        return f"Each op turns the gradient of its result into those of its inputs. {short}"


def gradient_title(reading: Reading) -> str:
    """The program's formula, or else what is differentiated."""
    program = reading.program
    ys, xs = ([reading.name(x) for x in xs] for xs in (program.targets, program.sources))
    return headline(reading) or f"The gradient of {notation.listed(ys)} for {notation.listed(xs)}"


def mirror_view(reading: Reading, options: Options, forward_too: bool = True) -> list[Scene]:
    """The picture that `viz.backprop` shows. It is folded until it fits the limit."""
    has_frames = any(context_of(op) for op in reading.ops)
    cost = _BOXES_FOR_AN_OP_IN_A_FRAME if has_frames else _BOXES_FOR_AN_OP - 1
    while True:
        forward = Forward(Folding(reading, replace(options, limit=options.limit - 2), cost))
        scene = forward.scene(gradient_title(reading), "")
        ahead = {box.id for box in scene.boxes}
        mirror = Mirror(forward, scene)
        mirror.build()
        asked_for = (options.depth or options.raw or options.opened) and not options.hurried
        if len(scene.boxes) <= options.limit or asked_for or cost > _BOXES_FOR_AN_OP:
            break
        cost += 1
    scene.sentence = mirror.lesson()
    if not forward_too:
        scene.boxes = [box for box in scene.boxes if box.id not in ahead]
        scene.arrows = [arrow for arrow in scene.arrows if arrow.source not in ahead]
        tiers = [[tier for tier in column if tier[0] not in ahead] for column in scene.columns]
        scene.columns = [column for column in tiers if column]
    return [add_stubs(scene, {**forward.stub_names(), **mirror.stubs})]
