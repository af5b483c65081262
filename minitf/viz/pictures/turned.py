"""Pictures that run from top to bottom: as many rows as fit, in one column or two."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import Scene, bold
from minitf.viz.pictures import stack
from minitf.viz.pictures.upright import MOST_ROWS, Upright

_FEWEST_ROWS = 3


def tallest_that_fits(
    options: Options, make: Callable[[int], tuple[Scene, list[stack.Column]]], aligned: bool = True
) -> Scene:
    """`make(rows)` gives a scene and its columns. Try fewer and fewer rows."""
    most = MOST_ROWS * (options.size[1] if options.size else 900) // 900
    for rows in itertools.count(max(most, _FEWEST_ROWS), -1):
        scene, columns = make(rows)
        if stack.place(scene, columns, aligned) or rows == _FEWEST_ROWS or options.is_exact:
            break
    return scene


def values_view(reading: Reading, options: Options, title: str) -> Scene:
    """The values alone, in one column or two."""
    folder = Rows(reading, options, spread=options.colour is not None)

    def make(rows: int) -> tuple[Scene, list[stack.Column]]:
        scene = Upright(folder, 2 * rows).scene(title, "Values run from top to bottom.")
        boxes: stack.Column = [*scene.boxes]
        if len(boxes) <= rows:
            return scene, [boxes]
        scene.sentence = "Values run down the left, and go on down the right."
        half = -(-len(boxes) // 2)
        return scene, [boxes[:half], boxes[half:]]

    return tallest_that_fits(options, make, aligned=False)


def gradients_view(
    reading: Reading,
    options: Options,
    title: str,
    sentence: str,
    forward_too: bool = True,
    fault: tuple[Any, bool] | None = None,
) -> Scene:
    """Each value beside its gradient. A `fault` is an op, and whether its gradient is at fault."""
    folder = Rows(reading, options, spread=options.colour is not None or fault is not None)
    apart = [fault[0]] if fault and fault[0] in reading.number else []

    def make(rows: int) -> tuple[Scene, list[stack.Column]]:
        upright = Upright(folder, rows, apart)
        scene, twins = upright.scene(title, sentence), upright.gradients()
        values: stack.Column = [*scene.boxes]
        if not forward_too:
            scene.boxes, scene.arrows = [], []
        upright.add_beside(scene, twins, "gradient")
        if fault and fault[0] in upright.group_of:
            row = upright.groups.index(upright.group_of[fault[0]])
            box = (twins[row] if fault[1] else None) or scene.boxes[row]
            box.kind, box.lines[0] = "fault", f"{bold('✗')} {box.lines[0]}"
        return scene, [values, twins] if forward_too else [twins]

    return tallest_that_fits(options, make)
