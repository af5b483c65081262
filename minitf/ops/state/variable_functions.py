"""The functions with which a graph program lists, initialises and assigns its variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitf import ops
from minitf.core import GraphKeys, Operation, Tensor, get_default_graph
from minitf.ops.state.variable import Variable
from minitf.ops.state.variable_ops import VarIsInitializedOp


def assign(
    ref: Variable,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """`ref.assign(value)`. Whether the shape may change is settled when the variable is made."""
    if validate_shape is False and ref.shape.is_fully_defined():
        raise ValueError(f"To change the shape of '{ref.name}', make it with validate_shape=False.")
    return ref.assign(value, name=name)


def assign_add(
    ref: Variable, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """`ref.assign_add(value)`."""
    return ref.assign_add(value, name=name)


def assign_sub(
    ref: Variable, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """`ref.assign_sub(value)`."""
    return ref.assign_sub(value, name=name)


def is_variable_initialized(variable: Variable) -> Tensor:
    """Whether the variable has a value."""
    return VarIsInitializedOp(variable.handle)


def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables of the default graph, or those whose names start with `scope`."""
    return get_default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The trainable variables of the default graph, or those whose names start with `scope`."""
    return get_default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def variables_initializer(var_list: Sequence[Variable], name: str = "init") -> Operation:
    """An op that gives these variables their initial values."""
    return ops.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    """An op that gives all variables made so far their initial values."""
    return variables_initializer(global_variables())
