"""Datasets that read files: lines of text, records and the rows of tables.

A file is opened when an iterator gets to it, and read as far as the iterator asks.
"""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf.core import Nest, TensorLike, TensorSpec, dtypes, nest
from minitf.data import regrouping, streams
from minitf.data.dataset import Dataset
from minitf.data.description import Description, Feeds
from minitf.data.streams import Stream
from minitf.io.content.in_python import decoded, encoded
from minitf.io.content.reading import is_gzip, lines_of, opened
from minitf.io.content.records import read_records
from minitf.io.content.tables import Dialect, Layout, bad_row
from minitf.io.files import damaged

Paths = TensorLike | os.PathLike[str] | Sequence[os.PathLike[str]] | Dataset
_STRING = TensorSpec([], dtypes.string)


class _FileDataset(Dataset):
    """What `read` gives for each of some files. `buffer_size` is always only a hint."""

    def _read(
        self,
        filenames: Paths,
        read: Callable[[str], Stream],
        spec: Nest[TensorSpec],
        num_parallel_reads: int | None = None,
    ) -> None:
        if not isinstance(filenames, Dataset):
            as_text = nest.map_structure(
                lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x, filenames
            )
            filenames = Dataset.from_tensors(
                list(as_text) if isinstance(as_text, tuple) else as_text
            )
        names = filenames._description
        if getattr(names.spec(), "dtype", None) is not dtypes.string:
            raise TypeError(f"File names are strings, not {names.spec()}.")

        def start(feeds: Feeds) -> Stream:
            batches = (np.array(batch, object).flat for batch in names.start(feeds))
            files = (read(decoded(path)) for batch in batches for path in batch)
            # Files that TensorFlow reads in parallel take turns, and that fixes the order.
            return regrouping.Interleaved(files, max(num_parallel_reads or 1, 1), 1)

        self._describe(Description(start, lambda: spec, None, names.inputs))


class _StringDataset(_FileDataset):
    _strings_in: Any  # From a path, and whether the file is gzipped, to its strings.

    def __init__(
        self,
        filenames: Paths,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        read = functools.partial(self._strings_in, gzipped=is_gzip(compression_type))
        self._read(filenames, read, _STRING, num_parallel_reads)


def _lines(path: str, gzipped: bool) -> Iterator[bytes]:
    is_table, blanks = path.lower().removesuffix(".gz").endswith((".csv", ".tsv")), 0
    for line in lines_of(path, gzipped):
        if (text := encoded(line.rstrip("\r\n"))) or not is_table:
            yield from [b""] * blanks + [text]
            blanks = 0
        else:
            blanks += 1


class TextLineDataset(_StringDataset):
    """The lines of text files, without their endings. A `.csv` loses its last blank lines."""

    _strings_in = staticmethod(_lines)


class TFRecordDataset(_StringDataset):
    """The records of TFRecord files."""

    _strings_in = staticmethod(read_records)


class FixedLengthRecordDataset(_FileDataset):
    """Pieces of `record_bytes` each, from between the header and the footer of binary files."""

    def __init__(
        self,
        filenames: Paths,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: int | None = None,
        compression_type: str | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        if record_bytes < 1:
            raise ValueError(f"record_bytes must be at least 1, not {record_bytes}.")
        gzipped, footer = is_gzip(compression_type), footer_bytes or 0

        def read(path: str) -> Iterator[bytes]:
            with opened(path, gzipped) as file:
                file.read(header_bytes or 0)
                ahead = file.read(footer)
                while len(ahead := ahead + file.read(record_bytes)) == record_bytes + footer:
                    yield ahead[:record_bytes]
                    ahead = ahead[record_bytes:]
                if len(ahead) != footer:
                    raise damaged(path, f"it does not hold whole records of {record_bytes} bytes")

        self._read(filenames, read, _STRING, num_parallel_reads)


class CsvDataset(_FileDataset):
    """The rows of CSV files, as tuples. Its default, or a dtype, gives each column its dtype."""

    _keeps_empty_rows = True

    def __init__(
        self,
        filenames: Paths,
        record_defaults: Sequence[Any],
        compression_type: str | None = None,
        buffer_size: int | None = None,
        header: bool = False,
        field_delim: str = ",",
        use_quote_delim: bool = True,
        na_value: str = "",
        select_cols: Sequence[int] | None = None,
        exclude_cols: Sequence[int] | None = None,
    ) -> None:
        if exclude_cols:
            if select_cols:
                raise ValueError("Give select_cols or exclude_cols, not both.")
            width = len(record_defaults) + len(exclude_cols)
            select_cols = [i for i in range(width) if i not in exclude_cols]
        dialect, gzipped = (
            Dialect(field_delim, use_quote_delim, na_value),
            is_gzip(compression_type),
        )
        layout = Layout(dialect, record_defaults, select_cols)

        def read(path: str) -> Stream:
            width = 0

            def parse(place: str, row: list[str]) -> Any:
                nonlocal width
                try:
                    values = layout.parse(row)
                except ValueError as error:
                    raise bad_row(place, error) from None
                # With only some columns chosen, a stray separator would shift them unseen.
                if len(row) != (width := width or len(row)):
                    raise bad_row(place, f"it has {len(row)} fields, and the first row {width}.")
                return values

            rows = streams.Sliced(dialect.rows_of(path, gzipped), skip=int(header))
            kept = filter(lambda pair: self._keeps_empty_rows or any(pair[1]), rows)
            return itertools.starmap(parse, kept)

        self._read(filenames, read, tuple(TensorSpec([], dtype) for dtype in layout.dtypes))
