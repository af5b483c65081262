"""Whether a trace depends on the order of a dict among its arguments.

Most functions only look keys up, and then one trace serves every order. One that loops over the
dict needs a trace for each. So a function is traced on dicts that note when they are looped over.
"""

from collections.abc import Callable
from typing import Any


def _map_dicts(change: Callable[[dict[Any, Any]], Any], value: Any) -> Any:
    if type(value) is dict:
        return change({key: _map_dicts(change, item) for key, item in value.items()})
    if type(value) in (list, tuple):
        return type(value)(_map_dicts(change, item) for item in value)
    return value


def with_sorted_dicts(value: Any) -> Any:
    """`value`, with the keys of its dicts in order."""
    return _map_dicts(lambda items: {key: items[key] for key in sorted(items)}, value)


def with_noting_dicts(value: Any, uses: list[str]) -> Any:
    """`value`, with dicts that add to `uses` whenever they show their order."""
    return _map_dicts(lambda items: _Dict(items).noting_in(uses), value)


def _noted(name: str) -> Callable[..., Any]:
    def method(self: "_Dict", *args: Any) -> Any:
        self.uses.append(name)
        return getattr(dict, name)(self, *args)

    return method


class _Dict(dict[Any, Any]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uses: list[str] = []

    def noting_in(self, uses: list[str]) -> "_Dict":
        self.uses = uses
        return self

    keys, values, items = _noted("keys"), _noted("values"), _noted("items")
    __iter__, __reversed__ = _noted("__iter__"), _noted("__reversed__")
    copy, popitem = _noted("copy"), _noted("popitem")
