"""Open a file that may be compressed, and read whole files and raw bytes as tensors."""

import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from minitf.core import (
    DTypeLike,
    Tensor,
    TensorLike,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    dtypes,
)
from minitf.io.content.in_python import as_text, decoded, for_each, in_python, objects
from minitf.io.files import PathLike, damaged, read_bytes, replacing, reporting
from minitf.io.proto import schema, tensors
from minitf.io.proto.messages import parse_binary


def is_gzip(compression_type: str | None) -> bool:
    """Whether a `compression_type` asks for gzip, the only one that minitf has."""
    if compression_type not in (None, "", "GZIP"):
        raise ValueError(f'compression_type is "GZIP" or None in minitf, not {compression_type!r}.')
    return bool(compression_type)


@contextlib.contextmanager
def opened(path: PathLike, gzipped: bool) -> Iterator[BinaryIO]:
    """A file to read. Whatever goes wrong in the block names it."""
    with reporting(f"read '{path}'"), open(path, "rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if gzipped else file  # type: ignore[misc]
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise damaged(path, error) from None


def lines_of(path: PathLike, gzipped: bool) -> Iterator[str]:
    """A text file's lines with their endings, and without a byte-order mark."""
    with opened(path, gzipped) as file:
        for line in io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline=""):
            if "\0" in line:
                raise damaged(path, "it is not UTF-8 text. It may be UTF-16, or compressed")
            yield line


def read_file(filename: TensorLike, name: str | None = None) -> Tensor:
    """All the bytes of a file, as one string."""
    path = as_text(filename)
    path.shape.with_rank(0)
    return for_each("read_file", lambda x: read_bytes(decoded(x)), path, dtypes.string, name)


def write_file(filename: TensorLike, contents: TensorLike, name: str | None = None) -> None:
    """Make one string the whole of a file."""

    def write(path: np.ndarray, content: np.ndarray) -> bool:
        with replacing(decoded(path.item())) as file:
            file.write(content.item())
        return True

    inputs = [as_text(filename), as_text(contents)]
    in_python("write_file", write, inputs, TensorSpec([], dtypes.bool), name)


def decode_raw(
    input_bytes: TensorLike,
    out_type: DTypeLike,
    little_endian: bool = True,
    fixed_length: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The bytes of each string as a vector of numbers. `fixed_length` pads or cuts them first."""
    x, dtype = as_text(input_bytes), as_dtype(out_type)
    stored = dtype.numpy.newbyteorder("<" if little_endian else ">")

    def decode(array: np.ndarray) -> np.ndarray:
        items = list(array.flat)
        if fixed_length is not None:
            items = [item[:fixed_length].ljust(fixed_length, b"\0") for item in items]
        lengths = sorted(set(map(len, items))) or [0]
        if len(lengths) > 1 or lengths[0] % dtype.size:
            raise ValueError(f"strings of {lengths} bytes are not equal rows of {dtype.name}.")
        return np.frombuffer(b"".join(items), stored).reshape(
            *array.shape, lengths[0] // dtype.size
        )

    width = fixed_length and fixed_length // dtype.size
    return in_python("decode_raw", decode, [x], TensorSpec(x.shape + [width], dtype), name)


def serialize_tensor(tensor: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of any shape as one string: the bytes of a TensorProto."""

    def serialize(array: np.ndarray) -> np.ndarray:
        return objects([tensors.from_array(array).SerializeToString()], ())

    spec = TensorSpec([], dtypes.string)
    return in_python("serialize_tensor", serialize, [convert_to_tensor(tensor)], spec, name)


def parse_tensor(serialized: TensorLike, out_type: DTypeLike, name: str | None = None) -> Tensor:
    """The reverse of `serialize_tensor`."""
    dtype = as_dtype(out_type)

    def parse(text: np.ndarray) -> Any:
        array = tensors.to_array(parse_binary(text.item(), schema.TensorProto, "the string"))
        if array.dtype != dtype.numpy:
            raise ValueError(f"the tensor is {as_dtype(array.dtype).name}, not {dtype.name}.")
        return array

    return in_python("parse_tensor", parse, [as_text(serialized)], TensorSpec(None, dtype), name)
