"""Put the forward boxes in columns, so that each gradient can stand under its op.

A box stands right of all that it reads, and an input just left of its first reader. A loop begins
with all its Enters and ends with all its Exits, and a NextIteration stands on the way back.
"""

import collections

from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration
from minitf.core import OpDef
from minitf.viz.model.scene import Box, Scene, bold

_MOST_ARROWS_FROM_A_BOX = 4


def columns(types: dict[str, OpDef | None], scene: Scene) -> list[list[str]]:
    """The boxes in `types`, which has the op type of each, from the leftmost column on."""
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
        if types[box] is Merge and outline[box]:
            enters = [other for other in siblings if types[other] is Enter]
            column[box] = max([column[box], *(column[other] + 1 for other in enters)])
        elif types[box] is Exit:
            inside = _within(outline[box], scene)
            body = [x for x in column if outline[x] in inside and types[x] is not NextIteration]
            column[box] = max(column[other] for other in body)
    for box in reversed(column):
        readers = [column[other] for other in after[box]]
        if types[box] is NextIteration and readers:
            column[box] = readers[0] + 1
        elif types[box] is Enter:
            siblings = [other for other in column if outline[other] == outline[box]]
            column[box] = max(column[other] for other in siblings if types[other] is Enter)
        elif not before[box] and readers:
            column[box] = max(0, min(readers) - 1)
    return [[box for box in types if column[box] == i] for i in sorted(set(column.values()))]


def _in_order(types: dict[str, OpDef | None], outline: dict[str, str | None]) -> list[str]:
    """Oldest first, but an Enter that was made late goes to the start of its loop."""
    place = {box: float(i) for i, box in enumerate(types)}
    for box in [box for box in types if types[box] is Enter]:
        merges = [
            other for other in types if types[other] is Merge and outline[other] == outline[box]
        ]
        place[box] = min([place[box], *(place[other] - 0.5 for other in merges)])
    return sorted(types, key=place.__getitem__)


def _within(outer: str | None, scene: Scene) -> set[str | None]:
    found = {outer}
    for outline in scene.outlines:  # Outer ones come first.
        found.update([outline.id] if outline.outer in found else [])
    return found


def add_stubs(scene: Scene, names: dict[str, str]) -> Scene:
    """Repeat a box's name beside each of its many consumers. Long arrows are slow and unclear."""
    ends = [(a.target, a.source) if a.leftward else (a.source, a.target) for a in scene.arrows]
    fans = collections.Counter(left for left, _ in set(ends))
    outline = {box.id: box.outline for box in scene.boxes}
    backward = {box.id for box in scene.boxes if box.kind in ("gradient", "dead gradient")}
    place = {box: i for i, tiers in enumerate(scene.columns) for tier in tiers for box in tier}
    tops, bottoms = (collections.defaultdict[int, list[str]](list) for _ in range(2))
    for i, (arrow, (left, right)) in enumerate(zip(scene.arrows, ends)):
        if fans[left] > _MOST_ARROWS_FROM_A_BOX and left in names:
            scene.boxes.append(Box(f"stub{i}", "stub", [bold(names[left])], outline[right]))
            setattr(arrow, "target" if arrow.leftward else "source", f"stub{i}")
            if place.get(right) and outline[right] is None:
                (bottoms if right in backward else tops)[place[right] - 1].append(f"stub{i}")
    scene.columns = [
        [tier for tier in (tops[i], *tiers, bottoms[i]) if tier]
        for i, tiers in enumerate(scene.columns)
    ]
    return scene
