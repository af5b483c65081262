"""Where a pipeline's elements come from. Each function describes one kind of source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf.core import (
    DType,
    Nest,
    Tensor,
    TensorLike,
    TensorSpec,
    dtypes,
    errors,
    known_value,
    nest,
)
from minitf.data import elements, streams
from minitf.data.description import Argument, Description, Feeds, Table, inputs_of
from minitf.data.elements import map_leaves
from minitf.data.streams import Element, Stream
from minitf.io import gfile


def single(tensors: Nest[TensorLike]) -> Description:
    """One element."""
    given = map_leaves(Argument, tensors)
    return Description(
        lambda feeds: iter([map_leaves(lambda argument: argument.get(feeds), given)]),
        lambda: map_leaves(lambda argument: argument.spec, given),
        1,
        inputs_of(nest.flatten(given)),
    )


def slices(tensors: Nest[TensorLike]) -> Description:
    """An element for each row."""
    whole = single(tensors)
    shapes = [spec.shape for spec in nest.flatten(whole.spec())]
    sizes = {shape[0] for shape in shapes if shape.rank} - {None}
    if not shapes or any(shape.rank == 0 for shape in shapes) or len(sizes) > 1:
        listed = ", ".join(map(str, shapes))
        raise ValueError(f"Slicing needs tensors with the same first size, not shapes {listed}.")

    def arrays(feeds: Feeds) -> Element:
        return next(whole.start(feeds))

    return Description(
        lambda feeds: streams.rows(arrays(feeds)),
        lambda: map_leaves(lambda spec: TensorSpec(spec.shape[1:], spec.dtype), whole.spec()),
        sizes.pop() if sizes else None,
        whole.inputs,
        Table(arrays, lambda feeds: iter(np.arange(streams.count_rows(arrays(feeds))))),
    )


def matching_files(file_pattern: Any) -> list[str]:
    """The files that match a pattern, or any of several. There must be one."""
    if isinstance(file_pattern, Tensor):
        file_pattern = np.array(known_value(file_pattern), object).ravel()
    if not (paths := gfile.glob(file_pattern)):
        raise errors.InvalidArgumentError(None, None, f"No files match {file_pattern}.")
    return paths


def counted(bounds: Sequence[TensorLike], dtype: DType) -> Description:
    """The numbers of `range(*bounds)`."""
    given = [Argument(bound, dtypes.int64) for bound in bounds]
    inputs = inputs_of(given)

    def numbers(feeds: Feeds) -> range:
        return range(*[bound.get(feeds) for bound in given])

    return Description(
        lambda feeds: map(dtype.numpy.type, numbers(feeds)),
        lambda: TensorSpec([], dtype),
        None if inputs else len(numbers(Feeds())),
        inputs,
    )


def generated(
    generator: Callable[..., Iterable[Any]], args: Sequence[TensorLike], spec: Nest[TensorSpec]
) -> Description:
    """What `generator(*args)` yields, checked against `spec`."""
    if not callable(generator):
        raise TypeError("Pass the generator function itself, so that each pass can call it.")
    given = [Argument(value) for value in args]

    def start(feeds: Feeds) -> Stream:
        def values() -> Iterator[Any]:  # Nothing of the user's runs until an element is asked for.
            yield from generator(*[argument.get(feeds)[()] for argument in given])

        return map(lambda value: map_leaves(elements.conforming, spec, value), values())

    return Description(start, lambda: spec, None, inputs_of(given))


def promised_spec(output_signature: Any, output_types: Any, output_shapes: Any) -> Nest[TensorSpec]:
    """The spec of a generator's elements, from either way of giving it."""
    if (output_signature is None) == (output_types is None):
        raise TypeError("from_generator needs either output_signature or output_types.")
    if output_signature is not None and output_shapes is not None:
        raise TypeError("output_signature has the shapes already. Leave out output_shapes.")
    if output_signature is not None:
        return elements.as_tuples(output_signature)
    elif output_shapes is None:
        return map_leaves(lambda t: TensorSpec(None, t), elements.as_tuples(output_types))
    else:
        types = elements.as_tuples(output_types)
        return map_leaves(lambda t, shape: TensorSpec(shape, t), types, output_shapes)
