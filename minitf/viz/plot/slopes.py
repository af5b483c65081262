"""The Jacobian, and the two ways to get a piece of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf.autodiff.tape import GradientTape
from minitf.core import Tensor, convert_to_tensor
from minitf.viz.model import notation
from minitf.viz.model.tiles import MOST_IN_A_ROW, scale_of
from minitf.viz.pictures.palette import ORANGE, TEAL
from minitf.viz.pictures.tiles import CELL_COLOURS
from minitf.viz.plot.axes import axes_or_new, require_eager, undone
from minitf.viz.record.subjects import as_tensor

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ELEMENTS = 4_000_000


def jacobian(
    f: Callable[[Tensor], Any], x: Any, *, row: int = 0, column: int = 0, ax: Axes | None = None
) -> Axes:
    """The matrix of ∂f[i] / ∂x[j], with both flattened.

    It marks a `row`, which one backward pass gives, and a `column`, which one forward pass gives.
    """
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.patches import Rectangle

    matrix = _matrix(f, convert_to_tensor(as_tensor(x)))
    rows, columns = matrix.shape
    if row not in range(rows) or column not in range(columns):
        raise IndexError(f"The Jacobian is {rows} × {columns}: it has no [{row}, {column}].")
    below, above = CELL_COLOURS
    shades = LinearSegmentedColormap.from_list("signs", [below, "white", above])
    ax, top = axes_or_new(ax), scale_of(matrix)
    image = ax.imshow(matrix, shades.with_extremes(bad="black"), vmin=-top, vmax=top, aspect="auto")
    if max(rows, columns) <= MOST_IN_A_ROW:
        for (i, j), slope in np.ndenumerate(matrix):
            ink = "black" if np.isfinite(slope) else "white"
            ax.text(j, i, notation.size(slope), ha="center", va="center", color=ink)
    else:
        ax.figure.colorbar(image, ax=ax)
    look: dict[str, Any] = {"fill": False, "linewidth": 3, "clip_on": False, "zorder": 3}
    backward, forward = f"row {row}: one backward pass", f"column {column}: one forward pass"
    ax.add_patch(Rectangle((-0.5, row - 0.5), columns, 1, color=ORANGE, label=backward, **look))
    ax.add_patch(
        Rectangle((column - 0.5, -0.5), 1, rows, color=TEAL, ls="--", label=forward, **look)
    )
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.set(xlabel="input j", ylabel="output i")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1.01), ncols=2, frameon=False)
    return ax


def _matrix(f: Callable[[Tensor], Any], x: Any) -> np.ndarray:
    require_eager("jacobian")
    if not x.dtype.is_floating:
        raise TypeError(f"Only floats have slopes, and x is {x.dtype.name}.")
    with undone(), GradientTape(persistent=True, watch_accessed_variables=False) as tape:
        tape.watch(x)
        y = convert_to_tensor(f(x))
    rows, columns = y.numpy().size, x.numpy().size
    if not 0 < rows * columns <= _MOST_ELEMENTS:
        raise ValueError(f"A Jacobian of {rows:,} × {columns:,} cannot be drawn. Take a slice.")
    return np.reshape(tape.jacobian(y, x, unconnected_gradients="zero"), (rows, columns))
