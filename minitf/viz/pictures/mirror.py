"""The backward picture: under each forward op `#n`, the box `∂#n` of what its rules did."""

import collections
from typing import Any

from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Enter, NextIteration
from minitf.viz.model import notation
from minitf.viz.model.groups import Group
from minitf.viz.model.names import CARRIERS, is_loop_merge
from minitf.viz.model.scene import Arrow, Box, Outline, Scene, bold, italic
from minitf.viz.pictures.forward import MOST_RESULTS, Forward, context_of, in_a_row
from minitf.viz.pictures.partials import Partials
from minitf.viz.record.program import is_input


class Mirror:
    """Adds the backward row, and what is saved for it, to a forward scene."""

    def __init__(self, forward: Forward, scene: Scene) -> None:
        self.forward, self.scene, self.reading = forward, scene, forward.reading
        self.program, self.group_of = forward.program, forward.folding.group_of
        assert self.program.backward is not None
        self.backward = self.program.backward
        self.partials = Partials(forward)
        self.terms = self.partials.terms
        self.under = collections.defaultdict[str, list[str]](list)  # By the forward box's id
        self.stubs: dict[str, str] = {}
        self.kept: dict[str, list[Any]] = {}  # A forward box's id -> what its rules read

    def build(self) -> None:
        """Add it all."""
        for group in self.forward.folding.groups:
            self._add_gradient(group)
        self._add_arrows()
        self._add_missing()
        self._add_columns()
        self._add_frames()

    # Boxes

    def _add(self, box: Box, group: Group, in_column: bool = True) -> str:
        outline = self.forward.outline_of(group)
        box.outline = outline and f"d{outline}"
        self.scene.boxes.append(box)
        self.under[group.id] += [box.id] * in_column
        return box.id

    def _add_gradient(self, group: Group) -> None:
        visited = [op for op in reversed(group.ops) if self.partials.sent_by(op)]
        if not visited:
            return
        op = visited[0]
        box = Box(f"d{group.id}", "gradient", [], opens=group.key)
        if group.is_statement:
            box.lines = [bold(f"⊞ ∂{group.title}"), *self.partials.leaving(group, visited, box)]
        elif group.title:
            box.lines = self.partials.table(group, visited, box)
        else:
            box.lines = [bold(f"∂{self.reading.heading(op)}"), *self.partials.says(op, box)]
        if not group.title and op.is_a(Enter) and op.attrs["is_constant"]:
            box.kind, box.lines[0] = "sum", bold(f"⊞ ∂{self.reading.heading(op)}")
        if all(
            self.program.runs.get(id(g)) == []
            for op in visited
            for _, g in self.partials.sent_by(op)
        ):
            box.kind, box.lines = "dead gradient", [*box.lines, italic("dead")]
        box.details = f"The gradient of {self.forward.details(group)}"
        self._add(box, group)
        saved = [x for op in reversed(visited) for x in self.partials.saved_by(op)]
        self.kept[group.id] = list({id(self.reading.resolve(x)): x for x in saved}.values())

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
            box = Box(box_id, "seed", [])
            sender = self.group_of.get(self.terms[id(x)][0][0])
            box.lines = self.forward.at_an_end(box, name, total, sender)
            return self._add(box, home)
        lines = [
            bold("AddN"),
            f"{name} = {notation.added([self._term(x, i) for i in range(len(terms))])}",
        ]
        box, value = Box(box_id, "sum", lines), reading.value(total)
        words = f"= {bold(value)}" if value else reading.shown(total)
        lines += self.forward.tile_line(box, total, x) or [words]
        if self.program.runs.get(id(total)) == []:
            box.kind, lines[-1] = "dead gradient", italic("dead")
        self._add(box, home, in_column=onward is None)
        if onward:
            self.scene.arrows.append(self._arrow(box_id, onward, x, total))
        return box_id

    def _term(self, x: Any, index: int) -> str:
        sender, g = self.terms[id(x)][index]
        sender_name = f"∂#{self.reading.number[sender]}" if sender else "seed"
        return self.forward.brief(g) or sender_name

    # Arrows

    def _add_arrows(self) -> None:
        drawn: set[tuple[str, str]] = set()  # Between folds, one arrow stands for all.
        for key, x in self.partials.tensors.items():
            home = self.forward.home(x)
            outside = [(op, g) for op, g in self.terms[key] if self.group_of.get(op) is not home]
            if not home or not outside or not (receiver := self._receiver(x, home)):
                continue
            for op, g in outside:
                sender = self.group_of.get(op)
                if op is None:
                    self._add_seed(x, g, home, receiver)
                elif sender is not None and (sender.id, receiver) not in drawn:
                    drawn.update([(sender.id, receiver)] if sender.title or home.title else [])
                    self.scene.arrows.append(self._arrow(f"d{sender.id}", receiver, x, g, op))

    def _add_seed(self, y: Any, g: Any, home: Group, receiver: str) -> None:
        name = f"∂{self.reading.name(y)}"
        seed = Box(f"seed{len(self.scene.boxes)}", "seed", [name, "all ones"])
        if self.program.seeds:
            seed.lines = self.forward.with_value(seed, name, g)
        elif self.program.dims(y) == ():
            seed.lines = [f"{name} = {bold(1)}"]
        results = {id(result): f"y{i}" for i, result in enumerate(self.forward.results())}
        if id(y) not in results and len(self.program.targets) > MOST_RESULTS:
            return
        self.scene.boxes.append(seed)
        self.under[results.get(id(y), "")].append(seed.id)
        arrow = self._arrow(seed.id, receiver, y, g)
        if home.title or context_of(home.ops[0]) or self.program.dims(y) != ():
            arrow.label = ""
        self.scene.arrows.append(arrow)

    def _add_missing(self) -> None:
        """A gradient that was asked for and is None is shown as such."""
        for x, g in zip(self.program.sources, self.backward.results):
            home = self.forward.home(self.reading.resolve(x))
            if g is None and home is not None:
                lines = [f"∂{self.reading.name(x)} = {bold('None')}", italic("viz.why says why")]
                self._add(Box(f"none{len(self.scene.boxes)}", "dead gradient", lines), home)

    def _arrow(self, source: str, target: str, x: Any, g: Any, sender: Any = None) -> Arrow:
        reading, maker = self.reading, self.program.producer(x)
        kind = "dead" if self.program.runs.get(id(g)) == [] else "gradient"
        arrow = Arrow(source, target, kind, self.forward.brief(g, or_shape=True), leftward=True)
        if sender is not None and self.group_of[sender].title:
            is_shown = self.group_of[sender].is_statement
            arrow.label = "" if is_shown else f"∂{reading.name(x)}\n{reading.in_brief(g)}"
            return arrow
        if sender is not None and is_loop_merge(sender):
            side = "true" if maker.is_a(NextIteration) else "false"
            arrow.label = f"false: {arrow.label}" if arrow.label and side == "false" else side
        elif sender is not None and sender.is_a(*CARRIERS):
            arrow.label = ""
        if is_input(maker) and (self.program.dims(x) != () or self.group_of[maker].title):
            arrow.label = ""  # The box that it points at says it.
        arrow.leftward = not any(op and op.is_a(NextIteration) for op in (sender, maker))
        return arrow

    # What is saved, and where it all stands

    def _add_columns(self) -> None:
        """Forward boxes on top, then what they saved, then the backward boxes."""
        scene, framed = self.scene, {box.id for box in self.scene.boxes if box.outline}
        scene.columns = []
        for i, boxes in enumerate(self.forward.columns(scene)):
            keepers = [box for box in boxes if self.kept.get(box) and box not in framed]
            cylinder = Box(f"saved{i}", "saved", [])
            for box in keepers:
                badge = self._badge(box) if len(keepers) > 1 else ""
                cylinder.lines.append(badge + in_a_row(self.reading, self.kept[box], briefly=True))
            if keepers:
                scene.boxes.append(cylinder)
            if len(keepers) == 1:
                scene.arrows.append(Arrow(keepers[0], cylinder.id, "saved"))
                scene.arrows.append(Arrow(cylinder.id, f"d{keepers[0]}", "saved"))
            # The ops that saved something stand next to the cylinder.
            inner = [f"d{box}" for box in keepers]
            above = [box for box in boxes if box not in keepers]
            below = [other for box in boxes for other in self.under[box] if other not in inner]
            tiers = [above, keepers, [cylinder.id] if keepers else [], inner, below]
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
                label = f"{bold('← BACKWARD')}  {label}, run last one first"
                outline.label = f"{bold('FORWARD →')}  {outline.label}"
            outer = outline.outer and f"d{outline.outer}"
            self.scene.outlines.append(Outline(f"d{outline.id}", label, True, outer))

    def _add_stack(self, box: str) -> None:
        """Inside a loop, only what changes from trip to trip has to be kept."""
        stacked = [x for x in self.kept[box] if id(x) in self.backward.stacks]
        lines = [line for x in stacked[:2] for line in self._stack(x)]
        lines += notation.rest(len(stacked), 2, "stack")
        if self.kept[box] and not any(isinstance(frame, Loop) for frame in self.forward.outlines):
            lines = [in_a_row(self.reading, self.kept[box])]
        if lines:
            self.scene.boxes.append(Box(f"stack{box}", "saved", lines))
            self.scene.arrows.append(Arrow(box, f"stack{box}", "saved", leftward=True))
            self.scene.arrows.append(Arrow(f"stack{box}", f"d{box}", "saved"))

    def _stack(self, x: Any) -> list[str]:
        pushed, popped = map(self.reading.value, self.backward.stacks[id(x)])
        heading = bold(f"Stack of {self.reading.name(x)}")
        if pushed and popped:
            return [heading, f"push {pushed}", f"pop {popped}"]
        return [heading, f"{self.reading.shown(x)} on each iteration"]
