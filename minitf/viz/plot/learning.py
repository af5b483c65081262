"""Plots of learning: curves, and the size of the gradient by layer and over time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf import ops
from minitf.autodiff.tape import GradientTape, backward
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model.scopes import shared_levels
from minitf.viz.plot.axes import axes_or_new, labelled, literal, require_eager, styles, undone

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def history(history: Any, keys: Sequence[str] | None = None, *, ax: Axes | None = None) -> Axes:
    """Training curves: from what `model.fit` returns, a dict of lists, or one list of losses."""
    by_epoch = hasattr(history, "history")
    curves = history.history if by_epoch else history
    curves = curves if isinstance(curves, Mapping) else {"loss": curves}
    if missing := [key for key in keys or () if key not in curves]:
        raise KeyError(f"The history has no {missing[0]!r}; it has {list(curves)}.")
    ax, names = axes_or_new(ax), list(keys or curves)
    for name, style in zip(names, styles()):
        values = [float(value) for value in curves[name]]
        every = max(1, len(values) // 20)
        ax.plot(range(1, len(values) + 1), values, label=literal(name), markevery=every, **style)
    measures = dict.fromkeys(str(name).removeprefix("val_") for name in names)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    has_epochs = by_epoch or any(str(name).startswith("val_") for name in names)
    label = literal(", ".join(measures)) if len(measures) <= 2 and has_epochs else "value"
    return labelled(ax, "epoch" if has_epochs else "step", "loss" if names == ["loss"] else label)


def gradients(
    model: Any,
    x: Any = None,
    y: Any = None,
    *,
    loss: Any = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The norm of each layer's gradient, on a log scale, for `loss(y, model(x))`.

    `loss` defaults to the one that the model was compiled with, or else the mean squared error.
    Without `y`, `model(x)` is the loss itself. `model` may also be a dict of gradients by name.
    `label` names the curve, for several on the same axes.
    """
    named = model if isinstance(model, Mapping) else _gradients_by_layer(model, x, y, loss)
    ax = axes_or_new(ax)
    _plot_norms(ax, range(len(named)), list(named.values()), label)
    every = 1 + len(named) // 25
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(named) > 5 else {}
    ax.set_xticks(range(len(named))[::every], [*map(literal, named)][::every], **slant)
    return labelled(ax, "layer, from input to output", "norm of the gradient")


def _gradients_by_layer(model: Any, x: Any, y: Any, loss: Any) -> dict[str, Any]:
    require_eager("gradients")
    with undone(), GradientTape() as tape:
        value = model() if x is None else model(x)
        if y is not None:
            value = ops.reduce_mean(_loss_of(model, loss)(y, value))
    variables = tape.watched_variables()
    if not variables:
        raise ValueError("The model used no trainable variable, so there is no gradient to plot.")
    reads = reversed([op for op in tape.record.producers.values() if op.is_a(ReadVariableOp)])
    scopes = {id(op.inputs[0]): op.place[0] for op in reads if op.place}
    layers: dict[tuple[str, ...], list[np.ndarray]] = {}
    for i, (variable, g) in enumerate(zip(variables, tape.gradient(value, variables))):
        *own, name = getattr(variable, "path", variable.name).removesuffix(":0").split("/")
        read_in = scopes.get(id(variable._handle), "").split("/")[:-1]
        layer = tuple(read_in if own and read_in[-1:] == own[-1:] else own)
        layer = layer or (f"{name} {i + 1}" if (name,) in layers or name == "Variable" else name,)
        dense = g.dense() if isinstance(g, ops.IndexedSlices) else g
        layers.setdefault(layer, []).append(np.zeros(1) if g is None else np.ravel(dense))
    top = shared_levels([layer[:-1] for layer in layers])
    return {"/".join(layer[top:]): np.concatenate(parts) for layer, parts in layers.items()}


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
    ax = axes_or_new(ax)
    _plot_norms(ax, range(1, len(values) + 1), values, label)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return labelled(ax, "time step", "norm of the gradient")


def _plot_norms(ax: Axes, places: Any, values: Any, label: str | None = None) -> None:
    """Zero and NaN have no place on a log scale, so they are written at the foot instead."""
    norms = np.array(
        [0 if g is None else np.linalg.norm(np.ravel(g).astype(float)) for g in values]
    )
    drawable = np.isfinite(norms) & (norms > 0)
    style = next(itertools.islice(styles(), len(ax.lines), None))
    ax.plot(places, np.where(drawable, norms, np.nan), label=label and literal(label), **style)
    if drawable.any():
        ax.set_yscale("log")
    for place, norm in zip(np.array(places)[~drawable], norms[~drawable]):
        ax.text(place, 0.02, f"{norm:g}", transform=ax.get_xaxis_transform(), ha="center")
    ax.update_datalim([(places[0], 1), (places[-1], 1)], updatey=False)
    ax.autoscale_view()
