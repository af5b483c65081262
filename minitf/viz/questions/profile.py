"""Where the time of a step goes: a table by scope and by op type."""

from __future__ import annotations

import collections
import html
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from minitf.viz.model import notation
from minitf.viz.model.scene import typed
from minitf.viz.model.scopes import shared_levels
from minitf.viz.picture import write_whole
from minitf.viz.record.meter import Event, measure

_MOST_ROWS = 15
_HEADINGS = ("ops", "time", "share", "FLOPs", "bytes", "GFLOP/s")


class Cost(NamedTuple):
    """What the ops of one scope or type took together. `bytes` is what they read and wrote."""

    ops: int
    nanoseconds: int
    flops: int
    bytes: int


class Profile:
    """`by_scope` and `by_type` map names to costs, the slowest first. It prints as two tables."""

    def __init__(self, events: list[Event], depth: int) -> None:
        self._events, self.total = events, _sum(events)
        scopes = _scopes([tuple(filter(None, event.scope.split("/"))) for event in events], depth)
        self.by_scope = _grouped(events, ["/".join(path) or "(no scope)" for path in scopes])
        self.by_type = _grouped(events, [event.type for event in events])

    def _tables(self) -> list[list[list[str]]]:
        tables = []
        for heading, costs in (("scope", self.by_scope), ("op type", self.by_type)):
            rows = list(costs.items())
            if rest := [cost for _, cost in rows[_MOST_ROWS:]]:
                rows[_MOST_ROWS:] = [(f"{len(rest)} more", Cost(*map(sum, zip(*rest))))]
            rows.append(("all", self.total))
            tables.append([[heading, *_HEADINGS], *(self._row(*row) for row in rows)])
        return tables

    def _row(self, name: str, cost: Cost) -> list[str]:
        return [
            typed(name),
            f"{cost.ops:,}",
            notation.duration(cost.nanoseconds),
            f"{cost.nanoseconds / max(1, self.total.nanoseconds):.0%}",
            f"{cost.flops:,}",
            notation.in_bytes(cost.bytes),
            f"{cost.flops / max(1, cost.nanoseconds):.1f}",
        ]

    def __str__(self) -> str:
        tables = self._tables()
        widths = [max(map(len, column)) for column in zip(*tables[0], *tables[1])]

        def line(row: list[str]) -> str:
            return "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])

        return "\n\n".join("\n".join(map(line, table)) for table in tables)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tables to a .txt file, or to a .json file a trace for Chrome and Perfetto."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".txt", ".json"):
            raise ValueError(f"'{path}' must end with .txt, or for a Chrome trace with .json.")
        text = json.dumps(self._chrome_trace()) if suffix == ".json" else f"{self}\n"
        write_whole(path, text.encode())

    def _chrome_trace(self) -> dict[str, Any]:
        """The ops end to end: the time that it took to watch them is left out."""
        found, clock = list[dict[str, Any]](), 0.0
        for event in self._events:
            at, took = {"pid": 0, "tid": 0, "ts": clock}, event.nanoseconds / 1e3
            facts = {"scope": event.scope, "flops": event.flops, "bytes": event.bytes_moved}
            span = {"name": event.type, "cat": event.phase, "ph": "X", "dur": took, "args": facts}
            memory = {"name": "live bytes", "ph": "C", "args": {"bytes": event.bytes_live}}
            found += [{**at, **span}, {**at, **memory}]
            clock += took
        return {"traceEvents": found}


def _scopes(paths: list[tuple[str, ...]], depth: int) -> list[tuple[str, ...]]:
    """Each path, cut `depth` levels inside the model: the first outer scope that holds others."""
    nested = [path[:-1] for path in paths if len(path) > 1]
    inside = [path for path in nested if path[0] == nested[0][0]]
    model = inside[0][: shared_levels(inside)] if inside else ()
    return [path[: depth + len(model) * (path[:1] == model[:1])] for path in paths]


def _sum(events: list[Event]) -> Cost:
    figures = [(1, event.nanoseconds, event.flops, event.bytes_moved) for event in events]
    return Cost(*map(sum, zip(*figures)))


def _grouped(events: list[Event], names: list[str]) -> dict[str, Cost]:
    groups = collections.defaultdict(list)
    for name, event in zip(names, events):
        groups[name].append(event)
    costs = [(name, _sum(group)) for name, group in groups.items()]
    return dict(sorted(costs, key=lambda pair: -pair[1].nanoseconds))


def profile(step: Callable[..., Any], *arguments: Any, depth: int = 1) -> Profile:
    """Run `step(*arguments)`, eager or a `tf.function`, and tell where its time went.

    `depth` is how many levels of scopes inside the model are told apart. A gradient counts for the
    scope of its forward op. An eager op's time includes the Python since the op before it.
    """
    if not isinstance(depth, int) or depth < 1:
        raise ValueError(f"depth counts levels of scopes from 1, so it cannot be {depth!r}.")
    return Profile(measure(step, arguments).events, depth)
