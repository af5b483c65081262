"""The functions with which a graph program assigns its variables, and asks after them."""

from typing import Any

from minitf.core import GraphKeys, Spec, Tensor, TensorLike, define_op, dtypes, get_default_graph
from minitf.ops.state.variable import Variable
from minitf_c.tensor import load


def assign(
    ref: Variable,
    value: TensorLike,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """`ref.assign(value)`. Whether the shape may change is settled when the variable is made."""
    if validate_shape is False and ref.shape.is_fully_defined():
        raise ValueError(f"To change the shape of '{ref.name}', make it with validate_shape=False.")
    return ref.assign(value, name=name)


def assign_add(
    ref: Variable, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """`ref.assign_add(value)`."""
    return ref.assign_add(value, name=name)


def assign_sub(
    ref: Variable, value: TensorLike, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """`ref.assign_sub(value)`."""
    return ref.assign_sub(value, name=name)


VarIsInitializedOp = define_op(
    "VarIsInitializedOp",
    "resource:resource",
    infer=lambda handle: Spec(dtypes.bool, []),
    reference=lambda handle: load(handle) is not None,
    stateful=True,
    only_reads=True,
    differentiable=False,
)


def is_variable_initialized(variable: Variable) -> Tensor:
    """Whether the variable has a value."""
    return VarIsInitializedOp(variable.handle)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The trainable variables of the default graph, or those whose names start with `scope`."""
    return get_default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)
