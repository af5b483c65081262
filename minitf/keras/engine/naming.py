"""Names: unique ones for new layers, and the strings that stand for objects, such as "relu"."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from minitf.core import nearest

name_counts: Counter[str] = Counter()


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


def look_up(kind: str, identifier: Any, namespace: Mapping[str, Any]) -> Any:
    """The object that `identifier` stands for: a name in `namespace`, a class, or itself."""
    if isinstance(identifier, str):
        known = [name for name in namespace["__all__"] if name != "get"]
        alike = [name for name in known if _plain(name) == _plain(identifier)]
        if not alike:
            raise ValueError(f"minitf has no {kind} '{identifier}'.{nearest(identifier, known)}")
        identifier = namespace[identifier if identifier in alike else alike[0]]
    return identifier() if isinstance(identifier, type) else identifier


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
