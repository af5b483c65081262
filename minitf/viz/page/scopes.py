"""The tree that a page folds along: the user's scopes, with the ops as its leaves."""

import math
from dataclasses import dataclass, field
from typing import Any

from minitf.viz.model.reading import Reading
from minitf.viz.model.scopes import Path, shared_levels
from minitf.viz.record.program import is_input

MOST_CHILDREN = 64  # A longer scope is cut into stretches, so that opening one is always quick.


@dataclass(eq=False)
class Scope:
    """Ops and inner scopes, in the order that they began."""

    title: str
    children: list[Any] = field(default_factory=list)

    def ops(self) -> list[Any]:
        """All the ops inside, at any depth."""
        nested = (child.ops() if isinstance(child, Scope) else [child] for child in self.children)
        return [op for ops in nested for op in ops]


def scope_tree(reading: Reading) -> tuple[Scope, int]:
    """The innermost scope that holds every op, and how deep it lies.

    An input stands just before the first op that reads it.
    """
    paths = {op: reading.paths[op] for op in reading.ops if not is_input(op)}
    shared = _shared(list(paths.values()))
    scopes: dict[Path, Scope] = {(): Scope("/".join(shared) or "all")}
    placed = set()

    def scope_at(path: Path) -> Scope:
        if path not in scopes:
            scopes[path] = Scope(path[-1])
            scope_at(path[:-1]).children.append(scopes[path])
        return scopes[path]

    def place(op: Any, path: Path, before: Path) -> None:
        placed.add(op)
        siblings = scope_at(path[len(shared) :]).children
        inner = scopes.get(before[len(shared) : len(path) + 1]) if before != path else None
        siblings.insert(siblings.index(inner) if inner else len(siblings), op)

    for op, path in paths.items():
        makers = dict.fromkeys(reading.program.producer(x) for _, x in reading.operands[op])
        inputs = {
            x: _home(reading, x, paths) or shared for x in makers if is_input(x) and x not in placed
        }
        for maker in sorted(inputs, key=lambda maker: len(inputs[maker])):
            place(maker, inputs[maker], before=path)
        place(op, path, before=path)
    scopes[()].children[:0] = [op for op in reading.ops if op not in placed]
    for scope in scopes.values():
        scope.children = _in_stretches(reading, scope.children)
    return scopes[()], len(shared)


def _shared(paths: list[Path]) -> Path:
    return paths[0][: shared_levels(paths)] if paths else ()


def _home(reading: Reading, op: Any, paths: dict[Any, Path]) -> Path:
    """Weights and constants belong to the scope that uses them. What is fed stays outside."""
    x, setup = op.outputs[0], reading.program.setup
    if setup is not None and x in setup.feeds:
        return ()
    return _shared([paths[reader] for reader, _ in reading.readers[id(x)]])


def _in_stretches(reading: Reading, children: list[Any]) -> list[Any]:
    if len(children) <= MOST_CHILDREN:
        return children
    size = min(MOST_CHILDREN // 2, math.ceil(math.sqrt(len(children))))
    stretches = [Scope("", children[i : i + size]) for i in range(0, len(children), size)]
    for stretch in stretches:
        numbers = [reading.number[op] for op in stretch.ops() if op in reading.number]
        stretch.title = f"#{min(numbers)} to #{max(numbers)}" if numbers else "inputs"
    return _in_stretches(reading, stretches)
