"""Work on the leaves of nested lists, tuples and dicts, and keep the nesting.

>>> map_structure(lambda n: 10 * n, {"a": 1, "b": (2, [3])})
{'a': 10, 'b': (20, [30])}
"""

from collections.abc import Callable, Sequence
from typing import Any

from minitf_c.nest import flatten, refill as refill

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]

_NESTS = (list, tuple, dict)


def is_nested(value: Any) -> bool:
    """Whether `value` is a list, tuple or dict."""
    return isinstance(value, _NESTS)


def flatten_with_paths(structure: Any, path: str = "") -> list[tuple[str, Any]]:
    """The leaves, each with the subscripts that reach it, such as "[0]['a']"."""
    if not isinstance(structure, _NESTS):
        return [(path, structure)]
    keys = sorted(structure) if isinstance(structure, dict) else range(len(structure))
    return [leaf for key in keys for leaf in flatten_with_paths(structure[key], f"{path}[{key!r}]")]


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any]) -> Any:
    """The reverse of `flatten`: nest `flat_sequence` the way that `structure` is nested."""
    wanted = len(flatten(structure))
    if wanted != len(flat_sequence):
        raise ValueError(f"The structure has {wanted} leaves, but {len(flat_sequence)} were given.")
    return refill(structure, iter(flat_sequence))


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    """Raise ValueError, naming the place, unless both are nested alike.

    With `check_types`, a list where the other has a tuple is a TypeError.
    """
    places = [("", nest1, nest2)]
    for path, a, b in places:
        outlines = [_outline(a), _outline(b)]
        where = f" at {path}" if path else ""
        if outlines[0] != outlines[1]:
            raise ValueError(f"one has {outlines[0]}{where} and the other has {outlines[1]}")
        if check_types and is_nested(a) and isinstance(a, list) != isinstance(b, list):
            raise TypeError(f"one has a list{where} and the other has a tuple")
        if is_nested(a):
            keys = a if isinstance(a, dict) else range(len(a))
            places += [(f"{path}[{key!r}]", a[key], b[key]) for key in keys]


def _outline(value: Any) -> str:
    if isinstance(value, dict):
        return f"the keys {sorted(value)}"
    return f"a sequence of {len(value)}" if is_nested(value) else "a single value"


def map_structure(func: Callable[..., Any], *structure: Any, check_types: bool = True) -> Any:
    """Call `func` on the matching leaves of each structure, and nest the results like the first."""
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    return refill(structure[0], iter([func(*leaves) for leaves in zip(*map(flatten, structure))]))
