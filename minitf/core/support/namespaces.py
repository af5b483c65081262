"""Namespaces that import a name when it is first asked for, and say so if they lack it."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import lazy_loader

# What is left out on purpose: its names, what it is, and what to use instead.
_LEFT_OUT = [
    ("ragged RaggedTensor RaggedTensorSpec RaggedFeature", "ragged tensors", "padding and a mask"),
    (
        "sparse SparseTensor SparseTensorSpec VarLenFeature SparseFeature",
        "sparse tensors",
        "dense ones; in an Example, FixedLenSequenceFeature",
    ),
    ("sets", "set operations", "Python's sets, or tf.unique"),
    ("queue FIFOQueue RandomShuffleQueue PaddingFIFOQueue", "queues", "tf.data"),
    (
        "complex complex64 complex128 real imag conj angle",
        "complex numbers",
        "pairs of real tensors",
    ),
    ("applications", "pretrained networks", "a small model of your own"),
    ("profiler", "the profiler's service", "viz.trace, which times each op"),
]


def lazy_namespace(
    module: str, hint: Callable[[str], str] = lambda name: ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """`__getattr__`, `__dir__` and `__all__` for a package whose `__init__.pyi` lists its names."""
    package = sys.modules[module]
    load, list_names, names = lazy_loader.attach_stub(module, package.__file__)

    def __getattr__(name: str) -> Any:
        if name not in list_names():
            raise missing_name(module, name, "" if name.startswith("_") else hint(name))
        found = vars(package)[name] = load(name)
        if isinstance(found, ModuleType) and hasattr(found, "__all__"):
            vars(found).setdefault("__getattr__", explain_missing(found.__name__))
        return found

    return __getattr__, list_names, list(names)


def on_first_use(module: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` that adds to a module's `__all__` some names, listed under their modules."""
    home_of = {name: home for home, names in homes.items() for name in names.split()}
    vars(sys.modules[module])["__all__"] += home_of

    def __getattr__(name: str) -> Any:
        if name not in home_of:
            raise missing_name(module, name)
        return getattr(importlib.import_module(home_of[name]), name)

    return __getattr__


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name most like `name`, or "" if there is none."""
    import difflib

    by_lower_case = {other.lower(): other for other in sorted(known) if other[:1] != "_"}
    found = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.6)
    return f" The nearest name is '{by_lower_case[found[0]]}'." if found else ""


def missing_name(module: str, name: str, hint: str = "") -> AttributeError:
    """The error for `module.name`."""
    message = f"module '{module}' has no attribute '{name}'"
    if name.startswith("_"):
        return AttributeError(message)
    for names, what, instead in _LEFT_OUT:
        if name in names.split():
            return AttributeError(f"{message}: minitf leaves out {what} on purpose. Use {instead}.")
    hint = hint or nearest(name, getattr(sys.modules[module], "__all__", dir(sys.modules[module])))
    return AttributeError(
        f"{message}: minitf has only a part of TensorFlow, and lacks this name here.{hint}"
    )


def explain_missing(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a namespace, which Python calls for the names that it does not find."""

    def __getattr__(name: str) -> Any:
        raise missing_name(module, name)

    return __getattr__
