"""Read the files of minitf's first release: a zip of `minitf.json` and one `.npy` per array."""

from __future__ import annotations

import functools
import json
import math
from typing import Any
from zipfile import ZipFile

import numpy as np

from minitf.core import nest
from minitf.keras import layers
from minitf.keras.engine import naming, serialization
from minitf.keras.engine.model import Model
from minitf.keras.engine.operators import Operator
from minitf.keras.engine.weights import sized_like
from minitf.keras.files import archive
from minitf.keras.files.weights import build_as_saved

JSON = "minitf.json"
_MODULES = {"nn": "tensorflow.nn", "schedules": "keras.optimizers.schedules"}


def read(zipped: ZipFile) -> dict[str, Any]:
    """The JSON, with an array in place of each `{"$array": name}`."""
    text = archive.text_of(zipped, JSON)
    header = json.loads(text)
    if not isinstance(header, dict) or header.get("format") != "minitf.keras":
        raise ValueError("its format is not 'minitf.keras'")
    archive.check_version(header["version"], 1)
    array_named = functools.cache(lambda name: _read_array(zipped, name))
    content = json.loads(
        text, object_hook=lambda item: array_named(item["$array"]) if "$array" in item else item
    )
    if not all(isinstance(weight, np.ndarray) for weight in content["weights"]):
        raise ValueError("its weights are not arrays")
    return content


def _read_array(zipped: ZipFile, name: str) -> np.ndarray:
    with zipped.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # NumPy would allocate whatever the header asks for.
        if member.tell() + math.prod(shape) * dtype.itemsize != zipped.getinfo(name).file_size:
            raise ValueError(f"{name} does not hold an array of the shape it claims, {shape}")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def load_weights(model: Any, content: dict[str, Any]) -> None:
    """Give the model the weights of a file, in order."""
    with sized_like(content["weights"]):
        build_as_saved(model, content.get("inputs"))
    model.set_weights(content["weights"])


def load_model(content: dict[str, Any], compile: bool) -> Any:
    """The model of a file, with its weights and the state of its optimizer."""
    reader = _Reader()
    with sized_like(content["weights"]), serialization.sharing():
        model = reader.make(content["model"])
    load_weights(model, content)
    for layer, trainable in zip(model._all_layers(), content["trainable"]):
        layer._set_own_trainable(trainable)
    if compile and "compile" in content:
        model.compile(**reader.make(content["compile"]))
        optimizer, state = model.optimizer, content["optimizer_state"]
        optimizer.iterations.assign(state["iterations"])
        for weight, slots in zip(model.weights, state["slots"]):
            for name, value in slots.items():
                optimizer.build([weight])
                optimizer.get_slot(weight, name).assign(value)
    return model


def _meaning(name: str) -> Any:
    word, _, public = name.partition(".")
    module = _MODULES.get(word, f"keras.{word}")
    found = Operator if name == "layers.Operator" else naming.custom_object(name)
    if found is None and module in serialization.NAMESPACES:
        found = serialization.built_in(module, public)
    if found is None:
        raise serialization.unknown([name])
    return found


class _Reader:
    """Makes objects from their descriptions. One that is met twice has a number."""

    def __init__(self) -> None:
        self._made: dict[int, Any] = {}

    def make(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.make(part) for part in data]
        if not isinstance(data, dict):
            return data
        if "id" in data:
            self._made[data["id"]] = serialization.note_as_new(self._object(data))
            return self._made[data["id"]]
        ((kind, content),) = data.items()
        makers: dict[str, Any] = {
            "tuple": tuple,
            "dict": dict,
            "slice": lambda parts: slice(*parts),
            "ellipsis": lambda _: ...,
            "tensor": self._made.__getitem__,
            "same": self._made.__getitem__,
            "name": _meaning,
        }
        return makers[kind](self.make(content))

    def _object(self, data: dict[str, Any]) -> Any:
        if "class" in data:
            kind, config = _meaning(data["class"]), self.make(data["config"])
            if not isinstance(kind, type):
                raise ValueError(f"The file is damaged: '{data['class']}' is not a class.")
            return kind.from_config(config) if hasattr(kind, "from_config") else kind(**config)
        for entry in data["entries"]:
            self._made[entry["id"]] = layers.Input(
                batch_shape=entry["shape"], dtype=entry["dtype"], name=entry["name"]
            )
        for call in data["calls"]:
            layer = self.make(call["layer"])
            if not isinstance(layer, layers.Layer):
                raise ValueError(f"The file is damaged: {layer!r:.60} is not a layer.")
            args, kwargs = self.make(call["arguments"])
            self._made.update(zip(call["results"], nest.flatten(layer(*args, **kwargs))))
        return Model(*self.make(data["ends"]), name=data["network"])
