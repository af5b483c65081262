"""`GradientTape`: record eager ops, and then run the traversal over the record.

>>> import minitf as tf
>>> x = tf.Variable(7.0)
>>> with GradientTape() as tape:
...     y = x * x * 0.1
>>> round(float(tape.gradient(y, x)), 6)
1.4

The rules are the ones that `tf.gradients` uses. Here their ops compute at once, and an outer tape
can record them, which gives second derivatives. Inside a graph the tape notes the operations
themselves, and the traversal passes only those.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from minitf.autodiff.reverse import (
    GraphTraversal,
    UnconnectedGradients,
    no_gradient,
    seed_for,
    weights_for,
)
from minitf.autodiff.zeros import zero_gradient
from minitf.core import (
    EagerTensor,
    GraphTensor,
    Node,
    Observer,
    Operand,
    Tensor,
    convert_to_tensor,
    current_graph,
    eagerly,
    joined,
    nest,
    recording,
    start_recording,
    stop_recording,
    thread_state,
)
from minitf.ops.array.indexed_slices import IndexedSlices, add_up
from minitf.ops.math.arithmetic import AddN
from minitf.ops.state.variable import Variable
from minitf_c.tape import Tape, TapeTraversal
from minitf_c.tensor import key_of


class GradientTape:
    """Records the ops that run in its `with` block on watched tensors and trainable variables.

    It answers one `gradient` call and then frees what it has kept, unless it is `persistent`.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._recording: Any = None  # While it records: its record, and the thread that it is on.
        self._tape: Tape | None = Tape()
        self._tape.watches_variables = watch_accessed_variables
        self._variables = self._tape.variables

    def __enter__(self) -> GradientTape:
        if self._recording:
            raise ValueError("This tape is recording already.")
        self._recording = self.record, start_recording(self.record)
        return self

    def __exit__(self, *error: object) -> None:
        if self._recording:
            stop_recording(*self._recording)
            self._recording = None

    @property
    def record(self) -> Tape:
        """The entries, for the traversal and for pictures."""
        if self._tape is None:
            raise RuntimeError(
                "This tape has given its one gradient, and freed its record.\n"
                "Ask for all gradients in one call, or use tf.GradientTape(persistent=True)."
            )
        return self._tape

    def watch(self, tensor: Any) -> None:
        """Record what is computed from these tensors or variables from now on."""
        for x in nest.flatten(tensor):
            if not isinstance(x, Operand):
                raise ValueError(
                    f"A tape watches tensors, not {type(x).__name__}. Use tf.constant first."
                )
            source = source_of(x)
            self.record.watch(source)
            if isinstance(x, Variable):
                self._variables[key_of(source)] = x

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that it watches, in the order of their creation."""
        return tuple(sorted(self._variables.values(), key=lambda variable: variable.number))

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Leave the ops of a `with` block off the tape."""
        if not self._recording:
            raise RuntimeError("This tape is not recording, so it cannot be stopped.")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forget all that was recorded and watched."""
        self.record.producers.clear()
        self.record.reads.clear()
        self._variables.clear()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        *,
        observer: Observer | None = None,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, nested as they are.

        It is None for a source that was not watched, or that the target does not depend on.
        """
        record = self.record
        if not self._persistent:
            self.__exit__()
        ys, xs = nest.flatten(target), nest.flatten(sources)
        if (outer := thread_state().observer) is not None:
            outer("backward", self, ys, xs)
        given = None if output_gradients is None else nest.flatten(output_gradients)
        weights = weights_for(ys, given)
        zeros = unconnected_gradients is not UnconnectedGradients.NONE and (
            UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        )
        results = backward(record, ys, weights, xs, zeros, observer, not self._persistent)
        if not self._persistent:
            self._tape = None
        return nest.refill(sources, iter(results))

    @contextlib.contextmanager
    def _used_up(self, targets: list[Any]) -> Iterator[tuple[Tape, list[Any]]]:
        """The record and the targets, for several backward passes that count as one."""
        record = self.record
        if not self._persistent:
            self.__exit__()
        yield record, [convert_to_tensor(_on_record(y, record)) for y in targets]
        if not self._persistent:
            self._tape = None

    jacobian: Callable[..., Any]  # These two stand in `jacobians.py`.
    batch_jacobian: Callable[..., Any]


def source_of(x: Any) -> Any:
    """The tensor that derivatives are taken for: `x` itself, or a variable's handle."""
    if type(x) is EagerTensor and current_graph() is None:
        return x
    if isinstance(x, Variable):
        return x.handle
    if not isinstance(x, Tensor):
        raise TypeError(
            f"A tape needs tensors or variables, not {x!r:.80}.\n"
            "It cannot see through NumPy or .numpy(): compute with tf functions from start to end."
        )
    return convert_to_tensor(x)


def _on_record(y: Any, record: Tape) -> Any:
    """A variable can be a target too. Its read then belongs on the tape."""
    if not isinstance(y, Variable):
        return y
    with recording(record):
        return y.read_value()


def backward(
    record: Tape,
    ys: list[Any],
    weights: Any,
    xs: list[Any],
    zeros: bool = False,
    observer: Observer | None = None,
    consume: bool = False,
) -> list[Any]:
    """Run the traversal over `record`, which stays as it is unless it may `consume` it."""
    graph, ys = current_graph(), [_on_record(y, record) for y in ys]
    if graph is not None and not any(type(y) is EagerTensor and record.follows((y,)) for y in ys):
        # In a graph or a tf.function. The usual, eager case follows.
        limited = _LimitedTraversal(graph, observer)
        limited.recorded = record.producers
        sources = list(map(source_of, xs))
        return limited.differentiate(ys, sources, weights, "gradient_tape", (), zeros)
    with contextlib.nullcontext() if graph is None else eagerly():
        targets, sources = list(map(source_of, ys)), list(map(source_of, xs))
    for y in targets:
        if isinstance(y, GraphTensor):
            raise TypeError(f"'{y.name}' belongs to a graph. Use tf.gradients, in that graph.")
    traversal = TapeTraversal(record, _add, zero_gradient, no_gradient)
    outer = thread_state().observer
    traversal.observer = joined(outer, observer) if observer else outer
    traversal.consumes = consume
    results = traversal.run(targets, list(map(seed_for, targets, weights)), sources)
    return [zero_gradient(x) if zeros and g is None else g for x, g in zip(sources, results)]


def _add(tensor: Tensor, partials: list[Any]) -> Tensor:
    is_sparse = type(partials[0]) is IndexedSlices and len(set(map(type, partials))) == 1
    return add_up(partials) if is_sparse else AddN(*partials)


class _LimitedTraversal(GraphTraversal):
    """In a graph, passes only the ops that were made while the tape was open."""

    recorded: dict[int, Node]

    def producer(self, tensor: GraphTensor) -> Node | None:
        if (
            tensor.outer is not None
        ):  # What captures it for a loop or branch may be older than the tape.
            return super().producer(tensor)
        return self.recorded.get(id(tensor))
