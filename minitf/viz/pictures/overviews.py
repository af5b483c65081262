"""The two still pictures, `viz.draw` and `viz.backprop`, and their titles."""

from dataclasses import replace

from minitf.viz.model import notation
from minitf.viz.model.folding import Folding
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Scene, typed
from minitf.viz.pictures.forward import Forward
from minitf.viz.pictures.mirror import Mirror
from minitf.viz.pictures.placing import add_stubs
from minitf.viz.record.program import is_input


def _headline(reading: Reading) -> str | None:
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


def forward_view(reading: Reading, options: Options) -> list[Scene]:
    """The picture that `viz.draw` shows."""
    forward = Forward(Folding(reading, options), show_gradients=True)
    program = reading.program
    ends = [reading.name(y) for y in program.targets] or [op.name for op in program.effects]
    title = _headline(reading) or f"The graph of {notation.listed([*map(typed, ends)])}"
    count = notation.counted(len(reading.number), "op")
    sentence = f"{count.capitalize()}. Each can run once all the arrows into it have a value."
    if program.unneeded:
        sentence = "A run computes only what its fetches need. The dashed ops do not run."
    return [add_stubs(forward.scene(title, sentence), forward.stub_names())]


def _gradient_title(reading: Reading) -> str:
    """The program's formula, or else what is differentiated."""
    program = reading.program
    ys, xs = ([reading.name(x) for x in xs] for xs in (program.targets, program.sources))
    return _headline(reading) or f"The gradient of {notation.listed(ys)} for {notation.listed(xs)}"


def mirror_view(reading: Reading, options: Options, forward_too: bool = True) -> list[Scene]:
    """The picture that `viz.backprop` shows. It is folded until it fits the limit."""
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
    return [scene]


def _drop(scene: Scene, ids: set[str]) -> None:
    scene.boxes = [box for box in scene.boxes if box.id not in ids]
    scene.arrows = [arrow for arrow in scene.arrows if arrow.source not in ids]
    tiers = [[tier for tier in column if tier[0] not in ids] for column in scene.columns]
    scene.columns = [column for column in tiers if column]
