"""Put the forward boxes in columns, so that each gradient can stand under its op.

A box stands right of all that it reads, and an input just left of its first reader. A loop begins
with all its Enters and ends with all its Exits, and a NextIteration stands on the way back.
"""

from __future__ import annotations

import collections

from minitf.viz.record.program import type_of
from minitf.viz.scene import Scene
from minitf.viz.views.forward import Forward


def columns(forward: Forward, scene: Scene) -> list[list[str]]:
    """The ids of the forward boxes, from the leftmost column to the rightmost."""
    types = {g.id: "" if g.title else type_of(g.ops[0]) for g in forward.folding.groups}
    types.update({f"y{i}": "" for i in range(len(forward.results()))})
    outline = {box.id: box.outline for box in scene.boxes}
    before, after = collections.defaultdict(list), collections.defaultdict(list)
    for arrow in scene.arrows:
        if arrow.source in types and arrow.target in types:
            before[arrow.target].append(arrow.source)
            after[arrow.source].append(arrow.target)

    column: dict[str, int] = {}
    for box in _in_order(types, outline):
        column[box] = 1 + max((column.get(other, -1) for other in before[box]), default=-1)
        siblings = [other for other in column if outline[other] == outline[box]]
        if types[box] == "Merge" and outline[box]:
            enters = [other for other in siblings if types[other] == "Enter"]
            column[box] = max([column[box], *(column[other] + 1 for other in enters)])
        elif types[box] == "Exit":
            body = [other for other in siblings if types[other] != "NextIteration"]
            column[box] = max(column[other] for other in body)
    for box in reversed(column):
        readers = [column[other] for other in after[box]]
        if types[box] == "NextIteration" and readers:
            column[box] = readers[0] + 1
        elif types[box] == "Enter":
            siblings = [other for other in column if outline[other] == outline[box]]
            column[box] = max(column[other] for other in siblings if types[other] == "Enter")
        elif not before[box] and readers:
            column[box] = max(0, min(readers) - 1)
    return [[box for box in types if column[box] == i] for i in sorted(set(column.values()))]


def _in_order(types: dict[str, str], outline: dict[str, str | None]) -> list[str]:
    """Oldest first, but an Enter that was made late goes to the start of its loop."""
    place = {box: float(i) for i, box in enumerate(types)}
    for box in [box for box in types if types[box] == "Enter"]:
        merges = [
            other for other in types if types[other] == "Merge" and outline[other] == outline[box]
        ]
        place[box] = min([place[box], *(place[other] - 0.5 for other in merges)])
    return sorted(types, key=place.__getitem__)
