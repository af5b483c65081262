"""The names in a graph: each is given out once, and finds its operation again.

>>> import minitf as tf
>>> graph = tf.Graph()
>>> with graph.name_scope("layer"):
...     graph.unique_name("add"), graph.unique_name("add")
('layer/add', 'layer/add_1')
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator
from typing import Any

_VALID_NAME = re.compile(r"[^\s:^/][^\s:]*")


class Names:
    """The part of a `Graph` that hands out names and looks them up."""

    scope: Any

    def __init__(self) -> None:
        super().__init__()
        self._name_counts: dict[str, int] = {}
        self._by_name: dict[str, Any] = {}
        self._lock = threading.Lock()

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, with a suffix such as "_1" if it is taken."""
        if not isinstance(name, str):
            return self.unique_name(str(getattr(name, "name", name)), mark_as_used)
        if not _VALID_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot be a name: it must hold no spaces and no colon.")
        return self._unique(self.scope.prefix + name, mark_as_used)

    def _unique(self, base: str, mark_as_used: bool) -> str:
        unique = base
        with self._lock:
            counts = self._name_counts  # Names that differ only in case collide.
            count = counts.get(base.lower(), 0)
            while unique.lower() in counts:
                unique, count = f"{base}_{count}", count + 1
            if mark_as_used:
                counts[base.lower()] = count
                counts[unique.lower()] = 1
        return unique

    @contextlib.contextmanager
    def all_or_nothing(self: Any) -> Iterator[None]:
        """If the `with` block raises, take back the operations and names that it added."""
        version, names = self.version, dict(self._name_counts)
        try:
            yield
        except BaseException:
            self.take_back(self.operations_since(version))
            del self._operations[version:]
            self._name_counts = names
            raise

    def reserve_names_of(self, other: Names) -> None:
        """Treat the names that `other` has given out as taken here too."""
        self._name_counts.update(other._name_counts)

    def op_name(self, name: str) -> str:
        """The name for a new op: a unique one, or that of a scope if `name` ends in "/"."""
        if isinstance(name, str) and name.endswith("/"):
            if name[:-1] not in self._by_name:
                self._name_counts.setdefault(name[:-1].lower(), 1)
                return name[:-1]
            return self._unique(name[:-1], True)
        return self.unique_name(name)

    def get_operation_by_name(self, name: str) -> Any:
        """The operation called `name`."""
        if ":" in name:
            raise ValueError(f"{name!r} names a tensor. An operation's name has no colon.")
        if name not in self._by_name:
            raise KeyError(f"The graph has no operation called {name!r}.")
        return self._by_name[name]

    def get_tensor_by_name(self, name: str) -> Any:
        """The tensor called `name`, such as "MatMul:0"."""
        op_name, _, index = name.rpartition(":")
        if not op_name or not index.isdecimal():
            raise ValueError(f"{name!r} is not a tensor's name, which looks like '{name}:0'.")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"There is no {name!r}: '{op_name}' has {len(outputs)} outputs.")
        return outputs[int(index)]
