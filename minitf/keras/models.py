"""`keras.models`: the kinds of model, and loading them."""

import json
from collections.abc import Callable
from typing import Any

from minitf.core import explain_missing, nest
from minitf.keras.engine import wiring
from minitf.keras.engine.model import Model
from minitf.keras.engine.network import InputLayer
from minitf.keras.engine.operators import Operator
from minitf.keras.engine.sequential import Sequential
from minitf.keras.engine.serialization import deserialize, deserialize_keras_object, serialize
from minitf.keras.saving import load_model, save_model

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]
__getattr__ = explain_missing(__name__)


def model_from_json(json_string: str, custom_objects: dict[str, Any] | None = None) -> Any:
    """A new model, with new weights, from the text of `model.to_json()`."""
    return deserialize_keras_object(json.loads(json_string), custom_objects)


def clone_model(
    model: Any, input_tensors: Any = None, clone_function: Callable[[Any], Any] | None = None
) -> Any:
    """A model with the same wiring and new weights. `clone_function` makes each layer anew."""
    if clone_function is None:
        clone = deserialize(serialize(model))
        if not clone.built and isinstance(model, Sequential) and model.built:
            clone.build(model.input_shape)
    elif isinstance(model, Sequential):
        entry = [deserialize(serialize(x.node.layer)) for x in model._chain[:1]]
        clone = Sequential([*entry, *map(clone_function, model.layers)], name=model.name)
    elif model._network is not None:
        own = {x.name: x for x in model.layers if not isinstance(x, (InputLayer, Operator))}

        def renew(data: Any) -> Any:
            return clone_function(own[data["name"]]) if data["name"] in own else deserialize(data)

        clone = Model(
            *wiring.connect(wiring.describe_network(model._network), renew), name=model.name
        )
    else:
        raise ValueError("A clone_function needs a Sequential or a functional model.")
    if input_tensors is None:
        return clone
    if isinstance(clone, Sequential):
        return Sequential([*nest.flatten(input_tensors), *clone.layers], name=model.name)
    return Model(input_tensors, clone._network.run(input_tensors, symbolic=True), name=model.name)
