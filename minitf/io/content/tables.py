"""Comma-separated values. Python's `csv` splits a row, and a `Layout` gives its fields dtypes."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf.core import (
    DType,
    Tensor,
    TensorLike,
    TensorSpec,
    convert_to_tensor,
    dtypes,
    eagerly,
    errors,
    known_value,
)
from minitf.io.content.in_python import as_text, decoded, encoded, in_python, number_in, objects
from minitf.io.content.reading import lines_of
from minitf.io.files import PathLike

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    """How fields are parted, and which text stands for a missing value."""

    delimiter: str = ","
    has_quotes: bool = True
    na_value: str = ""

    def __post_init__(self) -> None:
        if len(self.delimiter) != 1:
            raise ValueError(f"field_delim is one character, not {self.delimiter!r}.")

    def reader(self, lines: Any) -> Any:
        """A `csv.reader`."""
        quoting = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]

    def rows_of(self, path: PathLike, gzipped: bool) -> Iterator[tuple[str, list[str]]]:
        """Each row of a file, after the words that say where it is.

        A blank line is left out, unless it lies within a table of one column as a missing value.
        """
        reader, line = self.reader(lines_of(path, gzipped)), 1
        blanks: list[str] = []
        width = 0
        try:
            for row in reader:
                place, line = f"'{path}', line {line}", reader.line_num + 1
                if len(row) < 2 and not "".join(row).strip() and (not row or width > 1):
                    blanks += [place] * (width == 1)
                    continue
                yield from ((blank, [""]) for blank in blanks)
                blanks, width = [], width or len(row)
                yield place, row
        except csv.Error as error:
            raise bad_row(
                f"'{path}', line {line}", f"{error}. Check its quotes and field_delim."
            ) from None

    def separator_hint(self, row: list[str]) -> str:
        """A sentence that names another separator, if `row` seems to be parted by one."""
        counts = {
            other: "".join(row).count(other) for other in _SEPARATORS if other != self.delimiter
        }
        other = max(counts, key=counts.__getitem__)
        return f" Its separator seems to be {other!r}: pass field_delim={other!r}." * (
            counts[other] >= len(row)
        )


def bad_row(place: str, problem: object) -> errors.OpError:
    """The error for one row of a file."""
    return errors.InvalidArgumentError(None, None, f"{place}: {problem}")


class Layout:
    """The columns that are wanted of each row, each with its dtype and perhaps a default."""

    def __init__(
        self, dialect: Dialect, record_defaults: Sequence[Any], chosen: Sequence[int] | None = None
    ) -> None:
        self._dialect, self._columns = dialect, [_column(given) for given in record_defaults]
        self._is_whole = chosen is None
        self._places = list(range(len(self._columns)) if chosen is None else chosen)
        if len(self._places) != len(self._columns) or sorted(set(self._places)) != self._places:
            raise ValueError("select_cols must rise, and have a column for each default.")
        if not self._places or self._places[0] < 0:
            raise ValueError("At least one column is needed, and columns count from 0.")
        self.dtypes = [dtype for dtype, _ in self._columns]

    def parse(self, row: list[str]) -> tuple[Any, ...]:
        """The values of a row's fields."""
        needed = self._places[-1] + 1
        if len(row) < needed or (self._is_whole and len(row) > needed):
            hint = self._dialect.separator_hint(row)
            raise ValueError(f"{needed} fields are expected, and the row has {len(row)}.{hint}")
        return tuple(self._value(i, row[i], *rest) for i, rest in zip(self._places, self._columns))

    def _value(self, place: int, text: str, dtype: DType, default: Any) -> Any:
        try:
            if text not in ("", self._dialect.na_value):
                return encoded(text) if dtype is dtypes.string else number_in(text, dtype)
            if default is None:
                raise ValueError("it is empty, and has no default.")
            return default
        except ValueError as error:
            raise ValueError(f"field {place}: {error}") from None


def _column(given: Any) -> tuple[DType, Any]:
    """A dtype, or an empty tensor, marks a column that has no default."""
    if isinstance(given, DType):
        return given, None
    if not isinstance(given, Tensor):
        with eagerly():
            given = convert_to_tensor(given)
    values = known_value(given)
    if values is None or values.size > 1:
        raise ValueError(f"A column's default is one constant, or none; not {given!r:.60}.")
    return given.dtype, values.flat[0] if values.size else None


def decode_csv(
    records: TensorLike,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column of the rows in `records`. Its default gives a column its dtype."""
    x, dialect = as_text(records), Dialect(field_delim, use_quote_delim, na_value)
    layout = Layout(dialect, record_defaults, select_cols)

    def parse(text: bytes) -> tuple[Any, ...]:
        try:
            return layout.parse(next(dialect.reader([decoded(text).lstrip("\ufeff")])) or [""])
        except (ValueError, csv.Error) as error:
            raise ValueError(f"in the record {text!r:.80}, {error}") from None

    def decode(texts: np.ndarray) -> list[np.ndarray]:
        rows = [parse(text) for text in texts.flat]
        return [objects([row[i] for row in rows], texts.shape) for i in range(len(layout.dtypes))]

    specs = [TensorSpec(x.shape, dtype) for dtype in layout.dtypes]
    return in_python("decode_csv", decode, [x], specs, name)
