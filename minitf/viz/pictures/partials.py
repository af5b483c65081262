"""The partial gradients that each shown op sent, and the words for the backward boxes."""

import collections
import re
from typing import Any

from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration, Switch
from minitf.ops.nn.cross_entropy import Softmax
from minitf.viz.model import notation, rules
from minitf.viz.model.groups import Group
from minitf.viz.model.names import CARRIERS, is_loop_merge
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import RULE, Box, bold, italic, width_of
from minitf.viz.pictures.forward import MOST_ROWS, Forward, context_of, more_rows

_TWINS = {Exit: "an Enter", Enter: "an Exit", Switch: "a Merge", Merge: "a Switch"}
_CHAIN_RULE = "Each op turns the gradient of its result into those of its inputs."


def shorthand(reading: Reading) -> str:
    """What ∂v means. Without a seed, the gradient of a tensor is that of its sum."""
    program = reading.program
    name = reading.name(program.targets[0])
    if program.seeds:
        return f"∂v is short for the seed times ∂{name}/∂v."
    if program.producer(reading.resolve(program.targets[0])).is_a(Softmax):
        return "A softmax sums to 1, so its sum has no gradient. Draw a loss, or pass seed=."
    if program.dims(program.targets[0]) != ():
        return f"∂v is short for ∂(Σ {name})/∂v: {name} is no scalar, so its sum is taken."
    return f"∂v is short for ∂{name}/∂v."


class Partials:
    """What came back to each tensor, looking through the ops that the picture leaves out."""

    def __init__(self, forward: Forward) -> None:
        self.forward, self.reading, self.program = forward, forward.reading, forward.program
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

    def sent_by(self, op: Any) -> list[tuple[int, Any]]:
        """The position and the partial gradient of each input that got one from `op`."""
        visit = self.backward.last_visit.get(op)
        return [(i, g) for i, g in enumerate(visit.partials if visit else ()) if g is not None]

    def saved_by(self, op: Any) -> list[Any]:
        """The forward tensors that the rules of `op` read, less its axes and shapes."""
        settings = {id(x) for i, x in enumerate(op.inputs) if self.reading.is_setting(op, i)}
        return [x for key, x in self.backward.saved.get(op, {}).items() if key not in settings]

    def says(self, op: Any, box: Box) -> list[str]:
        """The lines under the heading `∂#n`."""
        if op.op_def in _TWINS or op.is_a(NextIteration):
            return self._says_of_control_flow(op)
        reading, visit, sent = self.reading, self.backward.last_visit[op], self.sent_by(op)
        lines = []
        for i, g in sent[:MOST_ROWS]:
            rule = rules.in_names(reading, visit, i)
            numbers = rules.in_numbers(reading, visit, i) or reading.value(g)
            line = f"{self._left_side(op, i)} {rule}"
            if tile := self.forward.tile_line(box, g, op.inputs[i]):
                lines += [line, *tile]
            elif numbers is None:
                lines.append(line)
            elif len(sent) > 1 and width_of(line + numbers) < 18:
                lines.append(f"{line} = {numbers}")
            else:
                lines += [line, f"= {numbers}"]
            lines += self._sums(op, i)
        return lines + notation.rest(len(sent), MOST_ROWS)

    def leaving(self, group: Group, visited: list[Any], box: Box) -> list[str]:
        """The gradients that the ops of one statement send on to others."""
        lines, reading = [], self.reading
        for op in visited:
            for i, g in self.sent_by(op):
                maker = self.program.producer(reading.resolve(op.inputs[i]))
                if maker not in group.ops or maker not in reading.number:
                    rule = rules.in_names(reading, self.backward.last_visit[op], i)
                    words = f"{self._left_side(op, i)} {self._spelled_out(rule, op, group)}"
                    lines += self.forward.with_value(box, words, g, op.inputs[i])
        return lines

    def _spelled_out(self, rule: str, op: Any, group: Group) -> str:
        """`rule`, with the rules of the ops after `op` in place of the gradients that they made."""
        reading, y = self.reading, op.outputs[0]
        senders = [(user, i) for user, i in reading.readers[id(y)] if user in group.ops]
        if len(senders) != 1 or senders[0][0] not in self.backward.last_visit:
            return rule
        user, i = senders[0]
        inner = rules.in_names(reading, self.backward.last_visit[user], i)
        inner = self._spelled_out(inner, user, group)
        is_sum = " + " in inner or " − " in inner or not rule.startswith("∂") or "ᵀ" in rule
        inner = f"({inner})" if is_sum and " " in inner else inner
        return re.sub(rf"∂{re.escape(reading.name(y))}(?!\w)", lambda _: inner, rule)

    def _left_side(self, op: Any, position: int) -> str:
        """The gradient's name if this is all of it; else where this part of it goes."""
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
        reading, g = self.reading, self.sent_by(op)[0][1]
        if op.is_a(Enter) and op.attrs["is_constant"]:
            terms = self.program.values(self.backward.totals[id(op.outputs[0])])
            if terms and reading.value(g) and terms[0].ndim == 0:
                return [notation.added([*map(notation.number, terms[::-1])])]
            return ["sum over iterations"]
        lines = [f"is {_TWINS[op.op_def]}"] if op.op_def in _TWINS else []
        if op.is_a(Switch):
            lines += self.forward.two_lines(f"∂{reading.name(op.inputs[0])}", g)
        elif is_loop_merge(op):
            trips = self.program.values(self.sent_by(op)[-1][1])
            lines.append(
                "⊞ counts down" if trips is None else f"⊞ {notation.counted(len(trips), 'time')}"
            )
        return lines

    def table(self, group: Group, visited: list[Any], box: Box) -> list[str]:
        """The rows of a fold: the gradients of the ops that the forward table shows, last first."""
        reading, rows = self.reading, []
        visited = [op for op in visited if not op.is_a(*CARRIERS, Merge)] or visited
        for op in visited[-MOST_ROWS:]:
            badge, visit = bold(f"∂#{reading.number[op]}"), self.backward.last_visit[op]
            for i, g in self.sent_by(op)[:3][::-1]:
                rule = f"{self._left_side(op, i)} {rules.in_names(reading, visit, i)}"
                rows.append(f"{badge}\t{rule}\t{reading.in_brief(g)}")
                rows += [f"\t{note}" for note in self._sums(op, i)]
                badge = ""
        answers = [
            reading.stated(bold(f"∂{reading.name(x)}"), g).replace("  ", " ")
            for x, g in zip(self.program.sources, self.backward.results)
            if g is not None and self.forward.home(x) is group
        ]
        answers = [text for text in answers if not any(text.split()[0] in row for row in rows)]
        answers = ["   ".join(notation.shortened(answers, 3))] if answers else []
        rows = [*more_rows(len(visited)), *rows]
        if len(visited) > MOST_ROWS and len(parts := reading.sublayers(visited)) > 1:
            rows = [
                *notation.rest(len(parts), MOST_ROWS),
                *(f"⊞ ∂ {p}" for p in parts[-MOST_ROWS:]),
            ]
        y = reading.result(group.ops[-1])
        g = self.backward.totals.get(id(y))
        if g is not None and (tile := self.forward.tile_line(box, g, y)):
            box.tiles[-1].heading = f"∂{reading.name(y)}"
            rows += tile
        return [bold(f"⊞ ∂ {group.title}"), *answers, RULE, *rows]

    def lesson(self) -> str:
        """One sentence on what is most worth seeing here."""
        reading, ops = self.reading, [op for op in self.reading.ops if self.sent_by(op)]
        if any(op.is_a(Exit) for op in ops):
            return (
                "The gradient of a loop is a second loop, which pops what the first one pushed. "
                "Iterations are listed first to last."
            )
        short = shorthand(reading)
        if not ops:
            return "No gradient passes through any op."
        if any(op.is_a(Merge) for op in ops):
            return f"The gradient goes back through the branch that was taken. {short}"
        return f"{self._broadcast(ops) or self._fan_out() or _CHAIN_RULE} {short}"

    def _broadcast(self, ops: list[Any]) -> str | None:
        for op in ops[:200]:
            for i, _ in self.sent_by(op):
                if axes := rules.stretched_axes(self.reading, op, i):
                    name, over = self.reading.name(op.inputs[i]), f"over {rules.axes(axes)}"
                    return f"{name} is broadcast {over}, so its gradient is summed {over}."
        return None

    def _fan_out(self) -> str | None:
        for key, terms in self.terms.items():
            if (count := len(terms)) > 1:
                name = self.reading.name(self.tensors[key])
                used = "twice, so two" if count == 2 else f"{count:,} times, so {count:,}"
                return f"{name} is used {used} gradients come back and AddN sums them."
        return None
