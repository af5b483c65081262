"""Names: unique ones for new layers, and the strings that stand for objects, such as "relu"."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any

name_counts: Counter[str] = Counter()
registered: dict[str, Any] = {}  # The user's classes and functions, by name.
_in_scope: ContextVar[Mapping[str, Any] | None] = ContextVar("custom_objects", default=None)


@contextlib.contextmanager
def custom_object_scope(custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """In this block, names in configs and files may stand for these classes and functions."""
    token = _in_scope.set({**(_in_scope.get() or {}), **(custom_objects or {})})
    try:
        yield
    finally:
        _in_scope.reset(token)


def custom_objects() -> dict[str, Any]:
    """All that the user has registered or handed over."""
    return {**registered, **(_in_scope.get() or {})}


def custom_object(name: str) -> Any:
    """The user's class or function of this name, which may follow a "package>"; or None."""
    known = custom_objects()
    return known.get(name, known.get(name.rpartition(">")[2]))


def snake_case(name: str) -> str:
    """A class's name as a layer's.

    >>> snake_case("MaxPooling2D"), snake_case("SimpleRNN")
    ('max_pooling2d', 'simple_rnn')
    """
    return re.sub(r"(?<=[^_])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def unique_name(base: str) -> str:
    """`base` the first time, and then `base_1`, `base_2` and so on."""
    count = name_counts[base]
    name_counts[base] += 1
    return f"{base}_{count}" if count else base


def spelled(name: str, known: list[str]) -> str | None:
    """The one of `known` that is `name`, if need be apart from capitals and underscores."""
    alike = [other for other in known if _plain(other) == _plain(name)]
    return name if name in alike else next(iter(alike), None)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
