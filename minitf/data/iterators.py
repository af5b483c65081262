"""A position in a dataset. A graph moves it on through a `py_function` op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.autodiff.python_ops import py_function
from minitf.core import current_graph, dtypes, errors, nest, require_graph
from minitf.data.elements import to_tensors
from minitf.ops.array.creation import Const


class Iterator:
    """One pass over a dataset, for `next` and `for`."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._stream: Any = dataset._one_pass()

    @property
    def element_spec(self) -> Any:
        """A `TensorSpec` for each tensor of an element."""
        return self._dataset.element_spec

    def get_next(self, name: str | None = None) -> Any:
        """The next element, or OutOfRangeError. In a graph, each run gives another."""
        if current_graph() is None:
            return self._next_or_raise()
        specs = self.element_spec
        flat = nest.flatten(specs)
        tensors = py_function(
            lambda: tuple(nest.flatten(self._next_or_raise())), [], flat, name or "IteratorGetNext"
        )
        for tensor, spec in zip(tensors, flat):
            tensor.set_shape(spec.shape)
        return nest.pack_sequence_as(specs, tensors)

    def _next_or_raise(self) -> Any:
        if self._stream is None:
            message = "the iterator has not started.\nFirst do session.run(iterator.initializer)."
            raise errors.FailedPreconditionError(None, None, message)
        try:
            return to_tensors(next(self._stream))
        except StopIteration:
            raise errors.OutOfRangeError(None, None, "End of sequence.") from None

    def __iter__(self) -> Iterator:
        if current_graph() is not None:
            raise RuntimeError("A graph cannot loop over an iterator. Loop over its dataset.")
        return self

    def __next__(self) -> Any:
        return to_tensors(next(self._stream)) if current_graph() is None else self.get_next()


class GraphIterator(Iterator):
    """An iterator that a graph starts. Its position is its own, and not a session's."""

    def __init__(self, dataset: Any, one_shot: bool) -> None:
        self._dataset, self._stream = dataset, None
        tensors = [argument.tensor for argument in dataset._arguments]
        if one_shot:
            self._start(*map(_constant_value, tensors))
        else:
            require_graph("An initializable iterator", "Use iter(dataset)")
            self.initializer = py_function(self._start, tensors, [], "MakeIterator")

    def _start(self, *values: Any) -> None:
        for argument, value in zip(self._dataset._arguments, values):
            argument.set(value)
        self._stream = _on_demand(self._dataset)


def _on_demand(dataset: Any) -> Any:
    yield from dataset._one_pass()


def _constant_value(tensor: Any) -> Any:
    if not tensor.op.is_a(Const):
        raise ValueError(
            f"A one-shot iterator needs constant data, and '{tensor.name}' is computed or fed.\n"
            "Use make_initializable_iterator()."
        )
    return tensor.op.attrs["value"]


def traced_pass(dataset: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Start a pass in a `tf.function`: how many turns a loop takes, and the element of a turn."""
    iterator = GraphIterator(dataset, one_shot=False)
    if dataset._size is not None:
        turns = ops.constant(int(min(dataset._size, dtypes.int32.max)))
    else:

        def count() -> int:
            """The loop needs its length first, so the elements are kept in memory."""
            elements = list(iterator._stream)
            iterator._stream = iter(elements)
            return len(elements)

        turns = ops.reshape(py_function(count, [], dtypes.int32), [])
    return turns, lambda turn: iterator.get_next()
