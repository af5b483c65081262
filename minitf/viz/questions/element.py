"""Where does one number of a gradient come from?

An element of `x` moves some elements of each op that reads it. How fast is that op's tangent, for a
direction that is 1 at the element and 0 elsewhere. Each of them sends back its own gradient times
that slope, and the sum of all these terms is the number. No op needs a rule for this picture.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from minitf.core import without_collections
from minitf.ops.state.variable import Variable
from minitf.viz.calls import differentiated
from minitf.viz.model import notation
from minitf.viz.model.options import Options
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import TILE, Arrow, Box, Scene, Tile, bold, typed
from minitf.viz.model.tiles import tile_of
from minitf.viz.picture import Picture
from minitf.viz.pictures.fitting import fits
from minitf.viz.record.tangents import tangents_of

_MOST_TERMS, _MOST_BOXES = 5, 3


class Share(NamedTuple):
    """What comes back through one output of one op: its `gradient` times its `slope`, summed."""

    op: Any
    output: Any
    gradient: np.ndarray
    slope: np.ndarray

    @property
    def terms(self) -> np.ndarray:
        """One for each element of the output. One that does not move sends nothing back."""
        with np.errstate(invalid="ignore"):
            return np.where(self.slope == 0, 0, self.gradient * self.slope)


class Element(Picture):
    """The picture, with the gradient's `value` at the element and the `shares` that sum to it."""

    def __init__(self, reading: Reading, x: Any, gradient: Any, at: Any, options: Options) -> None:
        self._reading, self._x = reading, x
        self._values, self._gradient = self._array(x), self._array(gradient)
        self._at = _checked(at, self._values.shape, reading.name(x))
        self.value, self.shares = float(self._gradient[self._at]), self._find_shares()
        shape = self._values.shape
        index = [i for i, size in zip(self._at, shape) if size > 1 or len(shape) <= 2]
        self._name = reading.name(x) + (f"[{','.join(map(str, index))}]" if index else "")
        super().__init__(self._fitted, options)

    def _array(self, tensor: Any) -> np.ndarray:
        values = self._reading.program.values(tensor)
        if not values:
            raise ValueError("viz.element explains a number, so it needs values. Pass feed=.")
        return np.asarray(values[0])

    def _find_shares(self) -> list[Share]:
        reading, program = self._reading, self._reading.program
        assert program.backward is not None
        direction = np.zeros_like(self._values)
        direction[self._at] = 1
        shares = []
        for op in reversed(program.backward.last_visit):
            if reading.passes_on(op) or not any(reading.resolve(x) is self._x for x in op.inputs):
                continue
            moving = [direction if reading.resolve(x) is self._x else None for x in op.inputs]
            slopes = tangents_of(program, op, moving)
            for y, g, slope in zip(op.outputs, program.backward.last_visit[op].grads, slopes):
                if g is not None and slope is not None and np.size(slope):
                    shares.append(Share(op, y, self._array(g), np.asarray(slope)))
        return shares

    def _fitted(self, options: Options) -> list[Scene]:
        for detail in ("forward", "numbers", "colours", "words")[len(self.shares) > 1 :]:
            scene = self._scene(options, detail)
            if fits(scene):
                break
        return [scene]

    def _scene(self, options: Options, detail: str) -> Scene:
        moved = [share for share in self.shares if share.slope.any()] or self.shares[:1]
        title = f"Where does ∂{self._name} = {notation.number(self.value)} come from?"
        count = notation.counted(
            sum(int(np.count_nonzero(share.slope)) for share in moved), "element"
        )
        names = notation.listed(
            [self._reading.name(share.output) for share in moved] or ["nothing"]
        )
        sentence = (
            f"{self._name} moves {count} of {names}. Each sends back its own gradient, times its "
            "slope."
        )
        scene = Scene(typed(options.title or title), sentence, size=options.size)
        scene.legend = {
            "value": "□ forward: value",
            "gradient": bold("▢ backward: gradient"),
            "part": "▣ takes part",
        }
        largest = sorted(moved, key=lambda share: -abs(share.terms.sum()))[:_MOST_BOXES]
        for share in [share for share in moved if any(share is other for other in largest)]:
            scene.boxes += [self._forward(share)] if detail == "forward" else []
            scene.boxes.append(self._backward(share, len(moved) == 1, detail))
        if len(moved) > 1:
            sums = notation.added([notation.number(share.terms.sum()) for share in moved])
            total = f"∂{self._name} = {sums} = {bold(notation.number(self.value))}"
            scene.boxes.append(Box("", "sum", [bold(f"The sum over {len(moved)} uses"), total]))
        for i, box in enumerate(scene.boxes):
            box.id = f"n{i}"
        scene.arrows = [Arrow("n0", "n1", "saved")] if detail == "forward" and moved else []
        scene.columns = [[[box.id] for box in scene.boxes]] if scene.boxes else []
        return scene

    def _focus_in(self, share: Share) -> tuple[int, ...]:
        """The element of the output that matters most. Its slice is the one that is shown."""
        weights = np.abs(share.terms if share.terms.any() else share.slope)
        return tuple(map(int, np.unravel_index(weights.argmax(), weights.shape)))

    def _tile(self, heading: str, value: np.ndarray, at: Any = None, marked: Any = None) -> Tile:
        value = np.atleast_1d(value)
        tile = tile_of(value, self._reading.layout_of(value.shape), at or (0,) * value.ndim)
        assert tile is not None
        tile.heading, tile.height = heading, 130
        if marked is not None:
            tile.marked = np.atleast_2d(np.atleast_1d(marked)[tile.index])
        return tile

    def _own_tile(self, heading: str, value: np.ndarray) -> Tile:
        marked = np.zeros(value.shape, bool)
        marked[self._at] = True
        return self._tile(heading, value, self._at, marked)

    def _forward(self, share: Share) -> Box:
        reading, op, tiles = self._reading, share.op, []
        operands = [x for _, x in reading.operands[op] if not x.dtype.is_list][:3]
        for x in [x for x in operands if x is self._x or tile_of(np.atleast_1d(self._array(x)))]:
            draw = self._own_tile if x is self._x else self._tile
            tiles.append(draw(reading.name(x), self._array(x)))
        y, at = share.output, self._focus_in(share)
        result = self._tile(reading.name(y), self._array(y), at, share.slope != 0)
        sign = notation.applied(op.type, ["", ""]).strip() if notation.is_operator(op.type) else ""
        is_plain = sign and len(tiles) == 2 and not any(op.attrs.values())
        row = (
            (sign if is_plain else " ").join([TILE] * len(tiles))
            + ("=" if is_plain else "→")
            + TILE
        )
        heading = f"{bold(reading.heading(op))}   {reading.equation(op)}"
        return Box("", "op", [heading, row], details=reading.details(op), tiles=[*tiles, result])

    def _backward(self, share: Share, is_all: bool, detail: str) -> Box:
        name, at = self._reading.name(share.output), self._focus_in(share)
        tiles = [
            self._tile(f"∂{name}", share.gradient, at),
            self._tile(f"slope of {name} for {self._name}", share.slope, at),
            self._tile("terms", share.terms, at),
        ]
        row = f"Σ{TILE}·{TILE}= Σ{TILE}"
        if is_all:
            row += f"→{TILE}"
            tiles.append(self._own_tile(bold(f"∂{self._reading.name(self._x)}"), self._gradient))
        for tile in tiles if detail == "colours" else ():
            tile.style, tile.height = "heatmap", 130 if is_all else 72
        left = f"∂{self._name} =" if is_all else f"to {self._name}:"
        lines = [bold(f"∂{self._reading.heading(share.op)}"), row, f"{left} {_written(share)}"]
        if detail == "words":
            return Box("", "gradient", lines[::2])
        return Box("", "gradient", lines, tiles=tiles)


def _written(share: Share) -> str:
    """As in "0.5 · 2 + (−1) · 1 = 0"."""
    counts = share.terms != 0
    pairs = list(zip(share.gradient[counts][:_MOST_TERMS], share.slope[counts]))
    terms = [" · ".join(notation.bracketed(notation.number(n)) for n in pair) for pair in pairs]
    terms += notation.rest(int(counts.sum()), _MOST_TERMS)
    zeros = int(((share.slope != 0) & ~counts).sum())
    aside = f"     ({notation.counted(zeros, 'term')} of zero)" if zeros else ""
    total = bold(notation.number(share.terms.sum()))
    return " = ".join(filter(None, [" + ".join(terms).replace("+ and ", "+ "), total])) + aside


def _checked(at: Any, shape: tuple[int, ...], name: str) -> tuple[int, ...]:
    index = tuple(map(operator.index, at if isinstance(at, (tuple, list, np.ndarray)) else [at]))
    if len(index) != len(shape) or not all(-size <= i < size for i, size in zip(index, shape)):
        raise IndexError(
            f"at={at!r} is no element of {name}, whose shape is {shape}. "
            f"Give one number for each axis, as in at={(0,) * len(shape)}."
        )
    return tuple(i % size for i, size in zip(index, shape))


@without_collections
def element(
    y: Any,
    *x: Any,
    at: int | tuple[int, ...] = (),
    of: str | Variable | None = None,
    feed: Any = None,
    session: Any = None,
    tape: Any = None,
    seed: Any = None,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    digits: int | None = None,
) -> Element:
    """Explain the number at the index `at` in the gradient of `y` for `x`.

    Where there are several gradients, `of` picks one: a variable, or a name. By default it is the
    first. The other arguments are as for `backprop`.
    """
    program = differentiated(y, x, feed, session, tape, seed=seed, eagerly=True)
    assert program.backward is not None
    reading = Reading(program)
    pairs = list(zip(program.sources, program.backward.results))
    handle = getattr(of, "_handle", None)
    chosen = [(x, g) for x, g in pairs if of is None or x is handle or reading.name(x) == str(of)]
    if not chosen:
        names = notation.listed([reading.name(x) for x, _ in pairs])
        raise ValueError(f"of={of!r:.60} is none of those that the gradient is for: {names}.")
    if chosen[0][1] is None:
        raise ValueError(
            f"The gradient for {reading.name(chosen[0][0])} is None. viz.why says why."
        )
    return Element(reading, *chosen[0], at, Options(title=title, size=size, digits=digits))
