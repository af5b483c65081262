"""Describe layers, losses and optimizers as plain data, as Keras 3 does, and make them again.

>>> from minitf.keras.regularizers import L2
>>> described = serialize(L2(0.5))
>>> described["class_name"], described["config"], deserialize(described).l2
('L2', {'l2': 0.5}, 0.5)

A description only *names* classes and functions. A name is looked up among Keras's own and among
those that the user hands over, and never imported, so a file cannot bring code with it.
"""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np

from minitf.core import DType, Operand, TensorShape, as_dtype, nearest
from minitf.keras.engine import naming
from minitf.keras.engine.arguments import NEUTRAL, check_unused

# A file calls a class by one of these namespaces and a public name, wherever its code may move.
NAMESPACES = {
    **{
        f"keras.{word}": f"minitf.keras.{word}"
        for word in (
            *("activations", "losses", "metrics", "initializers", "regularizers", "constraints"),
            *("optimizers", "optimizers.schedules", "models", "layers"),
        )
    },
    "tensorflow.nn": "minitf.nn",
}
_NOT_FOR_FILES = {"get", "serialize", "deserialize", "load_model", "save_model", "clone_model"}
_NOT_FOR_FILES |= {"model_from_json", "TFSMLayer"}  # All of these would read or make more.

_layers_met: ContextVar[dict[Any, Any] | None] = ContextVar("layers_met", default=None)


class Description(dict[str, Any]):
    """Plain data that, until it is written to a file, still knows what it names."""

    source: Any = None


def _describe(source: Any, **data: Any) -> Description:
    description = Description(data)
    description.source = source
    return description


@contextlib.contextmanager
def sharing() -> Iterator[dict[Any, Any]]:
    """In this block, a layer that is met twice is one layer."""
    met = _layers_met.get()
    token = _layers_met.set(met := {} if met is None else met)
    try:
        yield met
    finally:
        _layers_met.reset(token)


def built_in(module: str, name: str) -> Any:
    """What a public `name` means in one of `NAMESPACES`, or None."""
    space = importlib.import_module(NAMESPACES[module])
    return getattr(space, name) if name in space.__all__ and name not in _NOT_FOR_FILES else None


def _address(item: Any) -> tuple[str | None, str]:
    """The namespace of a class or function, or None for the user's own; and its name."""
    name = item.__name__
    if str(getattr(item, "__module__", "")).startswith("minitf"):
        for module in NAMESPACES:
            if built_in(module, name) is item:
                return module, name
    if name == "<lambda>":
        return None, f"<lambda> of line {item.__code__.co_firstlineno}"
    return None, next((k for k, v in naming.registered.items() if v is item and ">" in k), name)


def _marked(kind: str, **config: Any) -> dict[str, Any]:
    return {"class_name": f"__{kind}__", "config": config}


def serialize(item: Any) -> Any:
    """`item` as numbers, strings, lists and dicts. What has no description stays as it is."""
    if item is None or isinstance(item, (bool, int, float, str)):
        return item
    if isinstance(item, np.generic):
        return item.item()
    if isinstance(item, (DType, np.dtype)):
        return item.name
    if isinstance(item, (list, tuple, TensorShape)):
        return (list if isinstance(item, list) else tuple)(map(serialize, item))
    if isinstance(item, dict):
        return item if is_description(item) else {k: serialize(v) for k, v in item.items()}
    if hasattr(item, "__name__") and callable(item):
        module, name = _address(item)
        where = {"module": module or "builtins", "registered_name": "function"}
        return _describe(item, class_name="function", config=name, **where)
    return _described_object(item) if hasattr(item, "get_config") else item


def _described_object(item: Any) -> Description:
    with sharing() as met:
        if id(item) in met:
            first = met[id(item)][1]
            first["shared_object_id"] = id(item)
            return _describe(first.source, **first)
        module, name = _address(type(item))
        data = {"module": module or type(item).__module__, "class_name": name.rpartition(">")[2]}
        described = _describe(type(item), **data, config=(config := serialize(item.get_config())))
        described["registered_name"] = None if module else name
        if not module and (tuples := [k for k, v in config.items() if isinstance(v, tuple)]):
            described["minitf_tuples"] = tuples  # JSON has only lists, and a user's class may care.
        if hasattr(item, "_described_as"):
            described |= item._described_as()
            if described["module"].startswith("keras.src.ops."):
                described.source = None  # The name says which function it applies.
            met[id(item)] = item, described
        return described


def as_json(item: Any) -> Any:
    """The result of `serialize`, with what JSON lacks in Keras's spelling."""
    if isinstance(item, (list, tuple)):
        return [as_json(part) for part in item]
    if isinstance(item, dict):
        if is_description(item) and item["class_name"] == "function":
            item = item | {"module": "builtins"}  # Keras then looks in all of its namespaces.
        if all(isinstance(key, str) for key in item):
            return {key: as_json(value) for key, value in item.items()}
        return _marked("dict", items=[as_json(list(pair)) for pair in item.items()])
    if isinstance(item, (np.ndarray, Operand)):
        array = np.asarray(item)
        return _marked("numpy", value=as_json(array.tolist()), dtype=array.dtype.name)
    if isinstance(item, slice):
        return _marked("slice", **serialize({k: getattr(item, k) for k in _SLICE}))
    if isinstance(item, bytes):
        return _marked("bytes", value=item.decode())
    if item is Ellipsis:
        return _marked("ellipsis")
    if item is None or isinstance(item, (bool, int, float, str)):
        return item
    raise TypeError(f"{item!r:.60} cannot be saved, as it has no get_config().\nUse save_weights.")


def _array(config: dict[str, Any]) -> np.ndarray:
    is_text = config["dtype"].startswith(("str", "bytes", "object"))
    return np.array(config["value"], None if is_text else as_dtype(config["dtype"]).numpy)


_SLICE = "start", "stop", "step"
_PLAIN_KINDS: dict[str, Callable[[Any], Any]] = {
    "__tuple__": lambda config: tuple(config["value"]),
    "__dict__": lambda config: dict(config["items"]),
    "__numpy__": _array,
    "__tensor__": _array,
    "__slice__": lambda config: slice(*map(config.get, _SLICE)),
    "__bytes__": lambda config: config["value"].encode(),
    "__ellipsis__": lambda config: ...,
    "__keras_tensor__": lambda config: Place(*config["keras_history"]),
    **dict.fromkeys(("DTypePolicy", "FloatDTypePolicy", "Policy"), lambda config: config["name"]),
}


class Place:
    """A symbolic tensor in a config: which layer made it, in which call, as which output."""

    def __init__(self, layer: str, call: int, output: int) -> None:
        self.layer, self.call, self.output = layer, call, output


def is_description(data: Any) -> bool:
    """Whether `data` stands for an object."""
    return isinstance(data, dict) and "class_name" in data and ("config" in data or "items" in data)


def name_in(data: Mapping[str, Any]) -> str:
    """The name of the class or function that `data` describes."""
    return data["config"] if data["class_name"] == "function" else data["class_name"]


def meaning_of(data: Mapping[str, Any], home: str | None = None) -> Any:
    """The class or function that `data` names, or None. `home` is the first place to look."""
    if getattr(data, "source", None) is not None:
        return data.source  # type: ignore[attr-defined]
    name, module = name_in(data), data.get("module") or ""
    # An `.h5` file has no modules. There an operation is what is called and cannot be frozen.
    is_bare = not module and data.get("inbound_nodes") and "trainable" not in data["config"]
    if module.startswith("keras.src.ops.") or (
        is_bare and isinstance(data["inbound_nodes"][0], dict) and not naming.custom_object(name)
    ):
        operators = importlib.import_module("minitf.keras.engine.operators")
        return operators.class_for(name)
    module = "keras.models" if module in ("keras", "keras.src.models.functional") else module
    name = "Model" if name == "Functional" else name
    if module in NAMESPACES and (found := built_in(module, name)) is not None:
        return found
    if found := naming.custom_object(data.get("registered_name") or "") or naming.custom_object(
        name
    ):
        return found
    if module and not module.startswith(("keras", "tf_keras", "tensorflow", "builtins")):
        return None
    name = name.removeprefix("Custom>")
    likely = [space for space in NAMESPACES if space == home or space.split(".")[-1] in module]
    return next(filter(None, (built_in(space, name) for space in [*likely, *NAMESPACES])), None)


def missing_in(data: Any) -> list[str]:
    """The names in `data` that stand for nothing, once each."""
    missing, stack = {}, [data]
    while stack:
        item = stack.pop()
        if is_description(item) and item["class_name"] not in _PLAIN_KINDS:
            if item["class_name"] == "__lambda__":
                missing["<lambda>"] = naming.custom_object("<lambda>") is None
            else:
                missing[name_in(item)] = meaning_of(item) is None
        if isinstance(item, dict):
            stack += [value for key, value in item.items() if key != "compile_config"]
        elif isinstance(item, (list, tuple)):
            stack += item
    return sorted(name for name, is_missing in missing.items() if is_missing)


def unknown(names: list[str]) -> ValueError:
    """The error for names that stand for nothing."""
    return ValueError(
        f"The model uses {', '.join(map(repr, names))}, which minitf lacks, and a saved model holds"
        " no code.\nHand over what is yours:"
        f" load_model(path, custom_objects={{{names[0]!r}: ...}})."
    )


def deserialize(data: Any, home: str | None = None) -> Any:
    """New objects in place of the descriptions in `data`."""
    if isinstance(data, (list, tuple)):
        return (list if isinstance(data, list) else tuple)(deserialize(x, home) for x in data)
    if not isinstance(data, dict):
        return data
    if not is_description(data):
        return {key: deserialize(value, home) for key, value in data.items()}
    if data["class_name"] in _PLAIN_KINDS:
        config = data.get("config", {"value": data.get("items")})  # Keras 2's tuples have items.
        config = config if isinstance(config, dict) else {"value": config}
        return _PLAIN_KINDS[data["class_name"]](deserialize(config, home))
    if data["class_name"] == "__lambda__":
        data = {"class_name": "function", "config": "<lambda>"}
    if (kind := meaning_of(data, home)) is None:
        raise unknown([name_in(data)])
    if data["class_name"] == "function":
        return kind
    tuples = {name: tuple(data["config"][name]) for name in data.get("minitf_tuples", ())}
    with sharing() as met:
        key = "made", data.get("shared_object_id")
        if key[1] is None or key not in met or not hasattr(kind, "_described_as"):
            met[key] = note_as_new(
                _made(kind, data["config"] | tuples if tuples else data["config"])
            )
        return met[key]


def note_as_new(item: Any) -> Any:
    """Note that `item` was made in this `sharing` block, and so needs no copy."""
    with sharing() as met:
        met["new", id(item)] = item
    return item


def is_new(item: Any) -> bool:
    """Whether `item`, or something in this list, was made in this `sharing` block."""
    met, items = _layers_met.get() or {}, item if isinstance(item, (list, tuple)) else [item]
    return any(("new", id(part)) in met for part in items)


def _made(kind: Any, config: Any) -> Any:
    if not isinstance(kind, type):
        raise ValueError(f"The file is damaged: '{kind.__name__}' is not a class.")
    reads_descriptions = getattr(getattr(kind, "from_config", None), "reads_descriptions", False)
    config = config if reads_descriptions else deserialize(config)
    if hasattr(kind, "from_config"):
        return kind.from_config(config)
    if kind.__module__.startswith("minitf."):  # An initializer.
        config.pop("dtype", None)  # Keras 2 once noted it here too.
        check_unused(kind.__name__, {k: config.pop(k) for k in list(config) if k in NEUTRAL})
    return kind(**config)


def look_up(kind: str, identifier: Any, namespace: Mapping[str, Any]) -> Any:
    """The object that `identifier` stands for: a name, a description, a class, or itself."""
    if is_description(identifier):
        return deserialize(identifier, namespace["__name__"].removeprefix("minitf."))
    if isinstance(identifier, str):
        known = [name for name in namespace["__all__"] if name not in _NOT_FOR_FILES]
        name = naming.spelled(identifier, known)
        found = naming.custom_object(identifier) if name is None else namespace[name]
        if found is None:
            raise ValueError(f"minitf has no {kind} '{identifier}'.{nearest(identifier, known)}")
        identifier = found
    return identifier() if isinstance(identifier, type) else identifier


def deserialize_keras_object(config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
    """The object that `serialize` has described, made anew."""
    with naming.custom_object_scope(custom_objects):
        if missing := missing_in(config):
            raise unknown(missing)
        return deserialize(config)
