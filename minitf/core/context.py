"""The part of control flow that a graph must know about: where a tensor may be used.

An op in a loop or a branch cannot simply read a tensor from outside. The value has to come in
through an Enter or a Switch, so that it is there on every trip, or is dead when the
branch is not taken. That is *capturing*, and it happens whenever an op is created.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf.core.support.messages import describe_origin
from minitf.core.tensor import GraphTensor
from minitf_c.node import Node


class Context:
    """A loop or one branch of a cond. `minitf.control_flow` has the two subclasses.

    A pivot is an op that is live exactly when the context's ops should run. An op with no input
    that says so, such as a constant, waits for the last of `pivots`. A loop has two: one for its
    condition, and one for its body.

    A backward context mirrors a `forward` one, and gets that one's tensors by calling `recall`.
    """

    description = "a loop or branch"

    def __init__(self, graph: Any, outer: Context | None, name: str) -> None:
        self.graph, self.outer, self.name = graph, outer, name
        self.captures: dict[GraphTensor, GraphTensor] = {}
        self.pivots: list[Any] = []
        self.forward: Context | None = None
        self.recall: Callable[[GraphTensor], GraphTensor] | None = None

    def capture(self, tensor: GraphTensor) -> GraphTensor:
        """The stand-in here for a tensor of another context, made on first use."""
        if tensor not in self.captures:
            if self.recall is not None and tensor.context is self.forward:
                self.captures[tensor] = self.recall(tensor)
            else:
                outside = reach(tensor, self.outer)
                if outside not in self.captures:
                    self.captures[outside] = self.bring_in(outside)
                    self.captures[outside].outer = outside
                self.captures[tensor] = self.captures[outside]
        return self.captures[tensor]

    def bring_in(self, tensor: GraphTensor) -> GraphTensor:
        """Build the op that captures a tensor of the context just outside."""
        raise NotImplementedError

    def needs_pivot(self, inputs: tuple[GraphTensor, ...]) -> bool:
        """Would an op on these inputs run when it should not?"""
        raise NotImplementedError


def reach(tensor: Any, context: Context | None) -> GraphTensor:
    """`tensor` as an op in `context` may use it."""
    if tensor.context is context:
        return tensor
    if context is None:
        raise ValueError(trapped(f"'{tensor.name}'", tensor.op, tensor.context, "used"))
    return context.capture(tensor)


def trapped(what: str, op: Node, context: Context | None, use: str) -> str:
    """Why something that was made inside `context` cannot be used or fetched outside it."""
    assert context is not None
    return (
        f"{what} cannot be {use} outside {context.description}.\n"
        f"  created at {describe_origin(op.origin)}\n"
        "Return it from the function that made it, and use the result of the tf.cond or "
        "tf.while_loop. A tf.TensorArray keeps the value of every trip."
    )


def encloses(outer: Context | None, inner: Context | None) -> bool:
    """Whether `inner` is `outer` or lies within it. None is the graph's top level."""
    while inner is not outer and inner is not None:
        inner = inner.outer
    return inner is outer


def uncaptured(tensor: GraphTensor) -> GraphTensor:
    """The tensor that `tensor` stands in for, through any number of captures."""
    while tensor.outer is not None:
        tensor = tensor.outer
    return tensor
