"""Turn what `fit`, `evaluate` and `predict` are given into batches of tensors."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import convert_to_tensor, nest
from minitf.data import Dataset
from minitf.keras.engine.tensors import is_plain_data


class Sequence:
    """Batches by number. A subclass defines `__len__` and `__getitem__`."""

    def __init__(
        self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10
    ) -> None:
        """The arguments are hints: batches are made one at a time, when they are needed."""

    def on_epoch_end(self) -> None:
        """Called after each pass, for instance to shuffle."""


def unpack_x_y_sample_weight(data: Any) -> tuple[Any, Any, Any]:
    """The inputs, labels and weights of a batch, with None for those that it lacks."""
    parts = data if isinstance(data, tuple) else (data,)
    if not 1 <= len(parts) <= 3:
        raise ValueError(f"A batch is x, (x, y) or (x, y, sample_weight), not {len(parts)} items.")
    x, y, sample_weight = (*parts, None, None)[:3]
    return x, y, sample_weight


def is_stream(x: Any) -> bool:
    """Whether `x` brings its own batches."""
    return isinstance(x, (Dataset, Sequence, Iterator))


def as_arrays(data: Any, several: bool = True) -> Any:
    """`data` with NumPy arrays as its leaves. Unless it may be `several`, a list is one array."""
    if data is None:
        return None
    if isinstance(data, dict):
        return {key: as_arrays(value, several=False) for key, value in data.items()}
    if isinstance(data, (list, tuple)) and several and not is_plain_data(data):
        return type(data)(as_arrays(item) for item in data)
    array = np.asarray(data)
    if array.dtype == object and not all(isinstance(item, (str, bytes)) for item in array.flat):
        raise ValueError("The data must be numbers, in rows of one length. Pad short sequences.")
    return array


def arrays_of(data: Any, just_one: bool) -> Any:
    """`data` as arrays. If there must be `just_one`, a list holds its rows, or else only it."""
    is_wrapped = isinstance(data, (list, tuple)) and len(data) == 1 and hasattr(data[0], "shape")
    return as_arrays(data[0] if just_one and is_wrapped else data, several=not just_one)


def count_rows(arrays: Any) -> int:
    """The number of examples, on which all arrays must agree."""
    shapes = [array.shape for array in nest.flatten(arrays) if array is not None]
    counts = {shape[0] if shape else 0 for shape in shapes}
    if len(counts) != 1 or 0 in counts:
        raise ValueError(
            f"Inputs and labels need the same number of rows, at least 1, but have shapes {shapes}."
        )
    return counts.pop()


def take_rows(arrays: Any, rows: Any) -> Any:
    """The same rows of each array."""
    return nest.map_structure(lambda array: None if array is None else array[rows], arrays)


def as_tensor(value: Any) -> Any:
    """One leaf of a batch as a tensor."""
    return None if value is None else convert_to_tensor(value)


class Batches:
    """Gives one epoch each time that it is iterated over. `steps` is None while it is unknown.

    With a number of `steps`, an epoch goes on where the last one stopped.
    """

    def __init__(
        self, data: Any, batch_size: int | None, steps: int | None = None, shuffle: bool = False
    ) -> None:
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        self._data, self._size, self._shuffle = data, batch_size or 32, shuffle
        self._limit, self._rest = steps, iter(())  # type: ignore[var-annotated]
        self.steps = steps or self._count()

    def _count(self) -> int | None:
        if isinstance(self._data, Dataset):
            count = int(self._data.cardinality())
            if count == -1:
                raise ValueError("The dataset repeats for ever, so give the number of steps.")
            return count if count >= 0 else None
        if isinstance(self._data, Sequence):
            return len(self._data)  # type: ignore[arg-type]
        return None if is_stream(self._data) else math.ceil(count_rows(self._data) / self._size)

    def __iter__(self) -> Iterator[Any]:
        if self._limit is None:
            return self._one_pass()
        return itertools.islice(self._continued(), self._limit)

    def _continued(self) -> Iterator[Any]:
        """The rest of the last pass, and then pass after pass, unless one is empty."""
        while True:
            batch = next(self._rest, None)
            if batch is None:
                self._rest = self._one_pass()
                if (batch := next(self._rest, None)) is None:
                    return
            yield batch

    def _order(self, count: int) -> np.ndarray:
        return ops.random_shuffle(ops.range(count)).numpy() if self._shuffle else np.arange(count)

    def _one_pass(self) -> Iterator[Any]:
        data: Any = self._data
        if isinstance(data, Dataset):
            yield from data
        elif isinstance(data, Sequence):
            for index in self._order(len(data)):  # type: ignore[arg-type]
                yield nest.map_structure(as_tensor, as_arrays(data[int(index)]))  # type: ignore[index]
            data.on_epoch_end()
        elif is_stream(data):
            yield from (nest.map_structure(as_tensor, as_arrays(batch)) for batch in data)
        else:
            order, arrays = self._order(count_rows(data)), nest.flatten(data)
            for start in range(0, len(order), self._size):
                rows = order[start : start + self._size]
                yield nest.refill(data, (a if a is None else as_tensor(a[rows]) for a in arrays))
