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
from collections.abc import Iterator
from typing import Any

from minitf.autodiff import jacobians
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
    joined,
    nest,
    start_recording,
    stop_recording,
    thread_state,
)
from minitf.ops.math.arithmetic import AddN
from minitf.ops.state.variable import Variable
from minitf_c.tape import Tape, TapeTraversal
from minitf_c.tensor import load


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
            source = _source(x)
            self.record.watch(source)
            if isinstance(x, Variable):
                self._variables[id(source)] = x

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that it watches, in the order of their first use."""
        return tuple(self._variables.values())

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
        results = backward(record, ys, weights, xs, zeros, observer)
        if not self._persistent:
            self._tape = None
        return nest.refill(sources, iter(results))

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """Every element's gradient, in the shape of `target` followed by that of each source.

        It takes one backward pass for each element. The last two arguments are only hints.
        """
        y, xs = convert_to_tensor(target), nest.flatten(sources)
        with self._passes(y, xs, unconnected_gradients) as one_pass:
            return nest.refill(sources, iter(jacobians.jacobian(one_pass, y, xs)))

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of each row of `target` for the same row of `source`. Rows must not mix."""
        y = convert_to_tensor(target)
        with self._passes(y, [source], unconnected_gradients) as one_pass:
            return jacobians.batch_jacobian(one_pass, y, source)

    @contextlib.contextmanager
    def _passes(self, y: Tensor, xs: list[Any], unconnected: Any) -> Iterator[jacobians.Backward]:
        record, zeros = self.record, UnconnectedGradients(unconnected) is UnconnectedGradients.ZERO
        if not self._persistent:
            self.__exit__()
        yield lambda seed: backward(record, [y], [seed], xs, zeros)
        if not self._persistent:
            self._tape = None


def _source(x: Any) -> Tensor:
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


def backward(
    record: Tape,
    ys: list[Any],
    weights: Any,
    xs: list[Any],
    zeros: bool = False,
    observer: Observer | None = None,
) -> list[Any]:
    """Run the traversal over `record`, which is left as it is."""
    graph, sources = current_graph(), list(map(_source, xs))
    if graph is not None:
        limited = _LimitedTraversal(graph, observer)
        limited.recorded = record.producers
        return limited.differentiate(ys, sources, weights, "gradient_tape", (), zeros)
    traversal = TapeTraversal(record, _add, zero_gradient, no_gradient)
    outer = thread_state().observer
    traversal.observer = joined(outer, observer) if observer else outer
    targets = list(map(_source, ys))
    seeds = [seed_for(_value(y), given) for y, given in zip(targets, weights)]
    results = traversal.run(targets, seeds, sources)
    return [zero_gradient(x) if zeros and g is None else g for x, g in zip(sources, results)]


def _value(source: Tensor) -> Tensor:
    if isinstance(source, GraphTensor):
        raise TypeError(f"'{source.name}' belongs to a graph. Use tf.gradients, in that graph.")
    return load(source) if source.dtype.is_handle else source


def _add(tensor: Tensor, partials: list[Tensor]) -> Tensor:
    return AddN(*partials)


class _LimitedTraversal(GraphTraversal):
    """In a graph, passes only the ops that were made while the tape was open."""

    recorded: dict[int, Node]

    def producer(self, tensor: GraphTensor) -> Node | None:
        if (
            tensor.outer is not None
        ):  # What captures it for a loop or branch may be older than the tape.
            return super().producer(tensor)
        return self.recorded.get(id(tensor))
