"""Fold a program of any size into a few rows, along the user's own structure.

Start from the outermost scopes. If they are too many, join the ops of each statement, then equal
neighbours (`block × 12`), then the smallest neighbours. If there is room left, open the scopes that
hold others.
"""

import itertools
import re
from collections.abc import Collection
from typing import Any

from minitf.ops.nn.cross_entropy import Softmax
from minitf.viz.model import notation
from minitf.viz.model.focus import ops_in_focus
from minitf.viz.model.groups import Group
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import typed
from minitf.viz.model.scopes import shared_levels

_LONGEST_PERIOD = 24
_MOST_TO_JOIN_IN_PAIRS = 240


class Rows:
    """Groups the ops of a reading, in the order that they ran.

    With `spread`, a long repeat takes up the spare rows, so that a trend along it shows.
    """

    def __init__(self, reading: Reading, options: Options, spread: bool = False) -> None:
        self.reading, self.options = reading, options
        self.spread = spread or options.focus is not None  # A focus on a repeat is to open it.
        self.ops = list(reading.number)
        self._top = shared_levels([reading.paths[op] for op in self.ops])

    def fold(self, most: int, apart: Collection[Any] = ()) -> list[Group]:
        """At most that many groups. The ops in focus, or else those `apart`, get most of them."""
        focus = self.options.focus
        if self.options.raw:
            return [Group([op]) for op in self.ops]
        if self.options.depth is not None and not self.options.by_layer and focus is None:
            return self._by_scope(self.ops, self.options.depth - 1)
        chosen = set(apart) if focus is None else ops_in_focus(self.reading, focus)
        places = [i for i, op in enumerate(self.ops) if op in chosen]
        if not places:
            return self._fold(self.ops, most)
        start, end = places[0], places[-1] + 1
        sides = self.ops[:start], self.ops[end:]
        each = max(1, most // 5)
        inside = self._fold(self.ops[start:end], most - sum(min(each, len(s)) for s in sides))
        spare = most - len(inside)
        fair = spare * len(sides[0]) // max(1, len(sides[0]) + len(sides[1]))
        share = min(max(fair, each), spare - min(each, len(sides[1])))
        before = self._fold(sides[0], share, self._top)
        return before + inside + self._fold(sides[1], spare - len(before), self._top)

    def _fold(self, ops: list[Any], most: int, level: int | None = None) -> list[Group]:
        most = max(1, most)
        groups = self._parts(ops) if level is None else self._by_scope(ops, level)
        if len(groups) > most:
            lines = self.by_statement(groups, most)
            is_too_coarse = len(lines) < most / 2 and len(groups) < 2 * most
            groups = groups if is_too_coarse else lines
        if len(groups) > most:
            groups = self._by_repeat(groups, most)
        return self._in_pairs(groups, most) if len(groups) > most else self._opened(groups, most)

    def _parts(self, ops: list[Any]) -> list[Group]:
        return self._by_scope(ops, shared_levels([self.reading.paths[op] for op in ops]))

    def _by_scope(self, ops: list[Any], level: int) -> list[Group]:
        groups: dict[Any, Group] = {}
        for op in ops:
            scope = self.reading.paths[op][: level + 1]
            if len(scope) <= level:
                groups[op] = Group([op])
                continue
            title = typed("/".join(scope[min(self._top, level) :]))
            groups.setdefault(scope, Group([], title, "/".join(scope))).ops.append(op)
        return sorted(groups.values(), key=lambda group: self.reading.number[group.ops[-1]])

    def _opened(self, groups: list[Group], most: int) -> list[Group]:
        """Open the largest scopes that hold others, as far as there is room. Loops stay shut."""
        for at, group in enumerate(groups if len(groups) < most else ()):
            if (halves := self._cut_at_weights(group)) is not None:
                return self._opened(groups[:at] + halves + groups[at + 1 :], most)
        for group in sorted(groups, key=lambda group: -len(group.ops)):
            if not group.is_scope or any(getattr(op, "context", None) for op in group.ops):
                continue
            parts = self.by_statement(self._parts(group.ops), 0)
            if sum(part.is_scope for part in parts) > 1 and len(groups) + len(parts) - 1 <= most:
                at = groups.index(group)
                return self._opened(groups[:at] + parts + groups[at + 1 :], most)
        return groups

    def _cut_at_weights(self, group: Group) -> list[Group] | None:
        """Attention in two rows, so that its matrix of weights is in sight."""
        ends = [i for i, op in enumerate(group.ops[:-1], 1) if op.is_a(Softmax)]
        if not group.is_scope or len(ends) != 1:
            return None
        if self.reading.paths[group.ops[ends[0] - 1]] != tuple(str(group.key).split("/")):
            return None  # It belongs to a layer further in.
        halves = {"softmax": group.ops[: ends[0]], "output": group.ops[ends[0] :]}
        return [
            self._joined([Group([op]) for op in ops], f"{group.title}: {half}")
            for half, ops in halves.items()
        ]

    def by_statement(self, groups: list[Group], most: int) -> list[Group]:
        """Join the loose ops of each line up to its named result; the longest lines first."""
        runs: list[list[Group]] = []
        for group in groups:
            last, op = runs[-1][-1] if runs else None, group.ops[0]
            goes_on = last and not last.title and not group.title
            if last and goes_on and last.ops[0].origin == op.origin and not self._ends_a_step(last):
                runs[-1].append(group)
            else:
                runs.append([group])
        excess, joined = len(groups) - most, set[int]()
        for i in sorted(range(len(runs)), key=lambda i: -len(runs[i])):
            if excess > 0 or len(runs) > most:
                joined.add(i)
                excess -= len(runs[i]) - 1
        # Without a name to end it, a line may be a whole loop, whose repeats are still to be found.
        return [
            group
            for i, run in enumerate(runs)
            for group in ([self._joined(run)] if i in joined and len(run) <= 12 else run)
        ]

    def _ends_a_step(self, group: Group) -> bool:
        op = group.ops[-1]
        return op.is_a(Softmax) or any(map(self.reading.is_named, op.outputs))

    def _joined(self, groups: list[Group], title: str = "") -> Group:
        if len(groups) == 1:
            return groups[0]
        ops = [op for group in groups for op in group.ops]
        first, last = (pick(self.reading.number[op] for op in ops) for pick in (min, max))
        names = [name for group in groups for name in group.names]
        span = (
            f"{names[0]} … {names[-1].rpartition('/')[2]}" if len(names) > 2 else ", ".join(names)
        )
        paths = [self.reading.paths[op] for op in ops]
        scope = typed("/".join(paths[0][self._top : shared_levels(paths)]))
        numbers = f"{scope} #{first}–#{last}".strip()
        joined = Group(ops, title or span or numbers, f"#{first}-#{last}")
        joined.members = [title] if title else names
        return joined

    def _by_repeat(self, groups: list[Group], most: int) -> list[Group]:
        numbers: dict[Any, int] = {}
        kinds = [numbers.setdefault(self._kind(group), len(numbers)) for group in groups]
        stretches, start = [], 0
        while start < len(groups):
            length, times = _repeat_at(kinds, start)
            stretches.append((groups[start : start + length * times], length))
            start += length * times
        repeats = sum(len(members) > length for members, length in stretches)
        pieces = 1 + max(0, most - len(stretches)) // max(1, repeats) if self.spread else 1
        folded = []
        for members, length in stretches:
            size = length * -(-len(members) // length // pieces)
            for part in (members[i : i + size] for i in range(0, len(members), size)):
                pattern = ", ".join(notation.shortened([*map(self._stem, part[:length])], 3))
                is_one_scope = length == 1 and part[0].is_scope
                pattern = pattern if is_one_scope else f"({pattern})"
                times = len(part) // length
                folded.append(self._joined(part, f"{pattern} × {times:,}" if times > 1 else ""))
        return folded

    def _stem(self, group: Group) -> str:
        if group.is_scope:
            return re.sub(r"_?\d+(?=$|_)", "", group.title)
        return ", ".join(notation.shortened([notation.short_type(op.type) for op in group.ops], 3))

    def _kind(self, group: Group) -> Any:
        where = self._stem(group) if group.is_scope else group.ops[0].origin
        return where, tuple(op.op_def for op in group.ops)

    def _in_pairs(self, groups: list[Group], most: int) -> list[Group]:
        size = -(-len(groups) // _MOST_TO_JOIN_IN_PAIRS)
        groups = [self._joined(groups[i : i + size]) for i in range(0, len(groups), size)]
        while len(groups) > most:
            costs = [self._cost(*pair) for pair in itertools.pairwise(groups)]
            at = costs.index(min(costs))
            groups[at : at + 2] = [self._joined(groups[at : at + 2])]
        return groups

    def _cost(self, first: Group, second: Group) -> float:
        """What is lost by joining them: the sight of the first one's result."""
        sizes = [len(group.names) * 3 + len(group.ops) ** 0.5 for group in (first, second)]
        made = {id(y) for op in first.ops for y in op.outputs}
        feeds = any(id(x) in made for op in second.ops for _, x in self.reading.operands[op])
        both = {*first.ops, *second.ops}
        readers = [op for y in first.ops[-1].outputs for op, _ in self.reading.readers[id(y)]]
        landmarks = first.ops[-1].is_a(Softmax) + 0.5 * (feeds and not both.issuperset(readers))
        repeats = sum("×" in group.title for group in (first, second))
        return (
            sum(sizes) + 2 * self._ends_a_step(first) + 2 * (not feeds) + 20 * (landmarks + repeats)
        )


def _repeat_at(kinds: list[int], start: int) -> tuple[int, int]:
    """The length of the pattern that covers most from `start` on, and how often it comes."""
    best = (1, 1)
    for length in range(1, _LONGEST_PERIOD + 1):
        end = start + length
        while end < len(kinds) and kinds[end] == kinds[end - length]:
            end += 1
        times = (end - start) // length
        if times >= (2 if length == 1 else 3) and length * times > best[0] * best[1]:
            best = (length, times)
    return best
