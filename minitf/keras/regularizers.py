"""`keras.regularizers`: penalties on large weights, which are added to the loss."""

from typing import Any

from minitf import ops
from minitf.core import explain_missing
from minitf.keras.engine.config import Configurable
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.serialization import look_up, serialize

__all__ = [
    "L1",
    "L1L2",
    "L2",
    "Regularizer",
    "deserialize",
    "get",
    "l1",
    "l1_l2",
    "l2",
    "serialize",
]
__getattr__ = explain_missing(__name__)


class Regularizer(Configurable):
    """The base of regularizers: a subclass's `__call__` turns a tensor into a penalty."""


class L1L2(Regularizer):
    """`l1 * sum(|x|) + l2 * sum(x * x)`."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = l1, l2

    def __call__(self, x: Any) -> Any:
        """The penalty."""
        if not self.l1:
            return self.l2 * ops.reduce_sum(ops.square(x))
        penalty = self.l1 * ops.reduce_sum(ops.abs(x))
        return penalty + self.l2 * ops.reduce_sum(ops.square(x)) if self.l2 else penalty


class L1(L1L2):
    """`l1 * sum(|x|)`, which drives weights to exactly zero."""

    def __init__(self, l1: float = 0.01) -> None:
        super().__init__(l1=l1)


class L2(L1L2):
    """`l2 * sum(x * x)`."""

    def __init__(self, l2: float = 0.01) -> None:
        super().__init__(l2=l2)


l1, l2, l1_l2 = L1, L2, L1L2


def get(identifier: Any) -> Any:
    """The regularizer for a name, a function or None."""
    return look_up("regularizer", identifier, globals())


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The regularizer that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
