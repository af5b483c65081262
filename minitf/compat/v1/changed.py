"""Functions that did something else in version 1 than they do under the same name in version 2."""

from contextlib import AbstractContextManager
from typing import Any

import minitf as v2
from minitf.compat.arguments import as_in_v1
from minitf.core import DTypeLike, Shape, Tensor, TensorLike, current_graph, executing_eagerly, nest


def _cond(
    pred: TensorLike,
    true_fn: Any = None,
    false_fn: Any = None,
    name: str | None = None,
    *,
    strict: bool = False,
) -> Any:
    """`tf.cond`. Unless `strict` or in a `tf.function`, a list of one result is unpacked."""
    if (
        strict
        or getattr(current_graph(), "building_function", False)
        or not callable(true_fn)
        or not callable(false_fn)
    ):
        return v2.cond(pred, true_fn, false_fn, name)
    return v2.cond(pred, lambda: _unpacked(true_fn()), lambda: _unpacked(false_fn()), name)


def _unpacked(result: Any) -> Any:
    return result[0] if isinstance(result, (list, tuple)) and len(result) == 1 else result


def _while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
    *,
    return_same_structure: bool = False,
) -> Any:
    """`tf.while_loop`. A single variable comes back bare, unless `return_same_structure`."""
    stays_nested = return_same_structure

    def step(*values: Any) -> Any:
        nonlocal stays_nested
        result = body(*values)
        if executing_eagerly():  # There, the loop returns whatever its body does.
            stays_nested = nest.is_nested(result)
        return result

    options = shape_invariants, parallel_iterations, back_prop, swap_memory, maximum_iterations
    results = v2.while_loop(cond, step if callable(body) else body, loop_vars, *options, name)
    leaves = nest.flatten(results)
    return leaves[0] if len(leaves) == 1 and not stays_nested else results


_cond.__name__, _while_loop.__name__ = "cond", "while_loop"
cond = as_in_v1(_cond, "pred true_fn false_fn strict name fn1 fn2", fn1="true_fn", fn2="false_fn")
while_loop = as_in_v1(
    _while_loop,
    "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory name"
    " maximum_iterations return_same_structure",
)


def constant(
    value: Any,
    dtype: DTypeLike | None = None,
    shape: Shape | None = None,
    name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """`tf.constant`. With `verify_shape`, the value must have `shape` already."""
    if verify_shape and shape is not None:
        with v2.Graph().as_default():
            found = v2.constant(value, dtype).shape
        if found != shape:
            raise TypeError(f"The constant should have the shape {shape}, and it has {found}.")
    return v2.constant(value, dtype, shape, name)


def name_scope(
    name: str | None, default_name: str | None = None, values: Any = None
) -> AbstractContextManager[str]:
    """`tf.name_scope`, called `default_name` if it has no `name`. `values` is only a hint."""
    return v2.name_scope(default_name if name is None else name)  # type: ignore[arg-type]


_make_variable = as_in_v1(
    v2.Variable,
    "initial_value trainable collections validate_shape caching_device name variable_def dtype"
    " expected_shape import_scope constraint use_resource synchronization aggregation shape",
)


class _StandsForVariable(type):
    """Makes `v1.Variable` another way to call `tf.Variable`, and not another kind of variable."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return (_make_variable if cls is Variable else super().__call__)(*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return (v2.Variable if cls is Variable else cls) in subclass.__mro__


class Variable(v2.Variable, metaclass=_StandsForVariable):
    """`tf.Variable`, with the arguments of version 1."""

    __signature__, old_order = _make_variable.__signature__, _make_variable.old_order
