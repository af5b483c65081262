"""Read and write a protobuf message as a binary or a text file."""

import codecs
import io
import re
from typing import Any

from minitf.io.files import PathLike, damaged, read_bytes, replacing, reporting, too_large

MOST_TEXT_BYTES = 2**27  # Text is parsed in Python, far more slowly than binary.

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def read_message(path: PathLike, kind: Any) -> Any:
    """Read a message of the class `kind`. The content, not the name, says whether it is text."""
    return parse_message(read_bytes(path), kind, path)


def write_message(path: PathLike, message: Any, as_text: bool = False) -> None:
    """Write a message atomically. The same message always gives the same bytes."""
    from google.protobuf import text_format

    if as_text:
        content = text_format.MessageToString(message).encode()
        _check_text_size(content, f"write '{path}'")
    else:
        content = message.SerializeToString(deterministic=True)
    with replacing(path) as file:
        file.write(content)


def _check_text_size(content: bytes, action: str) -> None:
    if len(content) > MOST_TEXT_BYTES:
        hint = "\nWrite a large graph as binary, with as_text=False."
        raise too_large(action, "bytes of text", len(content), MOST_TEXT_BYTES, hint)


def parse_message(content: bytes, kind: Any, source: PathLike) -> Any:
    """Parse binary or text `content`. Errors name `source`."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        message = _parse_text(content, "utf-16", kind, source)
    elif _CONTROL_BYTE.search(content):  # Field numbers and lengths are such bytes.
        message = parse_binary(content, kind, source)
    else:
        message = _parse_text(content, "utf-8-sig", kind, source)
    if not message.ListFields():
        raise damaged(source, f"it is empty, or not a {kind.__name__}")
    return message


def parse_binary(content: bytes, kind: Any, source: PathLike) -> Any:
    """Parse binary `content`. Errors name `source`."""
    from google.protobuf.message import DecodeError

    try:
        return kind.FromString(content)
    except (DecodeError, UnicodeDecodeError) as error:
        raise damaged(source, f"it does not hold a whole {kind.__name__}") from error


def _parse_text(content: bytes, encoding: str, kind: Any, source: PathLike) -> Any:
    from google.protobuf import text_format

    _check_text_size(content, action := f"read '{source}'")
    lines = io.TextIOWrapper(io.BytesIO(content), encoding)  # Decoded as the parser gets to them.
    try:
        with reporting(action):
            stripped = (line.rstrip("\n") for line in lines)
            return text_format.ParseLines(stripped, kind(), allow_unknown_field=True)  # type: ignore[attr-defined]
    except RecursionError:
        raise damaged(source, "it is nested too deeply") from None
    except (text_format.Error, ValueError) as error:
        raise damaged(source, f"it is not a {kind.__name__}: {str(error)[:300]}") from error
