"""Notice a change that a graph cannot record, such as a tensor appended to a Python list.

It would happen once, while tracing, and not as the graph decides. So all that a block can reach is
remembered before it is traced, and compared after.
"""

import collections
import contextlib
import sys
from collections.abc import Sequence
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from minitf.control_flow import TensorArray
from minitf.core import GraphTensor, Operand, nest
from minitf.tracing.autograph.refusals import refusal
from minitf.tracing.autograph.source import is_library

Memory = list[tuple[str, Any, dict]]  # Each object's name, the object, and its contents.


def remember(roots: Sequence[Any]) -> Memory:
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


def refuse_changes(memory: Memory) -> None:
    """Raise if an object has since been given a graph's tensor, or has counted something."""
    for path, holder, old in memory:
        for key, value in _contents(holder).items():
            if key in old and value is old[key]:
                continue
            counted = type(value) in (int, float) and type(old.get(key)) in (int, float)
            if _has_graph_value(value) or (counted and value != old[key]):
                raise refusal(
                    f"'{_join(path, holder, key)}' is changed in place under a tensor's control. "
                    "Python would do that once, whatever the graph decides later.",
                    "Collect tensors with `rows = rows.write(i, x)` on a tf.TensorArray, keep "
                    "state in a tf.Variable, or assign a new value to a plain variable.",
                )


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
