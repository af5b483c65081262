"""From a code object to its syntax tree and back, keeping the user's file name and lines."""

import __future__

import ast
import dis
import functools
import linecache
import os
import site
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda

HELPERS = "ag__"  # Under this name, rewritten code finds the module `operators`.
NO_CLASS = "_"  # A class of this name changes no private names.


@functools.cache
def is_library(filename: str) -> bool:
    """Whether a file belongs to Python, minitf or an installed package, and not to the user."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parents[2])]
    prefixes = tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)
    return filename.startswith("<frozen") or os.path.realpath(filename).startswith(prefixes)


def find_definition(code: CodeType) -> tuple[Definition, str] | None:
    """The `def` or `lambda` that `code` was compiled from, and the name of the class around it."""
    linecache.checkcache(code.co_filename)
    try:
        with warnings.catch_warnings(record=True):  # The user has seen these once already.
            tree = _parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return None
    for node, owner in _definitions(tree, NO_CLASS):
        first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        same_name = getattr(node, "name", "<lambda>") == code.co_name
        if same_name and first_line == code.co_firstlineno and _is_source(node, owner, code):
            return node, owner
    return None


def compile_like(code: CodeType, node: Definition, owner: str) -> CodeType:
    """Compile `node` in a scope like that of `code`. Nothing runs, not even a decorator.

    The function around it makes the same names free variables. The class around it gives private
    names (`self.__x`) their old meaning, which ignores the class's leading underscores.
    """
    free = ", ".join([HELPERS, *code.co_freevars])
    module: Any = ast.parse(f"def scope({free}):\n class ___{owner}: pass")
    module.body[0].body[0].body = [ast.Expr(node) if isinstance(node, ast.Lambda) else node]
    flags = code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(record=True):
        compiled = compile(ast.fix_missing_locations(module), code.co_filename, "exec", flags, True)
    for _ in range(4 if getattr(node, "type_params", None) else 3):  # Scope, class, function.
        compiled = [value for value in compiled.co_consts if isinstance(value, CodeType)][-1]
    return compiled


@functools.lru_cache(maxsize=8)
def _parse(text: str) -> ast.Module:
    return ast.parse(text)


def _definitions(node: ast.AST, owner: str) -> Iterator[tuple[Definition, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield child, owner
        yield from _definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _is_source(node: Definition, owner: str, code: CodeType) -> bool:
    """Tell apart lambdas on one line, and notice a file that was edited after it was imported."""
    try:
        fresh = _fingerprint(compile_like(code, node, owner))
    except SyntaxError:
        return False
    loaded = _fingerprint(code)
    return fresh == loaded or "@pytest_ar" in loaded  # pytest compiles asserts in its own way.


def _fingerprint(code: CodeType) -> list[str]:
    """The names, constants and operators that `code` uses, in order."""
    parts = list(code.co_varnames)
    for instruction in dis.get_instructions(code):
        value = instruction.argval
        if isinstance(value, CodeType):
            parts += _fingerprint(value)
        elif isinstance(value, str):
            parts += [] if "<locals>" in value else [value]
        elif isinstance(value, frozenset):
            parts += sorted(map(repr, value))
        elif instruction.opname.startswith(("LOAD_CONST", "LOAD_SMALL", "RETURN_CONST")):
            parts.append(repr(value))
        elif instruction.opname.startswith(("BINARY", "UNARY", "INPLACE")):
            parts.append(instruction.opname + instruction.argrepr)
    return parts
