"""`tf.compat.v1`: the names and keywords of TensorFlow 1."""

# ruff: noqa: F403, F401
import importlib
from typing import Any

from minitf import *
from minitf.framework.modes import disable_eager_execution, enable_eager_execution
from minitf.framework.modes import get_default_graph as _graph
from minitf.io import freezing as graph_util
from minitf.io.schema import GraphDef, MetaGraphDef, Summary
from minitf.ops import (
    assign,
    assign_add,
    assign_sub,
    get_variable_scope,
    is_variable_initialized,
    variables_initializer,
)
from minitf.ops import select as where  # type: ignore[assignment]
from minitf.ops import where as where_v2
from minitf.runtime.session import get_default_session

image = importlib.import_module("minitf.compat.v1.image")  # In place of the one that `*` brought.
data = importlib.import_module("minitf.compat.v1.data")
summary = importlib.import_module("minitf.compat.v1.summary")


def disable_control_flow_v2() -> None:
    """Build loops and branches from Switch and Merge, as minitf always does."""


def add_to_collection(name: str, value: Any) -> None:
    """Append `value` to a collection of the default graph."""
    _graph().add_to_collection(name, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A copy of a collection of the default graph, perhaps filtered by name."""
    return _graph().get_collection(key, scope)


def get_collection_ref(key: str) -> list[Any]:
    """A collection of the default graph itself, not a copy."""
    return _graph().get_collection_ref(key)
