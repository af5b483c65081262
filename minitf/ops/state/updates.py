"""Ops that change a variable in place, in one step that other threads cannot interrupt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core import NUMBERS, EagerTensor, Native, OpDef, Spec, TensorShape, define_op
from minitf.ops.state.variable_ops import value_of
from minitf_c.atomic import compare_and_swap
from minitf_c.tensor import from_numpy, view

# The native kernel's rules.
UPDATES = ["add", "subtract", "descent", "adam", "momentum", "adamax", "rmsprop"]


def update_atomically(handles: tuple[EagerTensor, ...], rule: Callable[..., Any]) -> list[Any]:
    """For references: replace the variables' arrays by `rule(*arrays)`, and return the old ones.

    If another thread changes one of them meanwhile, the rule runs again on what that left.
    """
    while True:
        old = [value_of(handle) for handle in handles]
        arrays = [view(value) for value in old]
        new = [from_numpy(array, value.dtype.kind) for array, value in zip(rule(*arrays), old)]
        if compare_and_swap(handles, old, new):
            return arrays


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
        def checked_rule(*state: Any) -> Any:
            arrays = [*state, *values[handles:]]
            check([TensorShape(array.shape) for array in arrays])
            return rule(*arrays, **attrs)

        update_atomically(values[:handles], checked_rule)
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
