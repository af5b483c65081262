"""The two still pictures, `viz.draw` and `viz.backprop`, and their titles."""

import functools
from collections.abc import Callable
from dataclasses import replace

from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, typed
from minitf.viz.pictures.fitting import fits
from minitf.viz.pictures.forward import Forward
from minitf.viz.pictures.mirror import Mirror
from minitf.viz.pictures.partials import shorthand
from minitf.viz.pictures.placing import add_stubs
from minitf.viz.pictures.turned import gradients_view, values_view
from minitf.viz.record.program import is_input

_MOST_OPS_SIDEWAYS = 150
_MOST_OPS_WITH_TILES = 5  # With more, each line of the user's gets one box.


def headline(reading: Reading) -> str | None:
    """As in "y = x · x · 0.1 at x = 7", for a program that is short enough."""
    program = reading.program
    if len(program.targets) != 1 or len(reading.ops) > 20:
        return None
    y = reading.resolve(program.targets[0])
    formula = reading.inlined(y)
    if formula is None or is_input(program.producer(y)):
        return None
    inputs = [op.outputs[0] for op in reading.ops if is_input(op)]
    values = [f"{reading.name(x)} = {reading.value(x)}" for x in inputs if reading.value(x)]
    title = f"{reading.name(y)} = {formula}"
    whole = f"{title} at {', '.join(values)}"
    return whole if values and len(whole) <= 60 else title


def fitted(
    reading: Reading,
    options: Options,
    sideways: Callable[[Options], tuple[Scene, Folding]],
    upright: Callable[[], Scene],
    shows_tiles: bool = True,
) -> list[Scene]:
    """From left to right if that fits a slide, op by op or line by line; else top to bottom."""
    if options.direction == "down":
        return [upright()]
    if options.direction == "right" or options.is_exact or options.hurried:
        return [sideways(options)[0]]
    if len(reading.number) <= _MOST_OPS_SIDEWAYS or options.focus is not None:
        attempts = [options, replace(options, by_statement=True)]
        if shows_tiles and len(reading.number) > _MOST_OPS_WITH_TILES and options.focus is None:
            has_frames = any(getattr(op, "context", None) for op in reading.number)
            has_tiles = any(reading.tile(y) for op in reading.number for y in op.outputs)
            attempts = attempts[has_tiles and not has_frames :]
        for attempt in attempts:
            scene, folding = sideways(attempt)
            if not folding.is_crude and fits(scene):
                return [scene]
            if folding.is_crude or scene.outlines or all(group.title for group in folding.groups):
                break
    return [upright()]


def forward_view(reading: Reading, options: Options) -> list[Scene]:
    """The picture that `viz.draw` shows."""
    program = reading.program
    ends = [reading.name(y) for y in program.targets] or [op.name for op in program.effects]
    title = headline(reading) or f"The graph of {notation.listed([*map(typed, ends)])}"
    sideways = functools.partial(_forward, reading, title)
    return fitted(reading, options, sideways, lambda: values_view(reading, options, title))


def _forward(reading: Reading, title: str, options: Options) -> tuple[Scene, Folding]:
    forward = Forward(Folding(reading, options), show_gradients=True)
    count = notation.counted(len(reading.number), "op")
    sentence = f"{count.capitalize()}. Each can run once all the arrows into it have a value."
    if reading.program.unneeded:
        sentence = "A run computes only what its fetches need. The dashed ops do not run."
    return add_stubs(forward.scene(title, sentence), forward.stub_names()), forward.folding


def _gradient_title(reading: Reading) -> str:
    """The program's formula, or else what is differentiated."""
    program = reading.program
    ys, xs = ([reading.name(x) for x in xs] for xs in (program.targets, program.sources))
    sources = notation.listed(xs)
    if len(sources) > 40:
        sources = notation.counted(len(xs), "tensor" if len(xs) == 1 else "weight")
    return headline(reading) or f"The gradient of {notation.listed(ys)} for {sources}"


def mirror_view(reading: Reading, options: Options, forward_too: bool = True) -> list[Scene]:
    """The picture that `viz.backprop` shows."""
    sentence = "Values run down the left, gradients up the right. " * forward_too
    sentence += shorthand(reading)
    return fitted(
        reading,
        options,
        functools.partial(_mirror, reading, forward_too),
        lambda: gradients_view(reading, options, _gradient_title(reading), sentence, forward_too),
    )


def _mirror(reading: Reading, forward_too: bool, options: Options) -> tuple[Scene, Folding]:
    """It is folded until it has few enough boxes."""
    cost: float = 2  # Boxes for an op: its own and its gradient's, but sums and cylinders add more.
    while True:
        forward = Forward(Folding(reading, replace(options, limit=options.limit - 2), cost))
        scene = forward.scene(_gradient_title(reading), "")
        ahead = {box.id for box in scene.boxes}
        mirror = Mirror(forward, scene)
        mirror.build()
        if not forward_too:
            _drop(scene, ahead)
        add_stubs(scene, {**forward.stub_names(), **mirror.stubs})
        asked_for = (options.depth or options.raw or options.opened) and not options.hurried
        if len(scene.boxes) <= options.limit or asked_for or cost > options.limit / 4:
            break
        cost *= 1.25
    scene.sentence = mirror.partials.lesson()
    return scene, forward.folding


def _drop(scene: Scene, ids: set[str]) -> None:
    scene.boxes = [box for box in scene.boxes if box.id not in ids]
    scene.arrows = [arrow for arrow in scene.arrows if arrow.source not in ids]
    tiers = [[tier for tier in column if tier[0] not in ids] for column in scene.columns]
    scene.columns = [column for column in tiers if column]
