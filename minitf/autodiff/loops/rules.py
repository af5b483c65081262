"""The gradients of the control-flow ops. Turn every arrow round, and each becomes another:

Switch <-> Merge        Enter <-> Exit        NextIteration <-> NextIteration

Unlike other rules, these are also given the `state` of `state.py`, which knows the backward loops.
"""

from typing import Any

from minitf import ops
from minitf.control_flow.contexts import Loop
from minitf.control_flow.primitives import Enter, Exit, Merge, NextIteration, Switch
from minitf.core import GraphTensor, Operation, Tensor, messages
from minitf.ops.array.creation import ZerosLike
from minitf.ops.math.arithmetic import AddN


def loop_switched_by(op: Any) -> Loop | None:
    """The loop, if `op` is the Switch of one of its variables."""
    context = getattr(op, "context", None)
    return context if isinstance(context, Loop) and context.is_variable_switch(op) else None


def _backward_loop(op: Operation, forward: Any, state: Any) -> Loop:
    if not isinstance(forward, Loop):
        cause = LookupError(
            "a loop that was put together by hand has no gradient.\nBuild it with tf.while_loop."
        )
        raise LookupError(messages.explain(cause, f"{op.type} '{op.name}'", (), op.origin))
    return state.mirror(forward)


@Switch.gradient("data", formula="merge(g)")
def _(op: Operation, g: list[Any], state: Any) -> Tensor | None:
    (data, _), (g_false, g_true) = op.inputs, g
    if state.captures_for_here(op):
        return g_true if g_false is None else g_false
    loop = loop_switched_by(op)
    if loop is not None and op not in state.open_merges:
        # First visit: only the Exit's gradient is there. It starts a variable of the backward loop.
        state.open_merges[op] = state.mirror(loop).merge(g_false, data.shape)
        return state.open_merges[op]
    if loop is not None:
        # Second visit: the gradient has been through the body, and is that variable's next value.
        state.mirror(loop).close(state.open_merges[op], g_true)
        return None
    if op.outputs[0].outer is not None:
        return state.mirror(op.outputs[0].context).cond.merge(g_false, g_true)
    # A bare Switch, outside any cond. A seed does not die with the side that was not taken.
    sides = [
        g if g.op.is_a(ZerosLike) else Switch(g, op.inputs[1])[y.value_index]
        for g, y in zip((g_false, g_true), op.outputs)
    ]
    return Merge(*sides)[0]


@Merge.gradients(formula="switch(g)")
def _(op: Operation, g: list[Any], state: Any) -> list[Tensor]:
    _, index = op.outputs
    if any(x.op.is_a(NextIteration) for x in op.inputs):
        last, going_on = _backward_loop(op, op.context, state).switch(g[0]).outputs
        return [going_on if x.op.is_a(NextIteration) else last for x in op.inputs]
    if op.inputs[0].context is not op.context:
        return [state.mirror(x.context).capture(g[0]) for x in op.inputs]
    return [Switch(g[0], ops.equal(index, i))[1] for i in range(len(op.inputs))]  # A bare Merge.


@Exit.gradient("data", formula="enter(g)")
def _(op: Operation, g: GraphTensor, state: Any) -> Tensor:
    return _backward_loop(op, op.inputs[0].context, state).enter(g)


@NextIteration.gradient("data", formula="g")
def _(op: Operation, g: Tensor, state: Any) -> Tensor:
    return g  # The backward loop gets its own NextIteration on the second visit to the Switch.


@Enter.gradient("data", formula="exit(g)")
def _(op: Operation, g: GraphTensor, state: Any) -> Tensor:
    if state.captures_for_here(op):
        return g
    backward = _backward_loop(op, op.context, state)
    if not op.attrs["is_constant"]:
        return backward.exit(g.op)
    # An invariant was used on every trip, so its gradient is the sum over all of them.
    return backward.carry(state.zeros(op.inputs[0]), lambda total: AddN(total, g))  # type: ignore[arg-type]
