"""`keras.saving`: whole models in one file, with what it takes to go on training them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import explain_missing
from minitf.keras.engine import archive, model_files
from minitf.keras.engine.model import Model
from minitf.keras.engine.model_files import save_model
from minitf.keras.engine.sequential import Sequential
from minitf.keras.engine.serialization import Deserializer
from minitf.keras.engine.weights import sized_like

__all__ = ["get_custom_objects", "load_model", "register_keras_serializable", "save_model"]
__getattr__ = explain_missing(__name__)

_registered: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    """The user's classes and functions that `load_model` knows, by name. It may be added to."""
    return _registered


def register_keras_serializable(
    package: str = "Custom", name: str | None = None
) -> Callable[[Any], Any]:
    """Decorate a class or function so that `load_model` knows it. Files use its Python name."""

    def register(item: Any) -> Any:
        _registered[item.__name__] = _registered[f"{package}>{name or item.__name__}"] = item
        return item

    return register


def load_model(
    filepath: Any,
    custom_objects: dict[str, Any] | None = None,
    compile: bool = True,
    safe_mode: bool = True,
) -> Any:
    """The model that `model.save` wrote. Whatever `safe_mode` says, no code is read from a file."""
    content = archive.read(filepath)
    if "model" not in content:
        raise ValueError(f"{filepath} holds only weights. Make the model, and call load_weights.")
    known = {Sequential._stored_name: Sequential, **_registered, **(custom_objects or {})}
    try:
        with sized_like(content["weights"]):
            return _make_model(content, Deserializer(known, Model), compile)
    except (KeyError, RecursionError) as error:
        raise archive.damaged(filepath, error) from error


def _make_model(content: dict[str, Any], deserializer: Deserializer, compile: bool) -> Any:
    model = deserializer.deserialize(content["model"])
    model_files.load_weights(model, content)
    for layer, trainable in zip(model._all_layers(), content["trainable"]):
        layer._set_own_trainable(trainable)
    if compile and "compile" in content:
        model.compile(**deserializer.deserialize(content["compile"]))
        model.optimizer._restore_state(model.weights, content["optimizer_state"])
    return model
