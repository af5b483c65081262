"""`keras.saving`: whole models in one file, with what it takes to go on training them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import explain_missing
from minitf.keras.engine.naming import custom_object_scope, registered as _registered
from minitf.keras.engine.serialization import (
    deserialize_keras_object,
    serialize as serialize_keras_object,
)
from minitf.keras.files.models import load_model, save_model

__all__ = [
    "custom_object_scope",
    "deserialize_keras_object",
    "get_custom_objects",
    "load_model",
    "register_keras_serializable",
    "save_model",
    "serialize_keras_object",
]
__getattr__ = explain_missing(__name__)


def get_custom_objects() -> dict[str, Any]:
    """The user's classes and functions that `load_model` knows, by name. It may be added to."""
    return _registered


def register_keras_serializable(
    package: str = "Custom", name: str | None = None
) -> Callable[[Any], Any]:
    """Decorate a class or function so that `load_model` knows it."""

    def register(item: Any) -> Any:
        _registered[item.__name__] = _registered[f"{package}>{name or item.__name__}"] = item
        return item

    return register
