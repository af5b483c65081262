"""A scene as text: for terminals, for screen readers, and for machines without Graphviz."""

import re

from minitf.viz.model.scene import RULE, TILE, Box, Scene, Tile, plain
from minitf.viz.pictures.labels import note_on

_HEADINGS = {
    "gradient": "Backward",
    "seed": "Backward",
    "sum": "Backward",
    "dead gradient": "Backward",
    "tangent": "Tangents",
    "saved": "Saved for backward",
}


def to_text(scene: Scene) -> str:
    """All that the picture says. Formulas name their inputs, so they stand for the arrows."""
    lines = [scene.title, plain(scene.sentence)]
    lines.append(" ".join(plain(f"{heading} [{text}]").strip() for heading, _, text in scene.chips))
    outlines = {outline.id: plain(outline.label) for outline in scene.outlines}
    for heading in ("Forward", "Tangents", "Saved for backward", "Backward"):
        boxes = [
            box
            for box in scene.boxes
            if _HEADINGS.get(box.kind, "Forward") == heading and box.kind not in ("stub", "unseen")
        ]
        lines += [f"{heading}:"] if boxes and not scene.chips else []
        inside = None
        for box in reversed(boxes) if heading == "Backward" else boxes:
            if box.outline != inside and box.outline is not None:
                lines.append(f"  {outlines[box.outline]}:")
            inside = box.outline
            lines += [("    " if inside else "  ") + line for line in lines_of(box)]
    names = {box.id: plain(box.lines[2 if box.room else 0]) for box in scene.boxes}
    orders = [arrow for arrow in scene.arrows if arrow.kind == "after"]
    lines += [f"  {names[arrow.target]} runs after {names[arrow.source]}" for arrow in orders]
    return "\n".join(line for line in [*lines, scene.caption] if line)


def lines_of(box: Box) -> list[str]:
    """What one box says."""
    tiles = iter(box.tiles)
    lines = [re.sub(TILE, lambda _: f" {_written(next(tiles))} ", line) for line in box.lines]
    lines = [plain(line).strip() for line in lines if line != RULE]
    lines += [box.figure] if box.figure else []
    lines += [_written(tile) for tile in tiles if tile.style == "grid"]
    if box.frame is None and any("\t" in line for line in box.lines):
        return [lines[0], *("    " + line for line in lines[1:])]
    return ["   ".join(lines).replace("   =", " =")]


def _written(tile: Tile) -> str:
    rows = [f"[{', '.join(row)}]" for row in tile.cells]
    is_matrix = len(rows) > 1 or (len(tile.shape) == 2 and not tile.part)
    numbers = f"= [{', '.join(rows)}]" if is_matrix else f"= {rows[0]}" if rows else ""
    return " ".join(filter(None, [tile.heading, numbers if rows else "", note_on(tile)]))
