"""Fold ops into groups until the picture is small enough to read.

First go the scopes, from the deepest up. Then repeats: scopes that differ only in their number, and
lines that a Python loop ran again and again. What is still too much is cut into equal stretches.
"""

import collections
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from minitf.control_flow.primitives import Exit
from minitf.ops.array.creation import Placeholder
from minitf.viz.model import notation
from minitf.viz.model.focus import ops_in_focus
from minitf.viz.model.groups import Group
from minitf.viz.model.names import period
from minitf.viz.model.options import MOST_BOXES, Options, TooBig
from minitf.viz.model.reading import Reading
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import typed
from minitf.viz.record.program import is_input

_MOST_COLUMNS = 6  # More ops than this in a row make the text small, so scopes are folded.
_MOST_COLUMNS_WITH_FRAMES = 14  # A loop takes five for its own ops.
_FEWEST_REPEATS = 3


class Folding:
    """Puts each op of a `Reading` in a group. Each group takes `cost` boxes of the limit.

    The ops in `apart` stay out of every fold. If `only` is given, no other op is shown.
    """

    def __init__(
        self,
        reading: Reading,
        options: Options,
        cost: float = 1,
        apart: Collection[Any] = (),
        only: Collection[Any] | None = None,
    ) -> None:
        self.reading, self.options, self.apart = reading, options, set(apart)
        self.room = max(4, int(options.limit / cost))
        self.notes: list[str] = []
        self.is_crude = False  # Some fold hides or cuts through the user's layers.
        self.ops = reading.ops if options.focus is None else self._focused()
        if only is not None and len(only) < len(self.ops):
            self.notes.append("Only the path concerned is shown; viz.backprop draws all.")
            self.ops = [op for op in self.ops if op in only]
        self._paths = self._scope_paths()
        groups = self._fold()
        if len(groups) * cost > MOST_BOXES:
            raise TooBig(
                f"This picture would have {round(len(groups) * cost):,} boxes, and {MOST_BOXES} is "
                "the most that is drawn.\nNarrow it with focus=, or leave out raw= and depth= to "
                "have it folded."
            )
        self.groups = groups
        self.is_crude |= any(self._hides_layers(group) for group in groups)
        for i, group in enumerate(groups):
            group.id = f"n{i}"
        self.group_of = {op: group for group in groups for op in group.ops}
        self._note_folds()

    def _hides_layers(self, group: Group) -> bool:
        """Whether a fold holds several layers, or all that the focus was to open."""
        if (
            not group.is_scope
            or getattr(group.ops[-1], "context", None)
            or group.ops[-1].is_a(Exit)
        ):
            return False
        focus = self.options.focus
        is_focus = focus is not None and ops_in_focus(self.reading, focus) <= set(group.ops)
        return is_focus or len(self.reading.sublayers(group.ops)) > 1

    def scope_of(self, op: Any) -> str | None:
        """The outermost scope of `op` that not all ops share."""
        return next(iter(self._paths.get(op, [])[self._shared :]), None)

    def _focused(self) -> list[Any]:
        """An op or a scope, with the ops next to it."""
        reading, program = self.reading, self.reading.program
        chosen = ops_in_focus(reading, self.options.focus)
        near = {program.producer(x) for op in chosen for _, x in reading.operands[op]}
        near.update(op for one in chosen for y in one.outputs for op, _ in reading.readers[id(y)])
        ops = [op for op in reading.ops if op in chosen or op in near]
        self.apart.update(near - chosen if len(near - chosen) <= self.room // 2 else ())
        if len(ops) < len(reading.ops):
            left_out = notation.counted(len(reading.ops) - len(ops), "op")
            self.notes.append(f"Outside the focus and not shown: {left_out}.")
        return ops

    def _scope_paths(self) -> dict[Any, list[str]]:
        """The scopes around each op. One that is around all of them is not folded."""
        shown = [op for op in self.ops if op not in self.apart and not is_input(op)]
        paths = {op: list(self.reading.paths[op]) for op in shown}
        self._shared = len(
            list(takewhile(lambda names: len(set(names)) == 1, zip(*paths.values())))
        )
        if self.options.depth is not None and self.options.focus is None:
            self._shared = min(self._shared, self.options.by_layer)  # The model goes unsaid.
        return paths

    def _fold(self) -> list[Group]:
        options = self.options
        if not options.hurried and (options.depth is not None or options.raw):
            groups = self._by_scope(
                (options.depth or math.inf) - self._shared * options.by_layer, ()
            )
        else:
            groups = self._fold_to_fit()
        if options.by_statement and not self.apart:
            groups = Rows(self.reading, options).by_statement(groups, 0)
            for group in groups:
                group.is_statement = bool(group.title) and not group.names
        for key in options.opened:
            groups = [part for group in groups for part in self._opened(group, key)]
        return self._with_inputs(groups)

    def _fold_to_fit(self) -> list[Group]:
        deepest = max(map(len, self._paths.values()), default=0) - self._shared
        groups = self._by_scope(math.inf, ())
        for depth in range(deepest, 0, -1):
            has_frames = any(getattr(g.ops[0], "context", None) for g in groups if not g.title)
            most_columns = _MOST_COLUMNS_WITH_FRAMES if has_frames else _MOST_COLUMNS
            if self._fits(groups) and self._columns(groups) <= most_columns:
                break
            groups = self._by_scope(depth, (), self._innermost_scopes())
        if self.options.focus is None:  # A focus on a repeat is there to open it.
            if not self._fits(groups) or self._columns(groups) > _MOST_COLUMNS:
                groups = self._repeated_scopes(groups, self._fits(groups))
            if not self._fits(groups):
                groups = self._repeated_lines(groups)
        return groups if self._fits(groups) else self._stretches(groups)

    def _innermost_scopes(self) -> set[tuple[str, ...]]:
        """The scopes with none inside them, less those of loops and branches."""
        scopes = {tuple(path) for path in self._paths.values()}
        outer = {scope[:length] for scope in scopes for length in range(len(scope))}
        frames = {tuple(path) for op, path in self._paths.items() if getattr(op, "context", None)}
        return {scope for scope in scopes - outer - frames if len(scope) > self._shared}

    def _fits(self, groups: list[Group]) -> bool:
        return len(groups) <= self.room and len(self._with_inputs(groups)) <= self.room

    def _columns(self, groups: list[Group]) -> int:
        column: dict[Any, int] = {}
        for group in groups:
            before = [self.reading.program.producer(x) for op in group.ops for x in self._read(op)]
            place = 1 + max((column.get(op, 0) for op in before), default=0)
            column.update(dict.fromkeys(group.ops, place))
        return max(column.values(), default=0)

    def _read(self, op: Any) -> list[Any]:
        return [x for _, x in self.reading.operands[op]]

    def _by_scope(
        self, depth: float, ops: Collection[Any], also: Collection[Any] = ()
    ) -> list[Group]:
        """A group for each scope at level `depth` or in `also`, and one for each other op."""
        groups: dict[Any, Group] = {}
        for op in ops or self.ops:
            if is_input(op):
                continue
            path = self._paths.get(op, [])
            if len(path) < self._shared + depth and tuple(path) not in also:
                groups[op] = Group([op])
                continue
            scope = path[: self._shared + int(depth)]
            key = "/".join(scope)
            if key not in groups:
                groups[key] = Group([], typed("/".join(scope[self._shared :])), key)
            groups[key].ops.append(op)
        return list(groups.values())

    def _opened(self, group: Group, key: str) -> list[Group]:
        if group.key != key:
            return [group]
        parts = self._by_scope(key.count("/") + 2 - self._shared, group.ops)
        parts = self._by_scope(1, group.ops) if key.startswith("#") else parts
        parts = (
            parts if len(parts) > 1 or parts[0].key != key else self._by_scope(math.inf, group.ops)
        )
        folds = sum(bool(part.title) for part in parts)
        is_readable = len(parts) <= self.room and folds <= _MOST_COLUMNS_WITH_FRAMES
        return parts if is_readable else self._stretches(parts)

    def _joined(self, groups: list[Group], title: str) -> Iterator[Group]:
        """One group in place of several. An op that stays apart cuts it in two."""
        run: list[Group] = []
        for group in [*groups, None]:
            if group is not None and group.ops[0] not in self.apart:
                run.append(group)
                continue
            if len(run) > 1:
                self.is_crude = True
                ops = [op for member in run for op in member.ops]
                first, last = self.reading.number[ops[0]], self.reading.number[ops[-1]]
                whole = title if len(run) == len(groups) else ""
                yield Group(ops, whole or f"#{first} to #{last}", f"#{first}-#{last}")
            else:
                yield from run
            yield from [group] if group else []
            run = []

    def _repeats(self, groups: list[Group], kinds: list[Any]) -> Iterator[tuple[int, int, int]]:
        """Stretches from the first to the last of each kind that recurs, and how often it does."""
        counts, last = collections.Counter(kinds), {kind: i for i, kind in enumerate(kinds)}
        start = 0
        while start < len(groups):
            end = at = start
            while at <= end:
                if kinds[at] is not None and counts[kinds[at]] >= _FEWEST_REPEATS:
                    end = max(end, last[kinds[at]])
                at += 1
            yield start, end + 1, counts[kinds[start]]
            start = end + 1

    def _repeated_scopes(self, groups: list[Group], only_many: bool) -> list[Group]:
        kinds = [re.sub(r"_?\d+$", "", group.title) or None for group in groups]
        if (
            only_many
            and max(collections.Counter(filter(None, kinds)).values(), default=0) < _MOST_COLUMNS
        ):
            return groups
        return [
            joined
            for start, end, times in self._repeats(groups, kinds)
            for joined in self._joined(groups[start:end], f"{kinds[start]} × {times:,}")
        ]

    def _repeated_lines(self, groups: list[Group]) -> list[Group]:
        kinds = [None if group.title else group.ops[0].origin for group in groups]
        folded: list[Group] = []
        for start, end, _ in self._repeats(groups, kinds):
            types = [op.type for group in groups[start:end] for op in group.ops]
            length = period(types)
            pattern = ", ".join(notation.shortened([*map(notation.short_type, types[:length])]))
            if length * _FEWEST_REPEATS <= len(types):
                folded += self._joined(groups[start:end], f"({pattern}) × {len(types) // length:,}")
            else:
                folded += groups[start:end]
        return folded

    def _stretches(self, groups: list[Group]) -> list[Group]:
        size = math.ceil(len(groups) / min(_MOST_COLUMNS - 1, self.room // 2))
        starts = range(0, len(groups), size)
        return [joined for i in starts for joined in self._joined(groups[i : i + size], "")]

    def _with_inputs(self, groups: list[Group]) -> list[Group]:
        """Add the inputs. One that a single fold uses goes inside it, unless it comes first."""
        group_of = {op: group for group in groups for op in group.ops}
        inside, loose = collections.defaultdict(list), list[Group]()
        for op in filter(is_input, self.ops):
            users = {group_of.get(user) for user, _ in self.reading.readers[id(op.outputs[0])]}
            home = users.pop() if len(users) == 1 else None
            starts = (
                not loose and not op.outputs[0].dtype.is_handle and home is next(iter(groups), None)
            )
            if home is not None and home.is_statement:
                starts = starts or op.outputs[0].dtype.is_handle
            elif op.is_a(Placeholder) and id(op.outputs[0]) in self.reading.program.names:
                is_argument = not op.outputs[0].dtype.is_handle
                starts = starts or (is_argument and self.options.depth is not None)
            if home is not None and home.title and not starts and op not in self.apart:
                inside[home].append(op)
            else:
                loose.append(Group([op]))
        if (
            len(loose) > self.room // 2
            and len(loose) + len(groups) > self.room
            and not self.options.raw
        ):
            many = [group.ops[0] for group in loose if group.ops[0] not in self.apart]
            loose = [group for group in loose if group.ops[0] in self.apart]
            loose += [Group(many, notation.counted(len(many), "input"))] if many else []
        return loose + [replace(g, ops=inside[g] + g.ops) for g in groups]

    def _note_folds(self) -> None:
        keys = [typed(group.key) for group in self.groups if group.key]
        if self.options.hurried:
            self.notes.append("Graphviz ran out of time, so this view is folded further.")
        if keys:
            scopes = [key for key in keys if not key.startswith("#")]
            deeper = (
                f". To open all of its level: depth={scopes[0].count('/') + 2}" if scopes else ""
            )
            count = len(keys)
            self.notes.append(
                f'{notation.counted(count, "fold")}. To open one: focus="{keys[0]}"{deeper}.'
            )
