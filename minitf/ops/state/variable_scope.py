"""Share variables by name: `get_variable` makes one, or finds it if its scope says to reuse.

This is how TensorFlow 1 programs call one model function twice with the same weights.
"""

import contextlib
import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from minitf.core import (
    DTypeLike,
    GraphKeys,
    Shape,
    TensorLike,
    as_dtype,
    as_shape,
    dtypes,
    get_default_graph,
    init_scope,
    name_scope,
)
from minitf.ops.random import initializers
from minitf.ops.state.variable import Variable


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE


@dataclass
class VariableScope:
    """A prefix for the names of variables, and the defaults that `get_variable` uses under it."""

    name: str = ""
    reuse: Any = False
    initializer: Any = None
    regularizer: Any = None
    dtype: Any = dtypes.float32

    def reuse_variables(self) -> None:
        """From now on, find variables in this scope instead of making them."""
        self.reuse = True


class _Store:
    """What a graph remembers for `get_variable`."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.scopes = [VariableScope()]
        self.opened: set[str] = set()


def _store() -> _Store:
    with init_scope():
        return vars(get_default_graph()).setdefault("_variable_store", _Store())


def get_variable_scope() -> VariableScope:
    """The innermost open variable scope."""
    return _store().scopes[-1]


@contextlib.contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: TensorLike | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    *,
    reuse: Any = None,
    dtype: DTypeLike | None = None,
) -> Iterator[VariableScope]:
    """Open a variable scope, and a name scope with it. Inner scopes inherit `reuse` and defaults.

    With `reuse=True` variables must exist already; with `AUTO_REUSE` they are made if they do not.
    Without a name, `default_name` is made unique. `values` is only a hint.
    """
    store, outer = _store(), get_variable_scope()
    if isinstance(name_or_scope, VariableScope):
        scope = replace(name_or_scope, reuse=name_or_scope.reuse or outer.reuse)
    else:
        if name_or_scope is None and default_name is None:
            raise TypeError("A variable scope needs a name or a default_name.")
        name = base = "/".join(filter(None, [outer.name, name_or_scope or default_name]))
        suffix = 0
        while name_or_scope is None and name in store.opened:
            suffix += 1
            name = f"{base}_{suffix}"
        scope = replace(outer, name=name)
    given = {"reuse": reuse, "initializer": initializer, "regularizer": regularizer, "dtype": dtype}
    scope = replace(scope, **{k: v for k, v in given.items() if v is not None and v is not False})
    store.opened.add(scope.name)
    store.scopes.append(scope)
    last_part = scope.name.rpartition("/")[2] if name_or_scope != "" else ""
    try:
        with name_scope(last_part) if last_part else contextlib.nullcontext():
            yield scope
    finally:
        store.scopes.pop()
        # Default names start again the next time that this scope is opened.
        store.opened -= {name for name in store.opened if name.startswith(scope.name + "/")}


def get_variable(
    name: str,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    initializer: Any = None,
    regularizer: Callable[[Variable], Any] | None = None,
    trainable: bool | None = None,
    collections: Sequence[str] | None = None,
    *,
    constraint: Any = None,
    use_resource: bool | None = None,
) -> Variable:
    """The variable called `name` in the current variable scope: a new one, or a reused one."""
    store, scope = _store(), get_variable_scope()
    name = f"{scope.name}/{name}" if scope.name else name
    found = store.variables.get(name)
    if found is not None and scope.reuse:
        if not found.shape.is_compatible_with(shape) or (dtype and found.dtype != dtype):
            raise ValueError(f"{found!r} cannot be reused with shape {shape} and dtype {dtype}.")
        return found
    if found is not None and found._reader is None:
        raise ValueError(
            f"The variable '{name}' exists already.\nTo share it, open its scope with reuse=True "
            "or reuse=tf.AUTO_REUSE. To start again, call tf.reset_default_graph()."
        )
    if scope.reuse is True:
        raise ValueError(
            f"There is no variable '{name}' to reuse.\nreuse=tf.AUTO_REUSE would make it."
        )
    initializer = scope.initializer if initializer is None else initializer
    if initializer is None or callable(initializer):
        dtype = as_dtype(dtype or scope.dtype)
        initializer = _first_value(name, initializer, shape, dtype)
    elif shape is not None:
        raise ValueError(
            f"The initial value of '{name}' has a shape already, so leave out `shape`."
        )
    with init_scope(), name_scope(""):
        variable = store.variables[name] = Variable(
            initializer,
            trainable,
            name=name,
            dtype=dtype,
            constraint=constraint,
            collections=collections,
        )
        regularizer = regularizer or scope.regularizer
        if regularizer is not None and (penalty := regularizer(variable)) is not None:
            get_default_graph().add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
    return variable


def _first_value(name: str, initializer: Any, shape: Any, dtype: Any) -> Callable[[], Any]:
    if not as_shape(shape).is_fully_defined():
        raise ValueError(f"The new variable '{name}' needs a fully known shape, not {shape}.")
    if initializer is None:
        initializer = initializers.GlorotUniform if dtype.is_floating else initializers.Zeros
    make = initializer() if isinstance(initializer, type) else initializer
    return lambda: make(as_shape(shape).as_list(), dtype=dtype)
