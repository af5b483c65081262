"""Describe layers, losses and optimizers as plain data, and make them again from it.

A description only *names* classes and functions. A name is looked up among Keras's own and among
those that the caller hands over, and never imported, so a file cannot bring code with it.
"""

from typing import Any

import numpy as np

from minitf import nn
from minitf.core import DType, Operand, TensorShape, nest
from minitf.keras import (
    activations,
    constraints,
    initializers,
    layers,
    losses,
    metrics,
    optimizers,
    regularizers,
)
from minitf.keras.engine.network import Network
from minitf.keras.engine.operators import Operator
from minitf.keras.engine.symbolic import KerasTensor

# A file calls a class by one of these words and a public name, wherever its code may move.
_NAMESPACES = {
    "nn": nn,
    "activations": activations,
    "constraints": constraints,
    "initializers": initializers,
    "layers": layers,
    "losses": losses,
    "metrics": metrics,
    "optimizers": optimizers,
    "schedules": optimizers.schedules,
    "regularizers": regularizers,
}
_BUILT_IN = {
    f"{word}.{name}": getattr(space, name)
    for word, space in _NAMESPACES.items()
    for name in space.__all__
    if name != "get"
} | {"layers.Operator": Operator}


def _name_of(item: Any) -> str:
    for name, known in _BUILT_IN.items():
        if known is item:
            return name
    if item.__name__ == "<lambda>":
        return f"<lambda> of line {item.__code__.co_firstlineno}"
    return getattr(item, "__dict__", {}).get("_stored_name", item.__name__)  # Never inherited.


class Serializer:
    """Turns objects into data. An object that is met twice is described once, and numbered."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self._tensor_numbers: dict[int, int] = {}  # The same, for one network's tensors.
        self._kept: list[Any] = []  # So that no id is used again.

    def serialize(self, item: Any) -> Any:
        """`item` as numbers, strings, arrays, lists and dicts."""
        if item is None or isinstance(item, (bool, int, float, str, np.ndarray)):
            return item
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, Operand):
            return np.asarray(item)
        if isinstance(item, DType):
            return item.name
        if isinstance(item, list):
            return [self.serialize(part) for part in item]
        if isinstance(item, (tuple, TensorShape)):
            return {"tuple": self.serialize(list(item))}
        if isinstance(item, dict):
            return {"dict": [self.serialize(list(pair)) for pair in item.items()]}
        if isinstance(item, slice):
            return {"slice": self.serialize([item.start, item.stop, item.step])}
        if item is Ellipsis:
            return {"ellipsis": True}
        if isinstance(item, KerasTensor):
            return {"tensor": self._tensor_numbers[id(item)]}
        if hasattr(item, "__name__"):
            return {"name": _name_of(item)}
        return self._object(item)

    def _number(self, item: Any) -> int:
        numbers = self._tensor_numbers if isinstance(item, KerasTensor) else self._numbers
        numbers[id(item)] = len(self._kept)
        self._kept.append(item)
        return numbers[id(item)]

    def _object(self, item: Any) -> dict[str, Any]:
        if id(item) in self._numbers:
            return {"same": self._numbers[id(item)]}
        if not hasattr(item, "get_config"):
            raise TypeError(
                f"{item!r:.60} cannot be saved, as it has no get_config().\nUse save_weights."
            )
        if hasattr(item, "_network_to_save") and (network := item._network_to_save()):
            described = self._network(item.name, network)
        else:
            described = {"class": _name_of(type(item)), "config": self.serialize(item.get_config())}
        return {**described, "id": self._number(item)}

    def _network(self, name: str, network: Network) -> dict[str, Any]:
        # A model inside another may share its symbolic tensors, and numbers them for itself.
        outer, self._tensor_numbers = self._tensor_numbers, {}
        entries = [
            {"shape": x.shape.dims, "dtype": x.dtype.name, "name": x.name, "id": self._number(x)}
            for x in nest.flatten(network.inputs)
        ]
        calls = []
        for node in network.nodes:
            layer = self.serialize(node.layer)
            arguments = self.serialize([node.args, node.kwargs])
            results = [self._number(y) for y in nest.flatten(node.outputs)]
            calls.append({"layer": layer, "arguments": arguments, "results": results})
        ends = self.serialize([network.inputs, network.outputs])
        self._tensor_numbers = outer
        return {"network": name, "entries": entries, "calls": calls, "ends": ends}


class Deserializer:
    """Undoes a `Serializer`. `known` has the kinds of model and the user's code, by name."""

    def __init__(self, known: dict[str, Any], functional_model: type) -> None:
        self._known, self._functional_model = {**_BUILT_IN, **known}, functional_model
        self._made: dict[int, Any] = {}

    def deserialize(self, data: Any) -> Any:
        """A new object like the one that `data` describes."""
        if isinstance(data, list):
            return [self.deserialize(part) for part in data]
        if not isinstance(data, dict):
            return data
        if "id" in data:
            self._made[data["id"]] = self._object(data)
            return self._made[data["id"]]
        ((kind, content),) = data.items()
        makers: dict[str, Any] = {
            "tuple": tuple,
            "dict": dict,
            "slice": lambda parts: slice(*parts),
            "ellipsis": lambda _: ...,
            "tensor": self._made.__getitem__,
            "same": self._made.__getitem__,
            "name": self._look_up,
        }
        return makers[kind](self.deserialize(content))

    def _look_up(self, name: str) -> Any:
        if name not in self._known:
            raise ValueError(
                f"The model uses '{name}', and a saved model holds no code.\n"
                f"Hand it over: load_model(path, custom_objects={{'{name}': ...}})."
            )
        return self._known[name]

    def _object(self, data: dict[str, Any]) -> Any:
        if "class" in data:
            kind, config = self._look_up(data["class"]), self.deserialize(data["config"])
            if not isinstance(kind, type):
                raise ValueError(f"The file is damaged: '{data['class']}' is not a class.")
            return kind.from_config(config) if hasattr(kind, "from_config") else kind(**config)
        for entry in data["entries"]:
            self._made[entry["id"]] = layers.Input(
                batch_shape=entry["shape"], dtype=entry["dtype"], name=entry["name"]
            )
        for call in data["calls"]:
            layer = self.deserialize(call["layer"])
            if not isinstance(layer, layers.Layer):
                raise ValueError(f"The file is damaged: {layer!r:.60} is not a layer.")
            args, kwargs = self.deserialize(call["arguments"])
            self._made.update(zip(call["results"], nest.flatten(layer(*args, **kwargs))))
        return self._functional_model(*self.deserialize(data["ends"]), name=data["network"])
