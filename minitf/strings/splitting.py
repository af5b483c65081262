"""Functions that give a row of words, characters or code points for each string.

The rows of a batch differ in length. minitf has no ragged tensors, so they come as `UnevenRows`,
whose `to_tensor` pads them.

>>> split(["to be", "or"]).to_tensor().numpy().tolist()
[[b'to', b'be'], [b'or', b'']]
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    DType,
    Tensor,
    TensorLike,
    TensorSpec,
    convert_to_tensor,
    dtypes,
    executing_eagerly,
)
from minitf.io.content.in_python import as_text, in_python, objects


class UnevenRows:
    """Rows of any lengths. Pad them with `to_tensor`, or pick one by its number."""

    def __init__(self, padded: Tensor, lengths: Tensor) -> None:
        self._padded, self._lengths, self.dtype = padded, lengths, padded.dtype
        self.shape = lengths.shape + [None]

    def row_lengths(self) -> Tensor:
        """The length of each row."""
        return self._lengths

    def to_tensor(self, default_value: TensorLike | None = None) -> Tensor:
        """The rows, padded to the longest."""
        if default_value is None:
            return self._padded
        is_used = ops.sequence_mask(self._lengths, ops.shape(self._padded)[-1])
        return ops.where(is_used, self._padded, convert_to_tensor(default_value, self.dtype))

    def to_list(self) -> list[Any]:
        """The rows as Python lists."""
        rows = [self[i] for i in range(len(self._lengths))]
        return [x.to_list() if isinstance(x, UnevenRows) else x.numpy().tolist() for x in rows]

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, tuple):
            raise TypeError("minitf has no ragged tensors. Pad these rows with .to_tensor() first.")
        padded, lengths = self._padded[row], self._lengths[row]
        return padded[:lengths] if lengths.shape.rank == 0 else UnevenRows(padded, lengths)

    def __iter__(self) -> Any:
        return (self[i] for i in range(len(self._lengths)))

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("minitf has no ragged tensors. Pad these rows with .to_tensor() first.")

    def __repr__(self) -> str:
        return f"<UnevenRows {self.to_list() if executing_eagerly() else self.shape}>"


def padded_rows(rows: Sequence[Sequence[Any]], dtype: DType) -> np.ndarray:
    """A matrix of `rows`, with zeros or empty strings after the shorter ones."""
    matrix = np.empty([len(rows), max(map(len, rows), default=0)], dtype.numpy)
    matrix[...] = b"" if dtype is dtypes.string else 0
    for place, row in zip(matrix, rows):
        place[: len(row)] = objects(row, [len(row)])
    return matrix


def _rows(
    what: str, parts_of: Callable[..., Sequence[Any]], inputs: list[Any], dtype: DType, name: Any
) -> Any:
    x, *settings = map(as_text, inputs)

    def compute(texts: np.ndarray, *values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = [parts_of(text, *[value.item() for value in values]) for text in texts.flat]
        matrix = padded_rows(rows, dtype)
        lengths = np.reshape([len(row) for row in rows], texts.shape)
        return matrix.reshape(*texts.shape, matrix.shape[1]), lengths

    specs = TensorSpec(x.shape + [None], dtype), TensorSpec(x.shape, dtypes.int64)
    padded, lengths = in_python(f"strings.{what}", compute, [x, *settings], specs, name)
    return padded if x.shape.rank == 0 else UnevenRows(padded, lengths)


def split(
    input: TensorLike, sep: TensorLike | None = None, maxsplit: int = -1, name: str | None = None
) -> Any:
    """The parts of each string between `sep`, or between runs of white space."""
    inputs = [input, "" if sep is None else sep]
    return _rows(
        "split",
        lambda text, at: text.split(at or None, maxsplit if maxsplit > 0 else -1),
        inputs,
        dtypes.string,
        name,
    )


def bytes_split(input: TensorLike, name: str | None = None) -> Any:
    """The single bytes of each string."""
    return _rows(
        "bytes_split", lambda text: [bytes([x]) for x in text], [input], dtypes.string, name
    )


def unicode_split(
    input: TensorLike, input_encoding: str, errors: str = "replace", *, name: str | None = None
) -> Any:
    """The characters of each string."""

    def characters(text: bytes) -> list[bytes]:
        return [x.encode(input_encoding) for x in text.decode(input_encoding, errors)]

    return _rows("unicode_split", characters, [input], dtypes.string, name)


def unicode_decode(
    input: TensorLike, input_encoding: str, errors: str = "replace", *, name: str | None = None
) -> Any:
    """The code points of each string."""

    def points(text: bytes) -> list[int]:
        return list(map(ord, text.decode(input_encoding, errors)))

    return _rows("unicode_decode", points, [input], dtypes.int32, name)


def unicode_encode(
    input: TensorLike | UnevenRows,
    output_encoding: str,
    errors: str = "replace",
    *,
    name: str | None = None,
) -> Tensor:
    """A string for each row of code points."""
    if isinstance(input, UnevenRows):
        x, lengths = input.to_tensor(), input.row_lengths()
    else:
        x = convert_to_tensor(input, dtypes.int32)
        lengths = ops.fill(ops.shape(x)[:-1], ops.shape(x)[-1])

    def encode(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
        rows = [points[i][: counts[i]].astype("<i4").tobytes() for i in np.ndindex(counts.shape)]
        texts = [row.decode("utf-32-le", errors).encode(output_encoding) for row in rows]
        return objects(texts, counts.shape)

    spec = TensorSpec(x.shape[:-1], dtypes.string)
    return in_python("strings.unicode_encode", encode, [x, lengths], spec, name)
