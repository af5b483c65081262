"""`tf.compat.v1.test`: unit tests that open sessions and compare arrays."""

import inspect
import unittest
from typing import Any
from unittest import main

import numpy as np

import minitf.test
from minitf.core import explain_missing
from minitf.runtime.default_session import get_default_session
from minitf.runtime.session import Session
from minitf.test import *  # noqa: F403

__all__ = ["TestCase", "compute_gradient_error", "is_gpu_available", "main"]
__all__ += minitf.test.__all__
__getattr__ = explain_missing(__name__)


class TestCase(unittest.TestCase):
    """A unittest case that can compare arrays and open sessions."""

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        """Fail unless the shapes are equal and the values nearly so."""
        self.assertEqual(np.shape(a), np.shape(b), msg)
        np.testing.assert_allclose(a, b, rtol, atol, err_msg=msg or "")

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        """Fail unless the shapes and the values are equal."""
        self.assertEqual(np.shape(a), np.shape(b), msg)
        np.testing.assert_array_equal(a, b, msg or "")

    def session(self, graph: Any = None, config: Any = None, use_gpu: bool = True) -> Session:
        """A new session, for a `with` block. `use_gpu` only allows a GPU."""
        return Session(graph=graph, config=config)

    cached_session = session

    def test_session(self, graph: Any = None, config: Any = None, use_gpu: bool = True) -> Session:
        """The oldest name of `session`, which unittest mistakes for a test."""
        if self.id().endswith(".test_session"):
            self.skipTest("Not a test.")
        return self.session(graph, config, use_gpu)


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """False: minitf runs on the CPU."""
    return False


def compute_gradient(*args: Any, **kwargs: Any) -> Any:  # type: ignore[no-redef]
    """Both Jacobians of a graph's `y` for its `x`, with a row for each element of `x`.

    It takes `(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)`; or, as
    in version 2, a function and its arguments.
    """
    takes_function = "f" in kwargs or (args and callable(args[0]))
    return (minitf.test.compute_gradient if takes_function else _in_graph)(*args, **kwargs)


def _in_graph(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: dict[Any, Any] | None = None,
) -> Any:
    if isinstance(x, list):
        starts = x_init_value or [None] * len(x)
        rest = delta, init_targets, extra_feed_dict
        return [
            _in_graph(a, b, y, y_shape, start, *rest) for a, b, start in zip(x, x_shape, starts)
        ]
    if (session := get_default_session()) is None:
        raise ValueError("compute_gradient needs a default session: `with tf.Session():`.")
    y.shape.assert_is_compatible_with(y_shape)
    session.run(init_targets or [])
    start = np.random.default_rng(0).random(x_shape) if x_init_value is None else x_init_value
    feeds = {**(extra_feed_dict or {}), x: np.reshape(start, x_shape)}
    return tuple(rows.T for rows in minitf.test.jacobians_in_graph(session, y, x, feeds, delta))


vars(compute_gradient).update(
    __signature__=inspect.signature(minitf.test.compute_gradient),
    old_order=list(inspect.signature(_in_graph).parameters),
)


def compute_gradient_error(*args: Any, **kwargs: Any) -> float:
    """The largest difference between the Jacobians that `compute_gradient` gives."""
    found = _in_graph(*args, **kwargs)
    pairs = found if isinstance(found, list) else [found]
    return max(float(np.abs(one - other).max(initial=0)) for one, other in pairs)
