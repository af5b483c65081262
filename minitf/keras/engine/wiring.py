"""A functional model's config: its layers, and where the tensors of each call come from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from minitf.core import nest
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.network import InputLayer, Network
from minitf.keras.engine.serialization import Place, deserialize, serialize, sharing
from minitf.keras.engine.symbolic import KerasTensor, replace

Call = tuple[Any, Any]  # Arguments and keywords, with a `Place` for each symbolic tensor.


def _is_functional(layer: Any) -> bool:
    """Among a model's outputs, Keras counts the making of such a layer as its call 0."""
    return getattr(layer, "_network", None) is not None


def describe_network(network: Network) -> dict[str, Any]:
    """The "layers", "input_layers" and "output_layers" of a config."""
    places: dict[KerasTensor, list[Any]] = {}
    calls: dict[Layer, list[Any]] = defaultdict(list)
    entries = []
    for x in nest.flatten(network.inputs):
        if not isinstance(x.node.layer, InputLayer):  # A model may begin in the middle of another.
            entries.append(InputLayer(batch_shape=x.shape.sizes, dtype=x.dtype))
        places[x] = [x.name if isinstance(x.node.layer, InputLayer) else entries[-1].name, 0, 0]

    def described(x: KerasTensor) -> dict[str, Any]:
        config = {"shape": list(x.shape), "dtype": x.dtype.name, "keras_history": places[x]}
        return {"class_name": "__keras_tensor__", "config": config}

    def as_output(x: KerasTensor) -> list[Any]:
        name, call, output = places[x]
        return [name, call + _is_functional(x.node.layer), output]

    for node in network.nodes:
        args, kwargs = serialize(replace([list(node.args), node.kwargs], described))
        for i, y in enumerate(nest.flatten(node.outputs)):
            places[y] = [node.layer.name, len(calls[node.layer]), i]
        calls[node.layer].append({"args": args, "kwargs": kwargs})
    with sharing():
        layers = [(serialize(layer), layer) for layer in entries + network.operations()]
    for description, layer in layers:
        description.update(name=layer.name, inbound_nodes=calls[layer])
    return {
        "layers": [description for description, _ in layers],
        "input_layers": replace(network.inputs, places.__getitem__),
        "output_layers": replace(network.outputs, as_output),
    }


def _with_places(data: Any) -> Any:
    """`data` with a `Place` for each list of a name and two numbers."""
    if isinstance(data, dict):
        return {key: _with_places(value) for key, value in data.items()}
    if not isinstance(data, (list, tuple)):
        return data
    if len(data) in (3, 4) and [type(part) for part in data[:3]] == [str, int, int]:
        return Place(*data[:3])
    return type(data)(map(_with_places, data))


def _call(data: Any) -> Call:
    if isinstance(data, dict):
        return deserialize(data["args"]), deserialize(data["kwargs"])
    # Keras 2 lists the tensors of the first argument, and gives the keywords with each.
    tensors, first = _with_places(data), data if isinstance(data, list) else []
    keywords = first[0][3] if first and len(first[0]) == 4 else {}
    return [tensors[0] if len(tensors) == 1 else tensors], _with_places(deserialize(keywords))


def _places_in(structure: Any) -> list[Place]:
    return [x for x in nest.flatten(structure) if isinstance(x, Place)]


def connect(config: dict[str, Any], renew: Callable[[Any], Any] = deserialize) -> tuple[Any, Any]:
    """The inputs and outputs of a new network like the one described. `renew` makes its layers."""
    with sharing():
        layers = {data["name"]: renew(data) for data in config["layers"]}
    calls = {data["name"]: list(map(_call, data["inbound_nodes"])) for data in config["layers"]}
    inputs, outputs = _with_places(deserialize([config["input_layers"], config["output_layers"]]))
    is_keras_2 = any(isinstance(c, list) for x in config["layers"] for c in x["inbound_nodes"])
    places = _places_in([calls, outputs])
    from_zero = {place.layer for place in places if place.call == 0}
    for place in places if is_keras_2 else _places_in(outputs):
        layer = layers[place.layer]
        if is_keras_2:  # It may count the making of any model as a call.
            place.call -= hasattr(layer, "fit") and place.layer not in from_zero
        elif place.call and _is_functional(layer):
            place.call -= 1
    results = _run_calls(layers, calls)
    return _filled(inputs, results), _filled(outputs, results)


def _run_calls(layers: dict[str, Any], calls: dict[str, list[Call]]) -> dict[str, list[Any]]:
    """The outputs of each call of each layer. A shared layer's later calls wait for their turn."""
    results: dict[str, list[Any]] = {}
    for name, layer in layers.items():
        if not isinstance(layer, Layer):
            raise ValueError(f"The file is damaged: {layer!r:.60} is not a layer.")
        results[name] = [[layer.output]] if isinstance(layer, InputLayer) else []
    waiting = [(name, i, call) for name in layers for i, call in enumerate(calls[name])]
    while waiting:
        later = []
        for name, i, call in waiting:
            if i == len(results[name]) and all(
                place.call < len(results[place.layer]) for place in _places_in(call)
            ):
                args, kwargs = _filled(call, results)
                results[name].append(nest.flatten(layers[name](*args, **kwargs)))
            else:
                later.append((name, i, call))
        if len(later) == len(waiting):
            raise ValueError(f"The file is damaged: the inputs of '{later[0][0]}' are never made.")
        waiting = later
    return results


def _filled(structure: Any, results: dict[str, list[Any]]) -> Any:
    return nest.map_structure(
        lambda x: results[x.layer][x.call][x.output] if isinstance(x, Place) else x, structure
    )
