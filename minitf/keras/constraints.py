"""`keras.constraints`: functions that an optimizer applies to a weight after each step."""

from typing import Any

from minitf import ops
from minitf.core import explain_missing
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.serialization import look_up, serialize

__all__ = [
    "Constraint",
    "MaxNorm",
    "NonNeg",
    "UnitNorm",
    "deserialize",
    "get",
    "max_norm",
    "non_neg",
    "serialize",
    "unit_norm",
]
__getattr__ = explain_missing(__name__)


class Constraint(Configurable):
    """The base of constraints: a subclass's `__call__` gives the nearest allowed value."""


class MaxNorm(Constraint):
    """Keeps the length of each unit's weights at `max_value` or below."""

    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Any:
        """The weights, shortened where they are too long."""
        return ops.clip_by_norm(w, float(self.max_value), self.axis)


class NonNeg(Constraint):
    """Keeps weights at zero or above."""

    def __call__(self, w: Any) -> Any:
        """The weights, with zeros for the negative ones."""
        return ops.relu(w)


class UnitNorm(Constraint):
    """Keeps the length of each unit's weights at 1."""

    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Any:
        """The weights, divided by their lengths."""
        return ops.l2_normalize(w, self.axis)


max_norm, non_neg, unit_norm = MaxNorm, NonNeg, UnitNorm


def get(identifier: Any) -> Any:
    """The constraint for a name, a function or None."""
    return look_up("constraint", identifier, globals())


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The constraint that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
