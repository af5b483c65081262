"""What all plots share."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from minitf.core import executing_eagerly, recording
from minitf.ops.random.streams import state_kept
from minitf.viz.pictures.palette import BLUE, GREEN, GREY, ORANGE
from minitf.viz.record.sandbox import Undo

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = (BLUE, ORANGE, GREEN, "black", GREY, "#7A3E9D", "#8A6D00")


def styles() -> Iterator[dict[str, Any]]:
    """A colour, a line and a marker for each series."""
    cycles = map(itertools.cycle, (_COLOURS, ("-", "--", "-.", ":"), "os^Dv"))
    for colour, line, marker in zip(*cycles):
        yield {"color": colour, "linestyle": line, "marker": marker, "markersize": 4}


def literal(name: Any) -> str:
    """matplotlib would read dollar signs as mathematics, and hide a label that starts with _."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def require_eager(name: str) -> None:
    """Refuse to run while a graph is being built."""
    if not executing_eagerly():
        raise RuntimeError(f"viz.plot.{name} computes eagerly. Call it outside the graph's block.")


def axes_or_new(ax: Axes | None) -> Axes:
    """`ax`, or those of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7, 4.2), layout="constrained")[1]


def labelled(ax: Axes, across: str, up: str) -> Axes:
    """`ax`, with its labels and its legend."""
    ax.set(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[1]:
        ax.legend()
    return ax


@contextlib.contextmanager
def undone() -> Iterator[None]:
    """Put back the variables and random streams that a `with` block moves."""
    with contextlib.closing(Undo()) as undo, recording(undo), state_kept(streams=True):
        yield
