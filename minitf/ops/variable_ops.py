"""The ops behind a variable.

A variable is a *handle*: a tensor that points at a place where a value is kept. Reading is an op
from the handle to a value, and its gradient passes straight back, so the gradients of all reads
meet at the handle. Assignments and optimizers' updates are ops on the handle too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.framework import (
    NUMBERS,
    DType,
    EagerTensor,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    TensorShape,
    define_op,
    dtypes,
    errors,
)
from minitf_c.tensor import from_numpy, load, new_handle, store, view

UPDATES = ["add", "subtract", "descent", "adam", "momentum"]  # The native kernel's rules.


def _infer_handle(*, dtype: DType, shape: TensorShape) -> Spec:
    return Spec(dtypes.handle_of(dtype), shape)


VarHandleOp = define_op(
    "VarHandleOp",
    "",
    infer=_infer_handle,
    reference=lambda *, dtype, shape: new_handle(dtype.kind),
    stateful=True,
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
)


@ReadVariableOp.gradient("resource", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return g


VarIsInitializedOp = define_op(
    "VarIsInitializedOp",
    "resource:resource",
    infer=lambda handle: Spec(dtypes.bool, []),
    reference=lambda handle: load(handle) is not None,
    stateful=True,
    differentiable=False,
)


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


def define_update(
    type: str, inputs: str, rule: Callable[..., Any], kernel: str | None = None, **more: Any
) -> OpDef:
    """Define an op that changes a variable and its slots, which are its first inputs.

    `rule` gets their values in place of the handles, and returns the list of their new values. Of
    the other inputs, `grad` or `value` has the variable's shape, and the rest are scalars.
    """
    names = [word.partition(":")[0] for word in inputs.split()]
    handles = inputs.count(":resource")
    grad_at = names.index("grad" if "grad" in names else "value")

    def check(shapes: list[TensorShape]) -> None:
        for name, shape in zip(names, shapes):
            wanted = (
                shapes[grad_at] if name in (*names[:handles], names[grad_at]) else TensorShape([])
            )
            if not shape.is_compatible_with(wanted):
                raise ValueError(f"`{name}` has shape {shape}, which does not match {wanted}")

    def infer(*specs: Spec, **attrs: Any) -> list[Spec]:
        check([spec.shape for spec in specs])
        if any(handle.dtype.element != specs[grad_at].dtype for handle in specs[:handles]):
            raise TypeError(f"the variable does not hold {specs[grad_at].dtype.name}")
        return []

    def reference(*values: Any, **attrs: Any) -> list[Any]:
        arrays = [view(value_of(handle)) for handle in values[:handles]] + [*values[handles:]]
        check([TensorShape(array.shape) for array in arrays])
        for handle, new in zip(values, rule(*arrays, **attrs)):
            store(handle, from_numpy(new, handle.dtype.element.kind))
        return []

    def native(*specs: Spec, use_nesterov: bool = False) -> Native:
        return Native("update", [UPDATES.index(kernel or ""), handles, grad_at, use_nesterov])

    return define_op(
        type,
        inputs,
        infer=infer,
        reference=reference,
        native=kernel and native,
        stateful=True,
        differentiable=False,
        **more,
    )


AssignAddVariableOp = define_update(
    "AssignAddVariableOp",
    "variable:resource value",
    lambda v, step: [v + step],
    "add",
    accepts=NUMBERS,
)
AssignSubVariableOp = define_update(
    "AssignSubVariableOp",
    "variable:resource value",
    lambda v, step: [v - step],
    "subtract",
    accepts=NUMBERS,
)
