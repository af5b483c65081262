"""Does a picture fit a slide? Scaled into 1600 × 900, its text must be 14 pixels or more.

A rough sum of its columns settles most cases. Graphviz is asked about the rest.
"""

import collections
import re

from minitf.viz.model.scene import RULE, TILE, Box, Scene, width_of
from minitf.viz.pictures import tiles
from minitf.viz.pictures.dot import header_height, to_dot
from minitf.viz.pictures.labels import FONT_SIZE, note_on
from minitf.viz.pictures.layout import lay_out

SLIDE, SMALLEST_TEXT = (1600, 900), 14
_SURELY_FITS, _SURELY_NOT = 0.7, 1.5


def room_in(size: tuple[int, int] | None) -> tuple[float, float]:
    """The width and height, in points, that a picture may have to be shown at `size` pixels."""
    width, height = size or SLIDE
    return width * FONT_SIZE / SMALLEST_TEXT, height * FONT_SIZE / SMALLEST_TEXT


def fits(scene: Scene) -> bool:
    """Whether `scene` can be read at its size."""
    room = room_in(scene.size)
    share = max(extent / most for extent, most in zip(_rough_size(scene), room))
    if not scene.runs_down and not _SURELY_FITS < share < _SURELY_NOT + bool(scene.outlines):
        return share <= 1
    try:
        svg = lay_out([to_dot(scene)], "svg")[0].decode()
    except (ModuleNotFoundError, TimeoutError):
        return share <= 1
    extents = re.findall(r'(?:width|height)="([\d.]+)pt"', svg)
    return all(float(extent) <= most for extent, most in zip(extents, room))


def _rough_size(scene: Scene) -> tuple[float, float]:
    sizes = {box.id: _box_size(box) for box in scene.boxes}
    column = {box: i for i, tiers in enumerate(scene.columns) for tier in tiers for box in tier}
    ends = [(a.target, a.source) if a.leftward else (a.source, a.target) for a in scene.arrows]
    before = collections.defaultdict(list)
    for left, right in ends:
        before[right].append(left)
    for box in sizes:
        if box not in column:
            column[box] = 1 + max((column.get(other, -1) for other in before[box]), default=-1)
    widths, heights, gaps = (collections.defaultdict[int, float](float) for _ in range(3))
    for box, (width, height) in sizes.items():
        widths[column[box]] = max(widths[column[box]], width)
        heights[column[box]] += height + 30
    for arrow, (left, _) in zip(scene.arrows, ends):
        label = max(arrow.room, *map(width_of, arrow.label.split("\n"))) * FONT_SIZE
        gaps[column[left]] = max(gaps[column[left]], label + 36)
    height = max(heights.values(), default=0) + header_height(scene) + 60 * len(scene.outlines)
    return sum(widths.values()) + sum(gaps.values()), height


def _box_size(box: Box) -> tuple[float, float]:
    width, height, waiting = box.room * FONT_SIZE, 12.0, iter(box.tiles)
    for line in box.lines:
        shown = [next(waiting) for _ in range(line.count(TILE))]
        sizes = [tiles.size_of(tile, FONT_SIZE) for tile in shown]
        notes = [width_of(note_on(tile)) * FONT_SIZE for tile in shown]
        across = sum(max(size[0], note) for size, note in zip(sizes, notes))
        width = max(width, width_of(line) * FONT_SIZE * 0.92 + across)
        height += 0 if line == RULE else 25 + max((size[1] for size in sizes), default=0)
    return width * (1.3 if box.kind in ("input", "seed") and not box.tiles else 1) + 20, height
