"""Make `x * y` call Mul, and so on, for tensors and variables in both modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.framework import GraphTensor, OpDef, Operand, Tensor
from minitf.ops import arithmetic, choices, functions, slicing
from minitf.ops.matmul import matmul
from minitf_c.dispatch import current_graph

_BINARY: dict[str, Callable[..., Tensor]] = {
    "add": arithmetic.AddV2,
    "sub": arithmetic.Sub,
    "mul": arithmetic.Mul,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.FloorDiv,
    "mod": arithmetic.FloorMod,
    "pow": arithmetic.Pow,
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
    "abs": functions.abs,
    "invert": choices.logical_not,
    "getitem": slicing.get_item,
}


def _add_binary(name: str, op: Callable[..., Tensor]) -> None:
    call = op.call if isinstance(op, OpDef) else lambda inputs, _, name: op(*inputs, name=name)
    setattr(Operand, f"__{name}__", lambda x, y: call((x, y), {}, name))
    setattr(Operand, f"__r{name}__", lambda y, x: call((x, y), {}, name))


def _compares_values(x: Any, other: Any) -> bool:
    """In a plain graph `==` means "is the same tensor", so that tensors can be keys of a feed."""
    handle = x if isinstance(x, Tensor) else x._handle
    graph = handle.graph if isinstance(handle, GraphTensor) else current_graph()
    return other is not None and (graph is None or graph.building_function)


for _name, _op in _BINARY.items():
    _add_binary(_name, _op)
for _name, _op in _OTHERS.items():
    setattr(Operand, f"__{_name}__", _op)
Operand.__eq__ = lambda x, y: choices.Equal(x, y) if _compares_values(x, y) else x is y  # type: ignore
Operand.__ne__ = lambda x, y: choices.NotEqual(x, y) if _compares_values(x, y) else x is not y  # type: ignore
