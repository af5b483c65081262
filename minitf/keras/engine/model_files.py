"""What an archive holds of a model: its weights and input shapes, and perhaps all the rest."""

import os
from typing import Any

from minitf.core import TensorSpec, nest
from minitf.keras.engine import archive
from minitf.keras.engine.serialization import Serializer
from minitf.keras.engine.symbolic import dry_run
from minitf.keras.engine.weights import sized_like


def save_weights(model: Any, path: Any, overwrite: bool, more: dict[str, Any]) -> None:
    """Write the model's weights, and `more` beside them."""
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{os.fspath(path)} exists already, and overwrite is False.")
    if not model.built and not model.weights:
        raise ValueError(f"'{model.name}' has no weights to save yet. Call it once, or build it.")
    content = {
        "inputs": _describe_inputs(model),
        "weights": model.get_weights(),
        "weight_names": [getattr(weight, "path", weight.name) for weight in model.weights],
    }
    archive.write(path, content | more)


def save_model(
    model: Any, filepath: Any, overwrite: bool = True, include_optimizer: bool = True
) -> None:
    """Write a model's layers and weights, how it was compiled, and its optimizer's state."""
    serializer = Serializer()
    content = {"model": serializer.serialize(model)}
    content["trainable"] = [layer.trainable for layer in model._all_layers()]
    if include_optimizer and model.optimizer is not None:
        options = {"optimizer": model.optimizer, **vars(model._compiled_with)}
        content["compile"] = serializer.serialize(options)
        content["optimizer_state"] = model.optimizer._state_for(model.weights)
    save_weights(model, filepath, overwrite, content)


def load_weights(model: Any, content: dict[str, Any]) -> None:
    """Give the model the weights of a file, building it first as the saved one was built."""
    if not model.built and (inputs := content.get("inputs")):
        specs = [TensorSpec(shape, dtype) for shape, dtype in inputs["specs"]]
        with sized_like(content["weights"]):
            dry_run(model, [nest.map_structure(specs.__getitem__, inputs["nesting"])], {})
    model.set_weights(content["weights"])


def _describe_inputs(model: Any) -> dict[str, Any] | None:
    inputs = model._first_call and model._first_call[0]
    specs = nest.flatten(inputs)
    if any(spec is None for spec in specs):
        return None
    return {
        "nesting": nest.pack_sequence_as(inputs, range(len(specs))),
        "specs": [[spec.shape.dims, spec.dtype.name] for spec in specs],
    }
