"""Objects that can say how to make them again, as they are now.

minitf's own classes keep each argument in an attribute of its name, and their config reads those.
A user's class may keep anything there, so its config has the arguments as they were given.
"""

import functools
import inspect
from types import SimpleNamespace
from typing import Any

from minitf.keras.engine.serialization import deserialize, is_new, serialize, sharing


class Configurable:
    """`from_config(get_config())` is a new object like this one, which shares no state with it."""

    _made_with: SimpleNamespace
    _not_in_config: tuple[str, ...] = ()  # Older spellings, and arguments that are used up.

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """Take note of the arguments before any `__init__` sees them."""
        self = super().__new__(cls)
        self._made_with = SimpleNamespace(args=args, kwargs=kwargs)
        return self

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this object again, by name."""
        kind, made_with = type(self), self._made_with
        given = {**dict(zip(_positional_names(kind), made_with.args)), **made_with.kwargs}
        users, ours = keywords_of(kind)
        now = {k: v for k, v in self._settings().items() if k in ours and k not in users}
        if not _is_ours(kind):  # Its `__init__` may supply the other arguments itself.
            now = {k: v for k, v in now.items() if k in given or _passes_all_on(kind)}
        with sharing():
            config = given | {key: _plain(key, value) for key, value in now.items()}
        return {k: v for k, v in config.items() if k in users or k not in self._not_in_config}

    def _settings(self) -> dict[str, Any]:
        """The present values of its arguments, among other things."""
        return vars(self)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """A new object from what `get_config` gave."""
        return cls(**renewed(config))


def renewed(config: dict[str, Any]) -> dict[str, Any]:
    """`config` with new objects, for those that it describes and for those that it holds."""
    with sharing():
        return deserialize({k: v if is_new(v) else serialize(v) for k, v in config.items()})


def _plain(key: str, value: Any) -> Any:
    described = serialize(value)
    is_named = isinstance(described, dict) and described.get("module") == "keras.activations"
    return described["config"] if is_named and key.endswith("activation") else described


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("minitf.")


@functools.lru_cache(maxsize=256)
def _constructors(kind: type) -> list[tuple[type, inspect.FullArgSpec]]:
    return [
        (base, inspect.getfullargspec(inspect.unwrap(vars(base)["__init__"])))
        for base in kind.__mro__[:-1]
        if "__init__" in vars(base)
    ]


def _passes_all_on(kind: type) -> bool:
    return all(_is_ours(base) for base, _ in _constructors(kind))


def keywords_of(kind: type) -> tuple[set[str], set[str]]:
    """The keywords that a constructor takes: those of a user's classes, and those of minitf's."""
    found: tuple[set[str], set[str]] = set(), set()
    for base, spec in _constructors(kind):
        found[_is_ours(base)].update(spec.args[1:], spec.kwonlyargs)
        if spec.varkw is None:
            break
    return found


def _positional_names(kind: type) -> list[str]:
    """The names of a constructor's positions. `*args` stands for those of its base class."""
    names: list[str] = []
    for _, spec in _constructors(kind):
        names += [name for name in spec.args[1:] if name not in names]
        if spec.varargs is None:
            break
    return names
