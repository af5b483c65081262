"""Keep the numbers of a page within a budget.

Small tensors are kept whole. The large ones share what is left equally, and each keeps every n-th
element along some axes: first it loses slices, and only then does a slice grow coarser.

>>> sampling_steps((8, 16, 16), plane=(1, 2), most=512)
[4, 1, 1]
"""

import base64
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf.viz.model import notation

Json = dict[str, Any]

MOST_TRIPS = 20_000  # Of all the tensors in loops together.
_FEWEST_TRIPS = 16
_TYPED_ARRAYS = ("float32", "float64", "int32", "int64", "uint32", "uint64")
_PLANES: dict[str | None, tuple[int, int]] = {"image": (1, 2), "kernel": (0, 1)}
_TEXT_BYTES = 24  # About what an element takes that is kept as text.


class Arrays:
    """Collects each tensor's values, one for each trip, and then writes them all at once."""

    def __init__(self, budget: int, layout_of: Callable[[tuple[int, ...]], str | None]) -> None:
        self._budget, self._layout_of = budget, layout_of
        self._series: list[Sequence[Any]] = []

    def add(self, trips: Sequence[Any]) -> int:
        """The number by which the page finds these values."""
        self._series.append(trips)
        return len(self._series) - 1

    def written(self) -> Json:
        """The `arrays`, each once, and the `series` that say which belongs to which trip."""
        looping = sum(len(trips) > 1 for trips in self._series)
        most_trips = max(_FEWEST_TRIPS, MOST_TRIPS // max(1, looping))
        arrays: list[np.ndarray] = []
        places: dict[Any, int] = {}

        def place(value: Any) -> int:
            array = _as_array(value)
            key = (array.ctypes.data, array.shape, array.strides, array.dtype)
            if key not in places:  # A sum hands its gradient on as it is.
                places[key] = len(arrays)
                arrays.append(array)
            return places[key]

        series = []
        for trips in self._series:
            kept = np.linspace(0, len(trips) - 1, min(len(trips), most_trips)).round().astype(int)
            series.append({"trips": kept.tolist(), "arrays": [place(trips[i]) for i in kept]})
        share = fair_share([array.size * _item_bytes(array) for array in arrays], self._budget)
        return {"series": series, "arrays": [self._write(array, share) for array in arrays]}

    def _write(self, array: np.ndarray, share: int) -> Json:
        plane = self._plane(array.shape)
        steps = sampling_steps(array.shape, plane, max(1, share // _item_bytes(array)))
        sample = np.asarray(array[tuple(slice(None, None, step) for step in steps)], array.dtype)
        written: Json = {"shape": array.shape, "steps": steps, "plane": plane}
        if array.dtype.kind not in "biuf":
            return {**written, "words": [notation.number(item) for item in sample.flat]}
        kind = array.dtype.name if array.dtype.name in _TYPED_ARRAYS else "float32"
        data = base64.b64encode(sample.astype(kind).tobytes()).decode()
        kind = "bool" if array.dtype == bool else kind
        return {**written, "type": kind, "data": data, "statistics": statistics(array)}

    def _plane(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The axes that are shown first: a convolution's height and width, or else the last two."""
        plane = _PLANES.get(self._layout_of(shape))
        if plane and all(shape[axis] > 1 for axis in plane):
            return plane
        return tuple(axis for axis, size in enumerate(shape) if size > 1)[-2:]


def _as_array(value: Any) -> np.ndarray:
    """What is no array, such as a list of tensors, is kept as a few words."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value)
    return np.array(notation.written(value))


def _item_bytes(array: np.ndarray) -> int:
    return max(4, array.itemsize) if array.dtype.kind in "biuf" else _TEXT_BYTES


def fair_share(sizes: Sequence[int], budget: int) -> int:
    """The most that any one may have, if those that need less have all that they need.

    >>> fair_share([10, 500, 900], budget=210)
    100
    """
    for served, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - served) > budget:
            return budget // (len(sizes) - served)
        budget -= size
    return max(sizes, default=0)


def sampling_steps(shape: Sequence[int], plane: Sequence[int], most: int) -> list[int]:
    """For each axis, the distance between the elements that are kept, `most` in all."""
    steps, kept = [1] * len(shape), list(shape)
    while math.prod(kept) > most:
        slices = [axis for axis, size in enumerate(kept) if axis not in plane and size > 1]
        axis = slices[0] if slices else max(plane, key=kept.__getitem__)
        steps[axis] *= 2
        kept[axis] = math.ceil(shape[axis] / steps[axis])
    return steps


def statistics(array: np.ndarray) -> list[float | None]:
    """Of the finite elements, the least, the most and the rms; then the zeros, NaNs and Infs."""
    values = array.astype(np.float64).ravel()
    finite = values[np.isfinite(values)]
    nans = int(np.isnan(values).sum())
    counts = [values.size - int(np.count_nonzero(values)), nans, values.size - finite.size - nans]
    if not finite.size:
        return [None, None, None, *counts]
    least, most = float(finite.min()), float(finite.max())
    peak = max(-least, most) or 1.0  # Divided out, since squares can overflow or vanish.
    rms = peak * math.sqrt(np.square(finite / peak).mean())
    return [*(float(f"{x:.7g}") for x in (least, most, rms)), *counts]
