"""Plots with matplotlib. Each takes `ax=`, and returns the axes that it drew on.

Every series has a line style or a marker of its own, so a plot reads in greyscale too.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape, backward
from minitf.core import Tensor, convert_to_tensor, errors, executing_eagerly
from minitf.viz.pictures.palette import BLUE, GREEN, GREY, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["boundary", "derivative", "descent", "gradients", "gradients_over_time", "history"]

_COLOURS = (BLUE, ORANGE, GREEN, "black", GREY, "#7A3E9D", "#8A6D00")
_GRID = 120


def history(history: Any, keys: Sequence[str] | None = None, *, ax: Axes | None = None) -> Axes:
    """Training curves: from what `model.fit` returns, a dict of lists, or one list of losses."""
    by_epoch = hasattr(history, "history")
    curves = history.history if by_epoch else history
    curves = curves if isinstance(curves, Mapping) else {"loss": curves}
    if missing := [key for key in keys or () if key not in curves]:
        raise KeyError(f"The history has no {missing[0]!r}; it has {list(curves)}.")
    ax, names = _axes(ax), list(keys or curves)
    for name, style in zip(names, _styles()):
        values = [float(value) for value in curves[name]]
        every = max(1, len(values) // 20)
        ax.plot(range(1, len(values) + 1), values, label=_literal(name), markevery=every, **style)
    measures = dict.fromkeys(str(name).removeprefix("val_") for name in names)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    has_epochs = by_epoch or any(str(name).startswith("val_") for name in names)
    label = _literal(", ".join(measures)) if len(measures) <= 2 and has_epochs else "value"
    return _labelled(ax, "epoch" if has_epochs else "step", "loss" if names == ["loss"] else label)


def gradients(
    model: Any, x: Any = None, y: Any = None, *, loss: Any = None, ax: Axes | None = None
) -> Axes:
    """The norm of each layer's gradient, on a log scale, for `loss(y, model(x))`.

    `loss` defaults to the one that the model was compiled with, or else the mean squared error.
    Without `y`, `model(x)` is the loss itself. `model` may also be a dict of gradients by name.
    """
    named = model if isinstance(model, Mapping) else _gradients_by_layer(model, x, y, loss)
    ax = _axes(ax)
    _plot_norms(ax, range(len(named)), list(named.values()))
    ax.set_xticks(range(len(named)), [*map(_literal, named)], rotation=45 * (len(named) > 5))
    return _labelled(ax, "layer, from input to output", "norm of the gradient")


def _gradients_by_layer(model: Any, x: Any, y: Any, loss: Any) -> dict[str, Any]:
    _require_eager("gradients")
    with GradientTape() as tape:
        value = model() if x is None else model(x)
        if y is not None:
            value = ops.reduce_mean(_loss_of(model, loss)(y, value))
    variables = tape.watched_variables()
    if not variables:
        raise ValueError("The model used no trainable variable, so there is no gradient to plot.")
    layers: dict[str, list[np.ndarray]] = {}
    for i, (variable, g) in enumerate(zip(variables, tape.gradient(value, variables))):
        name = getattr(variable, "path", variable.name).removesuffix(":0")
        layer = name.rpartition("/")[0].rpartition("/")[2]
        layer = layer or (f"{name} {i + 1}" if name in (*layers, "Variable") else name)
        layers.setdefault(layer, []).append(np.zeros(1) if g is None else np.ravel(g))
    return {layer: np.concatenate(parts) for layer, parts in layers.items()}


def _loss_of(model: Any, loss: Any) -> Callable[[Any, Any], Any]:
    loss = loss or getattr(model, "loss", None)
    if isinstance(loss, str):
        from minitf.keras.losses import get

        return get(loss)
    return loss or (lambda y, p: ops.square(p - ops.reshape(ops.cast(y, p.dtype), p.shape)))


def gradients_over_time(
    loss: Any,
    states: Sequence[Any] | None = None,
    *,
    tape: GradientTape | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The norm of the gradient of `loss` for each of `states` on `tape`, on a log scale.

    Or pass only the gradients themselves, with time as their first axis. The tape is not used up.
    """
    if (states is None) != (tape is None):
        raise TypeError("Pass a loss with its states and tape=, or else only the gradients.")
    values = loss if tape is None else backward(tape.record, [loss], [None], list(states or ()))
    ax = _axes(ax)
    _plot_norms(ax, range(1, len(values) + 1), values, label)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return _labelled(ax, "time step", "norm of the gradient")


def _plot_norms(ax: Axes, places: Any, values: Any, label: str | None = None) -> None:
    """Zero and NaN have no place on a log scale, so they are written at the foot instead."""
    norms = np.array(
        [0 if g is None else np.linalg.norm(np.ravel(g).astype(float)) for g in values]
    )
    drawable = np.isfinite(norms) & (norms > 0)
    style = next(itertools.islice(_styles(), len(ax.lines), None))
    ax.plot(places, np.where(drawable, norms, np.nan), label=label and _literal(label), **style)
    if drawable.any():
        ax.set_yscale("log")
    for place, norm in zip(np.array(places)[~drawable], norms[~drawable]):
        ax.text(place, 0.02, f"{norm:g}", transform=ax.get_xaxis_transform(), ha="center")
    ax.update_datalim([(places[0], 1), (places[-1], 1)], updatey=False)
    ax.autoscale_view()


def derivative(
    f: Callable[[Tensor], Any], low: float, high: float, *, order: int = 1, ax: Axes | None = None
) -> Axes:
    """An elementwise `f` and its derivatives up to `order`, with finite differences as a check."""
    _require_eager("derivative")
    if not low < high or order < 1:
        raise ValueError(f"It takes low < high and order >= 1, not {low}, {high} and {order}.")
    ax, x = _axes(ax), np.linspace(low, high, 401)
    try:
        dtype, curves = np.float64, _derivatives(f, x, order)
    except (TypeError, errors.OpError):  # f has float32 variables or constants of its own.
        dtype, curves = np.float32, _derivatives(f, x.astype(np.float32), order)  # type: ignore[assignment]
    for n, (curve, style) in enumerate(zip(curves, _styles())):
        ax.plot(x, curve, style["linestyle"], color=style["color"], label="f" + "′" * n)
    points, step = x[10::20], np.finfo(dtype).eps ** (1 / 3)
    above, below = (_derivatives(f, (points + h).astype(dtype), 0)[0] for h in (step, -step))
    slopes = (above - below) / (2 * step)
    ax.plot(points, slopes, "o", color="black", fillstyle="none", label="finite differences")
    return _labelled(ax, "x", "value")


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
    _require_eager("descent")
    if np.shape(start) != (2,):
        raise ValueError(f"start must be one point (x, y), not {start!r}.")
    if not isinstance(optimizers, Mapping):
        listed = optimizers if isinstance(optimizers, (list, tuple)) else [optimizers]
        names = [type(optimizer).__name__.removesuffix("Optimizer") for optimizer in listed]
        names = [
            f"{name} {i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)
        ]
        optimizers = dict(zip(names, listed))
    ax = _axes(ax)
    paths = {name: _path(f, start, copy.deepcopy(one), steps) for name, one in optimizers.items()}
    points = np.concatenate(list(paths.values()))
    reach = 20 * (1 + np.abs(start).max())  # A path that diverges must not set the scale.
    near = np.abs(points - start).max(axis=1) < reach
    x, y = _grid(points[near], margin=0.25)
    height = np.asarray(f(convert_to_tensor(x), convert_to_tensor(y)))
    levels = np.unique(np.nanquantile(height, np.linspace(0.02, 0.98, 14) ** 2))
    ax.contour(x, y, height, levels, colors="#B0B0B0", linewidths=0.8, linestyles="solid")
    for (name, path), style in zip(paths.items(), _styles()):
        ax.plot(*path.T, label=_literal(name), **style)
    ax.plot(*start, "*", color="black", markersize=13, label="start")
    ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    return _labelled(ax, "x", "y")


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
    ax, (across, up) = _axes(ax), _grid(x, margin=0.1)
    scores = np.asarray(model(np.stack([across.ravel(), up.ravel()], axis=1)))
    scores, classes = scores.reshape(*across.shape, -1), np.unique(labels)
    if scores.shape[-1] == 1:
        middle = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        scores = np.concatenate([middle - scores, scores - middle], axis=-1)
    else:
        classes = np.arange(scores.shape[-1])
    for k, style in zip(range(scores.shape[-1]), _styles()):
        lead = scores[..., k] - np.delete(scores, k, axis=-1).max(axis=-1)
        if lead.max() > 0:
            ax.contourf(across, up, lead, [0, np.inf], colors=[style["color"]], alpha=0.15)
        if lead.max() > 0 > lead.min():
            ax.contour(across, up, lead, [0], colors="black", linewidths=1)
    for label, style in zip(classes, _styles()):
        ax.plot(*x[labels == label].T, label=f"class {label:g}", **{**style, "linestyle": "none"})
    return _labelled(ax, "x₁", "x₂")


def _grid(points: np.ndarray, margin: float) -> Sequence[np.ndarray]:
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * np.maximum(high - low, 0.1 * (high - low).max() or 1)
    return np.meshgrid(*np.linspace(low - room, high + room, _GRID, dtype=np.float32).T)


def _styles() -> Iterator[dict[str, Any]]:
    cycles = map(itertools.cycle, (_COLOURS, ("-", "--", "-.", ":"), "os^Dv"))
    for colour, line, marker in zip(*cycles):
        yield {"color": colour, "linestyle": line, "marker": marker, "markersize": 4}


def _literal(name: Any) -> str:
    """matplotlib would read dollar signs as mathematics, and hide a label that starts with _."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def _require_eager(name: str) -> None:
    if not executing_eagerly():
        raise RuntimeError(f"viz.plot.{name} computes eagerly. Call it outside the graph's block.")


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7, 4.2), layout="constrained")[1]


def _labelled(ax: Axes, across: str, up: str) -> Axes:
    ax.set(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[1]:
        ax.legend()
    return ax
