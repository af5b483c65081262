"""The methods of `Dataset` that choose among elements, or carry a state from one to the next.

>>> from minitf.data import Dataset
>>> totals = Dataset.counter(1).scan(np.int64(0), lambda total, n: (total + n, total + n))
>>> [int(total) for total in totals.take(4)]
[1, 3, 6, 10]
"""

from __future__ import annotations

import functools
import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from minitf.core import Nest, TensorLike, TensorSpec, as_dtype, dtypes, errors
from minitf.data import sources
from minitf.data.combining import Combining
from minitf.data.description import ElementFunction, Feeds, seed_from_global
from minitf.data.elements import map_leaves, to_array
from minitf.data.streams import Element, Stream

Self = TypeVar("Self", bound="Mixing")


class Mixing(Combining):
    """A part of `Dataset`, which has the rest."""

    map: Any

    @classmethod
    def counter(
        cls: type[Self],
        start: int = 0,
        step: int = 1,
        dtype: Any = dtypes.int64,
        name: str | None = None,
    ) -> Self:
        """`start`, `start + step` and so on, without end."""
        first = np.array(start, as_dtype(dtype).numpy)
        return cls._of(sources.single(first)).repeat().scan(first, lambda n, _: (n + step, n))

    def scan(
        self: Self,
        initial_state: Nest[TensorLike],
        scan_func: Callable[..., Any],
        name: str | None = None,
    ) -> Self:
        """The outputs of `state, output = scan_func(state, element)`."""
        function, first = ElementFunction(scan_func), sources.single(initial_state)

        def start(feeds: Feeds) -> Stream:
            call, state = function.bind(feeds), next(first.start(feeds))

            def step(element: Element) -> Element:
                nonlocal state
                state, output = map_leaves(to_array, call((state, element)))
                return output

            return map(step, self._start(feeds))

        def either(before: TensorSpec, after: TensorSpec) -> TensorSpec:
            shape = before.shape.most_specific_compatible_shape(after.shape)
            return TensorSpec(shape, before.dtype)

        def spec() -> Any:
            state = first.spec()
            while True:  # A state may grow, and then its sizes are open.
                after, output = function.result_spec((state, self.element_spec))  # type: ignore[misc]
                if (wider := map_leaves(either, state, after)) == state:
                    return output
                state = wider

        return self._then(start, self._size, function.inputs + first.inputs, spec)

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Self], choice_dataset: Self, stop_on_empty_dataset: bool = True
    ) -> Self:
        """For each number in `choice_dataset`, the next element of that one of `datasets`."""

        def start(feeds: Feeds) -> Stream:
            parts, choices = [part._start(feeds) for part in datasets], choice_dataset._start(feeds)
            return _Chosen(parts, lambda _: int(next(choices)), stop_on_empty_dataset, set())

        return _joined(datasets)._then(start, None, choice_dataset._description.inputs)

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Self],
        weights: Any = None,
        seed: int | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Self:
        """Each element from one of `datasets`, which is drawn by `weights`."""
        joined, chance_for = _joined(datasets), _chances(seed, rerandomize_each_iteration)
        shares = np.ones(len(datasets)) if weights is None else np.asarray(weights, float)
        if shares.shape != (len(datasets),) or not (shares >= 0).all():
            raise ValueError(f"{len(datasets)} datasets need as many weights, not {weights!r:.60}.")

        def start(feeds: Feeds) -> Stream:
            chance, parts = chance_for(feeds), [part._start(feeds) for part in datasets]

            def choose(ended: set[int]) -> int:
                left = [i for i in range(len(parts)) if i not in ended]
                return chance.choices(left, shares[left].tolist())[0]

            return _Chosen(parts, choose, stop_on_empty_dataset, set(np.flatnonzero(shares == 0)))

        return joined._then(start, None)

    def rejection_resample(
        self: Self,
        class_func: Callable[..., Any],
        target_dist: Any,
        initial_dist: Any = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> Self:
        """(class, element) pairs, with so many left out that the classes have `target_dist`.

        Without `initial_dist`, the classes' shares are counted as the elements go by.
        """
        pairs = self.map(lambda *x: (class_func(*x), x if len(x) > 1 else x[0]))
        target, chance_for = np.asarray(target_dist, float), _chances(seed, True)

        def start(feeds: Feeds) -> Stream:
            chance, counts = chance_for(feeds), np.full(len(target), 10.0)  # A start without zeros.

            def is_kept(pair: Element) -> bool:
                counts[_checked(int(pair[0]), len(target))] += 1
                shares = counts if initial_dist is None else np.asarray(initial_dist, float)
                wanted = np.divide(target, shares, out=np.zeros_like(target), where=shares > 0)
                return bool(chance.random() * wanted.max() < wanted[pair[0]])

            return filter(is_kept, pairs._start(feeds))

        return pairs._then(start, None)


def _joined(datasets: Sequence[Self]) -> Self:
    """A dataset whose spec suits the elements of all, and which needs the inputs of all."""
    if not datasets or not all(isinstance(part, Mixing) for part in datasets):
        raise TypeError(f"A list of datasets is needed, not {datasets!r:.80}.")
    return functools.reduce(Combining.concatenate, datasets)


def _chances(seed: int | None, each_pass_anew: bool | None) -> Callable[[Feeds], random.Random]:
    key = seed_from_global() if seed is None else int(seed)
    passes = itertools.count() if each_pass_anew or seed is None else itertools.repeat(0)
    return lambda feeds: random.Random(feeds.seed(f"{key} {next(passes)}"))


def _checked(number: int, count: int) -> int:
    if not 0 <= number < count:
        message = f"{number} is not among the numbers from 0 to {count - 1}."
        raise errors.InvalidArgumentError(None, None, message)
    return number


@dataclass
class _Chosen(Stream):
    """The next element of whichever source `choose` names. It is told which have ended."""

    sources: list[Stream]
    choose: Callable[[set[int]], int]
    stops_with_any: bool
    ended: set[int]

    def __next__(self) -> Element:
        while len(self.ended) < len(self.sources):
            number = _checked(self.choose(self.ended), len(self.sources))
            for element in self.sources[number]:
                return element
            self.ended.update(range(len(self.sources)) if self.stops_with_any else [number])
        raise StopIteration
