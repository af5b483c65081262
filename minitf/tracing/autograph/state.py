"""The Python variables that a traced branch or loop body changes.

Tracing runs both branches of an `if`, and a loop's body once. So the variables that a block assigns
are set before it is traced and collected after. `changes` looks for what cannot be collected.
"""

import ast
from collections.abc import Callable, Sequence
from operator import delitem, setitem
from typing import Any

from minitf.tracing.autograph.changes import refuse_changes, remember
from minitf.tracing.autograph.refusals import explaining_raise

MISSING: Any = object()  # The value of a variable that has none.
Values = dict[str, Any]


class State:
    """Reads and writes variables through the closures of the functions that assign them.

    `live` variables will be read later. `shared` ones may be: attributes, globals and closures.
    `temporary` ones will not, so they only need to be reset between one branch and the other.
    """

    def __init__(
        self,
        blocks: Sequence[Any],
        live: Sequence[str] = (),
        shared: Sequence[str] = (),
        temporary: Sequence[str] = (),
    ) -> None:
        self.blocks, self.live, self.temporary = blocks, live, temporary
        self.names = [*live, *shared]
        self.globals = blocks[0].__globals__
        self.cells: dict[str, Any] = {}
        for block in blocks:
            self.cells.update(zip(block.__code__.co_freevars, block.__closure__ or ()))

    def get(self) -> Values:
        """The value of each variable now."""
        return {name: self._read(_parse(name)) for name in self.names}

    def set(self, values: Values) -> None:
        """Give each variable its value, or take its value away if that is MISSING."""
        for name, value in values.items():
            if self._read(_parse(name)) is value:
                continue
            holder, key, is_item = self._locate(_parse(name))
            write, delete = (setitem, delitem) if is_item else (setattr, delattr)
            if value is MISSING:
                delete(holder, key)
            else:
                write(holder, key, value)

    def _locate(self, path: Any) -> tuple[Any, Any, bool]:
        if isinstance(path, ast.Attribute):
            return self._read(path.value), path.attr, False
        if isinstance(path, ast.Subscript):
            return self._read(path.value), path.slice.value, True  # type: ignore[attr-defined]
        if path.id in self.cells:
            return self.cells[path.id], "cell_contents", False
        return self.globals, path.id, True

    def _read(self, path: ast.expr) -> Any:
        holder, key, is_item = self._locate(path)
        try:
            return holder[key] if is_item else getattr(holder, key)
        except (LookupError, AttributeError, TypeError, ValueError):  # An empty cell is the last.
            return MISSING

    def trace(self, block: Callable[[], Any], values: Values) -> Values:
        """Run `block` on `values` and return the values after it, leaving all as it was."""
        before = self.get() | {name: self._read(_parse(name)) for name in self.temporary}
        memory = remember(self.blocks)
        self.set(values)
        with explaining_raise():
            block()
        after = self.get()
        self.set(before)
        refuse_changes(memory)
        return after


def _parse(name: str) -> ast.expr:
    return ast.parse(name, mode="eval").body
