"""`fit` and `evaluate` on several processes.

A process's loss is the mean over its own rows. Weighted by its share of the batch, the gradients of
all processes add up to that of the whole batch, however unevenly it divides.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import Tensor, init_scope, nest
from minitf.distribute import replicas
from minitf.distribute.strategy import MirroredStrategy
from minitf.distribute.world import world
from minitf.keras.engine.batches import as_tensor
from minitf.keras.engine.progress import as_numbers


def is_follower(model: Any) -> bool:
    """Whether `model` is shared, and this is not the process that prints and saves."""
    return model._is_distributed and world().rank > 0


@functools.cache
def _share() -> ops.Variable:
    """A variable, so that a new share needs no new trace. Each process has its own value."""
    with init_scope():
        return ops.Variable(1.0, trainable=False, dtype="float64")


def weighted(model: Any, loss: Tensor) -> Tensor:
    """`loss`, whose gradient is scaled by this process's share of the batch."""
    if not (model._is_distributed and replicas.IN_REPLICA.get()):
        return loss
    fixed = ops.stop_gradient(loss)
    return fixed + (loss - fixed) * ops.cast(_share(), loss.dtype)


@contextlib.contextmanager
def together(model: Any) -> Iterator[None]:
    """Around a whole `fit` or `evaluate`."""
    if not model._is_distributed or model.compiled_metrics is None:
        yield
        return
    if any(getattr(loss, "reduction", None) == "sum" for loss in model.compiled_metrics.losses):
        raise ValueError("On several processes a loss must be a mean, not reduction='sum'.")
    _share()
    of_metrics = [v for metric in model._every_metric() for v in metric.variables]
    for variable in [*model.weights, *of_metrics]:
        if not replicas.is_mirrored(variable):
            replicas.mirror(variable)
    with contextlib.ExitStack() as stack:
        if is_follower(model):
            stack.enter_context(
                contextlib.redirect_stdout(stack.enter_context(open(os.devnull, "w")))
            )
        yield
    world().gather("finish", None)  # By now the first process has written its files.


def _weighted_sum(logs: dict[str, Any], share: float) -> dict[str, Any]:
    every = world().gather("finish a step", (share, as_numbers(logs)))
    return {name: sum(w * np.asarray(own[name]) for w, own in every if w) for name in logs}


def shared_steps(model: Any, step: Callable[[Any], Any], data: Any) -> tuple[Any, Any]:
    """This process's batches, and a step for them whose results are the same everywhere."""
    if not model._is_distributed:
        return step, data

    def shared_step(part: tuple[Any, float]) -> dict[str, Any]:
        batch, share = part
        _share().assign(share)
        # A process with no rows takes the step all the same, since the others wait for its sum.
        with MirroredStrategy()._current(replicas.as_replica()), _undone(model, share == 0):
            logs = step(nest.map_structure(lambda x: x if x is None else as_tensor(x), batch))
        return _weighted_sum(logs, share)

    return shared_step, replicas.dealt_out(data, pad=True)


@contextlib.contextmanager
def _undone(model: Any, is_padding: bool) -> Iterator[None]:
    """A row that only pads must leave no mark on metrics and moving averages."""

    def state() -> list[ops.Variable]:
        of_metrics = [v for metric in model._every_metric() for v in metric.variables]
        return [*of_metrics, *model.non_trainable_weights] if is_padding else []

    kept = {id(variable): variable.read_value() for variable in state()}
    yield
    for metric in model._every_metric() if is_padding else ():
        metric.reset_state()  # For the variables that this step has made.
    for variable in state():
        variable.assign(kept.get(id(variable), variable))


def end_epoch(model: Any, logs: dict[str, Any]) -> dict[str, Any]:
    """Average what each process has kept for itself, and give the metrics of all the data."""
    if not model._is_distributed:
        return logs
    for variable in model.non_trainable_weights:
        if variable.dtype.is_floating:
            own = variable.numpy()
            first = world().broadcast("average a weight", own)  # Equal values stay exact.
            variable.assign(first + world().sum(np.asarray(own - first)) / world().size)
    results = as_numbers(model.get_metrics_result())
    return {name: results.get(name, value) for name, value in logs.items()}
