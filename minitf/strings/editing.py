"""Functions that give one result for each string."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    Axis,
    DTypeLike,
    Tensor,
    TensorLike,
    TensorSpec,
    as_dtype,
    broadcast_shapes,
    convert_to_tensor,
    dtypes,
)
from minitf.io.content.in_python import (
    as_text,
    decoded,
    encoded,
    for_each,
    in_python,
    number_in,
    objects,
)

_POSIX_CLASSES = {
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:space:]": r"\s",
    "[:punct:]": r"!-/:-@\[-`{-~",
}


def _counts_characters(unit: str) -> bool:
    if unit not in ("BYTE", "UTF8_CHAR"):
        raise ValueError(f'unit is "BYTE" or "UTF8_CHAR", not {unit!r}.')
    return unit == "UTF8_CHAR"


def length(input: TensorLike, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The number of bytes in each string, or of characters with `unit="UTF8_CHAR"`."""
    count = (lambda text: len(decoded(text))) if _counts_characters(unit) else len
    return for_each("strings.length", count, as_text(input), dtypes.int32, name)


def _with_case(case: str, input: TensorLike, encoding: str, name: str | None) -> Tensor:
    if encoding not in ("", "utf-8"):
        raise ValueError(f'encoding is "" for ASCII or "utf-8", not {encoding!r}.')

    def change(text: bytes) -> bytes:
        return encoded(getattr(decoded(text), case)()) if encoding else getattr(text, case)()

    return for_each(f"strings.{case}", change, as_text(input), dtypes.string, name)


def lower(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """The strings with A to Z in lower case; with `encoding="utf-8"`, all letters."""
    return _with_case("lower", input, encoding, name)


def upper(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """The strings with a to z in upper case; with `encoding="utf-8"`, all letters."""
    return _with_case("upper", input, encoding, name)


def strip(input: TensorLike, name: str | None = None) -> Tensor:
    """The strings without the white space at their ends."""
    return for_each("strings.strip", bytes.strip, as_text(input), dtypes.string, name)


def substr(
    input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE", name: str | None = None
) -> Tensor:
    """`len` bytes or characters of each string from `pos` on, which may count from the end."""
    by_character = _counts_characters(unit)

    def part(text: Any, start: int, count: int) -> bytes:
        text = decoded(text) if by_character else text
        if abs(start) > text.__len__():
            raise ValueError(f"the position {start} lies outside {text!r:.60}.")
        text = text[start:] if count < 0 else text[start:][:count]
        return encoded(text) if by_character else text

    def parts(*arrays: np.ndarray) -> np.ndarray:
        together = np.broadcast(*arrays)
        return objects([part(*group) for group in together], together.shape)

    inputs = [as_text(input), convert_to_tensor(pos), convert_to_tensor(len)]
    shape = functools.reduce(broadcast_shapes, [x.shape for x in inputs])
    return in_python("strings.substr", parts, inputs, TensorSpec(shape, dtypes.string), name)


def join(inputs: Sequence[TensorLike], separator: str = "", name: str | None = None) -> Tensor:
    """The strings in the same place of each of `inputs`, one after another."""
    parts = ops.unstack(inputs) if isinstance(inputs, Tensor) else map(as_text, inputs)
    return ops.identity(functools.reduce(lambda a, b: a + separator + b, parts), name)


def reduce_join(
    inputs: TensorLike,
    axis: Axis | None = None,
    keepdims: bool = False,
    separator: str = "",
    name: str | None = None,
) -> Tensor:
    """The strings along `axis`, or all of them, one after another."""
    x, between = as_text(inputs), as_text(separator)
    axes: Any = None if axis is None else np.asarray(axis).ravel().tolist()

    def joined(array: np.ndarray, glue: np.ndarray) -> np.ndarray:
        # Of several axes, the first that is named varies fastest.
        inner = range(array.ndim) if axes is None else axes[::-1]
        moved = np.moveaxis(array, list(inner), range(-len(inner), 0))
        outer = moved.shape[: array.ndim - len(inner)]
        result = objects(
            [glue.item().join(moved[i + (...,)].flat) for i in np.ndindex(outer)], outer
        )
        return np.expand_dims(result, tuple(inner)) if keepdims else result

    shape = ops.reduce_any(ops.equal(x, ""), axes, keepdims).shape
    spec = TensorSpec(shape, dtypes.string)
    return in_python("strings.reduce_join", joined, [x, between], spec, name)


@functools.lru_cache(maxsize=256)
def _compiled(pattern: bytes) -> re.Pattern[str]:
    """TensorFlow's `\\w` and `\\d` are ASCII, and it has classes such as `[[:punct:]]`."""
    text = decoded(pattern)
    for name, members in _POSIX_CLASSES.items():
        text = text.replace(name, members)
    # Its `$` is the very end, and Python's also stands before a last newline.
    if "(?m" not in text:
        text = re.sub(r"(\\.|\[\^?\]?(?:\\.|[^\]])*\])|\$", lambda x: x[1] or r"\Z", text)
    try:
        return re.compile(text, re.ASCII)
    except re.error as error:
        raise ValueError(f"Python's `re` cannot read the pattern {pattern!r}: {error}.") from None


def regex_replace(
    input: TensorLike,
    pattern: TensorLike,
    rewrite: TensorLike,
    replace_global: bool = True,
    name: str | None = None,
) -> Tensor:
    """The strings with each match, or the first, replaced. In `rewrite`, `\\1` is a group."""
    x = as_text(input)

    def replace(texts: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        regex, count = _compiled(old.item()), int(not replace_global)
        template = re.sub(
            r"\\([\d\\])", lambda x: x[0] if x[1] == "\\" else rf"\g<{x[1]}>", decoded(new.item())
        )
        try:
            results = [encoded(regex.sub(template, decoded(text), count)) for text in texts.flat]
        except re.error as error:
            raise ValueError(f"the rewrite {new.item()!r} has a {error}.") from None
        return objects(results, texts.shape)

    inputs = [x, as_text(pattern), as_text(rewrite)]
    return in_python("strings.regex_replace", replace, inputs, TensorSpec(x.shape, x.dtype), name)


def regex_full_match(input: TensorLike, pattern: TensorLike, name: str | None = None) -> Tensor:
    """Whether the whole of each string matches."""
    x = as_text(input)

    def match(texts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        regex = _compiled(wanted.item())
        return np.reshape(
            [bool(regex.fullmatch(decoded(text))) for text in texts.flat], texts.shape
        )

    spec = TensorSpec(x.shape, dtypes.bool)
    return in_python("strings.regex_full_match", match, [x, as_text(pattern)], spec, name)


def to_number(
    input: TensorLike, out_type: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """The number that each string spells."""
    dtype = as_dtype(out_type)
    return for_each(
        "strings.to_number",
        lambda text: number_in(decoded(text), dtype),
        as_text(input),
        dtype,
        name,
    )


def as_string(
    input: TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each number as text. The options are those of C's `printf`."""
    x = convert_to_tensor(input)
    if x.dtype is dtypes.string:
        return x
    kind = "d" if not x.dtype.is_floating else "g" if shortest else "e" if scientific else "f"
    template = (
        f"%{fill.strip()}{width if width > 0 else ''}{f'.{precision}' * (precision >= 0)}{kind}"
    )

    def spell(number: Any) -> bytes:
        return (str(number).lower() if x.dtype is dtypes.bool else template % number).encode()

    return for_each("as_string", spell, x, dtypes.string, name)


def to_hash_bucket_fast(input: TensorLike, num_buckets: int, name: str | None = None) -> Tensor:
    """A number below `num_buckets` for each string: the same as in TensorFlow, by FarmHash."""
    from farmhash import Fingerprint64

    if num_buckets < 1:
        raise ValueError(f"num_buckets must be at least 1, not {num_buckets}.")
    return for_each(
        "strings.to_hash_bucket_fast",
        lambda text: Fingerprint64(text) % num_buckets,
        as_text(input),
        dtypes.int64,
        name,
    )
