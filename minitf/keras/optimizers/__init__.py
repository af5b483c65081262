"""`keras.optimizers`: rules that turn gradients into steps."""

from typing import Any

from minitf.core import explain_missing
from minitf.keras.engine.naming import custom_object_scope
from minitf.keras.engine.serialization import look_up, serialize
from minitf.keras.optimizers import schedules
from minitf.keras.optimizers.base import Optimizer
from minitf.keras.optimizers.rules import (
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Nadam,
    RMSprop,
)

__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Nadam",
    "Optimizer",
    "RMSprop",
    "deserialize",
    "get",
    "schedules",
    "serialize",
]
__getattr__ = explain_missing(__name__)


def get(identifier: Any) -> Any:
    """The optimizer for a name or an object."""
    optimizer = look_up("optimizer", identifier, globals())
    if optimizer is not None and not hasattr(optimizer, "apply_gradients"):
        raise ValueError(f"An optimizer is a name or an Optimizer, not {identifier!r}.")
    return optimizer


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The optimizer that `serialize` has described."""
    with custom_object_scope(custom_objects):
        return get(config)
