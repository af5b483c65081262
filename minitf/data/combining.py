"""The methods of `Dataset` that regroup elements, or put several datasets together.

An element may itself be a dataset. `window` makes such elements, and `flat_map` takes them apart:

>>> from minitf.data import Dataset
>>> windows = Dataset.range(4).window(3, shift=1, drop_remainder=True)
>>> [x.numpy().tolist() for x in windows.flat_map(lambda window: window.batch(3))]
[[0, 1, 2], [1, 2, 3]]
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from minitf.control_flow import while_loop
from minitf.core import (
    Nest,
    Tensor,
    TensorLike,
    TensorShape,
    TensorSpec,
    errors,
    executing_eagerly,
    nest,
)
from minitf.data import iterators, regrouping, streams
from minitf.data.description import Count, Description, ElementFunction, Feeds, inputs_of
from minitf.data.elements import DatasetSpec, Described, as_tuples, map_leaves, to_tensors
from minitf.data.streams import Stream

Self = TypeVar("Self", bound="Combining")
_USUAL_CYCLE = 2  # TensorFlow takes the number of cores, so that its order differs among machines.


class Combining(Described):
    """A part of `Dataset`, which has the rest."""

    _description: Description
    _of: Any
    _then: Any
    _start: Any
    _size: Any
    element_spec: Any

    def _spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec, self._listed)

    def _listed(self: Self, spec: Any, items: list[Any], size: int | None = None) -> Self:
        return self._of(Description(lambda _: iter(items), lambda: spec, size))

    def window(
        self: Self,
        size: TensorLike,
        shift: TensorLike | None = None,
        stride: TensorLike = 1,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Self:
        """Small datasets of `size` elements each, one for each tensor of an element."""
        given = {"size": size, "shift": size if shift is None else shift, "stride": stride}
        counts = [Count(key, value, least=1) for key, value in given.items()]

        def as_datasets(group: list[Any]) -> Any:
            return map_leaves(
                lambda spec, *items: self._listed(spec, list(items), len(items)),
                self.element_spec,
                *group,
            )

        def start(feeds: Feeds) -> Stream:
            length, step, gap = (count.get(feeds) for count in counts)
            return map(
                as_datasets,
                regrouping.Groups(self._start(feeds), length, step, gap, drop_remainder),
            )

        total, (length, step, gap) = self._size, (count.known for count in counts)
        if not (length and step and gap):
            total = None
        elif isinstance(total, int):
            total = len(range(0, total - (length - 1) * gap * drop_remainder, step))
        return self._then(
            start,
            total,
            inputs_of(counts),
            lambda: map_leaves(lambda spec: DatasetSpec(spec, self._listed), self.element_spec),
        )

    def interleave(
        self: Self,
        map_func: Callable[..., Any],
        cycle_length: TensorLike | None = None,
        block_length: TensorLike | None = None,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Self:
        """The elements of the datasets that `map_func` returns, from `cycle_length` in turn."""
        function = ElementFunction(map_func)
        if cycle_length is None or (isinstance(cycle_length, int) and cycle_length == -1):
            cycle_length = _USUAL_CYCLE
        cycle = Count("cycle_length", cycle_length, least=1)
        block = Count("block_length", 1 if block_length is None else block_length, least=1)

        def start(feeds: Feeds) -> Stream:
            parts = map(function.bind(feeds), self._start(feeds))
            opened = map(lambda part: _checked(part, Combining)._start(feeds), parts)
            return regrouping.Interleaved(opened, cycle.get(feeds), block.get(feeds))

        def spec() -> Any:
            return _checked(function.result_spec(self.element_spec), DatasetSpec).element_spec

        return self._then(start, None, function.inputs + cycle.inputs + block.inputs, spec)

    def flat_map(self: Self, map_func: Callable[..., Any], name: str | None = None) -> Self:
        """The elements of the datasets that `map_func` returns, one dataset after another."""
        return self.interleave(map_func, cycle_length=1)

    def concatenate(self: Self, dataset: Self, name: str | None = None) -> Self:
        """These elements, and then those of `dataset`."""

        def either(one: Any, other: Any) -> TensorSpec:
            if one.dtype != other.dtype:
                raise TypeError(f"A dataset of {one} cannot be followed by one of {other}.")
            return TensorSpec(one.shape.most_specific_compatible_shape(other.shape), one.dtype)

        try:
            nest.assert_same_structure(self.element_spec, dataset.element_spec)
        except ValueError as error:
            raise TypeError(f"The two datasets' elements differ: {error}.") from None
        spec, sizes = (
            map_leaves(either, self.element_spec, dataset.element_spec),
            (self._size, dataset._size),
        )
        return self._then(
            lambda feeds: streams.Chained(part._start(feeds) for part in (self, dataset)),
            None if None in sizes else sum(sizes),
            dataset._description.inputs,
            lambda: spec,
        )

    def shard(
        self: Self, num_shards: TensorLike, index: TensorLike, name: str | None = None
    ) -> Self:
        """Every `num_shards`-th element, starting with number `index`."""
        count, first = Count("num_shards", num_shards, least=1), Count("index", index, least=0)

        def numbers(feeds: Feeds) -> tuple[int, int]:
            if first.get(feeds) >= count.get(feeds):
                message = f"There is no shard {first.get(feeds)} among {count.get(feeds)}."
                raise errors.InvalidArgumentError(None, None, message)
            return first.get(feeds), count.get(feeds)

        def start(feeds: Feeds) -> Stream:
            skip, step = numbers(feeds)
            groups = regrouping.Groups(self._start(feeds), 1, step, 1, False, to_skip=skip)
            return map(lambda group: group[0], groups)

        size = None if (inputs := inputs_of([count, first])) else self._size
        if not inputs:
            skip, step = numbers(Feeds())
            size = len(range(skip, size, step)) if isinstance(size, int) else size
        return self._then(start, size, inputs)

    def padded_batch(
        self: Self,
        batch_size: TensorLike,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Self:
        """`batch`, with each tensor padded to `padded_shapes`, or to the largest in its batch."""
        count = Count("batch_size", batch_size, least=1)
        paddings = regrouping.paddings_for(self.element_spec, padded_shapes, padding_values)
        first = TensorShape([count.known if drop_remainder else None])

        def start(feeds: Feeds) -> Stream:
            size = count.get(feeds)
            groups = regrouping.Groups(self._start(feeds), size, size, 1, drop_remainder)
            return map(
                lambda group: map_leaves(regrouping.Padding.stacked, paddings, *group), groups
            )

        specs = map_leaves(lambda each: TensorSpec(first + each.shape, each.dtype), paddings)
        size = self.window(batch_size, drop_remainder=drop_remainder)._size
        return self._then(start, size, count.inputs, lambda: specs)

    def unbatch(self: Self, name: str | None = None) -> Self:
        """The rows of each element, one at a time."""
        return self._then(
            lambda feeds: streams.Chained(map(streams.rows, self._start(feeds))),
            None,
            spec=lambda: map_leaves(lambda s: TensorSpec(s.shape[1:], s.dtype), self.element_spec),
        )

    def take_while(self: Self, predicate: Callable[..., Any], name: str | None = None) -> Self:
        """The elements before the first for which `predicate` is false."""
        function = ElementFunction(predicate)
        return self._then(
            lambda feeds: itertools.takewhile(function.bind(feeds), self._start(feeds)),
            None,
            function.inputs,
        )

    def ignore_errors(self: Self, log_warning: bool = False, name: str | None = None) -> Self:
        """All but the elements that raise one of `tf.errors`."""

        def report(error: Exception) -> None:
            if log_warning:
                warnings.warn(f"An element was left out: {error}", stacklevel=2)

        return self._then(lambda feeds: regrouping.Forgiving(self._start(feeds), report), None)

    def apply(self: Self, transformation_func: Callable[[Self], Self]) -> Self:
        """`transformation_func(self)`, so that it can stand in a chain of methods."""
        return _checked(transformation_func(self), Combining)

    def reduce(
        self,
        initial_state: Nest[TensorLike],
        reduce_func: Callable[..., Any],
        name: str | None = None,
    ) -> Nest[Tensor]:
        """The state after `state = reduce_func(state, element)` for every element."""
        state = to_tensors(initial_state)
        if executing_eagerly():
            for element in iterators.start(self._description):
                state = to_tensors(as_tuples(reduce_func(state, element)))
            return state
        from minitf.tracing.autograph import convert  # On first use: it is slow to import.

        has_next, get_next = iterators.TracedIterator(self._description)._traced_loop()

        def step(*leaves: Tensor) -> list[Any]:
            return nest.flatten(
                convert(reduce_func)(nest.pack_sequence_as(state, leaves), get_next())
            )

        leaves = nest.flatten(state)
        shapes = [TensorShape(x.dims and [None] * len(x.dims)) for x in leaves]
        return nest.pack_sequence_as(state, while_loop(lambda *_: has_next(), step, leaves, shapes))

    def get_single_element(self, name: str | None = None) -> Nest[Tensor]:
        """The element of a dataset that has just one, in eager mode."""
        found = list(itertools.islice(iterators.start(self._description), 2))
        if len(found) != 1:
            message = f"The dataset has {'more than one' if found else 'no'} element."
            raise errors.InvalidArgumentError(None, None, message)
        return found[0]


def _checked(result: Any, kind: type) -> Any:
    if not isinstance(result, kind):
        raise TypeError(f"The function must return a dataset, not {result!r:.60}.")
    return result
