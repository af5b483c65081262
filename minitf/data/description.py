"""What a dataset is made of. None of it changes, so any number of iterators can share it.

A dataset that is built in a graph may be given tensors that have no value yet. It only lists
them. Each iterator is fed their values when it starts, and keeps those in its `Feeds`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from minitf import ops
from minitf.core import (
    EagerTensor,
    GraphTensor,
    Nest,
    TensorLike,
    TensorSpec,
    convert,
    convert_to_tensor,
    current_graph,
    dtypes,
    eagerly,
    errors,
    first_tensor,
    paused,
)
from minitf.data.elements import DatasetSpec, Described, map_leaves, to_array, to_tensors
from minitf.data.streams import Element, Stream


@dataclass
class Feeds:
    """One iterator's values for a graph's tensors, and the elements that it has cached."""

    values: dict[int, EagerTensor] = field(default_factory=dict)  # By the id of the graph's tensor.
    cached: dict[object, list[Element]] = field(default_factory=dict)
    seeds: list[str] = field(default_factory=list)  # Of its shuffles so far.
    saved_seeds: list[str] = field(default_factory=list)  # Those that a checkpoint had.

    def seed(self, fresh: str) -> str:
        """The seed for a shuffle that starts now: `fresh`, unless a saved pass is being redone."""
        done = len(self.seeds)
        self.seeds.append(self.saved_seeds[done] if done < len(self.saved_seeds) else fresh)
        return self.seeds[-1]

    def value_of(self, tensor: GraphTensor) -> EagerTensor:
        """What `tensor` was when the iterator started."""
        if id(tensor) not in self.values:
            message = (
                f"This dataset depends on '{tensor.name}', a graph's tensor. Read it in that graph,"
                " with `for` in the tf.function or with make_initializable_iterator()."
            )
            raise errors.FailedPreconditionError(None, None, message)
        return self.values[id(tensor)]


Start = Callable[[Feeds], Stream]


class Table(NamedTuple):
    """Says that the elements are rows of `arrays`, so that a batch can be looked up in one go."""

    arrays: Callable[[Feeds], Element]
    row_numbers: Start


class Description(NamedTuple):
    """How to start a pass over a dataset, and what is known of it beforehand."""

    start: Start
    spec: Callable[[], Nest[TensorSpec]]  # A call, since finding it may mean tracing a function.
    size: float | None  # A count, infinity, or None if it is unknown.
    inputs: tuple[GraphTensor, ...] = ()
    table: Table | None = None


class Argument:
    """Data or a number that a dataset is given: a `value`, or else a graph's tensor in `inputs`."""

    def __init__(self, value: TensorLike, dtype: dtypes.DType | None = None) -> None:
        self.value: Element = None
        self.inputs: tuple[Any, ...] = ()
        if first_tensor(value) is None or isinstance(value, EagerTensor) or current_graph() is None:
            tensor = value if isinstance(value, EagerTensor) else convert(value, dtype, None, None)
            self.value = to_array(tensor)
        else:
            tensor = convert_to_tensor(value)
            self.inputs = (tensor,)
        self.spec = TensorSpec(tensor.shape, tensor.dtype)

    def get(self, feeds: Feeds) -> Element:
        """The value, as an array."""
        return to_array(feeds.value_of(self.inputs[0])) if self.inputs else self.value


def inputs_of(parts: Iterable[Argument | Description]) -> tuple[GraphTensor, ...]:
    """All the graph's tensors that `parts` need."""
    return tuple(tensor for part in parts for tensor in part.inputs)


class Count(Argument):
    """A whole number that a dataset is given. `known` is None if a graph computes it."""

    def __init__(self, name: str, value: TensorLike, least: int | None = None) -> None:
        super().__init__(int(value) if isinstance(value, float) else value, dtypes.int64)
        self._name, self._least = name, least
        self.known = None if self.inputs else self.get(Feeds())

    def get(self, feeds: Feeds) -> int:
        """The value."""
        count = int(super().get(feeds))
        if self._least is not None and count < self._least:
            raise ValueError(f"{self._name} must be at least {self._least}, not {count}.")
        return count


def seed_from_global() -> Any:
    """A seed for a step that was given none. It follows `tf.random.set_seed`."""
    graph = current_graph()
    if graph is not None and graph.seed is not None:
        return graph.seed, graph.version
    with eagerly():
        return int(ops.random_uniform([], maxval=2**62, dtype=dtypes.int64))


class ElementFunction:
    """A user's function of an element, with the Python values that it saw when it was given."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from minitf.data.snapshots import snapshot  # On first use: it is slow to import.

        if not callable(function):
            raise TypeError(f"A dataset's step takes a function, not {function!r:.80}.")
        found: dict[int, GraphTensor] = {}
        self._function = snapshot(function, lambda tensor: found.setdefault(id(tensor), tensor))
        self.inputs = tuple(found.values())

    def _with_inputs(self, replace: Callable[[GraphTensor], Any]) -> Callable[..., Any]:
        from minitf.data.snapshots import snapshot

        return snapshot(self._function, replace) if self.inputs else self._function

    def bind(self, feeds: Feeds) -> Callable[[Element], Any]:
        """The function as one iterator calls it: eagerly, on an element's arrays."""
        function = self._with_inputs(feeds.value_of)
        return lambda element: _call(function, to_tensors(element))

    def result_spec(self, specs: Nest[TensorSpec]) -> Nest[TensorSpec]:
        """The dtypes and shapes that it returns, found without reading any data."""
        try:
            return self._traced_spec(specs)
        except Exception as error:  # It needs values, say for NumPy.
            try:
                return self._sampled_spec(specs)
            except Exception:
                raise error from None

    def _traced_spec(self, specs: Nest[TensorSpec]) -> Nest[TensorSpec]:
        from minitf.tracing import autograph
        from minitf.tracing.function_graph import FunctionGraph

        def placeholder(like: Any) -> Any:
            is_dataset = isinstance(like, DatasetSpec)
            return like.empty() if is_dataset else ops.placeholder(like.dtype, like.shape)

        with FunctionGraph("element_spec").as_default(), paused():
            function = autograph.convert(self._with_inputs(placeholder))
            results = to_tensors(_call(function, map_leaves(placeholder, specs)))
            return map_leaves(lambda y: _spec_of(y, lambda shape: shape), results)

    def _sampled_spec(self, specs: Nest[TensorSpec]) -> Nest[TensorSpec]:
        """One call on zeros shows the dtypes and ranks. The sizes may depend on the data."""

        def zeros(like: Any) -> Any:
            if isinstance(like, DatasetSpec):
                return like.empty()
            return ops.zeros([1 if n is None else n for n in like.shape.sizes or ()], like.dtype)

        with eagerly(), paused():
            results = to_tensors(_call(self._with_inputs(zeros), map_leaves(zeros, specs)))
        return map_leaves(lambda y: _spec_of(y, lambda shape: [None] * shape.rank), results)


def _spec_of(y: Any, loosened: Callable[[Any], Any]) -> Any:
    return y._spec() if isinstance(y, Described) else TensorSpec(loosened(y.shape), y.dtype)


def _call(function: Callable[..., Any], tensors: Any) -> Any:
    """Call a user's function on an element. A plain tuple is spread over its parameters."""
    try:
        result = function(*tensors) if type(tensors) is tuple else function(tensors)
    except StopIteration as error:  # It would pass for the end of the data.
        raise RuntimeError("A dataset's function raised StopIteration.") from error
    return tuple(result) if isinstance(result, list) else result
