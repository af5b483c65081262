"""Call a function of version 2 with the arguments that version 1 gave it.

Version 2 renamed some arguments, moved others and dropped the rest. `as_in_v1` takes the old list,
and sends each argument to its new place. Arguments may also come in version 2's order, which wins
if the values suit it: in `shape(x, tf.int64)` the second is a dtype, and in `shape(x, "s")` a name.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.core import Operand, as_dtype

# Dropped arguments that cannot change a result on one CPU. All others must be None or False.
HINTS = {
    "aggregation",
    "bad_indices_policy",
    "caching_device",
    "colocate_gradients_with_ops",
    "optimize",
    "parallel_iterations",
    "partition_strategy",
    "swap_memory",
    "synchronization",
    "use_cudnn_on_gpu",
    "use_resource",
    "validate_indices",
}


def as_in_v1(function: Any, order: str, **new_names: str) -> Any:
    """`function`, which also takes the arguments of `order`. `new_names` maps old names to new."""
    signature, old_order = inspect.signature(function), order.split()
    parameters = signature.parameters
    new_order = [p.name for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    title = function.__name__

    @functools.wraps(function, updated=())
    def adapted(*args: Any, **kwargs: Any) -> Any:
        is_old = not _suits(args, new_order) and _suits(args, old_order)
        if not is_old and len(args) > len(new_order):
            return function(*args, **kwargs)  # Python words the error.
        given: dict[str, Any] = {}
        for old, value in [*zip(old_order if is_old else new_order, args), *kwargs.items()]:
            new = new_names.get(old, old)
            if new not in parameters and old in old_order and not takes_any:
                _check_dropped(title, old, value)
            elif value is not None and given.get(new) is not None:
                raise ValueError(f"{title} got {new} twice, perhaps under an old name.")
            elif value is not None or (not is_old and new == old and new not in given):
                given[new] = value
        return function(**given)

    named = [p for p in parameters.values() if p.kind is not p.VAR_KEYWORD]
    more = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for name in old_order
        if name not in parameters
    ]
    vars(adapted).update(
        __signature__=signature.replace(parameters=named + more), old_order=old_order
    )
    return adapted


def _check_dropped(title: str, name: str, value: Any) -> None:
    if name not in HINTS and value is not None and value is not False:
        raise NotImplementedError(f"minitf's {title} does not support {name}={value!r:.60}.")


def _suits(args: tuple[Any, ...], order: list[str]) -> bool:
    """Whether each value is of the kind that its place in `order` calls for."""
    return len(args) <= len(order) and all(
        value is None or name not in _KINDS or _KINDS[name](value)
        for name, value in zip(order, args)
    )


def _is_dtype(value: Any) -> bool:
    if isinstance(value, int):
        return False
    try:
        spelled = as_dtype(value).name
    except (TypeError, ValueError):
        return False
    return not isinstance(value, str) or value == spelled  # NumPy would read a name "i" as int32.


def _rank(value: Any) -> int | None:
    return value.shape.rank if isinstance(value, Operand) else np.ndim(value)


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


_KINDS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(["name", "message", "data_format", "partition_strategy"], _is_text),
    **dict.fromkeys(["dtype", "dtype_hint", "out_type", "output_type"], _is_dtype),
    **dict.fromkeys(
        ["axis", "batch_dims", "constant_values", "control_inputs", "max_norm", "seed", "strides"],
        lambda value: not _is_text(value),
    ),
    **dict.fromkeys(
        ["conjugate", "gate_gradients", "keepdims", "strict", "validate_shape"],
        lambda value: isinstance(value, (int, np.bool_)),
    ),
    **dict.fromkeys(
        ["dilations", "example_names", "fixed_length", "maximum_iterations"],
        lambda value: not _is_text(value),
    ),
    "unit": lambda value: value in ("BYTE", "UTF8_CHAR"),
    "stop_gradients": lambda value: not isinstance(value, int),
    "unconnected_gradients": lambda value: not isinstance(value, (list, tuple, Operand)),
    "weights": lambda value: isinstance(value, Operand) or not _is_dtype(value),
    "targets": lambda value: _rank(value) != 2,
    "predictions": lambda value: _rank(value) != 0,
}
