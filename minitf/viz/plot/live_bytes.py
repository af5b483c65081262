"""Live memory through a step: what the backward pass keeps, and when it lets go."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf.core import messages
from minitf.viz.model import notation
from minitf.viz.pictures.palette import BLUE, ORANGE
from minitf.viz.plot.axes import axes_or_new, labelled, literal
from minitf.viz.record.meter import Measurement, measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PHASES = {"forward": BLUE, "again": "#7FB2D8", "backward": ORANGE}


def memory(
    step: Callable[..., Any], *arguments: Any, title: str | None = None, ax: Axes | None = None
) -> Axes:
    """The live bytes after each op of `step(*arguments)`, eager or a `tf.function`, by kind.

    The total is what the memory pool has given out. The strip below shows the passes; its pale
    stretches are `recompute_grad` running forward again.
    """
    run = measure(step, arguments)
    live = np.maximum([event.bytes_live for event in run.events], 0)
    gradients = np.minimum(_gradient_bytes(run), live)
    phases = _phases(run)
    kinds = {
        "variables and inputs": (np.full(len(live), run.resident), "#BBBBBB", None),
        "saved for backward" if "backward" in phases else "values": (
            live - gradients,
            "#7CC4A8",
            None,
        ),
        "gradients": (gradients, "#E8A165", "//"),
    }
    ax, edges, floor = axes_or_new(ax), np.arange(len(live) + 1), np.zeros(len(live))
    for label, (sizes, colour, hatch) in kinds.items():
        if sizes.any():
            look: dict[str, Any] = {
                "facecolor": colour,
                "hatch": hatch,
                "edgecolor": "white",
                "linewidth": 0,
            }
            ax.stairs(floor + sizes / 1e6, edges, baseline=floor, fill=True, label=label, **look)
            floor = floor + sizes / 1e6
    _draw_phases(ax, phases)
    _mark_peak(ax, run, int(live.argmax()), floor.max())
    shared = ax.get_shared_y_axes().get_siblings(ax)  # Two plots on one scale must both fit.
    top = 1.6 * max(floor.max(), *(other.dataLim.y1 for other in shared))
    ax.set_ylim(-0.06 * top, top)
    steps = notation.counted(len(live), "step")
    ax.set_title(literal(f"{title}: {steps}" if title else steps), fontweight="bold")
    # In one row, above the note on the peak, wherever that is.
    row: dict[str, Any] = {"ncols": 3, "handlelength": 1, "columnspacing": 1, "borderaxespad": 0}
    labelled(ax, "step", "live memory, MB").legend(frameon=False, loc="upper center", **row)
    return ax


def _gradient_bytes(run: Measurement) -> np.ndarray:
    changes = np.zeros(len(run.events) + 1)
    for buffer in run.buffers:
        if run.events[buffer.first].phase == "backward":
            changes[buffer.first] += buffer.size
            changes[min(buffer.last + 1, len(run.events))] -= buffer.size
    return np.cumsum(changes)[:-1]


def _phases(run: Measurement) -> list[str]:
    """What has no phase of its own inside the backward pass, such as a sum, is part of it."""
    phases = [event.phase for event in run.events]
    back = [i for i, phase in enumerate(phases) if phase == "backward"] or [0]
    return [
        "backward" if back[0] < i < back[-1] and phase == "forward" else phase
        for i, phase in enumerate(phases)
    ]


def _draw_phases(ax: Axes, phases: list[str]) -> None:
    start = 0
    for phase, run in itertools.groupby(phases):
        end = start + len(list(run))
        ax.axvspan(start, end, 0.004, 0.038, color=_PHASES[phase], linewidth=0)
        if end - start > len(phases) / 4:
            place: dict[str, Any] = {
                "transform": ax.get_xaxis_transform(),
                "ha": "center",
                "va": "center",
            }
            ax.text((start + end) / 2, 0.02, phase, color="white", fontsize="small", **place)
        start = end


def _mark_peak(ax: Axes, run: Measurement, at: int, peak: float) -> None:
    event, alive = run.events[at], [b for b in run.buffers if b.first <= at <= b.last]
    where = event.scope.rpartition("/")[2] * ("_grad" not in event.scope) or (
        event.origin and messages.describe_place(event.origin)
    )
    lines = [f"peak {notation.in_bytes(peak * 1e6)}", f"at {event.type} in {where}"]
    counts = collections.Counter((buffer.shape, buffer.size) for buffer in alive)
    if counts:
        shape, size = max(counts, key=lambda kind: kind[1] * counts[kind])
        lines.append(f"largest: {notation.shape(shape)} × {counts[shape, size]}")
    ax.annotate(
        literal("\n".join(lines)),
        (at + 0.5, peak),
        (-20 if at > len(run.events) / 3 else 0, 22),
        textcoords="offset points",
        ha="right"
        if at > len(run.events) * 0.7
        else "center"
        if at > len(run.events) / 3
        else "left",
        arrowprops={"arrowstyle": "->"},
    )
