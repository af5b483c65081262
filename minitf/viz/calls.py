"""The calls: record what really happens, and hand back a picture or a trace of it."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from minitf.core import nest, without_collections
from minitf.ops.state.variable import Variable
from minitf.runtime.plan.passes import Pass
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.picture import Picture, Trace
from minitf.viz.pictures.overviews import forward_view, mirror_view
from minitf.viz.pictures.plan import PlanView
from minitf.viz.pictures.tangents import TangentView
from minitf.viz.record.backward import differentiate, differentiate_by, seed_with
from minitf.viz.record.program import Program, ancestors
from minitf.viz.record.run import run
from minitf.viz.record.subjects import program_of
from minitf.viz.record.tangents import carry_forward
from minitf.viz.steps.tangents import TangentTrace
from minitf.viz.steps.traces import RunTrace, TraversalTrace


@without_collections
def draw(
    y: Any,
    *arguments: Any,
    fetch: Any = None,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    depth: int | None = None,
    focus: Any = None,
    raw: bool = False,
    title: str | None = None,
    values: bool = True,
    size: tuple[int, int] | None = None,
    direction: str | None = None,
    digits: int | None = None,
    colour: str | None = None,
) -> Picture:
    """Draw what `y` depends on.

    Args:
        y: Tensors or ops of a graph; a `Graph`; a tape, or a tensor that `tape` recorded; or a
            function, `tf.function` or model, followed by its `arguments`.
        arguments: For a function: numbers, arrays, tensors or `TensorSpec`s.
        fetch: Tensors or ops. Those ops that a run of them would not need are drawn dashed.
        feed: Values for placeholders. Without them the picture shows shapes.
        session: Where variables get their values; by default the open session, if there is one.
        tape: The `GradientTape` that recorded `y`. It is not used up.
        depth: Fold the scopes at this level. By default, as many as it takes to fit a slide.
        focus: A scope, an op, a tensor or numbers such as "#3-#9", to show with its neighbours.
        raw: Show every op, bookkeeping included.
        title: In place of the one that is made up.
        values: Whether to run a graph whose inputs all have values. False shows shapes only.
        size: The width and height in pixels at which it must be readable; by default a slide's.
        direction: "right" or "down", in place of whichever fits.
        digits: How many significant digits each number has.
        colour: "time" or "memory" tints each box by its cost; for `backprop`, "gradient" too.
    """
    options = _by_layer(y, Options(depth, focus, raw, title, size, direction, digits, colour))
    if arguments and not callable(y):
        raise TypeError("viz.draw takes one thing to draw. Put several tensors in a list.")
    program = program_of(y, arguments, feed, session, tape, private=False)
    program.sources = []
    if fetch is not None:
        _run_only(program, nest.flatten(fetch), values)
    elif values and program.graph is not None:
        run(program)
    reading = Reading(program, raw)
    return Picture(functools.partial(forward_view, reading), options, reading)


def _by_layer(y: Any, options: Options) -> Options:
    """A Keras model is shown by layer. Its own scope is the first level, and theirs the second."""
    wants_detail = options.depth is not None or options.focus is not None or options.raw
    if wants_detail or not hasattr(y, "get_layer"):
        return options
    return replace(options, depth=2, by_layer=True)


def _run_only(program: Program, fetches: list[Any], values: bool) -> None:
    """Mark the ops that `fetches` do not need, and for `values` run the others."""
    if program.graph is None or program.setup is None:
        raise TypeError("fetch= is for a graph. All that is on a tape has run.")
    items = [program.graph.as_graph_element(item) for item in fetches]
    needed = ancestors([getattr(item, "op", item) for item in items], program.setup.feeds)
    program.unneeded = set(program.ops) - set(needed) - {x.op for x in program.setup.feeds}
    if not values:
        return
    everything = program.targets, program.effects
    program.targets = [item for item in items if hasattr(item, "op")]
    program.effects = [item for item in items if not hasattr(item, "op")]
    run(program)
    program.targets, program.effects = everything


def differentiated(
    y: Any,
    x: tuple[Any, ...],
    feed: Any,
    session: Any,
    tape: Any,
    forgiving: bool = False,
    seed: Any = None,
    eagerly: bool = False,
) -> Program:
    """The program of `y`, with the record of its backward pass."""
    program = program_of(y, x, feed, session, tape, private=True, eagerly=eagerly)
    if not program.sources or not program.targets:
        raise TypeError(
            "A gradient is of a tensor and for a tensor or variable, as in viz.backprop(y, x), or "
            "viz.backprop(f, 7.0) for a function."
        )
    seed_with(program, seed)
    differentiate(program, forgiving)
    return program


@without_collections
def backprop(
    y: Any,
    *x: Any,
    forward: bool = True,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    depth: int | None = None,
    focus: Any = None,
    raw: bool = False,
    title: str | None = None,
    seed: Any = None,
    size: tuple[int, int] | None = None,
    direction: str | None = None,
    digits: int | None = None,
    colour: str | None = None,
) -> Picture:
    """Draw the ops from `x` to `y`, and under them how the gradient comes back.

    If `y` is a function, `x` are its arguments. The gradients are then for the trainable variables
    that it uses, or if it uses none, for its arguments. `forward=False` leaves only the backward
    row. With `raw`, a graph shows its backward ops themselves. `seed` is the gradient of `y`, in
    place of ones. The rest is as for `draw`.
    """
    options = _by_layer(y, Options(depth, focus, raw, title, size, direction, digits, colour))
    program = differentiated(y, x, feed, session, tape, seed=seed)
    if raw and forward and program.graph is not None and program.backward is not None:
        results = zip(program.sources, program.backward.results)
        reading = Reading(program)
        for source, g in results:
            program.names.update({id(g): f"∂{reading.name(source)}"} if g is not None else {})
            program.targets += [g] if g is not None else []
        program.ops = ancestors(x.op for x in program.targets + program.sources)
        reading = Reading(program, raw)
        return Picture(functools.partial(forward_view, reading), options, reading)
    reading = Reading(program, raw)
    view = functools.partial(mirror_view, reading, forward_too=forward)
    return Picture(view, options, reading, picture_first=not forward)


@without_collections
def trace(
    y: Any,
    *x: Any,
    gradient: bool = True,
    along: Any = None,
    traversal: Callable[..., list[Any]] | None = None,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    depth: int | None = None,
    focus: Any = None,
    raw: bool = False,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    direction: str | None = None,
    digits: int | None = None,
) -> Trace[Any]:
    """Step through the traversal that makes the gradient of `y` for `x`.

    With no `x`, step through a run of `y` instead. For the run of a function, whose arguments `x`
    are, pass `gradient=False`. With `along`, step through forward mode, as in `tangents`.
    `traversal(ops, y, xs, observer)` runs in the place of minitf's own, on a function or a tape.
    The rest is as for `backprop`.
    """
    options = Options(depth, focus, raw, title, size, direction, digits)
    if traversal is not None:
        program = program_of(y, x, feed, session, tape, private=False, eagerly=True)
        if along is not None or not gradient or program.graph or len(program.targets) != 1:
            raise TypeError("traversal= is for the gradient of one result of a function or a tape.")
        differentiate_by(traversal, program)
        return TraversalTrace(program, options)
    if along is not None:
        return TangentTrace(_tangent_view(y, x, along, feed, session, tape, raw), options)
    if x and gradient:
        return TraversalTrace(differentiated(y, x, feed, session, tape), options)
    program = _graph_program(y, x, feed, session, tape)
    assert program.setup is not None
    program.setup.insist = True
    run(program)
    return RunTrace(program, options)


def tangents(
    y: Any,
    *x: Any,
    along: Any = None,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    depth: int | None = None,
    focus: Any = None,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    direction: str | None = None,
    digits: int | None = None,
) -> Picture:
    """Draw forward mode: each value, and how fast it moves when `x` moves `along` a direction.

    For several xs, `along` has one direction for each; by default they are ones. A function's
    arguments are what moves. The rest is as for `backprop`.
    """
    options = Options(depth, focus, False, title, size, direction, digits)
    view = _tangent_view(y, x, along, feed, session, tape, False)
    return Picture(view, options, view.reading, picture_first=True)


def _tangent_view(
    y: Any, x: tuple[Any, ...], along: Any, feed: Any, session: Any, tape: Any, raw: bool
) -> TangentView:
    program = program_of(y, x, feed, session, tape, private=False, eagerly=True)
    if callable(y) and not any(isinstance(one, Variable) for one in nest.flatten(x)):
        program.sources = program.arguments
    if program.graph is not None:
        run(program)
    return TangentView(Reading(program, raw), carry_forward(program, along))


def plan(
    y: Any,
    *arguments: Any,
    passes: Iterable[str | Pass] | None = None,
    feed: Any = None,
    session: Any = None,
    depth: int | None = None,
    focus: Any = None,
    raw: bool = False,
    title: str | None = None,
) -> Picture:
    """Draw the graph of `y` beside the optimised plan that would run it, with each one's times.

    `passes` names the optimisations, as for a `Session`. The rest is as for `draw`.
    """
    program = _graph_program(y, arguments, feed, session, None)
    run(program)
    view = PlanView(Reading(program, raw), passes)
    return Picture(view, Options(depth, focus, raw, title), view.reading, picture_first=True)


def _graph_program(y: Any, arguments: Any, feed: Any, session: Any, tape: Any) -> Program:
    program = program_of(y, arguments, feed, session, tape, private=False)
    if program.graph is None:
        raise TypeError(
            "Only a graph has a run and a plan: eager ops ran when they were called.\n"
            "To step through a tape's backward pass, say what the gradient is for: viz.trace(y, x)."
        )
    program.sources = []
    return program
