"""A copy of a function that keeps seeing the Python values of this moment.

Python looks a variable up when a function runs, and a pipeline runs its functions much later than
it is given them. TensorFlow traces them at once, which fixes those values but rules out NumPy and
side effects. So minitf gives the function its own copy of the variables that it only reads:

>>> offset = 1
>>> add = snapshot(lambda x: x + offset)
>>> offset = 100
>>> add(1)
2

The same goes for the user's functions that it calls, and for objects of which it only reads
attributes or items. What it assigns, or might change in another way, it still shares.
"""

from __future__ import annotations

import contextlib
import copy
import dis
import functools
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from minitf.core import GraphTensor, Operand, nest
from minitf.tracing.autograph.source import is_library
from minitf.tracing.function import Function

# What code does with a variable. A fixed item or an attribute is named: "['size']" or "size".
_ASSIGNS, _READS_ITEM, _HANDS_ON = "=", "[]", "()"
_KNOWN_WITHOUT_A_VALUE = {"dtype", "get_shape", "name", "shape"}
_CALLS_PYTHON_LATER = {"py_function", "numpy_function", "py_func"}


def snapshot(
    function: Callable[..., Any], replace: Callable[[GraphTensor], Any] = lambda tensor: tensor
) -> Callable[..., Any]:
    """`function` with the values that it sees now, and `replace(x)` for each graph's tensor."""
    call = type(function).__call__
    if isinstance(call, FunctionType) and not is_library(call.__code__.co_filename):
        function = MethodType(call, function)
    survey = _Copier(lambda tensor: tensor, set())
    survey.value(function)  # A first round finds all that any of the functions may change.
    return _Copier(replace, survey.shared).value(function)


class _Globals(dict[str, Any]):
    """The values that were copied, in front of a module's own."""

    def __init__(self, module: dict[str, Any]) -> None:
        super().__init__({name: module[name] for name in list(module) if name.startswith("__")})
        self.module: dict[str, Any] = getattr(module, "module", module)

    def __missing__(self, name: str) -> Any:
        return self.module[name]


class _Copier:
    """Copies a function and what it reaches, but for the variables and objects in `shared`."""

    def __init__(self, replace: Callable[[GraphTensor], Any], shared: set[object]) -> None:
        self.replace, self.shared = replace, shared
        self.twins: dict[FunctionType, FunctionType] = {}

    def value(self, value: Any, uses: frozenset[str] = frozenset([_HANDS_ON])) -> Any:
        if isinstance(value, GraphTensor):
            return value if uses <= _KNOWN_WITHOUT_A_VALUE else self.replace(value)
        if isinstance(value, FunctionType) and _HANDS_ON in uses:
            return self.function(value)
        if isinstance(value, Function) and uses == {_HANDS_ON}:  # It would be traced too late.
            return Function(self.value(value.python_function), value.input_signature, True)
        if isinstance(value, MethodType) and isinstance(method := value.__func__, FunctionType):
            return self.method(method, value.__self__)
        if type(value) is functools.partial:
            keywords = {name: self.value(item) for name, item in value.keywords.items()}
            return functools.partial(
                self.value(value.func), *map(self.value, value.args), **keywords
            )
        if type(value) is dict and id(value) not in self.shared:
            read = {key: item for key, item in value.items() if f"[{key!r}]" in uses}
            if len(read) == len(uses):
                return {key: self.value(item) for key, item in read.items()}
        if nest.is_nested(value) and any(isinstance(x, GraphTensor) for x in _leaves(value)):
            return nest.map_structure(self.value, value)
        return self.contents(value, uses)

    def contents(self, value: Any, uses: frozenset[str]) -> Any:
        """A copy of an object that is only looked into, or else the object."""
        if id(value) in self.shared or isinstance(value, (ModuleType, type, Operand)):
            return value
        if all(use.startswith("[") for use in uses) and type(value) in (dict, list):
            return copy.copy(value)
        attributes = getattr(value, "__dict__", {})
        if uses and uses <= attributes.keys():
            return SimpleNamespace(**{name: self.value(attributes[name]) for name in uses})
        self.shared.add(id(value))
        if isinstance(call := type(value).__call__, FunctionType):
            self.function(call)  # To learn which variables it assigns.
        return value

    def method(self, function: FunctionType, owner: Any) -> MethodType:
        code = function.__code__
        uses = _uses(code).get(code.co_varnames[0]) if code.co_argcount else None
        is_simple = uses and not is_library(code.co_filename) and "super" not in code.co_names
        owner = self.contents(owner, uses if uses and is_simple else frozenset([_HANDS_ON]))
        return MethodType(self.function(function), owner)

    def function(self, function: FunctionType) -> FunctionType:
        code = function.__code__
        if function in self.twins or is_library(code.co_filename):
            return self.twins.get(function, function)
        uses, module = _uses(code), _Globals(function.__globals__)
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        places: dict[str, object] = {name: (id(module.module), name) for name in _globals_of(code)}
        assigns_globals = any(_ASSIGNS in uses[name] for name in places)
        places |= {name: id(cell) for name, cell in cells.items() if name in uses}
        self.shared |= {place for name, place in places.items() if _ASSIGNS in uses[name]}
        if runs_later := _CALLS_PYTHON_LATER.intersection(code.co_names):
            # TensorFlow does not trace what `py_function` calls, so that sees later values.
            inner = [name for part in list(_codes(code))[1:] for name in _uses(part)]
            self.shared |= {places[name] for name in inner if name in places}

        values = {}
        for name, place in places.items():
            with contextlib.suppress(KeyError, ValueError):  # A builtin, or it has no value yet.
                value = cells[name].cell_contents if name in cells else function.__globals__[name]
                if place not in self.shared:
                    values[name] = value
        cells |= {name: CellType() for name in cells if name in values}
        scope = function.__globals__ if assigns_globals else module  # Python writes to this dict.
        twin = self.twins[function] = FunctionType(code, scope, None, None, tuple(cells.values()))
        vars(twin).update(vars(function))
        twin.__defaults__ = tuple(map(self.value, function.__defaults__ or ()))
        twin.__kwdefaults__ = {k: self.value(v) for k, v in (function.__kwdefaults__ or {}).items()}
        for name, value in values.items():
            if not (runs_later and callable(value)):
                value = self.value(value, uses[name])
            if name in cells:
                cells[name].cell_contents = value
            else:
                module[name] = value
        return twin


def _leaves(container: Any) -> list[Any]:
    with contextlib.suppress(TypeError, RecursionError, ValueError):  # Keys that do not sort.
        return nest.flatten(container)
    return []


def _codes(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@functools.lru_cache(maxsize=1024)
def _globals_of(code: CodeType) -> frozenset[str]:
    steps = [step for inner in _codes(code) for step in dis.get_instructions(inner)]
    return frozenset(step.argval for step in steps if step.opname.endswith("_GLOBAL"))


@functools.lru_cache(maxsize=1024)
def _uses(code: CodeType) -> dict[str, frozenset[str]]:
    """What `code` does with each variable, as its bytecode tells. It may have no source."""
    found: dict[str, frozenset[str]] = {}
    for inner in _codes(code):
        steps = list(dis.get_instructions(inner))
        for i, step in enumerate(steps):
            is_variable = any(kind in step.opname for kind in ("_GLOBAL", "_DEREF", "_FAST"))
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            for name in names if is_variable else ():
                use = _use(step, steps[i + 1 : i + 3]) if name == names[-1] else _HANDS_ON
                found[name] = found.get(name, frozenset()) | {use}
    return found


def _use(step: dis.Instruction, following: list[dis.Instruction]) -> str:
    if step.opname.startswith(("STORE", "DELETE")):
        return _ASSIGNS
    first, second = following[0], following[-1]
    if first.opname in ("LOAD_ATTR", "LOAD_METHOD"):
        return first.argval
    is_subscript = second.opname == "BINARY_SUBSCR" or second.argrepr == "[]"
    if not is_subscript or not first.opname.startswith("LOAD"):
        return _HANDS_ON
    return f"[{first.argval!r}]" if first.opname == "LOAD_CONST" else _READS_ITEM
