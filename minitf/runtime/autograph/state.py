"""The Python variables that a traced branch or loop body changes.

Tracing runs both branches of an `if`, and a loop's body once. So the variables that a block assigns
are set before it is traced and collected after. A change that cannot be collected, such as a tensor
appended to a list, would happen once and not as the graph decides. It is found and refused.
"""

import ast
import collections
import contextlib
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from operator import delitem, setitem
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from minitf.runtime.autograph.engine import GraphTensor, Operand, TensorArray, nest
from minitf.runtime.autograph.jumps import RESULT
from minitf.runtime.autograph.source import is_library

MISSING: Any = object()  # The value of a variable that has none.
Values = dict[str, Any]


def user_line() -> str:
    """The file, number and text of the innermost line of the user's that is running."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if not is_library(filename := frame.f_code.co_filename):
            return f"{filename}:{line}: {linecache.getline(filename, line).strip()}"
    return "an unknown line"


def refusal(problem: str, advice: str, kind: type[Exception] = ValueError) -> Exception:
    """An error that says what cannot be converted, where it is, and how to rewrite it."""
    return kind(f"{problem}\n  at {user_line()}\n{advice}")


def describe(name: str) -> str:
    """A variable's name as an error shows it."""
    return "The returned value" if name == RESULT else f"'{name}'"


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
        memory = _remember(self.blocks)
        self.set(values)
        with _explaining_raise():
            block()
        after = self.get()
        self.set(before)
        _refuse_changes(memory)
        return after


def _refuse_changes(memory: list[tuple[str, Any, dict]]) -> None:
    for path, holder, old in memory:
        for key, value in _contents(holder).items():
            if value is old.get(key, MISSING):
                continue
            counted = type(value) in (int, float) and type(old.get(key)) in (int, float)
            if _has_graph_value(value) or (counted and value != old[key]):
                raise refusal(
                    f"'{_join(path, holder, key)}' is changed in place under a tensor's control. "
                    "Python would do that once, whatever the graph decides later.",
                    "Collect tensors with `rows = rows.write(i, x)` on a tf.TensorArray, keep "
                    "state in a tf.Variable, or assign a new value to a plain variable.",
                )


def _parse(name: str) -> ast.expr:
    return ast.parse(name, mode="eval").body


def _has_graph_value(value: Any) -> bool:
    return any(isinstance(leaf, GraphTensor | TensorArray) for leaf in nest.flatten(value))


def _contents(holder: Any) -> dict:
    """What a container, or one of the user's objects or functions, refers to."""
    if isinstance(holder, dict):
        return dict(holder)
    if isinstance(holder, list | tuple | collections.deque):
        return dict(enumerate(holder))
    if isinstance(holder, MethodType):
        return {"__self__": holder.__self__, "__func__": holder.__func__}
    if isinstance(holder, FunctionType):
        return {} if is_library(holder.__code__.co_filename) else _variables_of(holder)
    if isinstance(holder, Operand | TensorArray | type | ModuleType):
        return {}
    own = [kind is SimpleNamespace or _is_users(kind) for kind in type(holder).__mro__[:-1]]
    attributes = getattr(holder, "__dict__", {}) if any(own) else {}
    # The private attributes of, say, a subclass of Layer are the library's own business.
    return {key: value for key, value in attributes.items() if all(own) or key[:1] != "_"}


def _is_users(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    filename = getattr(module, "__file__", None)
    return not is_library(filename) if filename else kind.__module__ not in sys.stdlib_module_names


def _variables_of(function: FunctionType) -> dict:
    found, codes = {}, [function.__code__]
    for code in codes:
        found.update(
            {n: function.__globals__[n] for n in code.co_names if n in function.__globals__}
        )
        codes += [value for value in code.co_consts if isinstance(value, CodeType)]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            found[name] = cell.cell_contents
    return found


def _join(path: str, holder: Any, key: Any) -> str:
    if isinstance(holder, FunctionType):
        return key
    return f"{path}[{key!r}]" if isinstance(holder, dict | Sequence) else f"{path}.{key}"


def _remember(roots: Sequence[Any]) -> list[tuple[str, Any, dict]]:
    """The name and contents of each object that the functions `roots` can reach."""
    memory, seen = [], set()
    queue = collections.deque(("", root) for root in roots)
    while queue:
        path, holder = queue.popleft()
        if id(holder) not in seen:
            seen.add(id(holder))
            contents = _contents(holder)
            memory.append((path, holder, contents))
            for key, value in contents.items():
                if not isinstance(value, int | float | str):
                    queue.append((_join(path, holder, key), value))
    return memory


@contextlib.contextmanager
def _explaining_raise() -> Iterator[None]:
    note = (
        "This was raised while tracing code under a tensor's control, which is traced whether or "
        "not it will run. To check a tensor's value when the graph runs, use `assert`."
    )
    try:
        yield
    except Exception as error:
        origin = traceback.extract_tb(error.__traceback__)[-1]
        notes = getattr(error, "__notes__", [])
        raised_by_user = (origin.line or "").startswith("raise") and not is_library(origin.filename)
        if raised_by_user and note not in notes:
            error.__notes__ = [*notes, note]  # type: ignore[attr-defined]
        raise
