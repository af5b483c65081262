"""Word an op's failure: what was found, in the user's names, where it was made, and what to try.

A shape rule or a reference only states the cause, and may add a hint on a second line:

    raise ValueError("the first has 784 columns and the second has 128 rows.\\nTranspose one.")

The op, its inputs and the user's line are added here.
"""

from __future__ import annotations

import linecache
import os
from collections.abc import Sequence
from types import CodeType
from typing import Any

from minitf.core.support import errors

Origin = tuple[CodeType, int]

_MOST_INPUTS_SHOWN = 4


def describe_place(origin: Origin) -> str:
    """Where the user's line is, as in "lesson3.py:14"."""
    path, number = origin[0].co_filename, origin[1]
    in_notebook = "ipykernel" in os.path.basename(os.path.dirname(path))  # The name is a hash.
    return f"line {number} of a cell" if in_notebook else f"{os.path.basename(path)}:{number}"


def describe_origin(origin: Origin) -> str:
    """The user's line, as in "lesson3.py:14: h = images @ w"."""
    source = linecache.getline(origin[0].co_filename, origin[1]).strip()
    return describe_place(origin) + (f": {source}" if source else "")


def describe_tensor(tensor: Any) -> str:
    """A tensor's name if it has one, then its dtype and shape."""
    form = f"{(tensor.dtype.element or tensor.dtype).name} {tensor.shape}"
    if not hasattr(tensor, "op"):
        return f"a {tensor.dtype.element.name} variable" if tensor.dtype.is_handle else form
    while tensor.outer is not None or _is_a_read(tensor.op):
        tensor = tensor.op.inputs[0]
    return f"'{tensor.name.removesuffix(':0')}' {form}"


def explain(error: BaseException, op: str, inputs: Sequence[Any], origin: Origin | None) -> str:
    """The full message for `error`, which the op described by `op` raised."""
    cause, _, hint = str(error).partition("\n")
    if isinstance(error, MemoryError) and not cause:
        cause = "there is not enough free memory for its result"
    shown = [describe_tensor(tensor) for tensor in inputs[:_MOST_INPUTS_SHOWN]]
    if len(inputs) > _MOST_INPUTS_SHOWN:
        shown.append(f"{len(inputs) - _MOST_INPUTS_SHOWN} more")
    lines = [f"{op}: {cause.rstrip('.')}."]
    if shown:
        lines.append(f"  inputs: {', '.join(shown)}")
    if origin is not None:
        lines.append(f"  created at {describe_origin(origin)}")
    return "\n".join([*lines, hint] if hint else lines)


def run_time_error(error: Exception, message: str, op: Any = None) -> errors.OpError:
    """The `OpError` that TensorFlow would raise for what a rule or a reference raised."""
    kind: type[errors.OpError] = errors.UnknownError
    if isinstance(error, errors.OpError):
        kind = type(error)
    elif isinstance(error, MemoryError):
        kind = errors.ResourceExhaustedError
    elif isinstance(error, (ValueError, TypeError, IndexError, ArithmeticError)):
        kind = errors.InvalidArgumentError
    result = kind(None, op, message)
    # Keep the traceback of what minitf did not foresee, and of the user's own code.
    result.__cause__ = error if kind is errors.UnknownError else error.__cause__
    result.__suppress_context__ = True
    return result


def _is_a_read(op: Any) -> bool:
    return op.op_def.only_reads and op.op_def.differentiable


def reworded(error: Exception, op: str, inputs: Sequence[Any], origin: Origin) -> Exception:
    """The TypeError or ValueError of a shape rule or a conversion, with its full message."""
    kind = TypeError if isinstance(error, TypeError) else ValueError
    return kind(explain(error, op, inputs, origin))


def foreign(item: Any) -> str:
    """Why a tensor or an operation of another graph cannot be used."""
    return (
        f"'{item.name}' belongs to another graph.\n  created at"
        f" {describe_origin(getattr(item, 'op', item).origin)}\nBuild everything that works"
        " together, and its Session, under one `with graph.as_default()`."
    )


def leaked(tensor: Any) -> str:
    """Why a tensor of a finished trace cannot be used."""
    return (
        f"'{tensor.name}' was made while a tf.function was traced, and has no value outside it."
        f"\n  created at {describe_origin(tensor.op.origin)}\n"
        "Return it from the function, or assign it to a tf.Variable."
    )


_NEEDS_A_VALUE = {
    "A Python condition": (
        errors.OperatorNotAllowedInGraphError,
        "Use tf.cond or tf.where for `if`, tf.while_loop for `while`, and & | ~ for logic.",
    ),
    "A Python number": (
        errors.OperatorNotAllowedInGraphError,
        "Keep it a tensor (tf.cast, tf.range, tf.gather), or fetch it with Session.run.",
    ),
    "NumPy": (
        NotImplementedError,
        "Use the tf function in place of NumPy's, or fetch the tensor with Session.run.",
    ),
    ".numpy()": (
        AttributeError,
        "Fetch it with Session.run, return it from the tf.function, or use tf.print.",
    ),
}


def no_value(tensor: Any, use: str) -> Exception:
    """The error for a `use` that needs the value of a graph's tensor."""
    kind, remedy = _NEEDS_A_VALUE[use]
    return kind(
        f"{use} needs the value of '{tensor.name}', but a graph's tensor has none until the "
        f"graph runs.\n  created at {describe_origin(tensor.op.origin)}\n{remedy}"
    )
