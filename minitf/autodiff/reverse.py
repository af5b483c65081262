"""`tf.gradients`: run the traversal over a graph, so that the rules add the backward graph to it.

The result is more graph, made of the same ops. That is why it can be differentiated in its turn.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf import ops
from minitf.autodiff.loops import rules as rules  # Registers them.
from minitf.autodiff.loops.state import GraphLoopState
from minitf.control_flow.primitives import PRIMITIVES
from minitf.core import (
    EagerTensor,
    Graph,
    GraphTensor,
    Node,
    Operation,
    Tensor,
    collector_paused,
    convert_to_tensor,
    graph_of,
    messages,
    reach,
    require_graph,
)
from minitf.ops.math.arithmetic import AddN
from minitf_c.traversal import Traversal

Observer = Callable[..., None]


class UnconnectedGradients(enum.Enum):
    """What to return for an x that the ys do not depend on."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """How partial gradients are summed: all at once, or two at a time, which holds less memory."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
    *,
    colocate_gradients_with_ops: bool = False,
    observer: Observer | None = None,
) -> list[Any]:
    """The gradient of the sum of all elements of `ys`, for each of `xs`.

    Args:
        ys: A tensor, or a list of them.
        xs: A tensor or variable, or a list of them.
        grad_ys: For each y, the weights of its elements in the sum, in place of ones.
        name: The scope of the new ops.
        gate_gradients: Let none of an op's gradients be used before all of them are ready.
        aggregation_method: An `AggregationMethod`.
        stop_gradients: Tensors to treat as constants.
        unconnected_gradients: "zero" gives zeros in place of None.
        colocate_gradients_with_ops: Label each new op with the device of its forward op.
        observer: Hears each step of the traversal; see `minitf_c/traversal.pyx`.
    """
    ys, xs = as_list(ys), as_list(xs)
    graph = graph_of([*ys, *xs]) or require_graph("tf.gradients", "Use tf.GradientTape")
    if aggregation_method not in (None, 0, 1, 2):
        raise ValueError(f"{aggregation_method!r} is not a tf.AggregationMethod.")
    traversal = GraphTraversal(graph)
    traversal.gate, traversal.colocate = gate_gradients, colocate_gradients_with_ops
    traversal.pairwise, traversal.observer = bool(aggregation_method), observer
    stops = [source_of(graph, x).op for x in as_list(stop_gradients)]
    zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    return traversal.differentiate(
        ys, xs, None if grad_ys is None else as_list(grad_ys), name, stops, zeros
    )


def as_list(value: Any) -> list[Any]:
    """A list or tuple as a list, None as no items, and anything else as one item."""
    return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]


def source_of(graph: Graph, x: Any) -> Any:
    """The tensor at which the gradient for `x` arrives: itself, or a variable's handle."""
    with graph.as_default():
        return x.handle if isinstance(x, ops.Variable) else convert_to_tensor(x)


def weights_for(ys: Sequence[Any], grad_ys: Sequence[Any] | None) -> Sequence[Any]:
    """`grad_ys`, with None for each y if it is None itself."""
    if grad_ys is not None and len(grad_ys) != len(ys):
        raise ValueError(
            f"There are {len(ys)} tensors to differentiate, but {len(grad_ys)} weights for them."
        )
    return [None] * len(ys) if grad_ys is None else grad_ys


def seed_for(y: Tensor, weights: Any) -> Tensor | None:
    """The gradient that the traversal starts from: dy/dy = 1, or the given weights."""
    if not y.dtype.is_differentiable:
        return None
    if weights is None:
        is_eager = type(y) is EagerTensor
        return ops.ones(y.dims, y.dtype) if is_eager else ops.ones_like(y, name="Fill")
    seed = convert_to_tensor(weights, dtype_hint=None if y.dtype.is_list else y.dtype)
    if seed.dtype != y.dtype:
        raise TypeError(f"The weights of a {y.dtype.name} tensor cannot be {seed.dtype.name}.")
    if not seed.shape.is_compatible_with(y.shape):
        return ops.broadcast_to(seed, ops.shape_of(y))
    return seed


def no_gradient(op: Node) -> LookupError:
    """The error for an op that a gradient must pass, and that has no rule."""
    cause = LookupError(
        f"it has no gradient.\nGive it a rule, with @{op.type}.gradient or tf.RegisterGradient, "
        "or put tf.stop_gradient after it."
    )
    label = f"{op.type} '{op.name}'" if isinstance(op, Operation) else op.type
    return LookupError(messages.explain(cause, label, (), op.origin))


class GraphTraversal(Traversal):
    """The traversal over a graph's operations."""

    gate = colocate = pairwise = False

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def differentiate(
        self,
        ys: list[Any],
        xs: list[Any],
        grad_ys: Any,
        name: str | None,
        stops: Sequence[Operation],
        zeros: bool,
    ) -> list[Any]:
        """Seed, traverse, and give None or `zeros` to the xs that nothing reached."""
        graph, here = self.graph, self.graph.scope.context
        with graph.as_default(), graph.name_scope(name or "gradients"), collector_paused():
            self.state = GraphLoopState(graph, self.observer)
            self.loops = self.state  # The base class knows only its hooks.
            ys = [reach(convert_to_tensor(y), here) for y in ys]
            sources = [source_of(graph, x) for x in xs]
            for x in sources:
                self.state.check_source(x)
            seeds: list[Any] = list(map(seed_for, ys, weights_for(ys, grad_ys)))
            seeds = [None if g is None else reach(g, here) for g in seeds]
            with graph.setting(loop_state=self.state, context=here, blocks=graph.scope.blocks):
                results = self.run(ys, seeds, sources, [*stops, *self.state.enclosing_merges()])
            return [self.zeros(x) if g is None and zeros else g for x, g in zip(sources, results)]

    def producer(self, tensor: GraphTensor) -> Node | None:
        """In a graph, every tensor knows its op."""
        return tensor.op

    def apply_rules(self, op: Operation, grads: list[Any]) -> list[Any]:  # type: ignore[override]
        """Call the rules in a scope of their own, and let the new ops remember `op`."""
        graph = self.graph
        device = op.device if self.colocate else graph.scope.device
        prefix = graph.unique_name(f"{op.name}_grad") + "/"
        with graph.setting(prefix=prefix, forward_op=op, device=device):
            partials = super().apply_rules(op, grads)
            if op.op_def not in PRIMITIVES:  # Theirs belong to other contexts, on purpose.
                partials = [None if g is None else reach(g, graph.scope.context) for g in partials]
            for x, g in zip(op.inputs, partials):
                if g is not None and not g.dtype.is_list and x.shape.is_compatible_with(g.shape):
                    g.set_shape(x.shape)
            arrived = {g for g in partials if g is not None}
            if self.gate and len(arrived) > 1 and op.op_def not in PRIMITIVES:
                partials = ops.tuple(partials)
        return partials

    def add(self, tensor: GraphTensor, partials: list[GraphTensor]) -> Tensor:
        """Sum on each device first, so that only one tensor has to leave it."""
        by_device: dict[str, list[Tensor]] = {}
        for g in partials:
            by_device.setdefault(g.device, []).append(g)
        with self.state.beside(tensor):
            sums = []
            for device in sorted(by_device):
                with self.graph.setting(device=device):
                    sums.append(self._sum(by_device[device]))
            return self._sum(sums)

    def _sum(self, terms: list[Tensor]) -> Tensor:
        return functools.reduce(AddN, terms) if self.pairwise or len(terms) == 1 else AddN(*terms)

    def zeros(self, tensor: GraphTensor) -> Tensor:
        """Zeros like `tensor`, which are live whenever its gradient would be."""
        return self.state.zeros(tensor)

    no_gradient = staticmethod(no_gradient)
