"""The `.h5` files of Keras 2, which Keras 3 still reads and writes.

A model's config is an attribute of the file. Each of its layers has a group that lists all weights
under it, the trainable ones first.
"""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from minitf.keras.engine.weights import Weight
from minitf.keras.files import weights
from minitf.keras.files.archive import Group

_OF_THE_MODEL = "top_level_model_weights"


def text(value: Any) -> str:
    """An attribute's string, which older files hold as bytes."""
    return value.decode() if isinstance(value, bytes) else str(value)


def _names(group: Group, key: str) -> list[str]:
    """A list of names. A long one comes in numbered pieces."""
    keys = [k for k in group.attrs if re.fullmatch(rf"{key}\d*", k)]
    return [text(name) for k in sorted(keys, key=lambda k: (len(k), k)) for name in group.attrs[k]]


def _values(group: Group) -> list[np.ndarray]:
    return [group.at(name) for name in _names(group, "weight_names")]


def _in_order(layer: Any) -> list[Any]:
    trainable = set(map(id, layer.trainable_weights))
    return sorted(weights.in_keras_order(layer), key=lambda weight: id(weight) not in trainable)


def _outside_layers(model: Any) -> list[Any]:
    inside = {id(weight) for layer in weights.layers_of(model) for weight in layer.weights}
    return [weight for weight in _in_order(model) if id(weight) not in inside]


def _group(variables: list[Any], values: dict[int, np.ndarray]) -> Group:
    arrays = {f"weight_{i}": values[id(variable)] for i, variable in enumerate(variables)}
    return Group(arrays, weight_names=np.array(list(arrays), "S"))


def layer_groups(model: Any, values: dict[int, np.ndarray]) -> Group:
    """The part of a file that holds the weights."""
    held = {layer.name: _in_order(layer) for layer in weights.layers_of(model)}
    names = np.array([name.encode() for name in held], "S")
    root = Group(layer_names=names, backend="tensorflow", keras_version="3")
    for name, own in [*held.items(), (_OF_THE_MODEL, _outside_layers(model))]:
        group = _group([weight for weight in own if isinstance(weight, Weight)], values)
        root.at(name, make=True).update(group)
        root.at(name).attrs = group.attrs
    return root


def model_config(config: dict[str, Any]) -> dict[str, Any]:
    """Keras builds a Sequential of this format only if some layer in it names no module."""
    if config["class_name"] == "Sequential" and config["config"]["layers"]:
        first = config["config"]["layers"][0]
        if first["class_name"] == "InputLayer":
            del first["module"], first["registered_name"]
    return config


def training_config(config: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `compile`, in this format's words."""
    config = dict(config)
    config["optimizer_config"] = config.pop("optimizer")
    return config


def compile_config(root: Group) -> dict[str, Any] | None:
    """The reverse of `training_config`."""
    if "training_config" not in root.attrs:
        return None
    config = json.loads(root.attrs["training_config"])
    return config | {"optimizer": config["optimizer_config"]}


def scatter(model: Any, root: Group, skip_mismatch: bool) -> None:
    """Give the layers that have weights those of the file's layers, in order."""
    root = root.get("model_weights", root)
    saved = list(filter(None, (_values(root.at(name)) for name in _names(root, "layer_names"))))
    layers = [layer for layer in weights.layers_of(model) if layer.weights]
    if len(layers) != len(saved):
        raise ValueError(
            f"The file does not fit the model: it has {len(saved)} layers with weights, and"
            f" '{model.name}' has {len(layers)}."
        )
    found = [(layer.name, _in_order(layer), values) for layer, values in zip(layers, saved)]
    if _OF_THE_MODEL in root:
        found.append((model.name, _outside_layers(model), _values(root[_OF_THE_MODEL])))
    weights.assign_layers(found, skip_mismatch)


def scatter_optimizer(model: Any, group: Group) -> None:
    """Give a newly compiled model's optimizer its state."""
    names, values = _names(group, "weight_names"), _values(group)
    optimizer, trained = model.optimizer, weights.trainable_in(model)
    if len(names) > 1 and names[1].endswith("learning_rate"):
        del names[1], values[1]
    step, slots = values[:1], values[1:]
    # Keras 2's first optimizers list all of one slot, and then all of the next.
    if optimizer._together and names[1:] and re.search(r"/(m|accum_grad):0$", names[1]):
        count = len(trained)
        pairs = zip(slots[:count], slots[count : 2 * count])
        slots = [slot for pair in pairs for slot in pair] + slots[2 * count :]
    rate = [] if callable(optimizer._learning_rate) else [optimizer._learning_rate.numpy()]
    weights.give_state(optimizer, trained if slots else [], step + rate + slots, build=True)
