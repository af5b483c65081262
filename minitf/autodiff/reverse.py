"""`tf.gradients`: run the traversal over a graph, so that the rules add the backward graph to it.

The result is more graph, made of the same ops. That is why it can be differentiated in its turn.
"""

import enum
import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from minitf import ops
from minitf.autodiff.loops.state import GraphLoopState
from minitf.autodiff.zeros import zero_gradient
from minitf.core import (
    Graph,
    GraphTensor,
    Node,
    Observer,
    Operation,
    Tensor,
    collector_paused,
    convert_to_tensor,
    graph_of,
    joined,
    messages,
    require_graph,
    thread_state,
)
from minitf.ops.array.gathering import GatherV2, UnsortedSegmentSum
from minitf.ops.array.indexed_slices import sparse_form
from minitf.ops.math.arithmetic import AddN
from minitf_c.traversal import Traversal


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
    traversal = GraphTraversal(graph, observer)
    traversal.gate, traversal.colocate = gate_gradients, colocate_gradients_with_ops
    traversal.pairwise = bool(aggregation_method)
    stops = [_source_in(graph, x).op for x in as_list(stop_gradients)]
    zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    weights = weights_for(ys, None if grad_ys is None else as_list(grad_ys))
    results = traversal.differentiate(ys, xs, weights, name, stops, zeros)
    if (outer := thread_state().observer) is not None:
        outer("gradients", ys, xs, results)
    return results


def as_list(value: Any) -> list[Any]:
    """A list or tuple as a list, None as no items, and anything else as one item."""
    return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]


def _source_in(graph: Graph, x: Any) -> Any:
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
        is_known = y.dims is not None and None not in y.dims
        return ops.ones(y.dims if is_known else ops.shape(y), y.dtype, name="Fill")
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


def _as_slices(g: Any, x: GraphTensor) -> Any:
    """If the gradient of a table comes from lookups alone, it is offered as `IndexedSlices`."""
    terms = [] if g is None else g.op.inputs if g.op.is_a(AddN) else [g]
    if terms and x.shape.is_fully_defined() and all(map(_is_of_a_lookup, terms)):
        return sparse_form(g, terms, x.dims)
    return g


def _is_of_a_lookup(g: GraphTensor) -> bool:
    rule_of, is_sum = g.op.forward_op, g.op.is_a(UnsortedSegmentSum)
    return is_sum and rule_of and rule_of.is_a(GatherV2) and g.op.inputs[1].dims is not None


class GraphTraversal(Traversal):
    """The traversal over a graph's operations."""

    gate = colocate = pairwise = False
    loops: GraphLoopState | None = None

    def __init__(self, graph: Graph, observer: Observer | None) -> None:
        outer = thread_state().observer
        self.graph, self.observer = graph, joined(outer, observer) if observer else outer

    def differentiate(
        self, ys: Any, xs: Any, weights: Any, name: str | None, stops: Any, zeros: bool
    ) -> list[Any]:
        """Seed, traverse, and give None or `zeros` to the xs that nothing reached."""
        graph = self.graph
        with graph.as_default(), graph.name_scope(name or "gradients"), collector_paused():
            ys, xs = [convert_to_tensor(y) for y in ys], [_source_in(graph, x) for x in xs]
            if graph.has_control_flow:
                self.loops = GraphLoopState(graph, self.observer)
                results = self.loops.run(self, ys, lambda ys: map(seed_for, ys, weights), xs, stops)
            else:
                results = self.run(ys, list(map(seed_for, ys, weights)), xs, stops)
            results = [self.zeros(x) if g is None and zeros else g for x, g in zip(xs, results)]
            return [_as_slices(g, x) if x.dims else g for x, g in zip(xs, results)]

    def producer(self, tensor: GraphTensor) -> Node | None:
        """In a graph, every tensor knows its op."""
        return tensor.op

    def apply_rules(self, op: Operation, grads: list[Any]) -> list[Any]:  # type: ignore[override]
        """Call the rules in a scope of their own, and let the new ops remember `op`."""
        graph, rules = self.graph, super().apply_rules
        device = op.device if self.colocate else graph.scope.device
        prefix = graph.unique_name(f"{op.name}_grad") + "/"
        with graph.setting(prefix=prefix, forward_op=op, device=device), self._where(op):
            partials = self.loops.apply_rules(op, grads, rules) if self.loops else rules(op, grads)
            for x, g in zip(op.inputs, partials):
                if g is not None and not g.dtype.is_list and x.shape.is_compatible_with(g.shape):
                    g.set_shape(x.shape)
            if self.gate and len(set(partials) - {None}) > 1 and not op.op_def.is_control_flow:
                partials = ops.tuple(partials)
        return partials

    def add(self, tensor: GraphTensor, partials: list[GraphTensor]) -> Tensor:
        """Sum on each device first, so that only one tensor has to leave it."""
        sums = []
        with self._where(tensor):
            for device in sorted({g.device for g in partials}):
                with self.graph.setting(device=device):
                    sums.append(self._sum([g for g in partials if g.device == device]))
            return self._sum(sums)

    def _sum(self, terms: list[Any]) -> Tensor:
        return functools.reduce(AddN, terms) if self.pairwise or len(terms) == 1 else AddN(*terms)

    def _where(self, forward: Operation | GraphTensor) -> AbstractContextManager[None]:
        """The gradient of what is in a loop or a branch is built in a loop or branch too."""
        return self.loops.beside(forward) if self.loops else nullcontext()

    def zeros(self, tensor: GraphTensor) -> Tensor:
        """The gradient of a tensor that nothing depends on."""
        return self.loops.zeros(tensor) if self.loops else zero_gradient(tensor)

    no_gradient = staticmethod(no_gradient)
