"""Branches and loops as things that can be added to, also after they are built.

`cond` and `while_loop` use these classes once. Differentiation comes back later, to `carry` a list
through them, and builds the backward branches and loops from the same classes.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf.control_flow import primitives
from minitf.control_flow.primitives import Switch
from minitf.core import Context, Graph, GraphTensor, OpDef, Operation, TensorShape, reach
from minitf.ops.array.identity import Identity

Action = Callable[[GraphTensor], Any]


def _add(
    owner: Any, op_def: OpDef, inputs: Sequence[GraphTensor], home: Context | None, **attrs: Any
) -> Operation:
    """Add an op on exactly these inputs, named after `owner`, with its outputs in `home`."""
    with owner.graph.setting(prefix=owner.name):
        return owner.graph.add_op(
            op_def, tuple(inputs), attrs, owner.graph.unique_name(op_def.type), home
        )


class Cond:
    """A predicate and its two branches, false first. Both share one Switch for each tensor."""

    def __init__(self, graph: Graph, outer: Context | None, name: str, pred: GraphTensor) -> None:
        self.graph, self.outer, self.name, self.pred = graph, outer, name, pred
        self.branches = (Branch(self, False), Branch(self, True))
        self.switches: dict[GraphTensor, Operation] = {}

    def add_pivots(self) -> Cond:
        """Give each branch an op that is live when it is taken: the predicate, switched."""
        for branch in self.branches:
            pred = branch.capture(self.pred)
            with self.graph.inside(branch):
                branch.pivots.append(_add(self, Identity, [pred], branch))
        return self

    def switch(self, tensor: GraphTensor) -> Operation:
        """The Switch that takes `tensor` into the branches."""
        if tensor not in self.switches:
            with self.graph.inside(self.outer):
                self.adopt(_add(self, primitives.Switch, [tensor, self.pred], self.outer))
        return self.switches[tensor]

    def adopt(self, switch: Operation) -> None:
        """Make the outputs of `switch` the doors into the branches."""
        self.switches.setdefault(switch.inputs[0], switch)
        for output, branch in zip(switch.outputs, self.branches):
            output.context, output.outer = branch, switch.inputs[0]

    def merge(self, if_false: GraphTensor, if_true: GraphTensor) -> GraphTensor:
        """The value from the branch that is taken, for use outside."""
        sides = [reach(x, branch) for x, branch in zip((if_false, if_true), self.branches)]
        with self.graph.inside(self.outer):
            return _add(self, primitives.Merge, sides, self.outer).outputs[0]


class Branch(Context):
    """One side of a cond."""

    def __init__(self, cond: Cond, side: bool) -> None:
        super().__init__(cond.graph, cond.outer, cond.name)
        self.cond, self.side = cond, side
        self.description = (
            f"the {str(side).lower()} branch of '{cond.name[:-1]}', "
            "because it has no value when the other branch is taken"
        )

    def bring_in(self, tensor: GraphTensor) -> GraphTensor:
        """This side of the tensor's Switch."""
        return self.cond.switch(tensor).outputs[self.side]

    def needs_pivot(self, inputs: tuple[GraphTensor, ...]) -> bool:
        """Every input has come through a Switch, so only an op without inputs needs telling."""
        return not inputs

    def carry(self, value: GraphTensor, action: Action) -> GraphTensor:
        """`action(value)` if this branch is taken, and else `value`."""
        sides = [branch.capture(value) for branch in self.cond.branches]
        with self.graph.inside(self):
            sides[self.side] = action(sides[self.side])
        return self.cond.merge(*sides)


class Loop(Context):
    """A frame. Each loop variable is a ring of ops:

    Enter -> Merge -> Switch -> (false) Exit
               ^         | (true)
         NextIteration <- the body
    """

    pred: GraphTensor  # The output of LoopCond.

    def __init__(self, graph: Graph, outer: Context | None, name: str) -> None:
        super().__init__(graph, outer, name)
        self.description = f"the loop '{name[:-1]}', because it has another value on each trip"
        self.merges: list[Operation] = []
        self.exits: dict[Operation, GraphTensor] = {}  # By Switch.

    def enter(self, value: GraphTensor, is_constant: bool = False) -> GraphTensor:
        """Take `value` in, for the first trip; or if it `is_constant`, for every trip."""
        value, scope = reach(value, self.outer), self.graph.scope
        blocks = scope.blocks if scope.context is self.outer else ()
        with self.graph.setting(context=self.outer, blocks=blocks):
            attrs = {"frame_name": self.name[:-1], "is_constant": is_constant}
            return _add(self, primitives.Enter, [value], self, **attrs).outputs[0]

    def bring_in(self, tensor: GraphTensor) -> GraphTensor:
        """A tensor from outside is an *invariant*: the same on every trip."""
        return self.enter(tensor, is_constant=True)

    def needs_pivot(self, inputs: tuple[GraphTensor, ...]) -> bool:
        """An op would run once too often if it read only invariants and the condition's values."""
        body_start = self.pred.op.index if hasattr(self, "pred") else 0
        return all(
            x.context is self and (x.outer is not None or x.op.index < body_start) for x in inputs
        )

    def _inner(self, op_def: OpDef, *inputs: GraphTensor) -> Operation:
        with self.graph.inside(self):
            return _add(self, op_def, [reach(x, self) for x in inputs], self)

    def merge(self, entered: GraphTensor, shape: TensorShape) -> GraphTensor:
        """Start a loop variable, whose values on all trips have `shape`. `close` finishes it."""
        op = self._inner(primitives.Merge, entered, entered)
        op.outputs[0].shape = shape
        self.merges.append(op)
        self.pivots = self.pivots or [op]
        return op.outputs[0]

    def set_condition(self, pred: Any) -> None:
        """End the condition and begin the body."""
        self.pred = self._inner(primitives.LoopCond, pred).outputs[0]
        self.add_body_pivot()

    def add_body_pivot(self) -> None:
        """Add an op that is live on the trips on which the condition holds."""
        self.pivots.append(self._inner(Identity, self.switch(self.pred).outputs[1]))

    def switch(self, merged: GraphTensor) -> Operation:
        """Send a loop variable to the body (output 1) or, when the loop is over, out (output 0)."""
        return self._inner(primitives.Switch, merged, self.pred)

    def exit(self, switch: Operation) -> GraphTensor:
        """A loop variable's last value, for use outside."""
        if switch not in self.exits:
            with self.graph.inside(self):
                self.exits[switch] = _add(
                    self, primitives.Exit, switch.outputs[:1], self.outer
                ).outputs[0]
        return self.exits[switch]

    def close(self, merged: GraphTensor, next_value: Any) -> None:
        """Finish a loop variable with the back edge that brings its value for the next trip."""
        primitives.close_loop(
            merged.op, self._inner(primitives.NextIteration, next_value).outputs[0]
        )

    def carry(self, value: Any, action: Action) -> GraphTensor:
        """Add a loop variable that starts at `value` and goes through `action` on each trip."""
        merged = self.merge(self.enter(value), value.shape)
        switch = self.switch(merged)
        with self.graph.inside(self):
            self.close(merged, action(switch.outputs[1]))
        return self.exit(switch)

    def is_variable_switch(self, op: Operation) -> bool:
        """Whether `op` is the Switch of one of this loop's variables."""
        return op.is_a(Switch) and op.inputs[1] is getattr(self, "pred", None)


def carry_through(inside_out: Sequence[Any], action: Action) -> Action:
    """`action`, done in the innermost of these contexts to a value from outside the outermost."""
    for context in inside_out:
        action = functools.partial(context.carry, action=action)
    return action
