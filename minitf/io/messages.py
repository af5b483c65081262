"""Read and write a protobuf message as a binary or a text file."""

import codecs
import re
from typing import Any

from minitf.io.files import PathLike, damaged, read_bytes, write_atomically

__all__ = ["parse_binary", "parse_message", "read_message", "to_text", "write_message"]

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def read_message(path: PathLike, kind: Any) -> Any:
    """Read a message of the class `kind`. The content, not the name, says whether it is text."""
    return parse_message(read_bytes(path), kind, path)


def write_message(path: PathLike, message: Any, as_text: bool = False) -> None:
    """Write a message atomically. The same message always gives the same bytes."""
    content = (
        to_text(message).encode() if as_text else message.SerializeToString(deterministic=True)
    )
    write_atomically(path, content)


def to_text(message: Any) -> str:
    """A message in protobuf's text format."""
    from google.protobuf import text_format

    return text_format.MessageToString(message)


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

    try:
        return text_format.Parse(content.decode(encoding), kind(), allow_unknown_field=True)
    except (text_format.Error, ValueError, RecursionError) as error:
        raise damaged(source, f"it is not a {kind.__name__}: {str(error)[:300]}") from error
