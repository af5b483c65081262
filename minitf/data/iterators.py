"""A position in a dataset. An iterator owns all that changes while a dataset is read.

A graph starts one, asks whether it has more, and moves it on through `py_function` ops.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

from minitf import ops
from minitf.autodiff.python_ops import py_function
from minitf.core import (
    EagerTensor,
    GraphTensor,
    Nest,
    Tensor,
    TensorSpec,
    convert,
    current_graph,
    dtypes,
    eagerly,
    errors,
    nest,
    paused,
    require_graph,
)
from minitf.data.description import Description, Feeds
from minitf.data.elements import map_leaves, to_tensors
from minitf.data.streams import Element, Stream
from minitf.ops.array.creation import Const
from minitf.train.tracking import Trackable

_MOST_TRACED_STEPS = 1000


class _Pass(Stream):
    """One pass over a dataset. Threads may share it, and each element goes to one of them."""

    def __init__(
        self, description: Description, values: Sequence[EagerTensor], seeds: Sequence[str] = ()
    ) -> None:
        feeds = Feeds(dict(zip(map(id, description.inputs), values)), saved_seeds=list(seeds))
        self._seeds, self._asked = feeds.seeds, 0
        self._stream = description.start(feeds)
        self._ahead: list[Element] = []  # What `has_next` had to read.
        self._lock = threading.RLock()

    def __next__(self) -> Element:
        with self._lock:
            if self._ahead:
                return self._ahead.pop()
            self._asked += 1
            for element in self._stream:
                return element
            self._stream = iter(())  # Let go of the feeds and buffers.
            raise StopIteration

    def position(self) -> bytes:
        """All that `resumed` needs to come to the same place."""
        return json.dumps([self._asked - len(self._ahead), self._seeds]).encode()

    @classmethod
    def resumed(cls, description: Description, position: bytes) -> _Pass:
        """A pass that has made the same elements, with the same shuffles, as a saved one."""
        count, seeds = json.loads(position)
        self = cls(description, (), seeds)
        for _ in range(count):
            with contextlib.suppress(errors.OpError):  # The saved pass met this error too.
                if next(self, None) is None:
                    break
        return self

    def has_next(self) -> bool:
        with self._lock:
            for element in self:
                self._ahead.append(element)
                return True
            return False


class Iterator:
    """One pass over a dataset, for `next` and `for`."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._pass: _Pass | None = None

    def _start(self, *values: EagerTensor) -> None:
        self._pass = _Pass(self._description, values)

    def _start_in_graph(self) -> Any:
        inputs = [ops.stop_gradient(tensor) for tensor in self._description.inputs]
        return py_function(self._start, inputs, [], "MakeIterator")

    def _started(self) -> _Pass:
        if self._pass is None:
            message = "the iterator has not started.\nFirst do session.run(iterator.initializer)."
            raise errors.FailedPreconditionError(None, None, message)
        return self._pass

    @property
    def element_spec(self) -> Nest[TensorSpec]:
        """A `TensorSpec` for each tensor of an element."""
        return self._description.spec()

    def get_next(self, name: str | None = None) -> Nest[Tensor]:
        """The next element, or OutOfRangeError. In a graph, each run gives another."""
        if current_graph() is None:
            for element in self._started():
                return to_tensors(element)
            raise errors.OutOfRangeError(None, None, "End of sequence.")
        specs = self.element_spec
        flat = nest.flatten(specs)
        tensors = py_function(
            lambda: tuple(nest.flatten(self.get_next())), [], flat, name or "IteratorGetNext"
        )
        for tensor, spec in zip(tensors, flat):
            tensor.set_shape(spec.shape)
        return nest.pack_sequence_as(specs, tensors)

    def _traced_loop(self) -> tuple[Callable[[], Tensor], Callable[[], Nest[Tensor]]]:
        """For a `for` loop in a `tf.function`: whether there is another element, and that one."""

        def has_next() -> Tensor:
            more = py_function(lambda: self._started().has_next(), [], dtypes.bool, "HasNext")
            more.set_shape([])
            return more

        return has_next, self.get_next

    def __iter__(self) -> Iterator:
        return self if current_graph() is None else _refuse_python_loop()

    def __next__(self) -> Nest[Tensor]:
        return to_tensors(next(self._started())) if current_graph() is None else self.get_next()


class EagerIterator(Iterator, Trackable):
    """An iterator that starts at once. A `tf.function` that is handed it moves it on.

    A checkpoint finds its position in a variable. If a restore changes that, it goes there.
    """

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._saved: Any = None
        self._last_shown = b""
        self._start()

    def _started(self) -> _Pass:
        if self._saved is not None and (position := self._saved.numpy()) != self._last_shown:
            self._pass, self._last_shown = _Pass.resumed(self._description, position), position
        return super()._started()

    def _tracked_children(self) -> dict[str, Any]:
        return {}  # A module that holds an iterator has no more variables for that.

    def _saved_children(self) -> dict[str, Any]:
        with eagerly(), paused():
            self._last_shown = self._started().position()
            if self._saved is None:
                vars(self)["_saved"] = ops.Variable(self._last_shown, False, name="position")
            return {"position": self._saved.assign(self._last_shown)}


class GraphIterator(Iterator):
    """An iterator for sessions. Its position is its own, and not a session's."""

    def __init__(self, description: Description, one_shot: bool) -> None:
        super().__init__(description)
        if one_shot:
            values = [_constant_value(tensor) for tensor in description.inputs]
            with eagerly():
                self._start(*values)
        else:
            require_graph("An initializable iterator", "Use iter(dataset)")
            self.initializer = self._start_in_graph()


class TracedIterator(Iterator):
    """An iterator that a `tf.function` makes. Each call starts a pass of its own."""

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._calls = threading.local()  # A call runs its Python ops on the caller's thread.
        self._steps_traced = 0
        self._start_in_graph()

    def _start(self, *values: EagerTensor) -> None:
        self._calls.current = _Pass(self._description, values)

    def _started(self) -> _Pass:
        if not hasattr(self._calls, "current"):
            message = "this iterator was made in a tf.function, and works only in its calls."
            raise errors.FailedPreconditionError(None, None, message)
        return self._calls.current

    def __next__(self) -> Nest[Tensor]:
        self._steps_traced += 1  # A trace cannot see the end, so list(dataset) would never return.
        if self._steps_traced > _MOST_TRACED_STEPS:
            _refuse_python_loop()
        return self.get_next()


class NumpyIterator(Stream):
    """An iterator whose elements are NumPy arrays."""

    def __init__(self, iterator: Iterator) -> None:
        self._iterator = iterator

    def __next__(self) -> Element:
        return map_leaves(lambda tensor: tensor.numpy(), next(self._iterator))

    next = __next__


def _refuse_python_loop() -> Any:
    raise RuntimeError(
        "Python cannot loop over a dataset while a graph is built, since the end is not known yet."
        "\nUse a `for` statement in a tf.function, or make_one_shot_iterator().get_next()."
    )


def start(description: Description) -> Iterator:
    """An iterator for `iter(dataset)`, in eager mode or in a `tf.function`."""
    graph = current_graph()
    if graph is None:
        return EagerIterator(description)
    return TracedIterator(description) if graph.building_function else _refuse_python_loop()


def _constant_value(tensor: GraphTensor) -> Any:
    if not tensor.op.is_a(Const):
        raise ValueError(
            f"A one-shot iterator needs constant data, and '{tensor.name}' is computed or fed.\n"
            "Use make_initializable_iterator()."
        )
    return convert(tensor.op.attrs["value"], None, None, None)
