"""`tf.data.experimental`: batches of named columns, straight from CSV files."""

from __future__ import annotations

import collections
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from minitf.core import Tensor, dtypes, explain_missing
from minitf.data.dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from minitf.data.files import CsvDataset
from minitf.data.sources import matching_files
from minitf.io.content.in_python import number_in
from minitf.io.content.reading import is_gzip
from minitf.io.content.tables import Dialect

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "CsvDataset",
    "cardinality",
    "ignore_errors",
    "make_csv_dataset",
]
__getattr__ = explain_missing(__name__)


def cardinality(dataset: Dataset) -> Tensor:
    """`dataset.cardinality()`."""
    return dataset.cardinality()


def ignore_errors(log_warning: bool = False) -> Callable[[Dataset], Dataset]:
    """`Dataset.ignore_errors`, for `apply`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[int | str] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
) -> Dataset:
    """Batches of columns by name, or of (columns, labels); shuffled and without end by default.

    Names come from the header and dtypes from the first rows, unless they are given.
    """
    paths, gzipped = matching_files(file_pattern), is_gzip(compression_type)
    dialect = Dialect(field_delim, use_quote_delim, na_value)
    if column_names is None and not header:
        raise ValueError("Files without a header need column_names.")
    names = list(column_names or _header(paths, dialect, gzipped))
    for name in [label_name, *(select_columns or ())]:
        if name is not None and name not in names and name not in range(len(names)):
            raise ValueError(f"'{paths[0]}' has no column {name!r}. It has {names}.")
    chosen = sorted(names.index(x) if isinstance(x, str) else x for x in select_columns or names)
    keys = [names[i] for i in chosen]
    if label_name is not None and label_name not in keys:
        raise ValueError(f"select_columns leaves out the label, {label_name!r}.")
    if column_defaults is None:
        tables = (itertools.islice(dialect.rows_of(path, gzipped), header, None) for path in paths)
        sample = itertools.islice(itertools.chain.from_iterable(tables), num_rows_for_inference)
        column_defaults = _inferred(list(sample), names, chosen, na_value)
    options = compression_type, None, header, field_delim, use_quote_delim, na_value

    def read(path: Tensor) -> Dataset:
        return _Table(path, column_defaults, *options, chosen if select_columns else None)

    def named(*columns: Tensor) -> Any:
        features = collections.OrderedDict(zip(keys, columns))
        return features if label_name is None else (features, features.pop(label_name))

    files = Dataset.from_tensor_slices(paths)
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    dataset = files.interleave(read, max(num_parallel_reads or 1, 1))
    dataset = dataset.ignore_errors() if ignore_errors else dataset
    dataset = dataset.shuffle(shuffle_buffer_size, shuffle_seed) if shuffle else dataset
    return dataset.repeat(num_epochs).batch(batch_size, num_epochs is None).map(named)


class _Table(CsvDataset):
    _keeps_empty_rows = False  # Spreadsheets leave ",,," behind, which would be examples of zeros.


def _header(paths: list[str], dialect: Dialect, gzipped: bool) -> list[str]:
    headers = [next(dialect.rows_of(path, gzipped), (f"'{path}'", [])) for path in paths]
    for place, names in headers:
        if not names:
            raise ValueError(f"{place} is empty.")
        if len(names) == 1 and (hint := dialect.separator_hint(names)):
            raise ValueError(f"{place} has only one column.{hint}")
        if len(set(names)) < len(names):
            raise ValueError(f"{place} should be a header, and has a name twice: {names}.")
        if names != headers[0][1]:
            raise ValueError(f"{place} names other columns than {headers[0][0]}: {names}.")
    return headers[0][1]


def _inferred(
    sample: list[tuple[str, list[str]]], names: list[str], chosen: list[int], na_value: str
) -> list[Any]:
    """A default for each chosen column, from some rows and their places."""
    if sample and len(sample[0][1]) != len(names):
        raise ValueError(
            f"{sample[0][0]} has {len(sample[0][1])} fields for the columns {names}. The header"
            " must be the first line, and field_delim the separator."
        )
    defaults = []
    for i in chosen:
        fields = {
            place: row[i]
            for place, row in sample
            if len(row) == len(names) and row[i] not in ("", na_value)
        }
        defaults.append(_default(set(fields.values())))
        odd = [place for place, text in fields.items() if isinstance(_default({text}), str)]
        if 0 < len(odd) < len(fields) / 2:
            warnings.warn(
                f"{odd[0]}: {fields[odd[0]]!r} is no number, so the column {names[i]!r} is read as"
                " text. Mend it, or give na_value or column_defaults.",
                stacklevel=3,
            )
    return defaults


def _default(fields: set[str]) -> Any:
    """Zero of the first dtype that all `fields` fit, or else an empty string."""
    for dtype in (dtypes.int32, dtypes.int64, dtypes.float32) if fields else ():
        try:
            return [number_in(text, dtype) for text in ["0", *fields]][0]
        except ValueError:
            continue
    return ""
