"""The picture of `keras.utils.plot_model`: that of `viz.draw`, with Keras's switches."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, NamedTuple

from minitf.viz.calls import differentiated
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, typed
from minitf.viz.picture import Picture
from minitf.viz.pictures.fitting import fits
from minitf.viz.pictures.overviews import forward_view, mirror_view
from minitf.viz.record.subjects import from_function

_SHAPE = re.compile(r" *(?<![\w\]])\[[\d?,]+\]")


class Look(NamedTuple):
    """What to show. Without `layer_names`, a layer goes by its class."""

    shapes: bool
    dtypes: bool
    layer_names: bool
    dpi: int | None


def model_picture(
    model: Any, depth: int, backward: bool, direction: str | None, look: Look
) -> Picture:
    """A built model. Every layer at that depth has a box, however many they are."""
    if getattr(model, "_first_call", None) is None:
        raise ValueError("plot_model draws a built model. Give it an Input, or call it on a batch.")
    program = differentiated(model, (), None, None, None) if backward else from_function(model, ())
    program.sources = program.sources if backward else []
    reading, view = Reading(program), mirror_view if backward else forward_view
    reading.shows_dtypes = look.dtypes
    classes = {typed(layer.name): type(layer).__name__ for layer in model._all_layers()}

    def scenes(options: Options) -> list[Scene]:
        scene = view(reading, options)[0]
        if options.direction is None and not fits(scene):
            scene = view(reading, replace(options, direction="down"))[0]
        return [_restyled(scene, look, classes)]

    return Picture(scenes, Options(depth, direction=direction))


def _restyled(scene: Scene, look: Look, classes: dict[str, str]) -> Scene:
    names = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, classes))})(?!\w)")

    def restyled(text: str) -> str:
        text = text if look.shapes else _SHAPE.sub("", text)
        return text if look.layer_names else names.sub(lambda name: classes[name[0]], text)

    for box in scene.boxes:
        box.lines = [*map(restyled, box.lines)]
    for arrow in scene.arrows:
        arrow.label = restyled(arrow.label).strip()
    return replace(scene, dpi=look.dpi, caption="")
