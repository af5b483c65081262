"""One example's graph, beside the one that `tf.vectorized_map` makes of it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from minitf.core import nest, without_collections
from minitf.tracing.vectorized_map import vectorized_map
from minitf.viz.model import notation
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.rows import Rows
from minitf.viz.model.scene import Scene
from minitf.viz.picture import Picture
from minitf.viz.pictures import stack
from minitf.viz.pictures.turned import tallest_that_fits
from minitf.viz.pictures.upright import Upright
from minitf.viz.record.run import run
from minitf.viz.record.subjects import as_tensor, from_function


@without_collections
def batched(
    f: Callable[[Any], Any],
    xs: Any,
    *,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    digits: int | None = None,
) -> Picture:
    """Draw `f` on the first example of `xs`, and beside it `tf.vectorized_map(f, xs)`."""
    xs = as_tensor(xs)
    if not all(getattr(x, "ndim", 0) and x.shape[0] for x in nest.flatten(xs)):
        raise ValueError("viz.batched takes examples along the first axis, and at least one.")

    @functools.wraps(f, updated=())
    def for_all(xs: Any) -> Any:
        return vectorized_map(f, xs)

    first = nest.map_structure(lambda x: x[0], xs)
    programs = [from_function(f, (first,)), from_function(for_all, (xs,))]
    for program in programs:
        program.sources = []
        if program.graph is not None:
            run(program)
    view = functools.partial(_view, [*map(Reading, programs)], nest.flatten(xs)[0].shape[0])
    return Picture(view, Options(title=title, size=size, digits=digits))


def _view(readings: list[Reading], count: int, options: Options) -> list[Scene]:
    one, whole = (notation.counted(len(reading.number), "op") for reading in readings)
    title = f"One example, and all {count:,} at once"
    sentence = f"Left: the first example, in {one}. Right: what vectorized_map makes, in {whole}."

    def make(rows: int) -> tuple[Scene, list[stack.Column]]:
        left, right = (
            Upright(Rows(reading, options), rows, prefix=prefix).scene(title, sentence)
            for reading, prefix in zip(readings, "nb")
        )
        columns: list[stack.Column] = [[*left.boxes], [*right.boxes]]
        left.boxes, left.arrows = left.boxes + right.boxes, left.arrows + right.arrows
        left.caption = ""
        return left, columns

    return [tallest_that_fits(options, make, aligned=False)]
