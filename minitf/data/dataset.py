"""`Dataset`: a recipe for a stream of examples, which can be run any number of times.

A dataset never changes: it is a `Description` of how to start a stream, and each method returns
another that puts one more step from `streams.py` behind it. Nothing is computed until an iterator
asks, and the iterator owns the streams, with their positions and buffers.

>>> squares = Dataset.range(5).map(lambda n: n * n)
>>> [batch.numpy().tolist() for batch in squares.batch(2)]
[[0, 1], [4, 9], [16]]
"""

from __future__ import annotations

import functools
import itertools
import operator
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minitf.core import (
    GraphTensor,
    Nest,
    Operand,
    Tensor,
    TensorLike,
    TensorShape,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    current_graph,
    dtypes,
    nest,
)
from minitf.data import elements, iterators, sources, streams
from minitf.data.description import (
    Argument,
    Count,
    Description,
    ElementFunction,
    Feeds,
    Start,
    Table,
    inputs_of,
    seed_from_global,
)
from minitf.data.elements import map_leaves, to_array
from minitf.data.mixing import Mixing
from minitf.data.streams import Element, Stream

AUTOTUNE = -1
INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -2
_ENDLESS = float("inf")


class Dataset(Mixing):
    """Elements that all have one structure: a tensor, or tuples and dicts of tensors.

    Start with `from_tensor_slices`, `from_generator` or `range`. `combining.py` and `mixing.py`
    have more methods. All work is done on the calling thread, so `num_parallel_calls`,
    `deterministic` and `name` are only hints.
    """

    def __init__(
        self,
        one_pass: Callable[[], Stream],
        spec: Callable[[], Nest[TensorSpec]],
        size: float | None,
        arguments: Sequence[Argument] = (),
    ) -> None:
        self._describe(Description(lambda _: iter(one_pass()), spec, size, inputs_of(arguments)))

    @staticmethod
    def _of(description: Description) -> Dataset:
        dataset = Dataset.__new__(Dataset)
        dataset._describe(description)
        return dataset

    def _describe(self, description: Description) -> None:
        self._description = description._replace(spec=functools.cache(description.spec))
        self._start, self._size = description.start, description.size

    def _then(
        self,
        start: Start,
        size: float | None,
        inputs: tuple[GraphTensor, ...] = (),
        spec: Callable[[], Nest[TensorSpec]] | None = None,
        table: Table | None = None,
    ) -> Dataset:
        """A dataset that reads from this one, and needs `inputs` beside those that this needs."""
        before = self._description
        return Dataset._of(
            Description(start, spec or before.spec, size, before.inputs + inputs, table)
        )

    def _rearranged(
        self,
        step: Callable[[Start, Feeds], Stream],
        size: float | None,
        inputs: tuple[GraphTensor, ...],
    ) -> Dataset:
        """`_then` for a step that never looks into an element, and so works on row numbers too."""
        if table := self._description.table:
            table = Table(table.arrays, functools.partial(step, table.row_numbers))
        return self._then(functools.partial(step, self._start), size, inputs, table=table)

    # Sources

    @staticmethod
    def from_tensors(tensors: Nest[TensorLike], name: str | None = None) -> Dataset:
        """A dataset whose one element is `tensors`."""
        return Dataset._of(sources.single(tensors))

    @staticmethod
    def from_tensor_slices(tensors: Nest[TensorLike], name: str | None = None) -> Dataset:
        """The rows of `tensors`, which must all have the same number of them."""
        return Dataset._of(sources.slices(tensors))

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
        spec = sources.promised_spec(output_signature, output_types, output_shapes)
        return Dataset._of(sources.generated(generator, args or (), spec))

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Dataset:
        """The numbers of Python's `range`."""
        return Dataset._of(sources.counted(args, as_dtype(output_type)))

    @staticmethod
    def list_files(
        file_pattern: Any,
        shuffle: bool | None = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The names of the files that match a pattern or several, shuffled unless told not to."""
        names = Dataset.from_tensor_slices(sources.matching_files(file_pattern))
        return names if shuffle is False else names.shuffle(len(names), seed)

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
        return Dataset._of(
            Description(
                lambda feeds: streams.Zipped([part._start(feeds) for part in parts], nested),
                lambda: map_leaves(lambda part: part.element_spec, nested),
                None if None in sizes else min(sizes),
                inputs_of(part._description for part in parts),
            )
        )

    # Steps

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """What `map_func` returns for each element.

        It runs eagerly, once for each, and sees the Python values of the moment of this call.
        """
        function = ElementFunction(map_func)

        def start(feeds: Feeds) -> Stream:
            results = map(function.bind(feeds), self._start(feeds))
            return map(functools.partial(map_leaves, to_array), results)

        return self._then(
            start, self._size, function.inputs, lambda: function.result_spec(self.element_spec)
        )

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate` is true. It is called as the function of `map` is."""
        function = ElementFunction(predicate)
        return self._then(
            lambda feeds: filter(function.bind(feeds), self._start(feeds)), None, function.inputs
        )

    def batch(
        self,
        batch_size: TensorLike,
        drop_remainder: bool = False,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Stack each `batch_size` elements. The last batch may be smaller, unless it is dropped."""
        count = Count("batch_size", batch_size, least=1)
        known = count.known
        size = self._size if known else None
        if known and size is not None and size != _ENDLESS:
            size = size // known if drop_remainder else -(-size // known)
        first = TensorShape([known if drop_remainder else None])

        def start(feeds: Feeds) -> Stream:
            if (table := self._description.table) is None:
                return streams.Batched(self._start(feeds), count.get(feeds), drop_remainder)
            arrays = table.arrays(feeds)
            groups = streams.Batched(table.row_numbers(feeds), count.get(feeds), drop_remainder)
            return (map_leaves(operator.itemgetter(numbers), arrays) for numbers in groups)

        return self._then(
            start,
            size,
            count.inputs,
            spec=lambda: map_leaves(
                lambda s: TensorSpec(first.concatenate(s.shape), s.dtype), self.element_spec
            ),
        )

    def shuffle(
        self,
        buffer_size: TensorLike,
        seed: int | Tensor | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draw each element from the next `buffer_size`. `tf.random.set_seed` fixes the order."""
        count = Count("buffer_size", buffer_size, least=1)
        own = Count("seed", seed) if isinstance(seed, Operand) else None
        key = seed_from_global() if seed is None else None if own else int(seed)
        # Iterators draw their numbers from here, so that each epoch has another order.
        passes = itertools.repeat(0) if reshuffle_each_iteration is False else itertools.count()

        def step(source: Start, feeds: Feeds) -> Stream:
            chance = random.Random(feeds.seed(f"{own.get(feeds) if own else key} {next(passes)}"))
            return streams.Shuffled(source(feeds), count.get(feeds), chance)

        return self._rearranged(step, self._size, count.inputs + (own.inputs if own else ()))

    def repeat(self, count: TensorLike | None = None, name: str | None = None) -> Dataset:
        """`count` passes, one after another; by default, passes without end."""
        times = Count("count", -1 if count is None else count)

        def step(source: Start, feeds: Feeds) -> Stream:
            n = times.get(feeds)
            passes = itertools.repeat(feeds) if n < 0 else itertools.repeat(feeds, n)
            return streams.Chained(map(source, passes), ends_if_empty=True)

        n = times.known
        size = n and self._size and self._size * (_ENDLESS if n < 0 else n)
        return self._rearranged(step, size, times.inputs)

    def take(self, count: TensorLike, name: str | None = None) -> Dataset:
        """The first `count` elements; -1 means all."""
        given = Count("count", count)
        n, size = given.known, self._size
        return self._rearranged(
            lambda source, feeds: streams.Sliced(source(feeds), take=given.get(feeds)),
            None if n is None or size is None else size if n < 0 else min(size, n),
            given.inputs,
        )

    def skip(self, count: TensorLike, name: str | None = None) -> Dataset:
        """All but the first `count` elements; -1 skips all."""
        given = Count("count", count)

        def step(source: Start, feeds: Feeds) -> Stream:
            n = given.get(feeds)
            return iter(()) if n < 0 else streams.Sliced(source(feeds), skip=n)

        n, size = given.known, self._size
        size = None if n is None or size is None else 0 if n < 0 else max(size - n, 0)
        return self._rearranged(step, size, given.inputs)

    def enumerate(self, start: TensorLike = 0, name: str | None = None) -> Dataset:
        """(number, element) pairs."""
        pairs = Dataset.zip(Dataset.range(start, 2**62), self)
        return pairs._then(pairs._start, self._size)

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keep the elements in memory after the first whole pass."""
        if filename:
            raise ValueError("minitf caches in memory only. Call cache() without a file name.")
        # A graph builds its dataset anew in each run, perhaps from other data. An eager dataset is
        # always the same, so one epoch's iterator can leave the elements to the next.
        is_eager, key = current_graph() is None, object()
        for_all_iterators: dict[object, list[Element]] = {}

        def start(feeds: Feeds) -> Stream:
            cached = for_all_iterators if is_eager else feeds.cached
            if key in cached:
                return iter(cached[key])
            return streams.Recorded(self._start(feeds), lambda seen: cached.setdefault(key, seen))

        return self._then(start, self._size)

    def prefetch(self, buffer_size: int, name: str | None = None) -> Dataset:
        """A hint to prepare elements ahead. minitf makes each one when it is asked for."""
        return self

    # Results

    @property
    def element_spec(self) -> Nest[TensorSpec]:
        """A `TensorSpec` for each tensor of an element."""
        return self._description.spec()

    def cardinality(self) -> Tensor:
        """The number of elements, or INFINITE_CARDINALITY, or UNKNOWN_CARDINALITY."""
        special = {None: UNKNOWN_CARDINALITY, _ENDLESS: INFINITE_CARDINALITY}
        return convert_to_tensor(special.get(self._size, self._size), dtypes.int64)

    def as_numpy_iterator(self) -> iterators.NumpyIterator:
        """The elements as NumPy arrays."""
        return iterators.NumpyIterator(iter(self))

    def make_one_shot_iterator(self) -> iterators.GraphIterator:
        """For graphs: an iterator that starts by itself."""
        return iterators.GraphIterator(self._description, one_shot=True)

    def make_initializable_iterator(self) -> iterators.GraphIterator:
        """For graphs: an iterator that starts, or starts again, when its `initializer` is run."""
        return iterators.GraphIterator(self._description, one_shot=False)

    def _traced_loop(self) -> tuple[Callable[[], Tensor], Callable[[], Nest[Tensor]]]:
        return iterators.TracedIterator(self._description)._traced_loop()

    def __iter__(self) -> iterators.Iterator:
        return iterators.start(self._description)

    def __len__(self) -> int:
        if self._size is None or self._size == _ENDLESS:
            raise TypeError(f"The dataset's length is {'infinite' if self._size else 'unknown'}.")
        return int(self._size)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Dataset element_spec={self.element_spec}>"
