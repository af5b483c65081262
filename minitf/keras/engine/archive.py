"""The file that holds a model or its weights: a zip of `minitf.json` and one `.npy` per array.

`docs/keras.md` describes the format. Reading it runs no code, and writing it either replaces the
old file whole or leaves it as it was.
"""

from __future__ import annotations

import io
import json
import os
from typing import Any

import numpy as np

from minitf.framework import TensorSpec, nest
from minitf.io.files import write_atomically
from minitf.keras.engine.symbolic import rehearse

FORMAT, VERSION = "minitf.keras", 1


def save(model: Any, path: Any, overwrite: bool, /, **more: Any) -> None:
    """Write the model's weights, and `more`: plain data, in which arrays may stand anywhere."""
    import zipfile

    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{os.fspath(path)} exists already, and overwrite is False.")
    if not model.built and not model.weights:
        raise ValueError(f"'{model.name}' has no weights to save yet. Call it once, or build it.")
    content = {"format": FORMAT, "version": VERSION, "inputs": _describe_inputs(model), **more}
    content["weights"] = model.get_weights()
    content["weight_names"] = [getattr(weight, "path", weight.name) for weight in model.weights]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:

        def store(array: np.ndarray) -> dict[str, str]:
            name = f"{len(file.namelist())}.npy"
            with file.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {"$array": name}

        file.writestr("minitf.json", json.dumps(content, default=store, indent=1))
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    write_atomically(path, buffer.getvalue())


def read(path: Any) -> dict[str, Any]:
    """What `save` wrote."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as file:

            def fetch(item: dict[str, Any]) -> Any:
                if list(item) != ["$array"]:
                    return item
                return np.load(io.BytesIO(file.read(item["$array"])), allow_pickle=False)

            content = json.loads(file.read("minitf.json"), object_hook=fetch)
            is_newer = content["version"] > VERSION
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as error:
        raise ValueError(
            f"{os.fspath(path)} is damaged, or was not saved by minitf ({error}).\nminitf cannot"
            " read Keras's own files: pass the arrays of get_weights() to set_weights()."
        ) from None
    if is_newer:
        raise ValueError(
            f"{os.fspath(path)} has version {content['version']} of the format, and this minitf"
            f" reads up to version {VERSION}. Upgrade minitf."
        )
    return content


def load_weights(model: Any, content: dict[str, Any]) -> None:
    """Give the model the weights of a file, building it first as the saved one was built."""
    if not model.built and content["inputs"] is not None:
        specs = [TensorSpec(shape, dtype) for shape, dtype in content["inputs"]["specs"]]
        rehearse(model, [nest.map_structure(specs.__getitem__, content["inputs"]["nesting"])], {})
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
