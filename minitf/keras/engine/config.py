"""Objects that remember how they were made, so that a saved model can make them again."""

import inspect
from types import SimpleNamespace
from typing import Any


class Configurable:
    """Keeps the arguments of its constructor. `get_config` gives them back by name."""

    _made_with: SimpleNamespace

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """Take note of the arguments before any `__init__` sees them."""
        self = super().__new__(cls)
        self._made_with = SimpleNamespace(args=args, kwargs=kwargs)
        return self

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this object again."""
        names = _positional_names(type(self))
        return {**dict(zip(names, self._made_with.args)), **self._made_with.kwargs}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """A new object from what `get_config` gave."""
        return cls(**config)


def _positional_names(kind: type) -> list[str]:
    """The names of a constructor's positions. `*args` stands for those of its base class."""
    names: list[str] = []
    for base in kind.__mro__:
        if "__init__" in vars(base):
            spec = inspect.getfullargspec(inspect.unwrap(vars(base)["__init__"]))
            names += [name for name in spec.args[1:] if name not in names]
            if spec.varargs is None:
                break
    return names
