"""How one op moves a tangent: from how its inputs move to how its outputs do.

    elementwise     the slopes that its gradient uses, added up        d(x * y) = dx * y + dy * x
    linear          the op itself, on the tangent                      d(sum(x)) = sum(dx)
    bilinear        the op twice                                       d(a @ b) = da @ b + a @ db
    a rule          what `@op.tangent` has registered
    anything else   its gradient rule, transposed

A gradient rule computes `Jᵀ u`, which is linear in `u`. Differentiating that with respect to `u`,
with the seed `v`, gives `J v`. So every op that has a gradient has a tangent, a student's too.
"""

import functools
import operator
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import no_gradient
from minitf.autodiff.tape import GradientTape
from minitf.autodiff.zeros import zero_gradient
from minitf.core import Node, Tensor, nest

Tangents = list[Any]  # For each tensor: its tangent, or None if it does not move.


def output_tangents(op: Node, tangents: Tangents) -> Tangents:
    """The tangents of the outputs of `op`, from those of its inputs."""
    tangents = [dx if op.rules.reaches(i) else None for i, dx in enumerate(tangents)]
    moving = [y.dtype.is_differentiable for y in op.outputs]
    if all(dx is None for dx in tangents) or not any(moving):
        return [None] * len(op.outputs)
    results = nest.flatten(_rule_for(op)(op, tangents))
    return [dy if moves else None for dy, moves in zip(results + [None] * len(moving), moving)]


def _rule_for(op: Node) -> Any:
    op_def = op.op_def
    if op.rules is not op_def.rules:  # A custom gradient stands for the derivative.
        return _transposed
    if op_def.tangent_rule is not None:
        return lambda op, tangents: op_def.tangent_rule(op, *_or_zeros(op.inputs, tangents))
    if op_def.linear_in:
        return _linear
    if op_def.bilinear_in:
        return _bilinear
    return _elementwise if getattr(op_def, "slopes", None) else _transposed


def _or_zeros(inputs: Any, tangents: Tangents) -> Tangents:
    return [
        zero_gradient(x) if dx is None and x.dtype.is_differentiable else dx
        for x, dx in zip(inputs, tangents)
    ]


def _elementwise(op: Node, tangents: Tangents) -> Tensor:
    slopes, (z,) = op.op_def.slopes, op.outputs
    terms = [slopes[i](dx, *op.inputs, z) for i, dx in enumerate(tangents) if dx is not None]
    total = functools.reduce(operator.add, terms)
    is_whole = len(op.inputs) == 1 or (total.dims == z.dims and z.shape.is_fully_defined())
    return total if is_whole else ops.broadcast_to(total, ops.shape_of(z))


def _linear(op: Node, tangents: Tangents) -> Any:
    names, inputs = op.op_def.linear_in.split(), list(op.inputs)
    places = [i for i, role in enumerate(op.op_def.roles(len(inputs))) if role.name in names]
    if all(tangents[i] is None for i in places):
        return None
    for i in places:
        if inputs[i].dtype.is_differentiable:
            inputs[i] = zero_gradient(inputs[i]) if tangents[i] is None else tangents[i]
    return inputs[0] if op.op_def.passes_on else op.op_def(*inputs, **op.attrs)


def _bilinear(op: Node, tangents: Tangents) -> Tensor:
    terms = [
        op.op_def(*op.inputs[:i], dx, *op.inputs[i + 1 :], **op.attrs)
        for i, dx in enumerate(tangents)
        if dx is not None
    ]
    return functools.reduce(operator.add, terms)


def _transposed(op: Node, tangents: Tangents) -> Tangents:
    rules, moved = op.rules, [i for i, dx in enumerate(tangents) if dx is not None]
    if rules.joint is None and not rules.by_input:
        raise no_gradient(op)
    seeds = [ops.ones_like(y) if y.dtype.is_floating else None for y in op.outputs]
    watched = [u for u in seeds if u is not None]
    with GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(watched)
        u = seeds[0] if len(seeds) == 1 else seeds
        grads = rules.joint(op, u) if rules.joint else {i: rules.by_input[i](op, u) for i in moved}
    reached = [i for i in moved if grads[i] is not None]
    found = iter(
        tape.gradient([grads[i] for i in reached], watched, [tangents[i] for i in reached])
    )
    results = [None if u is None else next(found) for u in seeds]
    return [dy.dense() if isinstance(dy, ops.IndexedSlices) else dy for dy in results]
