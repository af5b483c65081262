"""The way in: make the converted twin of a function, a method or a callable object."""

import ast
import copy
import functools
import inspect
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from minitf.tracing.autograph import operators, overloads, source
from minitf.tracing.autograph.rewrite import obstacle, rewrite


def convert(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function like `fn` whose `if`, `while` and `for` also work on a graph's tensors.

    It shares the globals, closure and defaults of `fn`. Library code, classes, generators and
    functions without source come back as they are.
    """
    if isinstance(fn, FunctionType):
        return _convert_function(fn)
    if isinstance(fn, MethodType):
        twin = convert(fn.__func__)
        return fn if twin is fn.__func__ else MethodType(twin, fn.__self__)
    if type(fn) is functools.partial:
        twin = convert(fn.func)
        return fn if twin is fn.func else functools.partial(twin, *fn.args, **fn.keywords)
    call = inspect.getattr_static(type(fn), "__call__", None)
    if isinstance(call, FunctionType) and (twin := _convert_function(call)) is not call:
        return MethodType(twin, fn)
    return fn


def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorate a function that `tf.function` should run as it is written."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:  # Library code, so conversion stops here.
        return func(*args, **kwargs)

    return unconverted


def to_code(entity: Callable[..., Any]) -> str:
    """Return the source that `tf.function` traces in place of the function `entity`."""
    function = getattr(entity, "python_function", entity)
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        raise TypeError(f"to_code needs a Python function or method, not {entity!r}.")
    found = source.find_definition(function.__code__)
    reason = obstacle(found[0]) if found else "its source is missing, or changed since it was run"
    if found is None or reason:
        raise ValueError(f"{function.__qualname__} cannot be converted: {reason}.")
    return ast.unparse(ast.fix_missing_locations(_rewritten(*found)))


class _Helpers:
    """What rewritten code knows as `ag__`: `operators`, and the way back to `convert`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(operators, name)

    @staticmethod
    def converted(function: Any) -> Any:
        """What to call in its place. The caller calls it, so it sees the caller's frame."""
        if overloads.calls_its_arguments(function):
            return lambda *args, **kwargs: function(
                *map(_if_function, args), **{name: _if_function(x) for name, x in kwargs.items()}
            )
        return overloads.OVERLOADS.get(id(function)) or convert(function)


def _if_function(argument: Any) -> Any:
    is_function = isinstance(argument, FunctionType | MethodType | functools.partial)
    return convert(argument) if is_function else argument


def _rewritten(definition: source.Definition, owner: str) -> source.Definition:
    definition = copy.deepcopy(definition)
    if isinstance(definition, ast.FunctionDef):
        definition.decorator_list = []  # They have been applied already.
    return rewrite(definition, owner)


@functools.lru_cache(maxsize=4096)
def _convert_code(code: CodeType, filename: str) -> CodeType | None:
    """`filename` is part of the cache's key, since code from two files can compare equal."""
    if source.HELPERS in code.co_freevars or source.is_library(filename):
        return None
    found = source.find_definition(code)
    if found is None or obstacle(found[0]):
        return None
    return source.compile_like(code, _rewritten(*found), found[1])


def _convert_function(fn: FunctionType) -> Callable[..., Any]:
    code = _convert_code(fn.__code__, fn.__code__.co_filename)
    if code is None:
        return fn
    cells = dict(zip(fn.__code__.co_freevars, fn.__closure__ or ()))
    cells[source.HELPERS] = CellType(_Helpers())
    closure = tuple(cells.get(name, CellType()) for name in code.co_freevars)
    twin = FunctionType(code, fn.__globals__, fn.__name__, fn.__defaults__, closure)
    twin.__kwdefaults__ = fn.__kwdefaults__
    return functools.update_wrapper(twin, fn)
