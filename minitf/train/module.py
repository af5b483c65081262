"""`Module`: a part of a model, which finds its variables by looking through its attributes.

>>> class Line(Module):
...     def __init__(self):
...         self.slope, self.offsets = Variable(2.0), [Variable(1.0, trainable=False)]
>>> len(Line().variables), len(Line().trainable_variables)
(2, 1)
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from minitf.core import name_scope
from minitf.ops.state.variable import Variable
from minitf.train.tracking import Trackable, members


class Module(Trackable):
    """Holds variables and other modules, directly or in lists, tuples and dicts."""

    _name: str | None = None
    _scope: str | None = None

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"A module's name must be a Python identifier, not {name!r}.")
        self._name = name
        with name_scope(self.name) as scope:
            self._scope = scope

    @property
    def name(self) -> str:
        """The given name, or that of the class in snake case."""
        word_start = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
        return self._name or re.sub(word_start, "_", type(self).__name__).lower()

    @property
    def name_scope(self) -> AbstractContextManager[str]:
        """A `with` block that puts this module's name before those of new ops and variables."""
        return name_scope(self._scope or self.name)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a method so that it runs in the module's `name_scope`."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    @property
    def variables(self) -> Any:
        """Its own variables in the order of their attributes' names, then its submodules'."""
        return tuple(item for item in self._contents() if isinstance(item, Variable))

    @property
    def trainable_variables(self) -> Any:
        """Those of `variables` that are trainable."""
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> Any:
        """Those of `variables` that are not trainable."""
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules inside it, at any depth."""
        return tuple(item for item in self._contents() if isinstance(item, Module))

    def _contents(self) -> list[Any]:
        """Every variable and module inside it, once each."""
        seen, found, modules = {id(self)}, [], [self]
        while modules:
            own = list(members(modules.pop(), by_name=True, seen=seen))
            found += own
            modules += [item for item in reversed(own) if isinstance(item, Module)]
        return found
