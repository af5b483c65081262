"""Sessions, settings and programs as TensorFlow 1 wrote them."""

from __future__ import annotations

import contextlib
import sys
import unittest
from types import SimpleNamespace
from typing import Any

import numpy as np

from minitf.framework import hooks
from minitf.runtime.session import Session


class InteractiveSession(Session):
    """A session that is the default one, for `.eval()` and `.run()`, until it is closed."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        hooks.default_sessions.stack.append(self)

    def close(self) -> None:
        """Free the variables and plans, and stop being the default."""
        super().close()
        with contextlib.suppress(ValueError):
            hooks.default_sessions.stack.remove(self)


class ConfigProto(SimpleNamespace):
    """Settings for devices and threads. None can change a result, so all are only hints."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"gpu_options": SimpleNamespace(), **settings})


class TestCase(unittest.TestCase):
    """A unittest case that can compare arrays and open sessions."""

    def assertAllClose(self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6) -> None:
        """Fail unless the shapes are equal and the values nearly so."""
        self.assertEqual(np.shape(a), np.shape(b))
        np.testing.assert_allclose(a, b, rtol, atol)

    def assertAllEqual(self, a: Any, b: Any) -> None:
        """Fail unless the shapes and the values are equal."""
        self.assertEqual(np.shape(a), np.shape(b))
        np.testing.assert_array_equal(a, b)

    def session(self, graph: Any = None) -> Session:
        """A new session, for a `with` block."""
        return Session(graph=graph)

    cached_session = session

    def test_session(self, graph: Any = None) -> Session:
        """The oldest name of `session`, which unittest mistakes for a test."""
        if self.id().endswith(".test_session"):
            self.skipTest("Not a test.")
        return self.session(graph)


def run_main(main: Any = None, argv: Any = None) -> None:
    """`tf.app.run`: call the script's `main(argv)`, and exit with its result."""
    sys.exit((main or sys.modules["__main__"].main)(argv or sys.argv))
