"""`tf.test`: check gradients against finite differences."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff import checker
from minitf.autodiff.checker import check_gradients
from minitf.autodiff.reverse import gradients
from minitf.core import GraphTensor, convert_to_tensor, current_graph
from minitf.runtime.default_session import get_default_session
from minitf.runtime.session import Session

__all__ = ["check_gradients", "compute_gradient"]


def compute_gradient(
    f: Callable[..., Any], x: Sequence[Any], delta: float | None = None
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """The Jacobians of `f(*x)` for each argument: by backpropagation, and by finite differences.

    Each has a row for each element of the result and a column for each element of the argument.
    In a graph, the default session computes them.
    """
    graph, session = current_graph(), get_default_session()
    is_symbolic = isinstance(x, (list, tuple)) and (
        session is not None or any(isinstance(value, GraphTensor) for value in x)
    )
    if graph is None or graph.building_function or not is_symbolic:
        return checker.compute_gradient(f, x, delta)
    with contextlib.nullcontext(session) if session else Session() as session:
        values = session.run([convert_to_tensor(value) for value in x])
        feeds = {ops.placeholder(value.dtype, value.shape): value for value in values}
        y = convert_to_tensor(f(*feeds))
        pairs = [jacobians_in_graph(session, y, fed, feeds, delta or 1 / 1024) for fed in feeds]
    return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)


def jacobians_in_graph(
    session: Session, y: Any, x: Any, feeds: dict[Any, Any], h: float
) -> tuple[np.ndarray, np.ndarray]:
    """Both Jacobians of `y` for `x`, which is one of the `feeds`."""
    start, result = np.array(feeds[x], x.dtype.numpy), np.asarray(session.run(y, feeds))
    seed = ops.placeholder(y.dtype, result.shape)
    (gradient,) = gradients(y, x, seed, unconnected_gradients="zero")
    gradient = convert_to_tensor(gradient)
    units = np.eye(result.size, dtype=result.dtype).reshape(result.size, *result.shape)
    rows = [session.run(gradient, {**feeds, seed: unit}) for unit in units]

    def nudged(element: int, step: float) -> np.ndarray:
        moved = start.copy()
        moved.flat[element] += step
        return np.ravel(session.run(y, {**feeds, x: moved}))

    columns = [(nudged(j, h) - nudged(j, -h)) / (2 * h) for j in range(start.size)]
    shape = result.size, start.size
    return np.reshape(rows, shape), np.reshape(columns, shape[::-1]).T
