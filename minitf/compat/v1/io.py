"""`tf.compat.v1.io`: the parsers, with `name` where version 1 had it."""

from collections.abc import Sequence
from typing import Any

import minitf.io
from minitf.compat.arguments import as_in_v1
from minitf.core import Tensor, TensorLike, explain_missing
from minitf.io import *  # noqa: F403

__all__ = list(minitf.io.__all__)  # type: ignore[attr-defined]
__getattr__ = explain_missing(__name__)

_PARSE = "serialized features name example_names"
parse_example = as_in_v1(minitf.io.parse_example, _PARSE)
parse_single_example = as_in_v1(minitf.io.parse_single_example, _PARSE)
decode_raw = as_in_v1(
    minitf.io.decode_raw, "input_bytes out_type little_endian name bytes", bytes="input_bytes"
)


def decode_csv(  # type: ignore[no-redef]
    records: TensorLike,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """`tf.io.decode_csv`."""
    options = field_delim, use_quote_delim, na_value, select_cols, name
    return minitf.io.decode_csv(records, record_defaults, *options)
