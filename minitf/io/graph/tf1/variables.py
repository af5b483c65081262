"""TensorFlow's ops on variables that minitf does not have, built from those that it has.

TensorFlow 1 has *reference variables*: tensors that can be assigned to. An op that changes one
gives the reference back, after the change. Here a handle stands for the reference, and
`building.py` reads it wherever an op takes a value.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.core import OPS, DType, Tensor, dtypes
from minitf.ops.state import variable_ops

Decomposition = Callable[..., Any]

# How many variables each optimizer's op changes: the weight, and its slots.
_OPTIMIZERS = {
    "GradientDescent": 1,
    "Momentum": 2,
    "Adagrad": 2,
    "Adadelta": 3,
    "Adam": 3,
    "RMSProp": 3,
    "CenteredRMSProp": 4,
}
_ASSIGNMENTS = ("Assign", "AssignAdd", "AssignSub")
_SCATTERS = {
    "ScatterAdd": ops.tensor_scatter_nd_add,
    "ScatterSub": ops.tensor_scatter_nd_sub,
    "ScatterUpdate": ops.tensor_scatter_nd_update,
}

# How many of an op's first inputs are references, not values.
REFERENCES = {
    **dict.fromkeys(["Variable", "VariableV2", "IsVariableInitialized"], 1),
    **dict.fromkeys(["RefSwitch", "RefEnter", "RefExit", "RefNextIteration", "RefIdentity"], 1),
    "RefMerge": sys.maxsize,
    **dict.fromkeys([*_ASSIGNMENTS, *_SCATTERS], 1),
    **{f"Apply{name}": count for name, count in _OPTIMIZERS.items()},
}


def read(handle: Tensor) -> Tensor:
    """The value behind a handle."""
    return variable_ops.ReadVariableOp(handle, dtype=handle.dtype.element)


def _variable_shape(handle: Tensor, *, out_type: DType = dtypes.int32) -> Tensor:
    return ops.shape(read(handle), out_type=out_type)


def _gather_rows(handle: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    return ops.gather(read(handle), indices, batch_dims=batch_dims)


def _scatter(combine: Callable[..., Tensor], gives_reference: bool) -> Decomposition:
    def decomposition(handle: Tensor, indices: Tensor, rows: Tensor) -> Tensor | None:
        variable_ops.AssignVariableOp(handle, combine(read(handle), indices[..., None], rows))
        return handle if gives_reference else None

    return decomposition


def _on_reference(op_type: str) -> Decomposition:
    """The decomposition that runs minitf's op `op_type`, and gives the reference back."""
    has_nesterov = op_type.endswith("Momentum")

    def decomposition(
        *inputs: Tensor, use_nesterov: bool = False, update_slots: bool = True
    ) -> Tensor:
        if (use_nesterov and not has_nesterov) or not update_slots:
            raise ValueError("minitf has it only with use_nesterov=False and update_slots=True")
        attrs: dict[str, Any] = {"use_nesterov": use_nesterov} if has_nesterov else {}
        OPS[op_type](*inputs, **attrs)
        return inputs[0]

    return decomposition


VARIABLE_DECOMPOSITIONS: dict[str, Decomposition] = {
    "VariableShape": _variable_shape,
    "ResourceGather": _gather_rows,
    **{name: _on_reference(f"{name}VariableOp") for name in _ASSIGNMENTS},
    **{f"Apply{name}": _on_reference(f"ResourceApply{name}") for name in _OPTIMIZERS},
    **{name: _scatter(how, gives_reference=True) for name, how in _SCATTERS.items()},
    **{f"Resource{name}": _scatter(how, gives_reference=False) for name, how in _SCATTERS.items()},
}
