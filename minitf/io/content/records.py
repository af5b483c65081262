"""TFRecord files, of which event files are one kind: strings, one after another.

Each record is a length (8 bytes), its checksum (4), the string, and the string's checksum (4).
"""

from __future__ import annotations

import gzip
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from minitf.io.content.reading import is_gzip, opened
from minitf.io.files import MOST_BYTES, PathLike, checksum, damaged, reporting

_HEADER, _FOOTER = struct.Struct("<QI"), struct.Struct("<I")


def framed(content: bytes) -> bytes:
    """`content` as a record."""
    header = _HEADER.pack(len(content), checksum(struct.pack("<Q", len(content))))
    return header + content + _FOOTER.pack(checksum(content))


def read_records(path: PathLike, gzipped: bool = False) -> Iterator[bytes]:
    """Yield a file's records. A damaged one raises DataLossError, after those before it."""
    with opened(path, gzipped) as file:
        while header := file.read(_HEADER.size):
            record = f"the record at byte {file.tell() - len(header)}"
            if len(header) < _HEADER.size:
                raise damaged(path, f"{record} is cut off")
            size, expected = _HEADER.unpack(header)
            if checksum(header[:8]) != expected:
                hint = '. Try compression_type="GZIP"' if header.startswith(b"\x1f\x8b") else ""
                raise damaged(path, f"the length of {record} does not match its checksum{hint}")
            room = MOST_BYTES if gzipped else os.fstat(file.fileno()).st_size
            content = file.read(size) if size <= room else b""
            if len(content) < size or len(footer := file.read(_FOOTER.size)) < _FOOTER.size:
                raise damaged(path, f"{record} is cut off")
            if footer != _FOOTER.pack(checksum(content)):
                raise damaged(path, f"{record} does not match its checksum")
            yield content


@dataclass
class TFRecordOptions:
    """How a `TFRecordWriter` compresses: with "GZIP", or not at all."""

    compression_type: str | None = None


class TFRecordWriter:
    """Writes strings to a new TFRecord file. `options` may be just a compression type."""

    def __init__(self, path: PathLike, options: TFRecordOptions | str | None = None) -> None:
        gzipped = is_gzip(getattr(options, "compression_type", options))  # type: ignore[arg-type]
        self._action = f"write '{path}'"
        with reporting(self._action):
            self._file = (gzip.open if gzipped else open)(path, "wb")  # type: ignore[operator]

    def write(self, record: Any) -> None:
        """Append one string."""
        record = record.numpy() if hasattr(record, "numpy") else record
        if not isinstance(record, (bytes, str)):
            raise TypeError(f"A record is bytes, as from SerializeToString(), not {record!r:.60}.")
        with reporting(self._action):
            self._file.write(framed(record.encode() if isinstance(record, str) else record))

    def flush(self) -> None:
        """Hand what was written to the system."""
        with reporting(self._action):
            self._file.flush()

    def close(self) -> None:
        """Finish the file."""
        with reporting(self._action):
            self._file.close()

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
