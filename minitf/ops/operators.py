"""Make `x * y` call Mul, and so on, for tensors and variables in both modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    GraphTensor,
    OpDef,
    Operand,
    Tensor,
    as_shape,
    broadcast_shapes,
    current_graph,
)
from minitf.ops.array import slicing
from minitf.ops.linalg.matmul import matmul
from minitf.ops.math import arithmetic, comparisons as choices, division, powers, rounding

_BINARY: dict[str, Callable[..., Tensor]] = {
    "add": arithmetic.AddV2,
    "sub": arithmetic.Sub,
    "mul": arithmetic.Mul,
    "truediv": arithmetic.divide,
    "floordiv": division.FloorDiv,
    "mod": division.FloorMod,
    "pow": powers.Pow,
    "matmul": matmul,
    "and": choices.LogicalAnd,
    "or": choices.LogicalOr,
    "xor": choices.logical_xor,
}

_OTHERS: dict[str, Callable[..., Tensor]] = {
    "lt": choices.less,
    "le": choices.less_equal,
    "gt": choices.greater,
    "ge": choices.greater_equal,
    "neg": arithmetic.negative,
    "abs": rounding.abs,
    "invert": choices.logical_not,
    "getitem": slicing.get_item,
}


def _add_binary(name: str, op: Callable[..., Tensor]) -> None:
    if isinstance(op, OpDef):
        operator, reflected = op.as_operators(name)
    else:
        operator, reflected = lambda x, y: op(x, y, name=name), lambda y, x: op(x, y, name=name)
    setattr(Operand, f"__{name}__", operator)
    setattr(Operand, f"__r{name}__", reflected)


def _compare(op: OpDef, x: Any, other: Any) -> Any:
    """`x == other` or `x != other`. Where it is not an op, Python goes by identity.

    That is so in a plain graph, whose tensors are the keys of feeds.
    """
    handle = x if isinstance(x, Tensor) else x._handle
    graph = handle.graph if isinstance(handle, GraphTensor) else current_graph()
    is_data = isinstance(
        other, (Operand, int, float, str, bytes, list, tuple, np.ndarray, np.generic)
    )
    if not is_data or (graph is not None and not graph.building_function):
        return NotImplemented
    try:
        broadcast_shapes(x.shape, as_shape(getattr(other, "shape", None)))
    except ValueError:
        return ops.constant(op is choices.NotEqual)  # Tensors of such shapes simply differ.
    return op(x, other)


for _name, _op in _BINARY.items():
    _add_binary(_name, _op)
for _name, _op in _OTHERS.items():
    setattr(Operand, f"__{_name}__", _op)
Operand.__eq__ = lambda x, y: _compare(choices.Equal, x, y)  # type: ignore[method-assign]
Operand.__ne__ = lambda x, y: _compare(choices.NotEqual, x, y)  # type: ignore[method-assign]
