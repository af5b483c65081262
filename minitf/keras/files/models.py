"""Save and load models and their weights. A name chooses what is written, and content what is read.

A `.keras` file is a zip of `config.json`, `metadata.json` and `model.weights.h5`.
"""

from __future__ import annotations

import io
import json
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from minitf.core import TensorSpec, nest
from minitf.io.files import PathLike, replacing, too_large
from minitf.keras.engine import naming
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.model import Model
from minitf.keras.engine.serialization import as_json, deserialize, missing_in, serialize, unknown
from minitf.keras.engine.symbolic import dry_run
from minitf.keras.engine.weights import sized_like
from minitf.keras.files import archive, format_1, legacy, weights
from minitf.keras.files.archive import Group

_CONFIG, _METADATA, _WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
_BESIDE_LEGACY = "minitf_weights"  # The older layout forgets the order when layers are frozen.
_KERAS_VERSION = "3.16.0"  # The Keras whose files these are.
_COMPILE_OPTIONS = {
    "optimizer": "keras.optimizers",
    "loss": "keras.losses",
    "loss_weights": None,
    "metrics": "keras.metrics",
    "weighted_metrics": "keras.metrics",
}


@dataclass
class _Saved:
    """What a file holds."""

    state: Group
    config: Any = None
    compile_config: Any = None
    assets: dict[str, bytes] = field(default_factory=dict)


def _check_writable(model: Any, path: PathLike, overwrite: bool) -> None:
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{os.fspath(path)} exists already, and overwrite is False.")
    if not model.built and not model.weights:
        raise ValueError(f"'{model.name}' has no weights to save yet. Call it once, or build it.")


def _wants_legacy(path: PathLike) -> bool:
    name = os.fspath(path)
    return name.endswith((".h5", ".hdf5")) and not name.endswith(".weights.h5")


def save_weights(model: Any, path: PathLike, overwrite: bool) -> None:
    """Write the variables of a model's layers and optimizers."""
    _check_writable(model, path, overwrite)
    root, values = weights.gather(model, with_optimizers=True)
    if _wants_legacy(path):
        state, root = root, legacy.layer_groups(model, values)
        root[_BESIDE_LEGACY] = state
    with replacing(path) as file:
        file.write(archive.to_hdf5(root))


def save_model(
    model: Any,
    filepath: PathLike,
    overwrite: bool = True,
    include_optimizer: bool = True,
    **unused: Any,
) -> None:
    """Write a model's layers and weights, how it was compiled, and its optimizer's state."""
    check_unused("save", unused)
    _check_writable(model, filepath, overwrite)
    config, options = as_json(serialize(model)), None
    if include_optimizer and model.optimizer is not None and model._compiled_with is not None:
        options = as_json(serialize({"optimizer": model.optimizer, **vars(model._compiled_with)}))
    state, values = weights.gather(model, include_optimizer)
    if not os.fspath(filepath).endswith((".h5", ".hdf5")):
        config |= {"compile_config": options} if options else {}
        return _write_zip(filepath, _dumps(filepath, config), state, model)
    root = Group({"model_weights": legacy.layer_groups(model, values), _BESIDE_LEGACY: state})
    root.attrs = {
        "keras_version": _KERAS_VERSION,
        "model_config": _dumps(filepath, legacy.model_config(config)),
    }
    if options:  # With the optimizer's state in the older place, Keras 3 could not train on.
        root.attrs["training_config"] = _dumps(filepath, legacy.training_config(options))
    with replacing(filepath) as file:
        file.write(archive.to_hdf5(root))
    return None


def _dumps(path: PathLike, config: Any) -> str:
    if len(text := json.dumps(config)) > archive.MOST_JSON_BYTES:
        raise too_large(f"write '{path}'", "bytes of JSON", len(text), archive.MOST_JSON_BYTES)
    return text


def _write_zip(path: PathLike, config: str, state: Group, model: Any) -> None:
    metadata = {"keras_version": _KERAS_VERSION, "minitf_version": archive.VERSION}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr(_METADATA, json.dumps(metadata))
        zipped.writestr(_CONFIG, config)
        zipped.writestr(_WEIGHTS, archive.to_hdf5(state))
        for place, layer in weights.walk(model):
            for name, content in layer._assets().items() if isinstance(layer, Layer) else ():
                zipped.writestr(f"assets{place}/{name}", content)


def _read(path: PathLike) -> _Saved | dict[str, Any]:
    """What a file holds. That of format 1 is a dict."""
    with archive.reading(path) as file:
        if file.read(len(archive.HDF5_MAGIC)) == archive.HDF5_MAGIC:
            root = archive.from_hdf5(file, path)
            config = json.loads(root.attrs.get("model_config", "null"))
            return _Saved(root.get(_BESIDE_LEGACY, root), config, legacy.compile_config(root))
        with archive.open_zip(file) as zipped:
            names = zipped.namelist()
            if format_1.JSON in names:
                return format_1.read(zipped)
            metadata = json.loads(archive.text_of(zipped, _METADATA))
            archive.check_version(dict(metadata).get("minitf_version", 0))
            config = dict(json.loads(archive.text_of(zipped, _CONFIG)))
            state = archive.from_hdf5(io.BytesIO(archive.bytes_of(zipped, _WEIGHTS)), path)
            assets = {n: archive.bytes_of(zipped, n) for n in names if n.startswith("assets/")}
            return _Saved(state, config, config.get("compile_config"), assets)


def _is_legacy(state: Group) -> bool:
    return "model_weights" in state or any(key.startswith("layer_names") for key in state.attrs)


def _give_assets(model: Any, saved: _Saved) -> None:
    assets = saved.assets
    for place, layer in weights.walk(model) if assets else ():
        folder = f"assets{place}"
        own = {n.rpartition("/")[2]: a for n, a in assets.items() if n.rpartition("/")[0] == folder}
        if own := {name: content for name, content in own.items() if name}:
            if hasattr(layer, "load_own_variables"):  # A vocabulary may need its weights.
                layer.load_own_variables(saved.state.at(f"{place}/vars"))
            layer._take_assets(own)


def _build(model: Any, saved: _Saved) -> None:
    weights.build_as_saved(model, json.loads(saved.state.attrs.get("minitf_inputs", "null")))
    config = saved.config or {}
    shapes = deserialize((config.get("build_config") or {}).get("input_shape"))
    if shapes is None and isinstance(config.get("config"), dict):
        shapes = deserialize(config["config"].get("build_input_shape"))
    if not model.built and shapes is not None:
        dry_run(model, [_specs(shapes, model.dtype)], {})


def _specs(shapes: Any, dtype: str) -> Any:
    if isinstance(shapes, dict):
        return {name: _specs(shape, dtype) for name, shape in shapes.items()}
    if any(map(nest.is_nested, shapes)):
        return [_specs(shape, dtype) for shape in shapes]
    return TensorSpec(shapes, dtype)


def _restore(model: Any, saved: _Saved, skip_mismatch: bool, is_new: bool) -> None:
    if not _is_legacy(saved.state):
        return weights.scatter(model, saved.state, skip_mismatch, build_optimizers=is_new)
    legacy.scatter(model, saved.state, skip_mismatch)
    if is_new and model.optimizer is not None and saved.state.get("optimizer_weights"):
        legacy.scatter_optimizer(model, saved.state["optimizer_weights"])
    return None


def load_weights(model: Any, path: PathLike, skip_mismatch: bool) -> None:
    """Give a model the state in any of these files, building it first as the saved one was."""
    if isinstance(saved := _read(path), dict):
        return format_1.load_weights(model, saved)
    try:
        with sized_like(saved.state.arrays()):
            _build(model, saved)
        if not model.built and not model.weights:
            raise ValueError(f"'{model.name}' has no weights yet. Call it once, or build it.")
        _restore(model, saved, skip_mismatch, is_new=False)
        return _give_assets(model, saved)
    except (KeyError, RecursionError) as error:
        raise archive.damaged(path, error) from error


def load_model(
    filepath: PathLike,
    custom_objects: dict[str, Any] | None = None,
    compile: bool = True,
    safe_mode: bool = True,
) -> Any:
    """The model that minitf or Keras saved. No code is read, whatever `safe_mode` says."""
    if Path(filepath, "saved_model.pb").is_file():
        raise ValueError(
            f"{filepath} is a SavedModel. Use tf.saved_model.load, or keras.layers.TFSMLayer."
        )
    saved = _read(filepath)
    if "model" not in saved if isinstance(saved, dict) else saved.config is None:
        raise ValueError(f"{filepath} holds only weights. Make the model, and call load_weights.")
    try:
        with naming.custom_object_scope(custom_objects):
            if isinstance(saved, dict):
                return format_1.load_model(saved, compile)
            return _make_model(saved, compile)
    except (KeyError, IndexError, RecursionError) as error:
        raise archive.damaged(filepath, error) from error


def _make_model(saved: _Saved, compile: bool) -> Any:
    given = (saved.compile_config if compile else None) or {}
    options = {name: given[name] for name in _COMPILE_OPTIONS if name in given}
    if missing := missing_in([saved.config, options]):
        raise unknown(missing)
    with sized_like(saved.state.arrays()):
        model = deserialize(saved.config)
        if not isinstance(model, Model):
            raise ValueError(f"The file is damaged: {model!r:.60} is not a model.")
        _give_assets(model, saved)
        _build(model, saved)
    if options:
        model.compile(**{k: deserialize(v, _COMPILE_OPTIONS[k]) for k, v in options.items()})
    _restore(model, saved, skip_mismatch=False, is_new=True)
    return model
