"""`tf.strings`: tensors of bytes, taken apart and put together by Python's own functions."""

from minitf.core import explain_missing
from minitf.strings.editing import (
    as_string,
    join,
    length,
    lower,
    reduce_join,
    regex_full_match,
    regex_replace,
    strip,
    substr,
    to_hash_bucket_fast,
    to_number,
    upper,
)
from minitf.strings.splitting import (
    bytes_split,
    split,
    unicode_decode,
    unicode_encode,
    unicode_split,
)

__all__ = [
    name
    for name in dir()
    if name[0] != "_" and name not in ("editing", "explain_missing", "splitting")
]
__getattr__ = explain_missing(__name__)
