"""Where a `.weights.h5` file keeps the variables of each layer and optimizer.

A layer's own weights are `vars/0`, `vars/1` and so on, in a group named after the attribute that
holds the layer. In a list it is named after its class: `layers/dense`, `layers/dense_1`.
"""

from __future__ import annotations

import json
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf.core import TensorSpec, nest
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.model import Model
from minitf.keras.engine.naming import snake_case
from minitf.keras.engine.network import InputLayer
from minitf.keras.engine.operators import Operator
from minitf.keras.engine.symbolic import dry_run
from minitf.keras.engine.weights import Weight, assign_all, checked_values, distinct
from minitf.keras.files.archive import VERSION, Group
from minitf.keras.optimizers import Optimizer
from minitf.train.tracking import members

_PLAIN = "minitf_vars"  # For a layer's `tf.Variable`s and modules, which Keras does not save.
_LOOKUP = "_lookup_layer"  # Keras's TextVectorization has its weights again, in this layer.
Assignment = tuple[str, list[Any], list[np.ndarray]]  # An owner's name, its variables, new values.


def layers_of(model: Any) -> list[Any]:
    """What Keras lists as a model's `layers`."""
    if model._network is None:
        return model._held(Layer)
    return [layer for layer in model._network.operations() if not isinstance(layer, Operator)]


def _attributes(layer: Any) -> list[tuple[str, Any]]:
    """What a layer holds, in the order in which Keras looks."""
    named = {}
    for key, value in vars(layer).items():
        renamed = layer._saved_as.get(key, "")
        named[renamed.lstrip("_") if renamed.endswith("_dense") else key] = value
    for key in ("_layers", "_nodes", "_frozen_at_compile"):
        named.pop(key, None)
    if isinstance(layer, Model):
        named["layers"] = layers_of(layer)
    is_wired = getattr(layer, "_network", None) is not None or hasattr(layer, "_chain")
    order = sorted(named, key=lambda k: (not (is_wired and k == "layers"), k[:1] == "_", k))
    return [(key, named[key]) for key in order]


def _class_name(item: Any) -> str:
    return "functional" if type(item) is Model else snake_case(type(item).__name__)


def walk(item: Any, path: str = "", seen: set[int] | None = None) -> Iterator[tuple[str, Any]]:
    """Each layer and optimizer in `item`, once, with the path of its group."""
    seen = set() if seen is None else seen
    if isinstance(item, (Layer, Optimizer)):
        if id(item) not in seen:
            seen.add(id(item))
            yield path, item
            for name, child in _attributes(item) if isinstance(item, Layer) else ():
                yield from walk(child, f"{path}/{name}", seen)
    elif isinstance(item, (list, tuple, dict)):
        counts: Counter[str] = Counter()
        for child in item.values() if isinstance(item, dict) else item:
            if isinstance(child, (Layer, Optimizer, list, tuple, dict)) and child is not item:
                name = "container" if nest.is_nested(child) else _class_name(child)
                yield from walk(
                    child, f"{path}/{name}{f'_{counts[name]}' * bool(counts[name])}", seen
                )
                counts[name] += 1


def _own(layer: Any) -> dict[str, list[Any]]:
    own = layer._own_weights(list(members(layer)))
    return {
        "vars": [weight for weight in own if isinstance(weight, Weight)],
        _PLAIN: [weight for weight in own if not isinstance(weight, Weight)],
    }


def in_keras_order(layer: Any) -> list[Any]:
    """`layer.weights`, in the order that Keras gives them."""
    inner = layers_of(layer) if isinstance(layer, Model) else layer._held(Layer)
    own = layer._own_weights(list(members(layer)))
    return distinct([*own, *(weight for child in inner for weight in in_keras_order(child))])


def trainable_in(layer: Any) -> list[Any]:
    """`layer.trainable_weights`, in the order that Keras gives them."""
    trainable = set(map(id, layer.trainable_weights))
    return [weight for weight in in_keras_order(layer) if id(weight) in trainable]


def _numbered(values: list[np.ndarray], **attrs: Any) -> Group:
    return Group({str(i): value for i, value in enumerate(values)}, **attrs)


def _listed(group: Group) -> list[np.ndarray]:
    return [group[str(i)] for i in range(len(group))]


def gather(model: Any, with_optimizers: bool) -> tuple[Group, dict[int, np.ndarray]]:
    """The file for a model's state, and the array in it for each variable, by its id."""
    values = dict(zip(map(id, model.weights), model.get_weights()))
    root = Group(minitf_version=VERSION, minitf_inputs=json.dumps(_describe_inputs(model)))
    for path, item in walk(model):
        if isinstance(item, Layer):
            for key, own in _own(item).items():
                if own or key == "vars":
                    saved = _numbered([values[id(weight)] for weight in own], name=item.name)
                    root.at(path, make=True)[key] = saved
            if not isinstance(item, InputLayer) and hasattr(item, "save_own_variables"):
                item.save_own_variables(store := root.at(path)["vars"])
                if "idf_weights" in store:
                    root.at(f"{path}/{_LOOKUP}", make=True)["vars"] = Group(store)
        elif with_optimizers:
            weights = in_keras_order(model)
            places = [i for i, weight in enumerate(weights) if id(weight) in item._slots]
            state = item._variables_for([weights[i] for i in places])
            values |= {id(variable): np.asarray(variable.numpy()) for variable in state}
            about = {"minitf_class": type(item).__name__, "minitf_weights": json.dumps(places)}
            root.at(path, make=True)["vars"] = _numbered([values[id(v)] for v in state], **about)
    return root, values


def assign_layers(found: list[Assignment], skip_mismatch: bool) -> None:
    """Make the assignments, or raise and make none; or make those that fit."""
    fitting = []
    for owner, own, values in found:
        try:
            fitting.append((owner, own, checked_values(owner, own, values)))
        except ValueError as error:
            if not skip_mismatch:
                raise ValueError(f"The file does not fit the model: {error}") from None
            warnings.warn(f"'{owner}' keeps its weights: {error}", stacklevel=5)
    for assignment in fitting:
        assign_all(*assignment)


def scatter(model: Any, root: Group, skip_mismatch: bool, build_optimizers: bool) -> None:
    """The reverse of `gather`."""
    found: list[Assignment] = []
    items = list(walk(model))
    for path, layer in items:
        for key, own in _own(layer).items() if isinstance(layer, Layer) else ():
            if key == _PLAIN and own and "minitf_version" not in root.attrs:
                warnings.warn(
                    f"Keras does not save the tf.Variables of '{layer.name}'.", stacklevel=4
                )
            elif key == _PLAIN or not hasattr(layer, "load_own_variables"):
                found.append((layer.name, own, _listed(root.at(f"{path}/{key}"))))
    if not skip_mismatch and (left := _untaken(root, {path for path, _ in items})):
        raise ValueError(f"The file does not fit the model, which lacks the layers {left}.")
    assign_layers(found, skip_mismatch)
    for path, item in items:
        if isinstance(item, Optimizer) and (saved := root.at(f"{path}/vars")):
            _scatter_optimizer(model, item, saved, build_optimizers)
        elif hasattr(item, "load_own_variables"):
            item.load_own_variables(root.at(f"{path}/vars"))


def _untaken(group: Group, taken: set[str], path: str = "") -> list[str]:
    """The layers of a file that have weights, and no counterpart."""
    saved = group.get("vars", Group())
    is_optimizer = "0" in saved and saved["0"].ndim == 0 and saved["0"].dtype.kind in "iu"
    is_metric = "metrics" in path
    found = [path[1:]] if saved and path not in taken and not is_optimizer and not is_metric else []
    for name, inner in group.items():
        if isinstance(inner, Group) and name not in ("vars", _PLAIN, _LOOKUP):
            found += _untaken(inner, taken, f"{path}/{name}")
    return found


def _scatter_optimizer(model: Any, optimizer: Any, saved: Group, build: bool) -> None:
    if saved.attrs.get("minitf_class", type(optimizer).__name__) != type(optimizer).__name__:
        return starts_afresh(optimizer)
    if "minitf_weights" in saved.attrs:
        weights, places = in_keras_order(model), json.loads(saved.attrs["minitf_weights"])
        trained = [weights[i] for i in places if i < len(weights)]
    elif optimizer is model.optimizer or not optimizer._slots:
        trained = trainable_in(model) if len(saved) > 2 else []
    else:
        trained = optimizer._trained()
    return give_state(optimizer, trained, _listed(saved), build)


def give_state(optimizer: Any, trained: list[Any], values: list[np.ndarray], build: bool) -> None:
    """Give an optimizer the state that it had for the variables `trained`, if that fits."""
    if build:
        optimizer.build(trained)
    if optimizer.slots and any(id(weight) not in optimizer._slots for weight in trained):
        return starts_afresh(optimizer)
    if optimizer.slots and len(optimizer._slots) > len(trained) == 0:
        return starts_afresh(optimizer)
    if not trained:  # Keras makes the shared state with the slots.
        values = values + [v.numpy() for v in optimizer._variables_for([])[len(values) :]]
    try:
        return assign_all(optimizer.name, optimizer._variables_for(trained), values)
    except ValueError:
        return starts_afresh(optimizer)


def starts_afresh(optimizer: Any) -> None:
    """Warn that an optimizer's saved state is not used."""
    warnings.warn(
        f"The weights are loaded, but not the state of the optimizer '{optimizer.name}': it is"
        " not built yet, or is not like the saved one.",
        stacklevel=6,
    )


def _describe_inputs(model: Any) -> dict[str, Any] | None:
    inputs = model._first_call and model._first_call[0]
    specs = nest.flatten(inputs)
    if any(spec is None for spec in specs):
        return None
    return {
        "nesting": nest.pack_sequence_as(inputs, range(len(specs))),
        "specs": [[spec.shape.sizes, spec.dtype.name] for spec in specs],
    }


def build_as_saved(model: Any, inputs: dict[str, Any] | None) -> None:
    """Build a model that is not built yet, for the inputs that a file describes."""
    if not model.built and inputs:
        specs = [TensorSpec(shape, dtype) for shape, dtype in inputs["specs"]]
        dry_run(model, [nest.map_structure(specs.__getitem__, inputs["nesting"])], {})
