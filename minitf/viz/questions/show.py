"""Draw tensors by themselves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from minitf.core import GraphTensor
from minitf.viz.model import notation
from minitf.viz.model.options import Options
from minitf.viz.model.scene import TILE, Arrow, Box, Scene, bold, cut_to, typed
from minitf.viz.model.tiles import guessed_layout, tile_of
from minitf.viz.picture import Picture
from minitf.viz.pictures.fitting import fits
from minitf.viz.record.sources import callers_names

_MOST_TENSORS = 24


def show(
    *tensors: Any,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    digits: int | None = None,
    **named: Any,
) -> Picture:
    """Draw one tensor, variable or array, or several side by side.

    A keyword, or a key of a dict, names one: `viz.show(before=w0, after=w)`.
    """
    names, found = callers_names(), list[tuple[str, Any]]()
    for item in tensors:
        if isinstance(item, Mapping):
            found += item.items()
        else:
            found.append((names.get(id(getattr(item, "_handle", item)), ""), item))
    arrays = [(typed(name), _array_of(x)) for name, x in [*found, *named.items()]]
    if not 0 < len(arrays) <= _MOST_TENSORS:
        raise ValueError(f"viz.show takes 1 to {_MOST_TENSORS} tensors, not {len(arrays)}.")
    return Picture(
        lambda options: [_fitted(arrays, options)], Options(title=title, size=size, digits=digits)
    )


def _array_of(x: Any) -> np.ndarray:
    if isinstance(x, GraphTensor):
        raise TypeError(f"'{x.name}' has no value yet. Run it, and show what the run gives.")
    array = np.array(x.dense() if hasattr(x, "dense") else x)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"viz.show draws numbers, not {x!r:.60}.")
    return array


def _fitted(arrays: list[tuple[str, np.ndarray]], options: Options) -> Scene:
    """In one row if that fits; else in several; else with colours in place of numbers."""
    count = len(arrays)
    for numbers in (True, False):
        for across in dict.fromkeys(-(-count // rows) for rows in range(1, 5)):
            scene = _scene(arrays, across, numbers, options)
            if fits(scene):
                return scene
    return scene


def _scene(arrays: list[tuple[str, Any]], across: int, numbers: bool, options: Options) -> Scene:
    names = [name for name, _ in arrays if name]
    title = notation.listed(names) if names else notation.counted(len(arrays), "tensor")
    scene = Scene(typed(options.title or title), size=options.size)
    for i, (name, array) in enumerate(arrays):
        image = (
            array[None] if array.ndim == 3 and array.shape[2] == 3 < array.shape[1] / 2 else array
        )
        tile = tile_of(image, guessed_layout(image.shape))
        box = Box(f"n{i}", "input", [f"{bold(cut_to(name, 12))} {notation.shape(array.shape)}"])
        if tile is None:
            box.lines = [
                " = ".join(filter(None, [bold(name) * bool(name), notation.written(array)]))
            ]
        else:
            tile.shape, tile.height = array.shape, 240 if len(arrays) <= 3 else 110
            tile.style = tile.style if numbers or tile.style != "grid" else "heatmap"
            heading = (
                box.lines if tile.style == "grid" and not tile.part else [bold(cut_to(name, 12))]
            )
            box.lines, box.tiles = [*heading, TILE], [tile]
        scene.boxes.append(box)
        scene.arrows += [Arrow(f"n{i - 1}", box.id, "unseen")] if i % across else []
    scene.columns = [[[box.id] for box in scene.boxes[i::across]] for i in range(across)]
    return scene
