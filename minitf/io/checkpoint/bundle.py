"""A checkpoint, or *bundle*: named arrays in TensorFlow's format.

`model.data-00000-of-00001` holds the arrays' bytes, one after another. `model.index` is a table
from each name to a dtype, a shape, a place in a data file and a checksum. `model` is the *prefix*.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from minitf.core import TensorLike, errors
from minitf.io import files
from minitf.io.checkpoint import table
from minitf.io.files import PathLike, checksum, damaged
from minitf.io.proto import schema, tensors
from minitf.io.proto.messages import parse_binary

_VERSION = 1
_SHARD_SUFFIX = r"\.data-\d{5}-of-\d{5}"


def bundle_prefix(path: PathLike) -> str:
    """The prefix of a checkpoint, given the prefix or the name of its `.index` file."""
    path = os.fspath(path)
    return path if os.path.isfile(f"{path}.index") else path.removesuffix(".index")


def bundle_exists(path: PathLike) -> bool:
    """Whether there is a checkpoint at `path`."""
    return os.path.isfile(f"{bundle_prefix(path)}.index")


def delete_bundle(path: PathLike) -> None:
    """Delete a checkpoint, if it exists. The index goes first, so it never lacks its data."""
    prefix = bundle_prefix(path)
    with files.reporting(f"delete the checkpoint '{prefix}'"):
        Path(f"{prefix}.index").unlink(missing_ok=True)
        if Path(prefix).parent.is_dir():
            _delete_shards(prefix, keep=None)


def write_bundle(
    path: PathLike,
    arrays: Mapping[str, TensorLike] | Iterable[tuple[str, TensorLike]],
    stream_positions: Mapping[str, int] | None = None,
) -> str:
    """Write a checkpoint and return its prefix. `arrays` may be a generator of (name, value).

    Whenever the process dies, the files are the old checkpoint or the new one, whole.
    """
    prefix = bundle_prefix(path)
    if os.path.basename(prefix) in ("", ".", ".."):
        raise ValueError(f"'{prefix}' is a folder. Add a name, as in '{Path(prefix, 'model')}'.")
    entries: dict[bytes, bytes] = {}
    pairs = arrays.items() if isinstance(arrays, Mapping) else arrays
    index, shard = f"{prefix}.index", _shard_path(prefix, 0, 1)
    with files.reporting(f"write the checkpoint '{prefix}'"), files.Drafts(prefix) as drafts:
        data = drafts.write(_data_chunks(pairs, entries))
        renames = [(data, shard), (drafts.write([_index(entries, 1, stream_positions)]), index)]
        if _uses_one_shard(prefix):
            # Two files cannot be replaced at once. But a data file's name includes the number of
            # shards, so we first switch to the new data under the names of a two-shard checkpoint.
            renames[:0] = [
                (drafts.duplicate(data), _shard_path(prefix, 0, 2)),
                (drafts.write([]), _shard_path(prefix, 1, 2)),
                (drafts.write([_index(entries, 2, stream_positions)]), index),
            ]
        for draft, name in renames:
            files.publish(draft, name)
        _delete_shards(prefix, keep=Path(shard))
    return prefix


def _shard_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{shards:05}"


def _delete_shards(prefix: str, keep: Path | None) -> None:
    for shard in files.siblings(prefix, _SHARD_SUFFIX):
        if shard != keep:
            shard.unlink(missing_ok=True)


def _uses_one_shard(prefix: str) -> bool:
    try:
        return BundleReader(f"{prefix}.index").shards == 1
    except (errors.NotFoundError, errors.DataLossError, errors.UnimplementedError):
        return False


def _index(entries: dict[bytes, bytes], shards: int, positions: Mapping[str, int] | None) -> bytes:
    header = schema.BundleHeaderProto(
        num_shards=shards, version={"producer": _VERSION}, stream_positions=positions
    )
    return table.encode({b"": header.SerializeToString(deterministic=True), **entries})


def _data_chunks(
    pairs: Iterable[tuple[str, TensorLike]], entries: dict[bytes, bytes]
) -> Iterator[Any]:
    """Yield the bytes of each array, and note in `entries` where they went."""
    offset = 0
    for name, value in pairs:
        if not name or name.encode() in entries:
            raise ValueError(f"Each variable of a checkpoint needs a name of its own: {name!r}.")
        array = tensors.as_array(value)
        try:
            dtype = tensors.type_number(array.dtype)
            content, crc = _encode(array)
        except TypeError as error:
            raise TypeError(f"Cannot save '{name}'. {error}") from None
        shape = tensors.from_shape(array.shape)
        entry = schema.BundleEntryProto(
            dtype=dtype, shape=shape, offset=offset, size=len(content), crc32c=crc
        )
        entries[name.encode()] = entry.SerializeToString()
        offset += len(content)
        yield content
        del value, array, content  # Let go of this array before the next one is made.


def _encode(array: np.ndarray) -> tuple[Any, int]:
    """An array's bytes and checksum. Strings are: their lengths, a checksum of those, the text."""
    if array.dtype.kind != "O":
        raw = tensors.raw_bytes(array)
        return raw, checksum(raw)
    strings = tensors.strings_of(array)
    lengths = [len(string) for string in strings]
    fixed_width = np.array(lengths, "<u4").tobytes()  # Checksums cover this form of the lengths.
    rest = struct.pack("<I", checksum(fixed_width)) + b"".join(strings)
    return b"".join(map(table.varint, lengths)) + rest, checksum(fixed_width, rest)


def _decode(raw: np.ndarray, dtype: np.dtype, shape: tuple[int, ...]) -> tuple[np.ndarray, int]:
    """The reverse of `_encode`."""
    count = math.prod(shape)
    if dtype.kind != "O":
        if count * dtype.itemsize != len(raw):
            raise ValueError(f"{len(raw)} bytes are not a {dtype} array of shape {shape}")
        return tensors.from_raw_bytes(raw, dtype, shape), checksum(raw)
    content = raw.tobytes()
    lengths, start = table.read_varints(content, 0, min(count, len(content) + 1))
    bounds = list(itertools.accumulate(lengths, initial=start + 4))
    if bounds[-1] != len(content):
        raise ValueError("the lengths of its strings do not add up")
    strings = np.array([content[a:b] for a, b in itertools.pairwise(bounds)], object)
    return strings.reshape(shape), checksum(np.array(lengths, "<u4").tobytes(), content[start:])


class BundleReader:
    """Reads a checkpoint's index at once, and its arrays when they are asked for."""

    def __init__(self, path: PathLike) -> None:
        self.prefix = bundle_prefix(path)
        self._index = index = f"{self.prefix}.index"
        try:
            stored = table.decode(files.read_bytes(index))
            # The pieces of a partitioned variable have keys that start with a zero byte.
            rows = {key.decode(): row for key, row in stored.items() if key[:1] != b"\0"}
        except ValueError as error:
            raise damaged(index, error) from None
        header = parse_binary(rows.pop("", b""), schema.BundleHeaderProto, index)
        if header.num_shards < 1:
            raise damaged(index, "it has no header")
        files.check_version(f"'{index}'", header.version.min_consumer, _VERSION)
        if header.endianness:
            message = f"'{index}' is big-endian, which minitf cannot read."
            raise errors.UnimplementedError(None, None, message)
        self.shards: int = header.num_shards
        self.stream_positions: dict[str, int] = dict(header.stream_positions)
        self._entries = {
            name: parse_binary(row, schema.BundleEntryProto, index) for name, row in rows.items()
        }

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def names(self) -> list[str]:
        """The names of the arrays, sorted."""
        return sorted(self._entries)

    def shape(self, name: str) -> tuple[int, ...]:
        """The shape of an array."""
        with _blaming(self._index, name):
            return tensors.known_shape(self._entry(name).shape)

    def dtype(self, name: str) -> np.dtype:
        """The dtype of an array: `object` for strings."""
        try:
            return tensors.numpy_dtype(self._entry(name).dtype)
        except ValueError as error:
            message = f"Cannot read '{name}' from '{self._index}'. {error}"
            raise errors.UnimplementedError(None, None, message) from None

    def read(self, name: str) -> np.ndarray:
        """An array, checked against its checksum."""
        entry, dtype, shape = self._entry(name), self.dtype(name), self.shape(name)
        if entry.slices:
            message = f"'{name}' in '{self._index}' is partitioned, which minitf cannot read."
            raise errors.UnimplementedError(None, None, message)
        path = _shard_path(self.prefix, entry.shard_id, self.shards)
        with (
            files.reporting(f"read '{name}' from '{path}'"),
            _blaming(path, name),
            open(path, "rb") as file,
        ):
            file_size, end = os.fstat(file.fileno()).st_size, entry.offset + entry.size
            if not 0 <= entry.offset <= end <= file_size:
                raise ValueError(f"it should end at byte {end}, but the file has {file_size}")
            file.seek(entry.offset)
            raw = np.zeros(entry.size, np.uint8)
            file.readinto(raw.data)
            array, crc = _decode(raw, dtype, shape)
            if crc != entry.crc32c:
                raise ValueError("its bytes do not match the checksum in the index")
        return array

    def require(self, names: Iterable[str]) -> None:
        """Raise a NotFoundError that lists all of `names` that the checkpoint lacks."""
        if missing := [name for name in names if name not in self]:
            raise self._not_found(missing)

    def _entry(self, name: str) -> schema.BundleEntryProto:
        if name not in self._entries:
            raise self._not_found([name])
        return self._entries[name]

    def _not_found(self, missing: list[str]) -> errors.NotFoundError:
        held = ", ".join(self.names()[:10]) + (", ..." if len(self._entries) > 10 else "")
        names = ", ".join(map(repr, missing))
        message = f"The checkpoint '{self.prefix}' lacks {names}. It holds: {held or 'nothing'}."
        return errors.NotFoundError(None, None, message)


@contextlib.contextmanager
def _blaming(path: str, name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise damaged(path, f"cannot read '{name}': {error}") from None
