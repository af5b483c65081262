"""`tf.compat.v1.test`: unit tests that open sessions and compare arrays."""

import unittest
from typing import Any
from unittest import main

import numpy as np

import minitf.test
from minitf.core import explain_missing
from minitf.runtime.session import Session
from minitf.test import *  # noqa: F403

__all__ = ["TestCase", "is_gpu_available", "main"]
__all__ += minitf.test.__all__
__getattr__ = explain_missing(__name__)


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


def is_gpu_available() -> bool:
    """False: minitf runs on the CPU."""
    return False
