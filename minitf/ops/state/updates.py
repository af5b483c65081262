"""Ops that change a variable in place, in one step that other threads cannot interrupt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import NUMBERS, Native, OpDef, Spec, TensorShape, define_op
from minitf.ops.state.variable_ops import value_of
from minitf_c.tensor import from_numpy, store, view

UPDATES = ["add", "subtract", "descent", "adam", "momentum"]  # The native kernel's rules.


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
        inputs = dict(handles=handles, gradient_at=grad_at)
        return Native(
            "update", dict(inputs, rule=UPDATES.index(kernel or ""), nesterov=use_nesterov)
        )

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
