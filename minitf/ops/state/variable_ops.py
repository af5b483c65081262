"""The ops behind a variable.

A variable is a *handle*: a tensor that points at a place where a value is kept. Reading is an op
from the handle to a value, and its gradient passes straight back, so the gradients of all reads
meet at the handle. Assignments and optimizers' updates are ops on the handle too.
"""

from typing import Any

import numpy as np

from minitf.core import (
    DType,
    EagerTensor,
    Native,
    Node,
    Spec,
    Tensor,
    TensorShape,
    define_op,
    dtypes,
    errors,
)
from minitf_c.tensor import from_numpy, load, new_handle, store


def _infer_handle(*, dtype: DType, shape: TensorShape) -> Spec:
    return Spec(dtypes.handle_of(dtype), shape)


VarHandleOp = define_op(
    "VarHandleOp",
    "",
    infer=_infer_handle,
    reference=lambda *, dtype, shape: new_handle(dtype.kind),
    stateful=True,
    is_source=True,
    differentiable=False,
)


def value_of(handle: EagerTensor) -> EagerTensor:
    """For references: a variable's current value."""
    value = load(handle)
    if value is None:
        raise errors.FailedPreconditionError(
            None,
            None,
            "the variable has no value yet in this session.\n"
            "First do session.run(tf.global_variables_initializer()), or restore a checkpoint. "
            "Make that op after minimize, since an optimizer has variables too.",
        )
    return value


ReadVariableOp = define_op(
    "ReadVariableOp",
    "resource:resource",
    infer=lambda handle, *, dtype: Spec(dtype, handle.shape),
    reference=lambda handle, *, dtype: value_of(handle),
    native=lambda handle, *, dtype: Native("read"),
    stateful=True,
    only_reads=True,
)


@ReadVariableOp.tangent
@ReadVariableOp.gradient("resource", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


def _assign(handle: EagerTensor, value: np.ndarray) -> list[Any]:
    store(handle, from_numpy(value, dtypes.as_dtype(value.dtype).kind))
    return []


AssignVariableOp = define_op(
    "AssignVariableOp",
    "resource:resource value",
    infer=lambda handle, value: [],
    reference=_assign,
    native=lambda handle, value: Native("assign"),
    stateful=True,
    differentiable=False,
)
