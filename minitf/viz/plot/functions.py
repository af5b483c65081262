"""Plots of a function: its derivatives, a descent on it, and the regions of a classifier."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape
from minitf.core import Tensor, convert_to_tensor, errors
from minitf.viz.plot.axes import axes_or_new, labelled, literal, require_eager, styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 120


def derivative(
    f: Callable[[Tensor], Any], low: float, high: float, *, order: int = 1, ax: Axes | None = None
) -> Axes:
    """An elementwise `f` and its derivatives up to `order`, with finite differences as a check."""
    require_eager("derivative")
    if not low < high or order < 1:
        raise ValueError(f"It takes low < high and order >= 1, not {low}, {high} and {order}.")
    ax, x = axes_or_new(ax), np.linspace(low, high, 401)
    try:
        dtype, curves = np.float64, _derivatives(f, x, order)
    except (TypeError, errors.OpError):  # f has float32 variables or constants of its own.
        dtype, curves = np.float32, _derivatives(f, x.astype(np.float32), order)  # type: ignore[assignment]
    for n, (curve, style) in enumerate(zip(curves, styles())):
        ax.plot(x, curve, style["linestyle"], color=style["color"], label="f" + "′" * n)
    points, step = x[10::20], np.finfo(dtype).eps ** (1 / 3)
    above, below = (_derivatives(f, (points + h).astype(dtype), 0)[0] for h in (step, -step))
    slopes = (above - below) / (2 * step)
    ax.plot(points, slopes, "o", color="black", fillstyle="none", label="finite differences")
    return labelled(ax, "x", "value")


def _derivatives(f: Callable[[Tensor], Any], points: np.ndarray, order: int) -> list[np.ndarray]:
    x = convert_to_tensor(points)

    def up_to(n: int) -> list[Any]:
        if n == 0:
            return [convert_to_tensor(f(x))]
        with GradientTape() as tape:
            tape.watch(x)
            lower = up_to(n - 1)
        return [*lower, tape.gradient(lower[-1], x, unconnected_gradients="zero")]

    curves = [curve.numpy() for curve in up_to(order)]
    if curves[0].shape != points.shape:
        raise ValueError(f"f must keep the shape {points.shape}, but it gave {curves[0].shape}.")
    return curves


def descent(
    f: Callable[[Any, Any], Any],
    start: Sequence[float],
    optimizers: Any,
    *,
    steps: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """The path of each optimizer from `start`, on the contours of an elementwise `f(x, y)`.

    `optimizers` is one, a list, or a dict by name. Copies of them take the steps.
    """
    require_eager("descent")
    if np.shape(start) != (2,):
        raise ValueError(f"start must be one point (x, y), not {start!r}.")
    if not isinstance(optimizers, Mapping):
        listed = optimizers if isinstance(optimizers, (list, tuple)) else [optimizers]
        names = [type(optimizer).__name__.removesuffix("Optimizer") for optimizer in listed]
        names = [
            f"{name} {i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)
        ]
        optimizers = dict(zip(names, listed))
    ax = axes_or_new(ax)
    paths = {name: _path(f, start, copy.deepcopy(one), steps) for name, one in optimizers.items()}
    points = np.concatenate(list(paths.values()))
    reach = 20 * (1 + np.abs(start).max())  # A path that diverges must not set the scale.
    near = np.abs(points - start).max(axis=1) < reach
    x, y = _grid(points[near], margin=0.25)
    height = np.asarray(f(convert_to_tensor(x), convert_to_tensor(y)))
    levels = np.unique(np.nanquantile(height, np.linspace(0.02, 0.98, 14) ** 2))
    ax.contour(x, y, height, levels, colors="#B0B0B0", linewidths=0.8, linestyles="solid")
    for (name, path), style in zip(paths.items(), styles()):
        ax.plot(*path.T, label=literal(name), **style)
    ax.plot(*start, "*", color="black", markersize=13, label="start")
    ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    return labelled(ax, "x", "y")


def _path(f: Any, start: Sequence[float], optimizer: Any, steps: int) -> np.ndarray:
    point, path = [ops.Variable(float(value)) for value in start], [list(start)]
    for _ in range(steps):
        with GradientTape() as tape:
            height = f(*point)
        slopes = tape.gradient(height, point, unconnected_gradients="zero")
        optimizer.apply_gradients(list(zip(slopes, point)))
        path.append([float(value) for value in point])
    return np.array(path)


def boundary(model: Callable[[Any], Any], x: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The class that `model` picks across the plane, under the points `x` with the labels `y`.

    It may give a score for each class, or one: a probability if all are in [0, 1], else a logit.
    """
    x, y = np.asarray(x), np.asarray(y)
    if x.ndim != 2 or x.shape[1] != 2 or len(y) != len(x):
        raise ValueError(f"It takes points (n, 2) and n labels, not {x.shape} and {y.shape}.")
    labels = y.argmax(axis=1) if y.ndim == 2 and y.shape[1] > 1 else y.ravel()
    ax, (across, up) = axes_or_new(ax), _grid(x, margin=0.1)
    scores = np.asarray(model(np.stack([across.ravel(), up.ravel()], axis=1)))
    scores, classes = scores.reshape(*across.shape, -1), np.unique(labels)
    if scores.shape[-1] == 1:
        middle = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        scores = np.concatenate([middle - scores, scores - middle], axis=-1)
    else:
        classes = np.arange(scores.shape[-1])
    for k, style in zip(range(scores.shape[-1]), styles()):
        lead = scores[..., k] - np.delete(scores, k, axis=-1).max(axis=-1)
        if lead.max() > 0:
            ax.contourf(across, up, lead, [0, np.inf], colors=[style["color"]], alpha=0.15)
        if lead.max() > 0 > lead.min():
            ax.contour(across, up, lead, [0], colors="black", linewidths=1)
    for label, style in zip(classes, styles()):
        ax.plot(*x[labels == label].T, label=f"class {label:g}", **{**style, "linestyle": "none"})
    return labelled(ax, "x₁", "x₂")


def _grid(points: np.ndarray, margin: float) -> Sequence[np.ndarray]:
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * np.maximum(high - low, 0.1 * (high - low).max() or 1)
    return np.meshgrid(*np.linspace(low - room, high + room, _GRID, dtype=np.float32).T)
