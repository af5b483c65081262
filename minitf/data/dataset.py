"""`Dataset`: a recipe for a stream of examples, which can be run any number of times.

Each method wraps the stream in one more generator from `streams.py`. Nothing is computed until
someone iterates.

>>> squares = Dataset.range(5).map(lambda n: n * n)
>>> [batch.numpy().tolist() for batch in squares.batch(2)]
[[0, 1], [4, 9], [16]]
"""

from __future__ import annotations

import builtins
import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Tensor,
    TensorShape,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    current_graph,
    dtypes,
    eagerly,
    nest,
)
from minitf.data import elements, iterators, streams
from minitf.data.elements import Argument, call, map_leaves, to_array, to_tensors

AUTOTUNE = -1
INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -2
_ENDLESS = float("inf")


class Dataset:
    """Elements that all have one structure: a tensor, or tuples and dicts of tensors.

    Start with `from_tensor_slices`, `from_generator` or `range`. All work is done on the calling
    thread, so `num_parallel_calls`, `deterministic` and `name` are only hints.
    """

    def __init__(
        self,
        one_pass: Callable[[], Iterator[Any]],
        spec: Callable[[], Any],
        size: float | None,
        arguments: Sequence[Argument] = (),
    ) -> None:
        self._one_pass, self._spec = one_pass, spec
        self._size = size  # A count, _ENDLESS, or None if it is unknown.
        self._arguments = [argument for argument in arguments if argument.tensor is not None]

    def _then(
        self,
        step: Callable[[Iterator[Any]], Iterator[Any]],
        size: float | None,
        *more: Argument,
        spec: Callable[[], Any] | None = None,
    ) -> Dataset:
        arguments = [*self._arguments, *more]
        return Dataset(lambda: step(self._one_pass()), spec or self._spec, size, arguments)

    # Sources

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """A dataset whose one element is `tensors`."""
        given = map_leaves(Argument, tensors)
        return Dataset(
            lambda: iter([map_leaves(Argument.get, given)]),
            lambda: map_leaves(lambda argument: argument.spec, given),
            1,
            nest.flatten(given),
        )

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """The rows of `tensors`, which must all have the same number of them."""
        whole = Dataset.from_tensors(tensors)
        shapes = [spec.shape for spec in nest.flatten(whole.element_spec)]
        sizes = {shape[0] for shape in shapes if shape.rank} - {None}
        if not shapes or any(shape.rank == 0 for shape in shapes) or len(sizes) > 1:
            listed = ", ".join(map(str, shapes))
            raise ValueError(
                f"Slicing needs tensors with the same first size, not shapes {listed}."
            )
        return whole._then(
            lambda only: streams.rows(next(only)),
            sizes.pop() if sizes else None,
            spec=lambda: map_leaves(lambda s: TensorSpec(s.shape[1:], s.dtype), whole.element_spec),
        )

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Sequence[Any] | None = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields. Give an `output_signature`, or `output_types`."""
        if not callable(generator):
            raise TypeError("Pass the generator function itself, so that each pass can call it.")
        if (output_signature is None) == (output_types is None):
            raise TypeError("from_generator needs either output_signature or output_types.")
        if output_signature is not None and output_shapes is not None:
            raise TypeError("output_signature has the shapes already. Leave out output_shapes.")
        if output_signature is not None:
            spec = elements.as_tuples(output_signature)
        elif output_shapes is None:
            spec = map_leaves(lambda t: TensorSpec(None, t), elements.as_tuples(output_types))
        else:
            types = elements.as_tuples(output_types)
            spec = map_leaves(lambda t, shape: TensorSpec(shape, t), types, output_shapes)
        given = [Argument(value) for value in args or ()]

        def one_pass() -> Iterator[Any]:
            for value in generator(*[argument.get()[()] for argument in given]):
                yield map_leaves(elements.conforming, spec, value)

        return Dataset(one_pass, lambda: spec, None, given)

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Dataset:
        """The numbers of Python's `range`."""
        numbers, dtype = builtins.range(*args), as_dtype(output_type)
        return Dataset(
            lambda: map(dtype.numpy.type, numbers), lambda: TensorSpec([], dtype), len(numbers)
        )

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """One element of each dataset at a time, nested as they are, until one ends."""
        if args and datasets is not None:
            raise TypeError("Give zip its datasets by position or as datasets=, not both.")
        nested = datasets if not args else args[0] if len(args) == 1 else args
        parts = nest.flatten(nested := elements.as_tuples(nested))
        if not parts or not all(isinstance(part, Dataset) for part in parts):
            raise TypeError(f"zip takes datasets, not {nested!r:.80}.")
        sizes = [part._size for part in parts]
        return Dataset(
            lambda: (
                nest.refill(nested, iter(group))
                for group in builtins.zip(*[part._one_pass() for part in parts])
            ),
            lambda: map_leaves(lambda part: part.element_spec, nested),
            None if None in sizes else min(sizes),
            [argument for part in parts for argument in part._arguments],
        )

    # Steps

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """What `map_func` returns for each element. It runs eagerly, once for each."""
        return self._then(
            lambda stream: (map_leaves(to_array, call(map_func, to_tensors(x))) for x in stream),
            self._size,
            spec=lambda: elements.traced_spec(map_func, self.element_spec),
        )

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate` is true."""
        return self._then(
            lambda stream: (x for x in stream if call(predicate, to_tensors(x))), None
        )

    def batch(
        self,
        batch_size: Any,
        drop_remainder: bool = False,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Stack each `batch_size` elements. The last batch may be smaller, unless it is dropped."""
        given = Argument(batch_size)
        known = None if given.tensor is not None else _positive("batch_size", given.get())
        size = self._size if known else None
        if known and size is not None and size != _ENDLESS:
            size = size // known if drop_remainder else -(-size // known)
        first = TensorShape([known if drop_remainder else None])
        return self._then(
            lambda xs: streams.batches(xs, _positive("batch_size", given.get()), drop_remainder),
            size,
            given,
            spec=lambda: map_leaves(
                lambda s: TensorSpec(first.concatenate(s.shape), s.dtype), self.element_spec
            ),
        )

    def shuffle(
        self,
        buffer_size: int,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draw each element from the next `buffer_size`. `tf.random.set_seed` fixes the order."""
        buffer_size = _positive("buffer_size", buffer_size)
        key = _seed_from_global() if seed is None else int(seed)
        passes = itertools.repeat(0) if reshuffle_each_iteration is False else itertools.count()
        return self._then(
            lambda xs: streams.shuffled(xs, buffer_size, random.Random(f"{key} {next(passes)}")),
            self._size,
        )

    def repeat(self, count: int | None = None, name: str | None = None) -> Dataset:
        """`count` passes, one after another; by default, passes without end."""
        times = None if count is None or count < 0 else int(count)
        size = self._size and self._size * (_ENDLESS if times is None else times)
        return Dataset(
            lambda: streams.repeated(self._one_pass, times),
            self._spec,
            0 if times == 0 else size,
            self._arguments,
        )

    def take(self, count: int, name: str | None = None) -> Dataset:
        """The first `count` elements; -1 means all."""
        if (count := int(count)) < 0:
            return self
        size = None if self._size is None else min(self._size, count)
        return self._then(lambda stream: itertools.islice(stream, count), size)

    def skip(self, count: int, name: str | None = None) -> Dataset:
        """All but the first `count` elements; -1 skips all."""
        if (count := int(count)) < 0:
            return self.take(0)
        size = None if self._size is None else max(self._size - count, 0)
        return self._then(lambda stream: itertools.islice(stream, count, None), size)

    def enumerate(self, start: int = 0, name: str | None = None) -> Dataset:
        """(number, element) pairs."""
        return self._then(
            lambda stream: builtins.zip(map(np.int64, itertools.count(start)), stream),
            self._size,
            spec=lambda: (TensorSpec([], dtypes.int64), self.element_spec),
        )

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keep the elements in memory after the first whole pass."""
        if filename:
            raise ValueError("minitf caches in memory only. Call cache() without a file name.")
        return Dataset(streams.Cache(self._one_pass), self._spec, self._size, self._arguments)

    def prefetch(self, buffer_size: int, name: str | None = None) -> Dataset:
        """A hint to prepare elements ahead. minitf makes each one when it is asked for."""
        return self

    # Results

    @property
    def element_spec(self) -> Any:
        """A `TensorSpec` for each tensor of an element."""
        return self._spec()

    def cardinality(self) -> Tensor:
        """The number of elements, or INFINITE_CARDINALITY, or UNKNOWN_CARDINALITY."""
        special = {None: UNKNOWN_CARDINALITY, _ENDLESS: INFINITE_CARDINALITY}
        return convert_to_tensor(special.get(self._size, self._size), dtypes.int64)

    def as_numpy_iterator(self) -> Iterator[Any]:
        """The elements as NumPy arrays."""
        return (map_leaves(lambda x: x.numpy(), element) for element in iter(self))

    def make_one_shot_iterator(self) -> iterators.GraphIterator:
        """For graphs: an iterator that starts by itself."""
        return iterators.GraphIterator(self, one_shot=True)

    def make_initializable_iterator(self) -> iterators.GraphIterator:
        """For graphs: an iterator that starts, or starts again, when its `initializer` is run."""
        return iterators.GraphIterator(self, one_shot=False)

    def _as_rows(self) -> tuple[int, Callable[[Any], Any]]:
        """For a `for` loop in a `tf.function`: the number of turns, and the element of a turn."""
        return iterators.traced_pass(self)

    def __iter__(self) -> iterators.Iterator:
        if current_graph() is not None:
            raise RuntimeError(
                "A graph cannot start a Python loop over a dataset.\nUse `for` in a tf.function, "
                "pass it iter(dataset), or call dataset.make_one_shot_iterator().get_next()."
            )
        return iterators.Iterator(self)

    def __len__(self) -> int:
        if self._size is None or self._size == _ENDLESS:
            raise TypeError(f"The dataset's length is {'infinite' if self._size else 'unknown'}.")
        return int(self._size)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Dataset element_spec={self.element_spec}>"


def _positive(name: str, value: Any) -> int:
    if int(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {int(value)}.")
    return int(value)


def _seed_from_global() -> Any:
    graph = current_graph()
    if graph is not None and graph.seed is not None:
        return graph.seed, graph.version
    with eagerly():
        return int(ops.random_uniform([], maxval=2**62, dtype=dtypes.int64))
